"""Plain words for why a line is in a context, or is not."""

from typing import Literal

from memory.search.context.choices import Reason
from memory.search.context.omissions import Omission

WHY_IN: dict[Reason | Literal["block"], str] = {
    "block": "A block goes into every context.",
    "relevant": "It bears on the query.",
    "near": "It is among the person's own words that are nearest to the request, and there was room.",
    "pinned": "It is pinned, so it is in every context.",
    "core": "It is an instruction or a limit, which every context has.",
    "needed": "It is on a topic of the person's life that the request touches.",
    "plan": "It is a plan for the days that the request asks about.",
    "subject": "It says whom or what another line is about.",
    "frame": "It opens the role-play or the pasted text that another line is part of.",
    "change": "It was said later, and may change another line.",
    "question": "It is the question that a short answer replies to.",
    "answer": "It answers a question that bears on the query.",
}
WHY_OUT: dict[Omission, str] = {
    "below_min_relevance": "Its relevance is under the least that you set.",
    "system_prompt": "A system prompt is never recalled.",
    "tool_result": "A tool's result is recalled only if the roles ask for it.",
    "disputed": "The user said that this answer was wrong.",
    "boilerplate": "It is only a greeting, thanks or a stock phrase.",
    "past": "It is a plan whose day has passed.",
    "not_needed": "The request does not touch its topic.",
    "repeat": "Another record says the same.",
    "small_talk": "The query has no subject, as a greeting has none.",
    "unrelated": "Nothing of its kind bears on the query.",
    "weaker": "It is far behind the best match of its kind.",
    "lookalike": "It is one of many look-alikes, of which the best and the latest stay.",
    "no_room": "The budget of tokens had no room for it.",
}
