"""Has the classifiers judge messages and memories once these have their vectors, and stores the statements found."""

import logging
from collections.abc import Sequence
from importlib import import_module
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.timezone import get_current_timezone

from memory.classifiers import fitted
from memory.classifiers.fitted import Classifiers
from memory.contract.errors import EmbedderDown, EmbeddingError
from memory.db import connections, sql
from memory.db.fields import uuid7
from memory.models import Entry, Passage, SearchIndex
from memory.models.passages import UNJUDGED
from memory.search.parameters import LIKELY
from memory.services.common.deadlines import NEVER, Deadline
from memory.services.indexing import frames, inserting, statements, unjudged
from memory.services.indexing.embedding import Vectors
from memory.services.indexing.progress import Progress, no_progress
from memory.text import analysis, dates, traits
from memory.text.traits import NOT_FROM_USER, Trait

logger = logging.getLogger("memory")


BATCH = 200
# The record's lock keeps its text from changing until its statements are in. A locked one is left for the backlog.
SAVE = f"""
    WITH new AS (
        SELECT new.* FROM jsonb_to_recordset(%(rows)s) new (
            id uuid, source uuid, traits int, scores bytea, first_day date, last_day date, embedding halfvec),
        LATERAL (SELECT FROM memory_{{source}} WHERE {{source}}_id = new.source FOR NO KEY UPDATE SKIP LOCKED) record,
        LATERAL (SELECT FROM memory_passage WHERE passage_id = new.id AND NOT judged
                 FOR NO KEY UPDATE SKIP LOCKED) first
    ), outdated AS (
        DELETE FROM memory_passage
        WHERE {{source}}_id = ANY(ARRAY(SELECT source FROM new)) AND search_index_id = %(index)s AND chunk < 0
    ), updated AS (
        UPDATE memory_passage p SET judged = true, traits = p.traits & {int(traits.WRITTEN)} | new.traits,
            scores = new.scores, first_day = new.first_day, last_day = new.last_day,
            embedding = coalesce(CASE WHEN chunk = 0 THEN new.embedding END, p.embedding),
            retry_at = CASE WHEN chunk > 0 OR new.embedding IS NULL THEN retry_at END
        FROM new WHERE p.{{source}}_id = new.source AND search_index_id = %(index)s AND chunk >= 0
    )
    SELECT id, source FROM new
"""


def judge_now(index: SearchIndex, records: Sequence[Any], unsaved: Vectors) -> None:
    """For a write that has just committed. It saves the vectors of what it judges, and takes those out of `unsaved`."""
    if records[0].kind == "memory":
        _judge_facts(index, _unjudged(index).filter(memory__in=[record.pk for record in records]), unsaved)
    for session_id in {record.session_id for record in records if record.kind == "message"}:
        for _ in range(len(records) // BATCH + 1):
            _judge_messages(index, session_id, unsaved)


def judge_backlog(only: UUID | None = None, progress: Progress = no_progress, deadline: Deadline = NEVER) -> int:
    """Gives the number of records that were judged."""
    done, waiting = 0, Passage.objects.filter(UNJUDGED, search_index=OuterRef("pk"))
    indexes = SearchIndex.objects.filter(Exists(waiting), state__in=["live", "building"]).order_by("?")
    for index in indexes.filter(pk=only) if only else indexes:
        ready = _unjudged(index).filter(_is_ready(index))
        advance = progress("Finding statements", ready.count())
        sessions = ready.filter(kind="message").values_list("session", flat=True).distinct()
        try:
            for session_id in [None, *sessions]:
                while not deadline.has_passed() and (
                    count := _judge_messages(index, session_id, {})
                    if session_id
                    else _judge_facts(index, _unjudged(index).filter(kind="memory"), {}, BATCH)
                ):
                    done += count
                    advance(count)
        except EmbedderDown:
            continue
    return done


def use_own_classifiers() -> None:
    """Fits those of each embedder that has messages to judge. What other classifiers judged joins the backlog."""
    for index in SearchIndex.objects.filter(state="live").exclude(classifiers=""):
        if index.classifiers == fitted.key_of(index.space):
            continue
        try:
            key = fitted.fitted(index.space).key
        except EmbeddingError as error:
            logger.warning("The classifiers could not be fitted (%s)", type(error).__name__)
            continue
        if key != index.classifiers:
            ids = list(Passage.objects.filter(search_index=index, judged=True, chunk=0).values_list("pk", flat=True))
            for start in range(0, len(ids), BATCH):  # so that no writer waits long
                Passage.objects.filter(pk__in=ids[start : start + BATCH]).update(judged=False)
            SearchIndex.objects.filter(pk=index.pk).update(classifiers=key)


def _unjudged(index: SearchIndex) -> QuerySet[Passage]:
    return Passage.objects.filter(UNJUDGED, search_index=index).defer("terms")


def _is_ready(index: SearchIndex) -> Q:
    """A text that the model has refused is judged by its words."""
    return Q(embedding__isnull=False) | Q(attempts__gt=0) if index.has_vectors else Q()


def _judge_facts(index: SearchIndex, passages: QuerySet[Passage], unsaved: Vectors, most: int | None = None) -> int:
    found = list(passages.filter(_is_ready(index) | Q(pk__in=list(unsaved)) if index.has_vectors else Q())[:most])
    vectors = [unsaved.get(passage.pk, passage.embedding) for passage in found]
    scores = fitted.of(index.space).scores("sentences", [passage.text for passage in found], vectors)
    rows = [
        {"id": passage.pk, "source": passage.memory_id, **statements.of_fact(each)}
        for passage, each in zip(found, scores, strict=True)
    ]
    return len(_save(index, "memory", rows, unsaved))


def _judge_messages(index: SearchIndex, session_id: UUID, unsaved: Vectors) -> int:
    """In the order in which they were said, since a frame lasts from one turn to the next."""
    with unjudged.in_turn(session_id) as is_our_turn:
        if not is_our_turn:
            return 0
        while (count := _judge_batch(index, session_id, unsaved)) is None:
            continue
    return count


def _judge_batch(index: SearchIndex, session_id: UUID, unsaved: Vectors) -> int | None:
    """`None` if some of the messages have changed, so that it must start again."""
    passages, earlier_turn = unjudged.of_session(index, session_id, BATCH, unsaved)
    if not earlier_turn:
        return 0
    classifiers = fitted.of(index.space, may_fit=True)
    turns = [earlier_turn, *(frames.Turn(Trait(p.traits) & traits.WRITTEN, p.occurred_at) for p in passages)]
    scores = classifiers.scores("turns", [p.text for p in passages], [p.embedding for p in passages])
    for turn, each in zip(turns[1:], scores, strict=True):
        turn.scores = each
    if frames.may_revise(turns[1], turns[0].traits):
        earlier = Passage.objects.filter(search_index=index, session=session_id, position=passages[0].position - 1)
        if earlier.filter(chunk=0, judged=True).update(judged=False):
            return None
    said = {p: p.entry.words() for p in passages if p.user_id and not p.traits & NOT_FROM_USER}
    judged = _judged_sentences(index, classifiers, said)
    for passage, turn, before, after in zip(passages, turns[1:], turns, [*turns[2:], None], strict=False):
        turn.is_prose = statements.is_prose(its := judged.get(passage, []))
        turn.has_lead_in = any(each.scores["framing"] > LIKELY for each in its)
        turn.is_an_answer = Trait.FROM_ASSISTANT | Trait.ASKS in before.traits and not before.traits & Trait.SMALL_TALK
        turn.traits |= frames.traits_of(turn, before, after)
    if index.state == SearchIndex.State.LIVE and _has_withdrawn(passages, turns, judged):
        return None

    rows, new = [], []
    for passage, turn in zip(passages, turns[1:], strict=True):
        found, its_traits = statements.find(said.get(passage, ""), judged.get(passage, []), turn)
        day = passage.entry.day(get_current_timezone())
        own = [_statement_row(passage, each, day) for each in found]
        days = next((each for each in own if "first_day" in each), None)
        days = days or ({} if turn.traits & NOT_FROM_USER else _days(passage.text, day, None))
        rows.append(
            {"id": passage.pk, "source": passage.entry_id, "traits": int((turn.traits | its_traits) & ~traits.WRITTEN)}
            | {name: days.get(name) for name in ("first_day", "last_day")}
            | {"scores": max((each["scores"] for each in own), default=None)}  # those of its surest statement
        )
        new += own
    for language in {row["language"] for row in new}:
        group = [row for row in new if row["language"] == language]
        for row, terms in zip(
            group, analysis.analyse([r["heading"] + r["text"] for r in group], language), strict=True
        ):
            row["terms"] = " ".join(terms)
    with connections.atomic():
        saved = _save(index, "entry", rows, unsaved)
        if new := [row for row in new if row["source"] in saved]:
            inserting.insert(index, Entry, "statement", new, None)
    if not index.classifiers:
        SearchIndex.objects.filter(pk=index.pk, classifiers="").update(classifiers=classifiers.key)
    return len(saved)


def _has_withdrawn(
    passages: list[Passage], turns: list[frames.Turn], judged: dict[Passage, list[statements.Judged]]
) -> bool:
    """Obeys the first request to forget. That comes before the judgement is saved, so that none is lost in a crash."""
    requests = import_module("memory.services.withdrawals.requests")  # by name, since it indexes messages in turn
    for passage, turn in zip(passages, turns[1:], strict=True):
        if request := statements.request_to_forget(judged.get(passage, []), turn):
            requests.obey(passage.entry, request, judged[passage])
            return True
        if (
            passage.traits & Trait.FROM_ASSISTANT
            and vars(passage)["follows_a_withdrawal"]
            and requests.hide_echoes_in(passage.entry)
        ):
            return True
    return False


def _judged_sentences(
    index: SearchIndex, classifiers: Classifiers, said: dict[Passage, str]
) -> dict[Passage, list[statements.Judged]]:
    """With one call to the model for them all. A message of one sentence has its vector already."""
    pairs = [(passage, sentence) for passage, text in said.items() for sentence in statements.candidates(text)]
    tails = {each.text: statements.run_on(each.text, fitted.of(fitted.WORDS_ONLY)) for _, each in pairs}
    texts = list({*tails, *filter(None, tails.values())})
    vectors: dict[str, Any] = {passage.heading + passage.text: passage.embedding for passage in said}
    if index.has_vectors and (missing := [text for text in texts if text not in vectors]):
        connections.release()
        for text, outcome in zip(missing, index.encoder().passages(missing), strict=True):
            if isinstance(outcome, EmbedderDown):
                raise outcome
            vectors[text] = outcome if isinstance(outcome, np.ndarray) else None
    both = (classifiers.scores(name, texts, list(map(vectors.get, texts))) for name in ("sentences", "forgetting"))
    scores = {text: kinds | forgetting for text, kinds, forgetting in zip(texts, *both, strict=True)}
    found: dict[Passage, list[statements.Judged]] = {}
    for passage, sentence in pairs:
        text, tail = sentence.text, tails[sentence.text]
        judged = statements.Judged(sentence, scores[text], vectors.get(text))
        found.setdefault(passage, []).append(judged.or_its_tail(scores[tail], vectors.get(tail)) if tail else judged)
    return found


def _statement_row(passage: Passage, found: statements.Found, day: Any) -> dict[str, Any]:
    copied = {name: getattr(passage, name) for name in ("position", "speaker", "heading", "language", "digest")}
    return {
        **copied,
        **_days(found.text, day, statements.lies_ahead(found.traits)),
        "id": uuid7(),
        "source": passage.entry_id,
        "chunk": -1 - found.start,
        "text": found.text,
        "traits": int(found.traits | passage.traits & Trait.ALTERED),
        "scores": statements.packed(found.scores),
        "embedding": None if found.vector is None else np.asarray(found.vector).tolist(),
    }


def _days(text: str, day: Any, lies_ahead: bool | None) -> dict[str, Any]:
    """The latest days that the text speaks of, if it speaks of any."""
    latest = max(dates.referred_to(text, day, lies_ahead), key=lambda days: days.first, default=None)
    return {"first_day": latest.first, "last_day": latest.last} if latest else {}


def _save(index: SearchIndex, source: str, rows: list[dict[str, Any]], unsaved: Vectors) -> set[UUID]:
    """Gives the records whose judgement it saved."""
    rows = [row | {"embedding": unsaved[row["id"]].tolist()} if row["id"] in unsaved else row for row in rows]
    values = {"rows": sql.json(rows), "index": index.pk}
    saved = dict(sql.rows(SAVE.format(source=source), values, prepare=len(rows) == 1)) if rows else {}
    for id in saved:
        unsaved.pop(id, None)
    return set(saved.values())
