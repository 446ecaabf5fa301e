"""The URLs of viewsets, from the routes that their actions declare. No route ends in a slash."""

from collections import defaultdict
from collections.abc import Iterable
from inspect import getmembers
from types import ModuleType
from typing import Any

from django.urls import URLPattern, path

from memory.api.base import Endpoints
from memory.contract.declarations import Group


def with_plain_viewsets(operations: ModuleType, written: list[Any]) -> list[Any]:
    """These viewsets, and one for each group of that module which has none among them."""
    served = [getattr(viewset, "group", None) for viewset in written]
    groups = (each for each in vars(operations).values() if isinstance(each, Group) and each not in served)
    return [*written, *(type(f"{group.name}ViewSet", (Endpoints,), {"group": group}) for group in groups)]


def routes(viewsets: Iterable[Any]) -> list[URLPattern]:
    """A path with no parameter is also its URL's name. A route may hold `{view.attribute}`."""
    actions: dict[tuple[str, Any], dict[str, str]] = defaultdict(dict)
    for viewset in viewsets:
        for name, action in getmembers(viewset, lambda member: hasattr(member, "spec")):
            actions[action.spec.path.format(view=viewset), viewset][action.spec.method.lower()] = name
    # Fixed segments sort before parameters, or `memories/<id>` would match `memories/batch`.
    ordered = sorted(actions, key=lambda each: each[0].replace("<", "~"))
    return [
        path(pattern, viewset.as_view(actions[pattern, viewset]), name=None if "<" in pattern else pattern)
        for pattern, viewset in ordered
    ]
