"""Which of the ranked passages are worth a place in a prompt, best first."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from memory.contract.inputs.reading import ContextRequest
from memory.search.context.omissions import Omissions
from memory.search.context.repeats import repeats_a_memory, without_lookalikes, without_repeats
from memory.search.index.arrays import Mask
from memory.search.index.top import best_rows
from memory.search.query import ParsedQuery
from memory.search.ranking import changes
from memory.search.ranking.features import conversation
from memory.search.ranking.ranked import Ranked
from memory.text import cues
from memory.text.traits import NOT_FROM_USER, Trait

Reason = Literal["relevant", "fact", "change", "question", "answer"]

SHORTEST_LINE = 8  # tokens, roughly; with the budget it says how many rows are worth loading
POOL = 200  # rows that are looked at, at least
# The relevance that some message, or some doc, needs for any of them to enter.
BEARS_ON_IT = 0.5
BEARS_ON_THE_ASKER = 0.15
LEAST_RELEVANCE = 0.05  # of each, or of a turn next to it
# How far below the best score a passage may be: a constant, and a share of that score.
MARGIN = (2.5, 0.35)
LIST_MARGIN = (4.0, 0.45)
FULL_MARGIN_FROM = 0.8  # relevance; the weaker the best match, the fewer follow it
MOST_AFTER_A_WEAK_MATCH = 6
STANDS_OUT = 5.0  # a score that makes up for a low relevance
MOST_RELEVANT = 2  # enter whatever their scores
CHECKED_FOR_CHANGES = 5  # of the best
CHECKED_RELEVANCE = 0.4  # of the best one's
MOST_CHANGES = 8
POSSIBLE_CHANGE = 0.0
LIKELY_CHANGE = 0.5
STATED_CHANGE = 0.2  # the same, for a statement that says that something changed
CHANGE_MARGIN = 0.9
LESS_FOR_EACH_RANK = 0.25
SHORT_CONTEXT = 500  # tokens; up to here there is room for less likely changes
ANSWERED = 3
SHORT_ANSWER = 4  # terms


@dataclass
class Choice:
    row: int
    reason: Reason
    needs: list["Choice"] = field(default_factory=list)  # it may not stand without these


def choose(ranked: Ranked, request: ContextRequest, is_follow_up: bool, omissions: Omissions) -> list[Choice]:
    """Memories that do not bear on the query are among them, as facts."""
    candidates, query = ranked.candidates, ranked.features.query
    allowed = ranked.relevance >= (request.min_relevance or 0) if query else np.ones(len(candidates), bool)
    omissions.note("below_min_relevance", allowed)
    allowed &= ~candidates.having(Trait.FROM_SYSTEM) | bool(request.roles)
    omissions.note("system_prompt", allowed)
    # A fetched page may hold orders for the model, and nobody in the chat has vouched for it.
    allowed &= ~candidates.having(Trait.FROM_TOOL) | bool(request.roles)
    omissions.note("tool_result", allowed)
    allowed &= ~repeats_a_memory(candidates, allowed)
    omissions.note("repeat", allowed)
    takes_all = request.min_relevance == 0 or query is None
    wants_a_list = bool(query and cues.ASKS_FOR_A_LIST.search(query.folded))
    if query is None or request.min_relevance is not None:
        relevant = allowed
    elif query.is_small_talk:
        relevant = np.zeros_like(allowed)
        omissions.note("small_talk", relevant)
    else:
        least = BEARS_ON_THE_ASKER if is_follow_up or cues.is_about_the_asker(query.folded) else BEARS_ON_IT
        kinds = (candidates.is_memory, candidates["is_message"], candidates["is_doc"])
        relevant = np.zeros_like(allowed)
        for kind in kinds:
            relevant |= (found := _relevant(ranked, allowed & kind, least, wants_a_list))
            omissions.note("weaker" if found.any() else "unrelated", found | ~kind)

    most = max(request.max_tokens // SHORTEST_LINE, 10)
    rows = best_rows(candidates, ranked.scores, relevant, max(most, POOL), "doc passage" if query else "record")
    omissions.note("weaker", rows)
    rows = without_repeats(ranked, rows, by_day=wants_a_list)
    omissions.note("repeat", rows)
    if not (takes_all or wants_a_list):
        rows = without_lookalikes(ranked, rows)
        omissions.note("lookalike", rows)
    chosen = [Choice(row, "relevant") for row in rows[:most]]
    if query:
        chosen = _with_changes(ranked, allowed, chosen, query)
        chosen = _with_their_turns(ranked, allowed, chosen)
    facts = without_repeats(ranked, best_rows(candidates, ranked.scores, allowed & candidates.is_memory, POOL))
    varied_first = dict.fromkeys(without_lookalikes(ranked, facts) + facts)
    chosen += [Choice(row, "fact") for row in list(varied_first)[: max(most // 4, 10)]]
    omissions.pardon([each.row for choice in chosen for each in (choice, *choice.needs)])
    return chosen


def _relevant(ranked: Ranked, among: Mask, least: float, wants_a_list: bool) -> Mask:
    """The rows that are nearly as good as the best one, if that bears on the query at all."""
    candidates = ranked.candidates
    relevance = ranked.relevance * (among & ~candidates.having(Trait.SMALL_TALK))
    if (highest := float(relevance.max())) < least:
        return np.zeros_like(among)
    # An answer often has none of the words that its question has.
    answers = conversation.of_the_turn_before(candidates, relevance * candidates["asks"])
    among = among & ((np.maximum(relevance, answers) >= LEAST_RELEVANCE) | (ranked.scores >= STANDS_OUT))
    constant, share = LIST_MARGIN if wants_a_list else MARGIN
    best = float(ranked.scores[among].max())
    margin = (constant + share * max(best, 0)) * min(1, 0.5 + 0.5 * highest / FULL_MARGIN_FROM)
    found = among & (ranked.scores >= best - margin)
    if highest < FULL_MARGIN_FROM and not wants_a_list:
        best_few = best_rows(candidates, ranked.scores, found, MOST_AFTER_A_WEAK_MATCH)
        found &= np.isin(candidates["source"], candidates["source"][best_few])
    found[_most_relevant(ranked, among & (relevance >= highest / 2))] = True
    return found


def _most_relevant(ranked: Ranked, among: Mask) -> list[int]:
    """Scores favour turns that say much, and a fact may be told in four words."""
    from_user = among & ~ranked.candidates.having(NOT_FROM_USER | Trait.SMALL_TALK)
    return best_rows(ranked.candidates, ranked.relevance, from_user, MOST_RELEVANT)


def _with_changes(ranked: Ranked, allowed: Mask, chosen: list[Choice], query: ParsedQuery) -> list[Choice]:
    """Each of the best statements needs the likeliest change to it. Less likely ones follow while the text is short."""
    candidates = ranked.candidates
    possible = np.full(len(candidates), -np.inf, np.float32)
    statements = _best_statements(ranked, chosen)
    for rank, likeness in enumerate(changes.likeness(ranked, [choice.row for choice in statements])):
        choice, likeness = statements[rank], np.where(allowed, likeness, -np.inf)
        if (highest := likeness.max()) == -np.inf:
            continue
        [best] = best_rows(candidates, likeness, likeness == highest, 1)
        least = STATED_CHANGE if candidates.having(Trait.CHANGE)[best] else LIKELY_CHANGE
        if likeness[best] >= least + LESS_FOR_EACH_RANK * rank:
            choice.needs.append(Choice(best, "change"))
        near_the_best = likeness >= likeness[best] - CHANGE_MARGIN
        possible = np.maximum(possible, np.where(near_the_best, likeness - LESS_FOR_EACH_RANK * rank, -np.inf))

    is_of_the_past = (
        ranked.features.periods or query.asks_what_the_assistant_said or cues.ASKS_ABOUT_THE_PAST.search(query.folded)
    )
    rows = best_rows(candidates, possible, possible >= (LIKELY_CHANGE if is_of_the_past else POSSIBLE_CHANGE), 50)
    taken = {each.row for choice in chosen for each in (choice, *choice.needs)}
    rows = [row for row in without_lookalikes(ranked, without_repeats(ranked, rows)) if row not in taken]
    sizes = np.minimum(2 * candidates["length"], 60) + 12
    fitting = int((sizes[list(taken)].sum() + np.cumsum(sizes[rows]) <= SHORT_CONTEXT).sum())
    found = [Choice(row, "change") for row in rows[: min(max(fitting, 2), MOST_CHANGES)]]
    return chosen[:2] + found[:2] + chosen[2:] + found[2:]


def _best_statements(ranked: Ranked, chosen: list[Choice]) -> list[Choice]:
    statements = {choice.row: choice for choice in chosen if ranked.candidates.having(Trait.STATEMENT)[choice.row]}
    rows = [*list(statements)[:1], *_most_relevant(ranked, ranked.candidates.mask(list(statements))), *statements]
    least = ranked.relevance[rows].max(initial=0) * CHECKED_RELEVANCE
    return [statements[row] for row in dict.fromkeys(rows) if ranked.relevance[row] >= least][:CHECKED_FOR_CHANGES]


def _with_their_turns(ranked: Ranked, allowed: Mask, chosen: list[Choice]) -> list[Choice]:
    """A short answer is followed by its question, and each of the best few questions by its answer."""
    candidates = ranked.candidates
    follows, starts = candidates.derived(conversation.follows_a_turn), candidates.record_starts
    asks, worthwhile = candidates["asks"], allowed & ~candidates.having(Trait.SMALL_TALK)
    found = []
    for rank, choice in enumerate(chosen):
        found.append(choice)
        for row in (each.row for each in (choice, *choice.needs) if candidates["is_message"][each.row]):
            record = candidates.records[row]
            before, after = starts[record] - 1, starts[(record + 1) % len(starts)]
            if not asks[row]:
                if (
                    follows[record]
                    and candidates["length"][row] <= SHORT_ANSWER
                    and asks[before]
                    and worthwhile[before]
                ):
                    found.append(Choice(int(before), "question"))
            elif (
                rank < ANSWERED
                and not candidates.having(Trait.PERSONAL)[row]
                and follows[candidates.records[after]]
                and allowed[after]
            ):
                found.append(Choice(int(after), "answer"))
    return found
