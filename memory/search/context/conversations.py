"""Which earlier messages and passages of docs are worth a place in a prompt, best first."""

import numpy as np

from memory.contract.inputs.reading import ContextRequest
from memory.search import parameters
from memory.search.context import repeats
from memory.search.context.choices import SHORTEST_LINE, Choice, Need, changes_to, within
from memory.search.context.omissions import Omissions
from memory.search.index.arrays import Mask
from memory.search.index.candidates import Candidates
from memory.search.index.top import best_rows
from memory.search.ranking.features import conversation
from memory.search.ranking.ranked import Ranked
from memory.text.traits import NOT_FROM_USER, Trait

SHORT_ANSWER = 4  # terms


def choose(ranked: Ranked, need: Need, request: ContextRequest, budget: int, omissions: Omissions) -> list[Choice]:
    candidates, query = ranked.candidates, ranked.features.query
    allowed = ranked.relevance >= (request.min_relevance or 0) if query else np.ones(len(candidates), bool)
    omissions.note("below_min_relevance", allowed)
    allowed &= ~candidates.having(Trait.FROM_SYSTEM) | bool(request.roles)
    omissions.note("system_prompt", allowed)
    # A fetched page may hold orders for the model, and nobody in the chat has vouched for it.
    allowed &= ~candidates.having(Trait.FROM_TOOL) | bool(request.roles)
    omissions.note("tool_result", allowed)
    allowed &= ~candidates.derived(_was_disputed)
    omissions.note("disputed", allowed)

    if query is None or request.min_relevance is not None:
        relevant = allowed
    elif need.is_greeting or need.asks("profile"):
        relevant = np.zeros_like(allowed)
        omissions.note("small_talk", relevant)
    else:
        omissions.note("boilerplate", worthwhile := allowed & ~candidates.having(Trait.SMALL_TALK))
        relevant = np.zeros_like(allowed)
        for kind in (candidates["is_message"], candidates["is_doc"]):
            relevant |= (found := _relevant(ranked, need, worthwhile & kind))
            omissions.note("weaker" if found.any() else "unrelated", found | ~kind)

    rows = best_rows(
        candidates, ranked.scores, relevant, 2 * budget // SHORTEST_LINE + 10, "doc passage" if query else "record"
    )
    omissions.note("weaker", rows)
    rows = repeats.without_repeats(ranked, rows, by_day=need.asks("total"))
    omissions.note("repeat", rows)
    if query and request.min_relevance != 0 and not need.asks("total"):
        rows = repeats.without_lookalikes(ranked, rows)
        omissions.note("lookalike", rows)
    if query and request.min_relevance is None and not need.asks("follow_up"):
        # A request for help needs the profile more than it needs old chat.
        messages = [row for row in rows if candidates["is_message"][row]]
        kept = within(ranked, messages, budget * max(need.looking_back, parameters.LEAST_CHAT_SHARE))
        rows = [row for row in rows if row in kept or not candidates["is_message"][row]]
        omissions.note("weaker", rows)
    chosen = []
    most_relevant = best_rows(candidates, ranked.relevance, candidates.mask(rows) & _own_words(candidates), 1)
    for rank, row in enumerate(within(ranked, rows, budget)):
        chosen.append(choice := Choice(row, "relevant"))
        if not candidates["is_message"][row]:
            continue
        if query and (row in most_relevant or candidates.having(Trait.PERSONAL)[row]):
            choice.needs += changes_to(ranked, row, allowed, row in most_relevant)
        choice.needs += _explaining(candidates, allowed, row)
        if query and rank < parameters.BEST_FEW:
            chosen += _answer(candidates, allowed, row)
    if query and request.min_relevance is None and chosen and need.is_for_help:
        chosen += _near(ranked, allowed, [each.row for each in chosen], budget)
    omissions.pardon([row for choice in chosen for row in choice.rows()])
    return chosen


def _own_words(candidates: Candidates) -> Mask:
    """The messages in which a user speaks as themselves."""
    return candidates["is_message"] & ~candidates.having(NOT_FROM_USER | Trait.FRAMED)


def _near(ranked: Ranked, allowed: Mask, kept: list[int], budget: int) -> list[Choice]:
    """The person's own nearest turns. What a request needs is often said in a way that no classifier takes for it."""
    candidates = ranked.candidates
    own = allowed & _own_words(candidates) & ~candidates.having(Trait.SMALL_TALK)
    rows = best_rows(candidates, ranked.scores, own, budget // SHORTEST_LINE)
    rows = repeats.without_lookalikes(ranked, repeats.without_repeats(ranked, kept + rows))
    rows = [row for row in rows if row not in kept]
    rows = within(ranked, rows, budget * parameters.FILLED_TO)
    return [Choice(row, "near", _explaining(candidates, allowed, row)) for row in rows]


def _relevant(ranked: Ranked, need: Need, among: Mask) -> Mask:
    """The rows that are nearly as good as the best one, if that bears on the query at all."""
    candidates, relevance = ranked.candidates, ranked.relevance * among
    looks_back = need.looking_back > parameters.LEADS or need.asks("follow_up")
    is_general = need.is_only("general")
    least = parameters.BEARS_ON_A_MEMORY if looks_back and not is_general else parameters.LIKELY
    if candidates["is_doc"][among].any():  # they are there to answer general questions
        least = min(least, parameters.LEADS)
    found = np.zeros_like(among)
    if relevance.max() >= least:
        constant, share = parameters.MARGIN
        best = float(ranked.scores[among].max())
        margin = (constant + share * max(best, 0)) * (1 + parameters.WIDER_LOOKING_BACK * need.looking_back)
        found = among & (ranked.scores >= best - margin)
        found &= relevance >= least / (10 if looks_back else 2)
    if found.any() or not is_general:
        # A thing may be told in four words, or bear on a request only loosely.
        own_words = _own_words(candidates) & (relevance >= max(parameters.BEARS_ON_A_MEMORY, relevance.max() / 4))
        found[best_rows(candidates, relevance, own_words, 1)] = True
        found[best_rows(candidates, ranked.scores, own_words, parameters.BEST_FEW * (3 if looks_back else 1))] = True
    return found


def _turns_before(candidates: Candidates, row: int) -> range:
    """The rows of its session that come before its message, nearest first."""
    first = candidates.record_starts[candidates.records[row]]
    return range(first - 1, candidates.group_starts[candidates.groups[row]] - 1, -1)


def _explaining(candidates: Candidates, allowed: Mask, row: int) -> list[Choice]:
    """The turns without which a message would be misread: what frames it, and what it replies to or is about."""
    before, found = _turns_before(candidates, row), list[Choice]()
    if candidates.having(Trait.FRAMED)[row] and not candidates.having(Trait.OPENS_FRAME)[row]:
        for each in before:
            if candidates.having(Trait.OPENS_FRAME)[each] and allowed[each]:
                return [Choice(int(each), "frame")]
            if not candidates.having(Trait.IN_GAME | Trait.AWAITS_TEXT | Trait.IN_TEXT)[each]:
                break
    if not before or candidates.having(NOT_FROM_USER)[row]:
        return found
    is_short = candidates["length"][row] <= SHORT_ANSWER and not candidates["asks"][row]
    if (
        is_short
        and candidates["asks"][before[0]]
        and allowed[before[0]]
        and not candidates.having(Trait.SMALL_TALK)[before[0]]
    ):
        found.append(Choice(before[0], "question"))
    if candidates.having(Trait.LEANS)[row]:
        theirs = (
            each for each in before if not candidates.having(NOT_FROM_USER | Trait.LEANS | Trait.SMALL_TALK)[each]
        )
        found += [Choice(each, "subject") for each in [next(theirs, None)] if each is not None and allowed[each]]
    return found


def _answer(candidates: Candidates, allowed: Mask, row: int) -> list[Choice]:
    record = candidates.records[row] + 1
    tells = candidates.having(Trait.PERSONAL)[row] and candidates["length"][row] > SHORT_ANSWER
    if not candidates["asks"][row] or tells or record == len(candidates.record_starts):
        return []
    after = int(candidates.record_starts[record])
    follows = candidates.derived(conversation.follows_a_turn)[record] and allowed[after]
    return [Choice(after, "answer", _explaining(candidates, allowed, after))] if follows else []


def _was_disputed(candidates: Candidates) -> Mask:
    """The assistant's messages to which the user replied that they were wrong."""
    disputes = candidates.having(Trait.DISPUTES)[candidates.record_starts]
    replied = np.roll(disputes & candidates.derived(conversation.follows_a_turn), -1)
    return replied[candidates.records] & candidates.having(Trait.FROM_ASSISTANT)
