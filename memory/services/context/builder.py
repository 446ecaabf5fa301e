"""Text for a prompt: what a request needs, within a budget of tokens."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

from memory.contract import principal
from memory.contract.inputs.reading import ContextRequest, ContextSearch
from memory.models import Source
from memory.models.visibility import Visibility
from memory.search import parameters, pipeline
from memory.search.context import conversations, profile
from memory.search.context.choices import SHORTEST_LINE, Choice, Need
from memory.search.context.omissions import Omission, Omissions
from memory.search.context.page import Page
from memory.search.context.rendering import Line, block_line, in_order
from memory.search.index.top import best_rows
from memory.search.options import RankOptions
from memory.search.ranking.ranked import Ranked
from memory.search.scope import SearchScope
from memory.services import blocks, search
from memory.services.context import queries
from memory.services.context.lines import Chosen, Loader
from memory.services.integration import mirrors
from memory.text import analysis, tokens, traits
from memory.types import BlockRecord, Context, Hit

OF_A_CONTEXT = ("for_session", "only_new", "whole_profile")  # the options that a search lacks
OF_THE_PROFILE = frozenset({"statement", "memory", "item"})


@dataclass(frozen=True)
class LeftOut:
    pk: UUID
    line: Line
    reason: Omission


@dataclass
class Draft:
    page: Page
    chosen: dict[object, Chosen] = field(default_factory=dict)  # by the key of its line
    runners_up: list[LeftOut] = field(default_factory=list)  # the best rows, with why each is out if it is
    degraded: bool = False

    def add(self, chosen: Chosen | None, room: float) -> bool:
        """With all that it needs. If those alone fit, they are the later word, and enter without it."""
        if chosen is None:
            return False
        together, room = chosen.with_needs(), min(room, self.page.left)
        if added := self.page.add_all([each.line for each in together], room):
            for each in reversed(together):
                self.chosen.setdefault(each.line.key, each)
        return added or any(self.add(each, room) for each in chosen.needs[:1] if each.reason == "change")


@dataclass(frozen=True)
class Explanation:
    context: Context
    lines: list[tuple[Line, Chosen | None]]  # in the context's order; a block was not chosen
    left_out: list[LeftOut]


def build(developer_id: UUID, request: ContextRequest) -> Context:
    return explain(developer_id, request, None).context


def explain(
    developer_id: UUID, request: ContextRequest, refresh_ttl: bool | None, best: int = 0, need: Need | None = None
) -> Explanation:
    """Builds the context, and accounts for its lines and for so many of the best records."""
    need = need or queries.need_of(developer_id, request)
    draft, objects = mirrors.verified(
        lambda: _draft(developer_id, request, need, best),
        lambda draft: [each.pk for each in draft.chosen.values() if each.line.kind == "doc"],
    )
    lines = [(line, draft.chosen.get(line.key)) for line in in_order(draft.page.lines.values())]
    # A message may have several lines, and is one item.
    hits = {
        line.key if line.kind == "doc" else each.pk: (each.pk, line.item)
        for line, each in lines
        if each and isinstance(line.item, Hit)
    }
    context = Context(
        text=(text := draft.page.text()),
        tokens=tokens.count(text),
        items=[hit for _, hit in search.with_objects(search.refreshed(list(hits.values()), refresh_ttl), objects)],
        blocks=[line.item for line, _ in lines if isinstance(line.item, BlockRecord)],
        statements=[line.statement for line, _ in lines if line.statement],
        degraded=draft.degraded or need.degraded,
    )
    left_out = {each.line.key: each for each in draft.runners_up if each.pk not in hits and each.line.key not in hits}
    return Explanation(
        context, lines, sorted(left_out.values(), key=lambda each: -getattr(each.line.item, "relevance", 0))
    )


def today_of(request: ContextRequest) -> date:
    return (request.as_of or datetime.now(UTC)).astimezone(request.zone).date()


def rank(scope: SearchScope, request: ContextRequest, need: Need, of_the_profile: bool) -> tuple[Ranked | None, bool]:
    """The person's statements and the facts, or else the messages and the docs. Also whether it is degraded."""
    text, vector = need.text, need.dialogue_vector if of_the_profile else need.vector
    if need.asks("recap") and not need.asks("recall") and not of_the_profile:
        text, vector = "", None
    kinds = scope.kinds | ({"statement"} if "message" in scope.kinds and request.user else set())
    if not (kinds := kinds & OF_THE_PROFILE if of_the_profile else kinds - OF_THE_PROFILE):
        return None, False
    stored = kinds | ({"message"} if "statement" in kinds else set())
    records = scope.records and {kind: rows for kind, rows in scope.records.items() if kind in stored}
    scope = replace(scope, kinds=kinds, records=records, excluded_texts=need.at_hand)
    if of_the_profile and request.whole_profile and isinstance(scope.visibility, Visibility):
        scope = replace(scope, visibility=replace(scope.visibility, with_any_agent=True))
    ranking = _as_search(request, query=text, mode="text" if vector is None else "hybrid")
    return pipeline.rank(scope, ranking, RankOptions(include_unmatched=True, labels=need.labels), vector)


def scope_of(developer_id: UUID, request: ContextRequest) -> SearchScope:
    return search.scope_of(developer_id, _as_search(request))


def _as_search(request: ContextRequest, **fields: Any) -> ContextSearch:
    limit = min(request.max_tokens // SHORTEST_LINE + 10, 1000)
    return ContextSearch.model_construct(
        **request.given("max_tokens", "query", "min_relevance", *OF_A_CONTEXT), limit=limit, **fields
    )


def _draft(developer_id: UUID, request: ContextRequest, need: Need, best: int) -> Draft:
    draft, scope = Draft(page := Page(request.max_tokens, today_of(request))), scope_of(developer_id, request)
    known, known_failed = rank(scope, request, need, of_the_profile=True)
    said, said_failed = rank(scope, request, need, of_the_profile=False)
    draft.degraded = known_failed or said_failed

    about: list[Chosen] = []
    choices: list[Choice] = []
    if known:
        omissions = _omissions(known, best)
        wanted = profile.choose(known, need, page.today, request.min_relevance, page.budget, omissions)
        about = without_extracted(list(filter(None, map(Loader(known, request, wanted).chosen, wanted))))
        draft.runners_up += _runners_up(known, omissions, request)
    if said:
        omissions = _omissions(said, best)
        is_recap = need.text and not said.features.query
        budget = parameters.CORE_TOKENS if is_recap else page.budget
        choices = conversations.choose(said, need, request, budget, omissions)
        draft.runners_up += _runners_up(said, omissions, request)

    notes = _blocks(developer_id, request)
    for n, block in enumerate(sorted(notes, key=lambda block: len(block.content))):
        room = page.budget * (parameters.BLOCKS_SHARE if about or choices else 1) - page.used
        page.add(block_line(block), room / (len(notes) - n), may_cut=True)
    for each in (each for each in about if each.reason == "pinned"):
        draft.add(each, page.left)
    core_ends = page.used + min(parameters.CORE_TOKENS, page.left // (2 if choices else 1))
    share_ends = max(core_ends, page.used + page.left * profile.share(need, page.budget))
    for each in (each for each in about if each.reason != "pinned"):
        draft.add(each, (core_ends if each.reason == "core" else share_ends) - page.used)
    if said and choices:
        _add_conversations(draft, Loader(said, request, choices), choices, about)
    for each in about:  # the chat has the statements that bear on the query, unless all are asked for
        is_wanted = each.reason == "relevant" and (each.line.kind == "memory" or not choices)
        if is_wanted or each.reason == "plan" or request.min_relevance == 0:
            draft.add(each, page.left)
    if about and not draft.chosen:  # the budget is too small for any whole line
        _add_cut(draft, max(about[0].with_needs(), key=lambda each: getattr(each.line.item, "occurred_at", 0)))
    return draft


def _add_conversations(draft: Draft, loader: Loader, choices: list[Choice], about: list[Chosen]) -> None:
    shown, changes = list(draft.page.lines.values()), defaultdict[UUID, list[Chosen]](list)
    for stated in about:
        changes[stated.pk] += stated.needs
    saved = _by_words(each for each in about if each.line.kind == "memory")

    def or_its_fact(said: Chosen) -> Chosen:
        return saved.get(_words(said)) or replace(said, needs=list(map(or_its_fact, said.needs)))

    for place, choice in enumerate(choices):
        kept_free = (1 - parameters.FILLED_TO) * draft.page.budget if choice.reason == "near" else 0
        if (room := draft.page.left - kept_free) < SHORTEST_LINE:
            break
        chosen = loader.chosen(choice, place < parameters.BEST_FEW, shown)
        if chosen is None:  # the profile has said it all, but has not seen the changes among the chat
            for each in (each for each in choice.needs if each.reason == "change"):
                draft.add(loader.chosen(each, shown=shown), draft.page.left)
            continue
        chosen = replace(chosen, needs=changes[chosen.pk] + chosen.needs)
        chosen = or_its_fact(chosen) if saved else chosen
        if not draft.add(chosen, room) and not (place or chosen.needs):
            _add_cut(draft, chosen)


def _add_cut(draft: Draft, chosen: Chosen) -> None:
    if draft.page.add(chosen.line, draft.page.left, may_cut=True):
        draft.chosen[chosen.line.key] = chosen


def without_extracted(chosen: list[Chosen]) -> list[Chosen]:
    """Puts each fact in the place of a statement in the same words, or of the one that an LLM extracted it from."""
    facts = {each.pk: each for each in chosen if getattr(each.line.item, "kind", "") == "memory"}
    stated = [each for each in chosen if each.line.statement]
    saved = _by_words(facts.values())
    sources = Source.objects.filter(memory__in=facts, entry__in={each.pk for each in stated}, memory__extracted=True)
    said = (each for each in chosen if facts and each.pk not in facts)
    replaced = {each.line.key: fact for each in said if (fact := saved.get(_words(each)))}
    for pk, message in sources.values_list("memory", "entry") if facts and stated else ():
        words = set(analysis.phrase_form(facts[pk].line.text).split())
        own = (each for each in stated if each.pk == message)
        closest = max(own, key=lambda each: len(words & set(analysis.phrase_form(each.line.text).split())))
        replaced[closest.line.key] = facts[pk]

    def standing_in(each: Chosen) -> Chosen:
        return replace(replaced.get(each.line.key, each), reason=each.reason, needs=list(map(standing_in, each.needs)))

    return list(map(standing_in, chosen)) if replaced else chosen


def _by_words(facts: Iterable[Chosen]) -> dict[int, Chosen]:
    """A fact stands in for a message or a statement in the same words."""
    return {_words(each): each for each in facts}


def _words(chosen: Chosen) -> int:
    return traits.digest(chosen.line.statement.text if chosen.line.statement else chosen.line.item.content)


def _omissions(ranked: Ranked, best: int) -> Omissions:
    return Omissions(best_rows(ranked.candidates, ranked.scores, None, best) if best else [])


def _runners_up(ranked: Ranked, omissions: Omissions, request: ContextRequest) -> list[LeftOut]:
    choices = [Choice(row, "relevant") for row in omissions.rows]
    found = zip(choices, map(Loader(ranked, request, choices).chosen, choices), strict=True) if choices else ()
    return [LeftOut(each.pk, each.line, omissions.of(choice.row)) for choice, each in found if each]


def _blocks(developer_id: UUID, request: ContextRequest) -> list[BlockRecord]:
    agent = request.agent if principal.current().may_read(request.agent) else None
    return [
        block for block in blocks.for_prompt(developer_id, request.user, agent, request.as_of) if block.content.strip()
    ]
