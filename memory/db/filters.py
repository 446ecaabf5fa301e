"""Compiles the `filter` language to SQL over a jsonb column, for search, lists, deletes and adapters."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from django.db.models import BooleanField, F, Func

from memory.contract import validation
from memory.contract.conf import suggest
from memory.contract.errors import InvalidInput

Sql = tuple[str, list[Any]]
Path = tuple[str, ...]

RANGES = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
OPERATORS = ["$eq", "$ne", *RANGES, "$in", "$nin", "$exists", "$contains", "$and", "$or", "$not"]
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d($|[T ]\d)")
COLUMN = "{column}"
MAX_CONDITIONS = 1000


class MatchesFilter(Func):
    output_field = BooleanField()

    def __init__(self, field: str, filter: Mapping[str, Any]) -> None:
        super().__init__(F(field))
        self.condition = condition(COLUMN, filter)

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        column, _ = compiler.compile(self.source_expressions[0])
        template, params = self.condition
        return template.replace(COLUMN, column), tuple(params)


def condition(column: str, filter: Mapping[str, Any]) -> Sql:
    with validation.for_field("filter"):
        template, params = _condition((), validation.metadata(filter))
        if template.count(COLUMN) > MAX_CONDITIONS:
            raise InvalidInput(f"has more than {MAX_CONDITIONS:,} conditions; `$in` takes a list")
    return f"({template.replace(COLUMN, column)})", params


def _condition(path: Path, wanted: Any) -> Sql:
    if not isinstance(wanted, dict):
        return _equals(path, wanted)
    if not wanted:
        return _of_type(path, "object")
    return _join(
        "AND",
        (
            _operator(path, name, operand) if name.startswith("$") else _condition((*path, name), operand)
            for name, operand in wanted.items()
        ),
    )


def _operator(path: Path, name: str, operand: Any) -> Sql:
    if name not in OPERATORS:
        raise InvalidInput(f"unknown operator {name[:50]!r}{suggest(name, OPERATORS)}")
    if name in ("$and", "$or", "$in", "$nin") and not isinstance(operand, list):
        raise InvalidInput(f"{name} takes a list")
    if name in ("$and", "$or", "$not"):
        members = [operand] if name == "$not" else operand
        if not members or not (path or all(isinstance(member, dict) for member in members)):
            raise InvalidInput(f"{name} takes {'a filter' if name == '$not' else 'a list of one or more filters'}")
        joined = _join("OR" if name == "$or" else "AND", (_condition(path, member) for member in members))
        return _negate(joined) if name == "$not" else joined
    if not path:
        raise InvalidInput(f'{name} needs a field, as in {{"size": {{"{name}": ...}}}}')
    return _comparison(path, name, operand)


def _comparison(path: Path, name: str, operand: Any) -> Sql:
    value, keys = _value(path)
    match name:
        case "$eq":
            return _equals(path, operand)
        case "$ne":
            return _negate(_equals(path, operand))
        case "$in":
            listed = f"coalesce({value}, 'null') IN (SELECT jsonb_array_elements(%s::jsonb))"
            return listed, [*keys, json.dumps(operand)]
        case "$nin":
            return _negate(_comparison(path, "$in", operand))
        case "$exists":
            if not isinstance(operand, bool):
                raise InvalidInput("$exists takes true or false")
            return f"{value} IS {'NOT ' * operand}NULL", keys
        case "$contains":
            return _contains(path, operand)
    return _range(path, name, operand)


def _equals(path: Path, operand: Any) -> Sql:
    value, keys = _value(path)
    if operand is None or isinstance(operand, list | dict):
        return f"coalesce({value}, 'null') = %s::jsonb", [*keys, json.dumps(operand)]
    for key in reversed(path):
        operand = {key: operand}
    return f"{COLUMN} @> %s::jsonb", [json.dumps(operand)]  # the form that the GIN index serves


def _range(path: Path, name: str, operand: Any) -> Sql:
    value, keys = _value(path)
    sign = RANGES[name]
    if isinstance(operand, bool) or not isinstance(operand, int | float | str):
        raise InvalidInput(f"{name} takes a number, a string or a date")
    if not isinstance(operand, str):
        return _join("AND", [_of_type(path, "number"), (f"{value} {sign} %s::jsonb", [*keys, json.dumps(operand)])])
    if ISO_TIME.match(operand):
        try:
            operand = datetime.fromisoformat(operand).isoformat()
        except ValueError:
            raise InvalidInput(f"{operand[:50]!r} is not a date") from None
        return f"memory_instant({value} #>> '{{}}') {sign} memory_instant(%s)", [*keys, operand]
    as_text = f"({value} #>> '{{}}') COLLATE \"C\" {sign} %s"
    return _join("AND", [_of_type(path, "string"), (as_text, [*keys, operand])])


def _contains(path: Path, operand: Any) -> Sql:
    value, keys = _value(path)
    members = operand if isinstance(operand, list) else [operand]
    ways = [(f"{value} @> %s::jsonb", [*keys, json.dumps(members)])]
    if isinstance(operand, dict):
        ways.append((f"{value} @> %s::jsonb", [*keys, json.dumps(operand)]))
    if isinstance(operand, str):
        substring = f"strpos({value} #>> '{{}}', %s) > 0", [*keys, operand]
        ways.append(_join("AND", [_of_type(path, "string"), substring]))
    return _join("OR", ways)


def _of_type(path: Path, name: str) -> Sql:
    value, keys = _value(path)
    return f"jsonb_typeof({value}) = '{name}'", keys


def _value(path: Path) -> Sql:
    return f"({COLUMN}{' -> %s::text' * len(path)})", list(path)


def _negate(condition: Sql) -> Sql:
    # An absent field makes a comparison NULL, which must count as false here.
    return f"({condition[0]}) IS NOT TRUE", condition[1]


def _join(word: str, conditions: Iterable[Sql]) -> Sql:
    parts = list(conditions)
    return f" {word} ".join(f"({sql})" for sql, _ in parts), [param for _, params in parts for param in params]
