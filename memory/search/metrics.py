"""Prometheus metrics. They have a registry of their own, so a host's is left alone."""

import os
from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, multiprocess

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.request_seconds = Histogram(
            "memory_request_seconds",
            "Time to answer a REST request.",
            ["route", "method", "status"],
            buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
            registry=self.registry,
        )
        self.degraded_searches = Counter(
            "memory_degraded_searches", "Searches for which the model gave no vector.", registry=self.registry
        )
        self.cache_lookups = Counter(
            "memory_cache_lookups",
            "Cached parts of scopes, by what a search did with them: hit, update or load.",
            ["result"],
            registry=self.registry,
        )

    def collect(self) -> Iterable[Metric]:
        """The metrics of all the processes that share a folder, or else of this process."""
        if not os.environ.get(SHARED_FOLDER):
            return self.registry.collect()
        shared = multiprocess.MultiProcessCollector(None).collect()
        return [family for family in shared if family.name.startswith("memory_")]


_made: list[Metrics] = []


def metrics() -> Metrics:
    """The process's metrics.

    Threads that race here all get the first set, since a second would overwrite its counts.
    """
    if not _made:
        _made.append(Metrics())
    return _made[0]
