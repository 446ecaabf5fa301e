"""Which of a person's sentences and facts are about a subject, and which of the assistant's repeat them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import Q

from memory.classifiers import fitted
from memory.classifiers.labels import LASTING, TOPICS
from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.inputs.reading import Search
from memory.embedding import calibration
from memory.models import Entry, Memory, Passage
from memory.models.visibility import Visibility
from memory.search import parameters, pipeline
from memory.search.index.indexes import live_index
from memory.services import search
from memory.text import analysis, credentials, sentences
from memory.text.traits import Trait

HITS = 50  # that are read sentence by sentence
MOST_RECORDS = 1000


class Said(NamedTuple):
    record: Any  # a message or a memory
    text: str  # one of a message's sentences, or a memory's whole text


def sentences_of(record: Any) -> list[Said]:
    if record.kind == "memory":
        return [Said(record, record.content)]
    return [Said(record, each.text) for text in record.texts() for each in sentences.split(text.body)]


def terms_of(text: str) -> set[str]:
    """Its words that say something, by their stems."""
    words = analysis.words(folded := analysis.fold(text))
    stems = analysis.stems(words, validation.language(settings().LANGUAGE))
    return {stem for word in words if len(stem := stems[word]) > 1} | set(analysis.grams(folded))


def repeats(text: str, *originals: str) -> bool:
    """Whether it has most of the words of any original, or a code or a number of one."""
    terms = terms_of(text)
    return any(_has_most(terms, terms_of(original)) for original in originals)


def _has_most(terms: set[str], wanted: set[str]) -> bool:
    shared = wanted & terms
    has_a_code = any(len(term) > 2 and any(map(str.isdigit, term)) for term in shared)
    return has_a_code or (bool(shared) and len(shared) >= parameters.SAME_WORDS * len(wanted))


def sources_of(fact: Any) -> list[Said]:
    """The sentence of each of its messages that an extracted fact is most like."""
    wanted = terms_of(fact.content)
    messages = (sentences_of(entry) for entry in Entry.objects.filter(facts__memory=fact).unexpired())
    return [max(each, key=lambda said: len(wanted & terms_of(said.text))) for each in messages if each]


@dataclass
class Finder:
    developer_id: UUID
    user: str
    agent: str | None = None
    before: Any = None  # a message; only what was said before it counts

    def own(self, model: Any) -> Any:
        rows = model.objects.filter(Visibility(self.developer_id, self.user).theirs(model)).unexpired()
        return rows.filter(Q(agent=None) | Q(agent__external_id=self.agent)) if self.agent else rows

    def about(self, subject: str, request: str | None = None) -> list[Said]:
        """All that is clearly on the subject, or else the nearest, if that is near at all."""
        if not (found := self._candidates(subject)):
            return []
        wanted, texts = terms_of(subject), [said.text for said in found]
        words = np.array([len(wanted & terms_of(text)) / max(len(wanted), 1) for text in texts])
        by_meaning, leans = self._meanings([subject, request or subject], texts)
        likeness = words if by_meaning is None else by_meaning + parameters.SUBJECT_BY_WORDS * words
        firsts = Passage.objects.filter(entry__in={said.record.pk for said in found}, chunk=0)
        framed = {pk for pk, traits in firsts.values_list("entry", "traits") if traits & Trait.FRAMED}
        likeness -= parameters.SUBJECT_BY_KIND * np.array([said.record.pk in framed for said in found])
        least = np.clip(likeness.max() - parameters.SUBJECT_MARGIN, parameters.NEAR_A_SUBJECT, parameters.ON_A_SUBJECT)
        chosen = (likeness >= least) | (words == 1)
        for n in range(1, len(found)):  # such as "It is 4471."
            chosen[n] |= chosen[n - 1] and leans[n] and found[n].record == found[n - 1].record
        return [said for said, is_chosen in zip(found, chosen, strict=True) if is_chosen]

    def repeated_in(self, text: str) -> list[Said]:
        return [said for said in self._candidates(text) if repeats(text, said.text)]

    def echoes(self, originals: Iterable[Said]) -> list[Said]:
        """In the reply to a message, one word in common is enough."""
        found, others = [], self.own(Entry).exclude(role__in=["user", "system", "developer"])
        for record, text in originals:
            reply = self._reply_to(record, others)
            wanted = terms_of(record.content if credentials.MASK in text else text)  # a bare password is not masked
            found += [said for each in reply for said in sentences_of(each) if terms_of(said.text) & wanted]
            later = others.filter(pk__in=self._hits(text, "text", ["assistant", "tool"], MOST_RECORDS))
            later = later.filter(occurred_at__gte=record.occurred_at)
            found += [said for each in later for said in sentences_of(each) if repeats(said.text, text)]
        return found

    def drawn_from(self, originals: list[Said]) -> list[Said]:
        """The facts that were extracted from these sentences."""
        entries = {said.record.pk for said in originals}
        facts = self.own(Memory).filter(sources__entry__in=entries, extracted=True, withdrawal=None).distinct()
        return [Said(fact, fact.content) for fact in facts if set(sources_of(fact)) & set(originals)]

    def _reply_to(self, record: Any, others: Any) -> list[Entry]:
        if record.kind != "message":
            return []
        after = Entry.objects.filter(session=record.session_id, position__gt=record.position).order_by("position")
        end = after.filter(role="user").values_list("position", flat=True).first()
        return list((others & after).filter(**{"position__lt": end} if end else {})[:HITS])

    def _candidates(self, text: str) -> list[Said]:
        pks = self._hits(text, "hybrid", ["user"], HITS)
        messages = self.own(Entry).filter(pk__in=pks, role="user")
        # A search leaves out the facts that were superseded, but `as_of` would bring them back.
        unsearched = Q(superseded_at__isnull=False) | Q(added_by__isnull=False)
        facts = self.own(Memory).filter(Q(pk__in=pks) | unsearched, withdrawal=None)
        if before := self.before:
            in_turn = ~Q(session=before.session_id, position__gte=before.position)
            messages = messages.filter(in_turn, occurred_at__lte=before.occurred_at)
            facts = facts.filter(occurred_at__lte=before.occurred_at)
        return [said for record in (*messages, *facts.order_by("-pk")[: 2 * HITS]) for said in sentences_of(record)]

    def _hits(self, text: str, mode: Any, roles: Any, limit: int) -> list[UUID]:
        request = Search.model_construct(
            query=text[: settings().MAX_QUERY_CHARS],
            user=self.user,
            kinds=["message", "memory"],
            mode=mode,
            roles=roles,
            limit=limit,
            refresh_ttl=False,
        )
        return [pk for pk, _ in search.search_with_pks(self.developer_id, request)]

    def _meanings(self, asked: list[str], texts: list[str]) -> tuple[Any, list[bool]]:
        """How near each text is, if there are vectors, and whether it leans on the one before it."""
        index = live_index(self.developer_id)
        assert index
        queries, _ = pipeline.embedded(index, asked, self.user)
        vectors: list[Any] = [None] * len(texts) if queries[0] is None else index.encoder().passages(texts)
        vectors = [each if isinstance(each, np.ndarray) else None for each in vectors]
        classifiers = fitted.of(index.space)
        of_subject, *scores = classifiers.scores("sentences", [asked[0], *texts], [queries[0], *vectors])
        leans = [each["leans"] > parameters.LIKELY for each in scores]
        scale = (
            None if any(each is None for each in (*queries, *vectors)) else calibration.cosine_range(index.encoder())
        )
        if scale is None or scale.trust < parameters.LIKELY:
            return None, leans
        units = [np.array(each) / np.linalg.norm(each, axis=1, keepdims=True) for each in (vectors, queries)]
        topics = [sum((each[name] * of_subject[name]) ** 0.5 for name in TOPICS) for each in scores]
        lasting = [sum(each[kind] for kind in LASTING) for each in scores]
        nearness = scale.closeness(units[0] @ units[1].T).mean(axis=1)
        return nearness + parameters.SUBJECT_BY_KIND * (np.array(topics) / 2 + lasting), leans
