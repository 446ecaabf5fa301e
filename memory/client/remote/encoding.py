"""From a call's arguments to JSON, and from a reply to the values and errors that a local call gives."""

import json
from collections.abc import Iterator, KeysView, Mapping, Set, ValuesView
from dataclasses import is_dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from functools import cache
from typing import Any
from urllib.parse import quote
from uuid import UUID

from pydantic import TypeAdapter

from memory.contract import accounts, errors, validation
from memory.contract.errors import InvalidInput, LimitExceeded, MemoryStoreError, NotSupported
from memory.contract.inputs import sdk_objects
from memory.types import UNSET, Json

NO_ACCOUNTS = "an account cannot be linked over HTTP; pass account.pk, and forget that user yourself"
ID_FIELDS = ("user", "owner", "agent", "session", "target", "key", "relation", "external_id")
ERRORS: dict[str, type[MemoryStoreError]] = {
    **{each.code: each for each in reversed(vars(errors).values()) if isinstance(each, type) and hasattr(each, "code")},
    **dict.fromkeys(["not_authenticated", "authentication_failed", "permission_denied"], errors.Forbidden),
    "throttled": errors.Unavailable,
    "method_not_allowed": NotSupported,
}


def body(fields: Mapping[str, Any]) -> bytes:
    encoded = []
    for name, value in fields.items():
        if value is not UNSET:
            with validation.for_field(name):
                is_a_collection = isinstance(value, Iterator | Set | KeysView | ValuesView)
                encoded.append(f"{json.dumps(name)}:{_dumps(list(value) if is_a_collection else value)}")
    return f"{{{','.join(encoded)}}}".encode()


def query(fields: Mapping[str, Any]) -> dict[str, str]:
    """A query string loses types, so the ids in it are checked here."""
    encoded = {}
    for name, value in fields.items():
        if name == "user" and value is None:
            raise InvalidInput(accounts.NO_USER, field=name)
        if value is not None and value is not UNSET:
            with validation.for_field(name):
                plain = id_text(value) if name in ID_FIELDS else json.loads(_dumps(value))
            encoded[name] = validation.clean_text(plain) if isinstance(plain, str) else json.dumps(plain)
    return encoded


def id_text(value: Any) -> str:
    return _plain(value) if hasattr(value, "is_anonymous") else validation.id_text(value)


def segment(id: Any) -> str:
    with validation.for_field("id"):
        text = id_text(id)
    if "/" in text or text in (".", ".."):
        raise NotSupported(f"no URL can hold the id {text!r}; use a store on the database", field="id")
    return quote(text, safe="")


def _dumps(value: Any) -> str:
    try:
        return json.dumps(value, default=_plain)
    except (RecursionError, TypeError, ValueError) as error:
        if isinstance(error, InvalidInput):
            raise
        if isinstance(error, RecursionError) or "Circular" in str(error):
            raise LimitExceeded("is nested too deeply (MAX_JSON_DEPTH)") from None
        raise InvalidInput(f"cannot be sent as JSON: {error}") from None


def _plain(value: Any) -> Any:
    if hasattr(value, "is_anonymous"):
        accounts.user_id(value)
        raise NotSupported(NO_ACCOUNTS)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, tzinfo):
        return getattr(value, "key", None) or datetime.now(value).strftime("%z")
    if isinstance(value, UUID | Decimal):
        return str(value)
    if (plain := sdk_objects.as_json(value)) is not value:
        return plain
    if is_dataclass(value) and hasattr(value, "role"):  # a message of ours, in a query
        return {"role": value.role, "content": getattr(value, "content", "")}
    raise InvalidInput(f"{type(value).__name__} cannot be stored as JSON")


def value(shape: Any, data: Any) -> Any:
    return _adapter(shape).validate_python(data)


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def in_utc(found: Any) -> Any:
    if isinstance(found, datetime):
        return found.astimezone(UTC)
    if is_dataclass(found):
        vars(found).update({name: in_utc(member) for name, member in vars(found).items()})
    if isinstance(found, list):
        found[:] = map(in_utc, found)
    return found


def error(problem: Json) -> MemoryStoreError:
    first: Json = next(iter(problem["details"]), {})
    is_of_a_field = problem["message"] == f"{first.get('field')}: {first.get('message')}"
    kind = ERRORS.get(problem["code"], MemoryStoreError)
    made = kind(first["message"], field=first["field"]) if is_of_a_field else kind(problem["message"])
    made.details = problem["details"]
    return made
