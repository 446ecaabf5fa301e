"""The weights and thresholds that decide how a search ranks and what enters a context."""

from datetime import timedelta

# Keywords
K1, B = 1.2, 0.5  # of BM25
# How alike a term must be to a word that the scope lacks: to count in a score, and to count as that word.
RELATED_SPELLING, MISSPELLED = 0.35, 0.55
ONE_SLIP = 0.8  # the likeness of two words that differ by one letter

# Scores, in standard deviations of the scope's own keyword and vector scores
ALPHA = 0.6  # the vector's share
NOISE = 0.3  # the least deviation, or among a handful of rows any difference would be large
LEAST_COSINE_NOISE = 0.03
FULL_SCALE_ROWS = 200  # among fewer, even a perfect match is little ahead, so the bonuses shrink too
KEYWORD_TRUST = (0.55, 1.3)  # in a chat, where no passage has any of the query's words, and where one has them all
MOST_COMMONNESS = 1.0
NEIGHBOUR, SECOND_NEIGHBOUR, QUESTION_BEFORE = 0.4, 0.2, 0.5  # what a turn counts for in another's window
TOLD_WITHIN = timedelta(days=10)  # people speak of a thing for so long after it happens
EARLY = 3  # times as far from a date, for what was said before it
RECENCY_HALF_LIFE = timedelta(days=30)
MOST_LATE = 32  # replies' passages that a caller embeds for itself; more are a backlog, which is left to upkeep
# `python -m benchmarks.fit` prints these. docs/search.md says what each feature is.
WEIGHTS = {
    # How far a passage's score moves toward that of what surrounds it, from 0 to 1.
    "neighbours": 0.65,
    "whole": 0.25,
    "session": 0.27,
    "identifier": 3.0,
    "date": 8.25,
    "day": 2.5,
    "figure": 2.1,
    "speaker": -4.25,
    "assistant": -1.75,
    "asked": 2.0,
    "instruction": -4.0,
    "echo": -0.35,
    "prose": -2.6,
    "personal": 0.73,
    "question": -0.95,
    "opening": 0.52,
    "novelty": 1.56,
    "length": -0.4,
}

# Relevance, as logistic models: a constant, and the weights of the overlap in words and of the closeness in meaning
WITH_VECTOR = (-3.2, 2.6, 5.0)
BY_WORDS = (-3.0, 7.0)
EXACT_MATCH = 2.2  # for an id or a day that the query names
TYPICAL_TERMS = 25  # a passage with more has a query's words by chance more often

# The classifiers' probabilities
LIKELY, SURE = 0.5, 0.8
LEADS = 0.3  # is enough for a request's highest label
POSSIBLE = 0.2  # a sentence that is so likely to be lasting is kept, and may be recalled as chat
LASTING = 0.7  # and from here it is a statement
FRAME_PAUSE = timedelta(hours=3)  # ends a frame
SHORT_TURN = 60  # tokens; a longer message is cut to the sentences that matter

# What a request needs of the profile, in the logarithm of the odds, on top of a row's relevance
BY_TOPIC = 4.0
BY_CONFIDENCE = 1.5
FOR_LIMITS_AND_PLANS = 0.7
NEEDED = -4.5
BEARS_IN_A_FRAME = 0.1  # the relevance that a framed line needs besides
EARLIER_TURNS, DECAY = 5, 0.7  # of the user's, each counting for so much of the next
SOON = timedelta(days=14)
CORE_TOKENS = 250
PROFILE_SHARE = 0.32  # of the budget, for what is needed but does not bear on the query's words
LOOKING_BACK_SHARE = 0.1  # the same, where the query asks about what was said
BLOCKS_SHARE = 0.5

# What a later line's likeness to an earlier one gains, and the likeness from which it may replace it
CHANGE_BY_TOPIC, CHANGE_BY_WORDS, CHANGE_BY_SAYING_SO = 0.35, 0.5, 0.3
MAY_REPLACE, MIGHT_REPLACE = 0.8, 0.35
UNLESS_IT_SAYS_SO = 0.3  # more is asked of a change to a line that is not among the best
MOST_CHANGES = 2

# Chat and docs
BEARS_ON_A_MEMORY = 0.15  # the relevance that lets them enter if the query asks about the past; otherwise `LIKELY`
MARGIN = (2.5, 0.35)  # how far below the best score a passage may be: a constant, and a share of that score
LEAST_CHAT_SHARE = 0.1  # of the budget; otherwise it is as likely as the query is to ask about the past
FILLED_TO = 0.45  # of the budget, with the person's nearest turns, if the query asks for help
WIDER_LOOKING_BACK = 0.5
BEST_FEW = 3  # are quoted at length, and come with their answers and their changes
QUOTED_OF_THE_BEST = 130  # tokens
SAME_WORDS = 0.6  # the share of their words that makes two lines look-alikes

# Withdrawals. A sentence's likeness to a subject is its closeness in meaning, with these for its words and its kind.
SUBJECT_BY_WORDS, SUBJECT_BY_KIND = 0.35, 0.2
ON_A_SUBJECT = 0.95
NEAR_A_SUBJECT, SUBJECT_MARGIN = 0.45, 0.15  # is enough for the nearest, and for those so near to it
