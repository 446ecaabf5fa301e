"""Which of a person's statements and facts a request needs, most needed first."""

from datetime import date
from itertools import chain, zip_longest

import numpy as np

from memory.classifiers.labels import TOPICS
from memory.search import parameters
from memory.search.context import repeats
from memory.search.context.choices import Choice, Need, Reason, changes_to, within
from memory.search.context.omissions import Omissions
from memory.search.index.arrays import Floats, Mask
from memory.search.index.top import best_rows
from memory.search.ranking import reranking
from memory.search.ranking.features import time
from memory.search.ranking.ranked import Ranked
from memory.text.traits import Trait


def choose(
    ranked: Ranked, need: Need, today: date, least: float | None, budget: int, omissions: Omissions
) -> list[Choice]:
    """`least` is the caller's own floor on relevance."""
    candidates = ranked.candidates
    allowed = ~is_past(ranked, today)
    omissions.note("past", allowed)
    if least and need.text:
        allowed &= (ranked.relevance >= least) | candidates["pinned"]
        omissions.note("below_min_relevance", allowed)
    is_theirs = allowed & candidates["has_user"] & candidates.having(Trait.PERSONAL)
    sure_of_kind = candidates.judgements[:, 1]
    core = is_theirs & (sure_of_kind > parameters.LIKELY)
    instructions = _best(candidates["occurred_at"], core & candidates.having(Trait.INSTRUCTION))
    limits = _best(sure_of_kind, core & candidates.having(Trait.LIMIT) & (sure_of_kind > parameters.LASTING))
    in_turn = (row for row in chain.from_iterable(zip_longest(limits, instructions)) if row is not None)

    chosen: list[tuple[int, Reason]] = [(row, "pinned") for row in _best(candidates["has_user"], candidates["pinned"])]
    if need.rules:
        ids = candidates.passage_ids(np.arange(len(candidates)))
        chosen += [(row, "pinned") for row in reversed(range(len(ids))) if ids[row] in need.rules]
    chosen += [(row, "core") for row in within(ranked, list(in_turn), parameters.CORE_TOKENS)]
    if not need.text or need.asks("profile"):
        everything = allowed & (candidates.having(Trait.PERSONAL) | ~candidates["is_message"])
        rows = _persons_first(ranked, _best(candidates["occurred_at"], everything))
        chosen += [(row, "relevant") for row in within(ranked, rows, budget)]
    elif least is not None or not need.is_greeting:
        worth, plans = worth_of(ranked, need, today), _asked_for(ranked, need, today)
        needed = worth >= parameters.NEEDED if least is None else allowed
        bears = ranked.relevance >= (parameters.SURE if need.is_only("general") else parameters.LIKELY)
        needed = allowed & (bears if need.is_only("general") and least is None else needed | bears)
        if least is None:  # a framed line may have been misjudged, but it takes more than its topic to bring it
            needed &= ~candidates.having(Trait.FRAMED) | (ranked.relevance >= parameters.BEARS_IN_A_FRAME)
        omissions.note("not_needed", needed)
        rows = within(ranked, _best(worth, needed), 2 * budget)
        if not (need.asks("total") or least == 0):
            varied = repeats.without_lookalikes(ranked, rows)
            rows = varied + [row for row in rows if row not in varied and not candidates["is_message"][row]]
        omissions.note("lookalike", rows)
        chosen += [(row, "plan") for row in _best(-candidates["first_day"], allowed & plans)]
        rows = _persons_first(ranked, rows)
        in_share = within(ranked, rows, budget * share(need, budget) if least is None else budget)
        facts = within(ranked, [row for row in rows if bears[row] and not candidates["is_message"][row]], budget)
        chosen += [(row, "relevant" if bears[row] else "needed") for row in dict.fromkeys(in_share + facts)]
    else:
        omissions.note("small_talk", [])
    kept = repeats.without_repeats(ranked, [row for row, _ in chosen], by_day=need.asks("total"))
    omissions.note("repeat", kept)
    choices = [Choice(row, reason) for row, reason in chosen if row in kept]
    if ranked.features.query:
        best = _best(ranked.relevance, candidates.mask([each.row for each in choices]))[: parameters.BEST_FEW]
        for choice in (each for each in choices if each.reason != "pinned"):
            is_best = choice.reason != "core" and choice.row in best
            among = allowed & candidates.having(Trait.PERSONAL) if choice.reason == "core" else allowed
            choice.needs = changes_to(ranked, choice.row, among, is_best)
    omissions.pardon([row for choice in choices for row in choice.rows()])
    return choices


def share(need: Need, budget: int) -> float:
    """Of the budget, for what a request needs to know of the person. In a small budget, that comes first."""
    most = parameters.LOOKING_BACK_SHARE if need.looking_back > parameters.LIKELY else parameters.PROFILE_SHARE
    return most if budget > 4 * parameters.CORE_TOKENS else 1 - parameters.PROFILE_SHARE


def is_past(ranked: Ranked, today: date) -> Mask:
    last = ranked.candidates["last_day"]
    return ranked.candidates.having(Trait.PLAN) & (last != 0) & (last < time.days(today))


def worth_of(ranked: Ranked, need: Need, today: date) -> Floats:
    candidates = ranked.candidates
    lasting, topics = candidates.judgements[:, 0], candidates.judgements[:, 2:]
    wanted = np.array([need.labels.get(topic, 0) for topic in TOPICS], np.float32)
    is_soon = (candidates["last_day"] != 0) & (candidates["first_day"] <= time.days(today + parameters.SOON))
    weighs_more = candidates.having(Trait.LIMIT) | ~candidates["is_message"] | candidates.having(Trait.PLAN) & is_soon
    doubt = np.log(np.where(candidates["is_message"], np.maximum(lasting, parameters.POSSIBLE), 1))
    doubt += np.log(parameters.LIKELY) * candidates.having(Trait.FRAMED)
    worth = (
        ranked.odds
        + parameters.BY_TOPIC * np.vecdot(topics, np.sqrt(wanted))
        + parameters.BY_CONFIDENCE * doubt
        + parameters.FOR_LIMITS_AND_PLANS * weighs_more
    )
    if "reranker" in ranked.parts:  # the rows that it has judged swap their worths, to be in its order
        rows = best_rows(candidates, ranked.scores, ranked.eligible, reranking.DEPTH)
        worth[rows] = np.sort(worth[rows])[::-1]
    return worth


def _asked_for(ranked: Ranked, need: Need, today: date) -> Mask:
    """If the request asks what is coming up: the plans for the days that it names, or else for the next few."""
    candidates = ranked.candidates
    found = np.zeros(len(candidates), bool)
    if need.asks("agenda"):
        for period in ranked.features.periods:
            found |= time.speaks_of(candidates, period)
        if not ranked.features.periods:
            found = (candidates["last_day"] >= time.days(today)) & (
                candidates["first_day"] <= time.days(today + parameters.SOON)
            )
    return found & ~candidates.having(Trait.FRAMED)


def _best(values: Floats, among: Mask) -> list[int]:
    rows = np.flatnonzero(among)[::-1]
    return rows[np.argsort(-values[rows].astype(float), kind="stable")].tolist()


def _persons_first(ranked: Ranked, rows: list[int]) -> list[int]:
    """Of the agent's facts, only those that bear on the query keep their places among the person's."""
    return sorted(
        rows, key=lambda row: not ranked.candidates["has_user"][row] and ranked.relevance[row] < parameters.SURE
    )
