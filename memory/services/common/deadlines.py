import time
from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Deadline:
    """When a run of upkeep takes no new work, so that it leaves its worker to the other jobs."""

    at: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.monotonic() + seconds)

    def has_passed(self) -> bool:
        return time.monotonic() > self.at


NEVER = Deadline(inf)
