from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class RankOptions:
    """What a caller inside this package may ask of a search, beyond the public options."""

    one_hit_for_each: Literal["record", "snippet"] = "record"
    typo_threshold: float | None = None
    language: str | None = None
    # Whether `min_similarity` spares the rows that match by keyword.
    keyword_hits_skip_threshold: bool = False
    metric: str = "cosine"  # of vector mode
    newest_first: bool = False
    # Whether a search without a vector goes on to the rows that match no word.
    include_unmatched: bool = False
    labels: dict[str, float] | None = None  # of the query, if the caller has had it judged
    with_relevance: bool = True  # if false, the model's cosines are not calibrated, which only relevance needs


DEFAULT_OPTIONS = RankOptions()
