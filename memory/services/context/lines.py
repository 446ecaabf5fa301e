"""Loads the rows that were chosen for a context, and writes a line for each."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date
from functools import reduce
from operator import or_
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from memory.classifiers.labels import TOPICS
from memory.contract import statement_ids
from memory.contract.inputs.reading import ContextRequest, RecordQuery
from memory.models import Entry, Passage
from memory.search import parameters, results
from memory.search.context import quoting, rendering
from memory.search.context.choices import Choice, Reason
from memory.search.context.conversations import SHORT_ANSWER
from memory.search.context.rendering import Line
from memory.search.ranking.ranked import Ranked
from memory.search.results import SearchResult
from memory.services import records, search
from memory.services.common.values import aware
from memory.services.indexing.statements import lies_ahead
from memory.text import dates, sentences, tokens
from memory.text.traits import NOT_FROM_USER, Trait
from memory.types import Hit, Statement, StatementKind

KINDS: dict[StatementKind, Trait] = {"limit": Trait.LIMIT, "instruction": Trait.INSTRUCTION, "plan": Trait.PLAN}
SUBJECT_WITHIN = 6  # turns


class Earlier(NamedTuple):
    traits: Trait
    text: str
    entry_id: UUID | None


NO_SUBJECT = Earlier(Trait(0), "", None)


@dataclass(frozen=True)
class Chosen:
    pk: UUID
    line: Line
    reason: Reason
    needs: list["Chosen"] = field(default_factory=list)

    def with_needs(self) -> list["Chosen"]:
        """Each once, and this one last."""
        found, left = {self.line.key: self}, list(self.needs)
        while left:
            if (each := left.pop(0)).line.key not in found:
                found[each.line.key] = each
                left += each.needs
        return list(found.values())[::-1]


class Loader:
    def __init__(self, ranked: Ranked, request: ContextRequest, choices: list[Choice]) -> None:
        self.ranked, self.request, self.candidates = ranked, request, ranked.candidates
        self.zone = request.zone
        self.loaded = results.load(ranked, list(dict.fromkeys(row for choice in choices for row in choice.rows())))
        self.quoter = quoting.Quoter(ranked.features.matches, len(ranked.candidates))
        self.subjects = self._subjects()
        self._lines: dict[tuple[int, Reason], Chosen | None] = {}

    def chosen(self, choice: Choice, is_among_the_best: bool = False, shown: Collection[Line] = ()) -> Chosen | None:
        """`None` if its record has gone, or has nothing to add to the lines that are `shown`."""
        if (key := (choice.row, choice.reason)) not in self._lines:
            line = self._line(choice, is_among_the_best, shown) if choice.row in self.loaded else None
            line = line and replace(line, quotes=self.subjects.get(choice.row, NO_SUBJECT).entry_id)
            needs = [found for each in choice.needs if (found := self.chosen(each, shown=shown))] if line else []
            self._lines[key] = Chosen(self.loaded[choice.row].pk, line, choice.reason, needs) if line else None
        return self._lines[key]

    def _line(self, choice: Choice, is_among_the_best: bool, shown: Collection[Line]) -> Line | None:
        result, traits = self.loaded[choice.row], Trait(int(self.candidates["traits"][choice.row]))
        hit, chunk = search.as_hit(result, self.zone), int(self.candidates["chunk"][choice.row])
        if not hit.content.strip():
            return None
        if hit.kind != "message":
            return rendering.record_line(hit, chunk if hit.kind == "doc" else 0, bool(traits & Trait.LIMIT))
        day, subject = self._speakers_day(result), self.subjects.get(choice.row, NO_SUBJECT).text
        if chunk < 0 and traits & Trait.PERSONAL:
            has_days = self.candidates["last_day"][choice.row]
            days = dates.referred_to(result.passage, day, lies_ahead(traits)) if has_days else []
            notes = rendering.notes(days, day, subject)
            return rendering.statement_line(hit, self._statement(choice.row, hit, traits), chunk, notes)
        text, is_framed = hit.passage or hit.content, bool(traits & Trait.FRAMED)
        if chunk < 0:  # a sentence that may be a statement comes as chat, and a short turn whole
            text = hit.content if tokens.estimate(hit.content) <= parameters.SHORT_TURN else text
        elif choice.reason == "question":
            text = quoting.last_question(text)
        elif self.ranked.features.query:
            most = (
                parameters.QUOTED_OF_THE_BEST
                if is_among_the_best or choice.reason == "answer"
                else parameters.SHORT_TURN
            )
            stated = [line.statement.text for line in shown if line.statement and line.statement.message_id == hit.id]
            # A passage may end in the middle of a function, and the words that frame a text come at its start.
            whole = hit.content if is_framed or sentences.has_code(text) else text
            most = min(most, self.request.max_tokens // 2)
            text = self.quoter.quote(whole, most, with_start=is_framed, shown=stated)
        days = [] if traits & (NOT_FROM_USER | Trait.FRAMED) else dates.referred_to(text, day, lies_ahead(traits))
        notes = rendering.notes(days, day, subject)
        return rendering.message_line(hit, text, self.request.user, is_framed, notes) if text else None

    def _statement(self, row: int, hit: Hit, traits: Trait) -> Statement:
        kind: StatementKind = next((kind for kind, trait in KINDS.items() if traits & trait), "fact")
        assert hit.day
        return Statement(
            id=statement_ids.of(hit.id, self.loaded[row].passage),
            text=self.loaded[row].passage,
            kind=kind,
            topic=None if kind == "instruction" else TOPICS[self.candidates.judgements[row, 2:].argmax()],
            day=hit.day,
            message_id=hit.id,
        )

    def _speakers_day(self, result: SearchResult) -> date:
        fields = result.fields
        return dates.day_of(aware(fields["occurred_at"]), fields["has_time"], self.zone, fields["utc_offset"])

    def _subjects(self) -> dict[int, "Earlier"]:
        """For each sentence that leans on an earlier turn, the end of that turn."""
        leans = self.candidates.having(Trait.LEANS) & (self.candidates["chunk"] < 0)
        leaning = {row: found for row, found in self.loaded.items() if leans[row]}
        if not leaning:
            return {}
        places = dict(Entry.objects.filter(pk__in=[each.pk for each in leaning.values()]).values_list("pk", "session"))
        near = [
            Q(session=places.get(each.pk), position__range=(at - SUBJECT_WITHIN, at - 1))
            for each in leaning.values()
            for at in [each.fields["position"]]
        ]
        owners = RecordQuery.model_construct(**self.request.given("query", "max_tokens", "for_session"))
        readable = records.readable(self.ranked.scope.developer_id, "message", owners).filter(reduce(or_, near))
        passages = Passage.objects.filter(entry__in=readable, search_index__state="live", chunk=0).order_by("-position")
        turns = list(passages.values_list("session", "position", "traits", "text", "entry"))
        return {
            row: _subject(
                found.passage,
                [
                    Earlier(Trait(traits), text, entry_id)
                    for session, position, traits, text, entry_id in turns
                    if session == places.get(found.pk) and position < found.fields["position"]
                ],
            )
            for row, found in leaning.items()
        }


def _subject(statement: str, before: list[Earlier]) -> Earlier:
    """`before` has the turns before the statement, nearest first."""
    unfit = NOT_FROM_USER | Trait.LEANS | Trait.SMALL_TALK | Trait.FRAMED
    found = next((each for each in before if not each.traits & unfit), NO_SUBJECT)
    answers = before and Trait.FROM_ASSISTANT | Trait.ASKS in before[0].traits
    if answers and (not found.text or len(statement.split()) <= SHORT_ANSWER):
        found = before[0]._replace(text=quoting.last_question(before[0].text))
    return found._replace(text=tokens.cut(found.text, parameters.SHORT_TURN // 2))
