"""Compiles a queryset once for all its values, since the ORM takes longer to build a query than PostgreSQL to run it.

`build` makes the queryset from hashable arguments, with a `slot` in the place of each value that varies.
"""

from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from memory.db import sql

Build = Callable[..., QuerySet[Any, Any]]


def slot(name: str) -> str:
    return f"\x00{name}"  # which no real value has


def filled(build: Build, arguments: tuple[Hashable, ...], values: Mapping[Any, Any]) -> tuple[str, list[Any]]:
    """The SQL and its parameters. `values` is by slot."""
    _, template, params = _compiled(build, arguments)
    return template, [values.get(tuple(each) if isinstance(each, list) else each, each) for each in params]


def instances(build: Build, arguments: tuple[Hashable, ...], values: Mapping[Any, Any]) -> list[Any]:
    columns = sql.Columns(_compiled(build, arguments)[0])
    return [columns.instance(iter(row)) for row in sql.rows(*filled(build, arguments, values), prepare=True)]


@lru_cache(1024)
def _compiled(build: Build, arguments: tuple[Hashable, ...]) -> tuple[Any, str, Any]:
    queryset = build(*arguments)
    return queryset.model, *sql.sql_with_params(queryset)
