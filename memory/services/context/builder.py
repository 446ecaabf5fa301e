"""Text for a prompt: what matters for a query, within a budget of tokens."""

from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from uuid import UUID

from memory.contract import principal
from memory.contract.inputs.reading import ContextRequest, ContextSearch
from memory.search import pipeline, results
from memory.search.context import choosing, quoting
from memory.search.context.choosing import Choice
from memory.search.context.omissions import Omission, Omissions
from memory.search.context.page import Page
from memory.search.context.rendering import Line, block_line, hit_line, in_order
from memory.search.index.top import best_rows
from memory.search.options import RankOptions
from memory.search.ranking.ranked import Ranked
from memory.services import blocks, search
from memory.services.context import queries
from memory.services.integration import mirrors
from memory.text import tokens
from memory.types import BlockRecord, Context, Hit

BLOCKS_SHARE = 0.5  # of the budget, at most, while there are hits to show
FACTS_SHARE = 0.25  # of the rest: facts get it whether or not they bear on the query
RECAP_SHARE = 0.3  # for the newest turns, if the query only asks what was said before
# The tokens that are quoted of a message, by its rank.
QUOTED_OF_THE_BEST = (300, 150, 100)
QUOTED_OF_THE_REST = 60
FIRST_LOADED = 32  # choices; twice as many each time, until there is more than the budget can hold
ENOUGH_LOADED = 1.5  # of the budget, since some lines will not fit


@dataclass(frozen=True)
class Entry:
    row: int
    pk: UUID
    line: Line
    reason: choosing.Reason
    needs: list["Entry"]


@dataclass(frozen=True)
class LeftOut:
    pk: UUID
    line: Line
    reason: Omission


@dataclass
class Found:
    queries: list[str]
    entries: list[Entry]
    runners_up: list[LeftOut]  # the best rows, with why each is out if it is
    degraded: bool


@dataclass(frozen=True)
class Explanation:
    context: Context
    queries: list[str]  # what was searched for
    lines: list[tuple[Line, Entry | None]]  # in the context's order; a block has no entry
    left_out: list[LeftOut]


def build(developer_id: UUID, request: ContextRequest, refresh_ttl: bool | None = None) -> Context:
    return explain(developer_id, request, refresh_ttl).context


def explain(developer_id: UUID, request: ContextRequest, refresh_ttl: bool | None, best: int = 0) -> Explanation:
    """Builds the context, and accounts for its lines and for so many of the best records."""
    found, objects = mirrors.verified(
        lambda: _search(developer_id, request, best),
        lambda found: [each.pk for each in found.entries if each.line.kind == "doc"],
    )
    entries = found.entries
    page = Page(request.max_tokens)
    notes = _blocks(developer_id, request)
    for n, block in enumerate(sorted(notes, key=lambda block: len(block.content))):
        room = page.budget * (BLOCKS_SHARE if entries else 1) - page.used
        page.add(block_line(block), room / (len(notes) - n), may_cut=True)
    _fill(page, entries)

    # A line may have been chosen for several reasons, and the first is the strongest.
    by_key = {entry.line.key: entry for each in reversed(entries) for entry in (each, *each.needs)}
    lines = [(line, by_key.get(line.key)) for line in in_order(page.lines.values())]
    hits = [(entry.pk, line.item) for line, entry in lines if entry and isinstance(line.item, Hit)]
    context = Context(
        text=(text := page.text()),
        tokens=tokens.count(text),
        items=[hit for _, hit in search.with_objects(search.refreshed(hits, refresh_ttl), objects)],
        blocks=[line.item for line, _ in lines if isinstance(line.item, BlockRecord)],
        degraded=found.degraded,
    )
    left_out = {each.line.key: each for each in found.runners_up if each.line.key not in page.lines}
    return Explanation(context, found.queries, lines, list(left_out.values()))


def _fill(page: Page, entries: list[Entry]) -> None:
    def add(entry: Entry, kept_free: float = 0, may_cut: bool = False) -> None:
        if all(page.add(needed.line, page.left - kept_free, may_cut=may_cut) for needed in entry.needs):
            page.add(entry.line, page.left - kept_free, may_cut=may_cut and not entry.needs)

    facts = [entry for entry in entries if entry.line.kind == "memory"]
    for_the_rest = page.left * (1 - FACTS_SHARE)
    for entry in facts:
        add(entry, for_the_rest)
    for n, entry in enumerate(entry for entry in entries if entry.reason != "fact"):
        add(entry, may_cut=n == 0)
    if facts and not any(line.kind == "memory" for line in page.lines.values()):  # a share too small for even one
        add(facts[0], may_cut=True)


def _search(developer_id: UUID, request: ContextRequest, best: int) -> Found:
    wanted = queries.of(developer_id, request)
    found, runners_up, degraded = [], [], False
    for text in wanted.texts:
        asking = request
        if queries.is_recap(text):
            text, asking = "", request.model_copy(update={"max_tokens": int(request.max_tokens * RECAP_SHARE)})
        limit = min(max(request.max_tokens // choosing.SHORTEST_LINE, 10), 1000)
        fields = request.given("max_tokens", "query", "min_relevance")
        ranking = ContextSearch.model_construct(**fields, query=text, limit=limit)
        scope = replace(search.scope_of(developer_id, ranking), excluded_texts=wanted.at_hand)
        ranked, failed = pipeline.rank(scope, ranking, RankOptions(include_unmatched=True))
        degraded |= failed
        if ranked:
            omissions = Omissions(best_rows(ranked.candidates, ranked.scores, None, best) if best else [])
            found.append(_entries(ranked, choosing.choose(ranked, asking, wanted.is_follow_up, omissions), request))
            runners_up += _runners_up(ranked, omissions, request) if best else []
    entries = [entry for entry in chain.from_iterable(zip_longest(*found)) if entry]
    return Found(wanted.texts, entries, runners_up, degraded)


def _runners_up(ranked: Ranked, omissions: Omissions, request: ContextRequest) -> list[LeftOut]:
    found = _loaded(ranked, [Choice(row, "relevant") for row in omissions.rows], [], request)
    return [LeftOut(entry.pk, entry.line, omissions.of(entry.row)) for entry in found]


def _entries(ranked: Ranked, choices: list[Choice], request: ContextRequest) -> list[Entry]:
    """All the facts, and of the rest no more than could be shown."""
    relevant = [choice.row for choice in choices if choice.reason == "relevant"]
    facts = [choice for choice in choices if choice.reason == "fact"]
    rest, size = choices[: len(choices) - len(facts)], FIRST_LOADED
    found = _loaded(ranked, rest[:size] + facts, relevant, request)
    while rest := rest[size:]:
        shown = (entry.line.text for entry in found if entry.reason != "fact")
        if sum(map(tokens.estimate, shown)) > ENOUGH_LOADED * request.max_tokens:
            break
        found += _loaded(ranked, rest[: (size := 2 * size)], relevant, request)
    return sorted(found, key=lambda entry: entry.reason == "fact")


def _loaded(ranked: Ranked, choices: list[Choice], relevant: list[int], request: ContextRequest) -> list[Entry]:
    rows = list(dict.fromkeys(each.row for choice in choices for each in (choice, *choice.needs)))
    loaded, quoter = results.load(ranked, rows), quoting.Quoter(ranked.features.matches, len(ranked.candidates))
    sizes, zone = dict(zip(relevant, QUOTED_OF_THE_BEST, strict=False)), request.zone

    def entry(choice: Choice) -> Entry | None:
        if choice.row not in loaded or not (hit := search.as_hit(loaded[choice.row], zone)).content.strip():
            return None
        text = hit.passage or hit.content
        if choice.reason == "question" and choice.row not in relevant:
            text = quoting.last_question(text)
        if hit.kind == "message" and ranked.features.query:
            most = sizes.get(choice.row, QUOTED_OF_THE_BEST[1] if choice.reason == "answer" else QUOTED_OF_THE_REST)
            # A passage may end in the middle of a function.
            text = quoter.quote(hit.content if quoting.has_code(text) else text, min(most, request.max_tokens // 2))
        needs = [needed for needed in map(entry, choice.needs) if needed]
        chunk = int(ranked.candidates["chunk"][choice.row]) if hit.kind == "doc" else 0
        return Entry(choice.row, loaded[choice.row].pk, hit_line(hit, text, chunk, request.user), choice.reason, needs)

    return [found for found in map(entry, choices) if found]


def _blocks(developer_id: UUID, request: ContextRequest) -> list[BlockRecord]:
    agent = request.agent if principal.current().may_read(request.agent) else None
    return [block for block in blocks.for_prompt(developer_id, request.user, agent) if block.content.strip()]
