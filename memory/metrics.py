"""Prometheus metrics of this process. They have a registry of their own, so a host's is left alone."""

from prometheus_client import CollectorRegistry, Counter, Histogram

REGISTRY = CollectorRegistry()

REQUEST_SECONDS = Histogram(
    "memory_request_seconds",
    "Time to answer a REST request.",
    ["route", "method", "status"],
    buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    registry=REGISTRY,
)
DEGRADED_SEARCHES = Counter(
    "memory_degraded_searches", "Searches for which the model gave no vector.", registry=REGISTRY
)
CACHE_LOOKUPS = Counter(
    "memory_cache_lookups", "Searches by what the cache did: hit, update or load.", ["result"], registry=REGISTRY
)
