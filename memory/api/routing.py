"""The HTTP verbs of a viewset's actions. No route ends in a slash."""

from typing import Any

from django.urls import URLPattern, path

COLLECTION = {"get": "list", "post": "create"}
RECORD = {"get": "retrieve", "patch": "partial_update", "delete": "destroy"}
RESOURCE = {**RECORD, "post": "upsert", "put": "update"}


def route(pattern: str, viewset: Any, name: str | None = None, **actions: str) -> URLPattern:
    return path(pattern, viewset.as_view(actions), name=name)
