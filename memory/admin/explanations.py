"""The playground's plain words for what the ranking does."""

MEASURES = {
    "relevance": "From 0 to 1, how likely the record bears on the query. It means the same in every search.",
    "score": "The sum of the signals, which orders the hits. It only compares the records of one search.",
    "cosine": "From -1 to 1, how near the model finds the meanings of the query and of the record.",
}
SIGNALS = {
    "keyword": "It has the query's words, and rare ones count for more.",
    "vector": "Its meaning is near the query's.",
    "whole": "How the rest of its doc matches.",
    "identifier": "It has an exact id, e-mail address or code from the query.",
    "date": "It is from around a date in the query, or spells that date out.",
    "day": "It is from the very day that the query names.",
    "neighbours": "How the turns around it match, most of all a question just before it.",
    "session": "Another turn of its conversation matches better, and lifts it.",
    "assistant": "An assistant or a tool said it, which counts for less than the user's own words.",
    "echo": "The assistant repeats what was just said.",
    "prose": "It is a long reply of the assistant's.",
    "asked": "The query asks what the assistant said.",
    "instruction": "It is a system prompt.",
    "speaker": "The query names one speaker, and another said this.",
    "personal": "The user speaks of themselves.",
    "opening": "It opens its conversation.",
    "question": "It ends in a question, so it may tell little.",
    "novelty": "How much it says that is new in its conversation.",
    "length": "Shorter messages count for more.",
    "figure": "The query asks for a figure, and it has digits.",
    "latest": "The query asks about now, and this changes an earlier statement.",
    "phrase": "It has the phrase that the query puts in quotes.",
    "recency": "It is recent.",
    "reranker": "What the site's own reranker made of it.",
}
