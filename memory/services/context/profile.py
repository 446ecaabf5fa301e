"""All that is known of a person, by topic."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any
from uuid import UUID

from django.db.models import F

from memory.classifiers.labels import TOPICS
from memory.contract.inputs.reading import ContextRequest, ProfileRequest
from memory.models import Entry, Memory
from memory.search.context import profile, rendering
from memory.search.context.choices import Need
from memory.search.context.omissions import Omissions
from memory.search.context.page import Page
from memory.services.common import values
from memory.services.context import builder
from memory.services.context.lines import Loader
from memory.text import tokens
from memory.text.traits import Trait
from memory.types import Profile

HEADINGS = ["instructions", *TOPICS]


@dataclass(frozen=True)
class Known:
    """A statement or a fact, for a page."""

    id: str
    text: str
    pk: UUID  # of its message or its memory
    hit: Any
    said: Entry | None  # the message that it is from


def build(developer_id: UUID, asked: ProfileRequest) -> Profile:
    draft = _draft(developer_id, asked)
    lines = rendering.in_order(draft.page.lines.values())
    ids = [draft.chosen[line.key].pk for line in lines if not line.statement]
    facts = values.with_owner_names(Memory.objects.all()).in_bulk(ids)
    return Profile(
        text=(text := draft.page.text()),
        tokens=tokens.count(text),
        statements=[line.statement for line in lines if line.statement],
        facts=[values.record(facts[pk]) for pk in ids if pk in facts],
    )


def by_topic(developer_id: UUID, user: Any) -> dict[str, list[Known]]:
    """The latest first within each."""
    draft = _draft(developer_id, ProfileRequest.model_construct(user=user))
    pks, messages = [each.pk for each in draft.chosen.values()], Entry.objects.only("session", "position")
    said = messages.in_bulk(pks)
    said |= {
        vars(entry)["fact"]: entry for entry in messages.filter(facts__memory__in=pks).annotate(fact=F("facts__memory"))
    }

    def known(line: Any) -> Known:
        pk, stated = draft.chosen[line.key].pk, line.statement
        return Known(
            (stated or line.item).id, stated.text if stated else line.item.content, pk, line.item, said.get(pk)
        )

    groups = groupby(rendering.in_order(draft.page.lines.values()), lambda line: HEADINGS[line.order[0]])
    return {topic: list(map(known, lines))[::-1] for topic, lines in groups}


def _draft(developer_id: UUID, asked: ProfileRequest) -> builder.Draft:
    request = ContextRequest.model_construct(**vars(asked))
    draft = builder.Draft(page := Page(asked.max_tokens, builder.today_of(request)))
    ranked, _ = builder.rank(builder.scope_of(developer_id, request), request, Need(), of_the_profile=True)
    if not ranked:
        return draft
    candidates = ranked.candidates
    choices = profile.choose(ranked, Need(), page.today, None, page.budget, Omissions())
    choices = [choice for choice in choices if candidates["has_user"][choice.row]]
    loader, chosen = Loader(ranked, request, choices), []
    for choice in choices:
        if each := loader.chosen(choice):
            is_instruction = candidates.having(Trait.INSTRUCTION)[choice.row]
            place = 0 if is_instruction else 1 + int(candidates.judgements[choice.row, 2:].argmax())
            order = (place, getattr(each.line.item, "occurred_at", None), -each.line.chunk)
            line = replace(each.line, kind="statement", heading=f"{HEADINGS[place].title()}:", order=order)
            chosen.append(replace(each, line=line))
    # They come newest first, so stopping at the first that does not fit leaves none without a later change.
    for each in builder.without_extracted(chosen):
        if not draft.add(each, page.left):
            break
    return draft
