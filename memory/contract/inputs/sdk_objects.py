"""The objects of model providers' SDKs as JSON, and back."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from importlib import import_module
from typing import Any

from pydantic import BaseModel

logger = logging.getLogger("memory")

# A class's name is stored data, so only these are ever imported by it.
MODULES = ("openai.types.", "anthropic.types.", "langchain_core.messages.", "pydantic_ai.messages.")


def as_json(value: Any) -> Any:
    """The value, with each SDK object in it turned into a dict of the fields that its provider sent."""
    if isinstance(value, BaseModel):
        is_langchain = hasattr(value, "lc_id")  # its `type` is a default, which `exclude_unset` would drop
        return value.model_dump(mode="json", exclude_unset=not is_langchain, by_alias=True, warnings=False)
    if is_dataclass(value) and type(value).__module__ == "pydantic_ai.messages":
        return _pydantic_ai().dump_python([value], mode="json")[0]
    if isinstance(value, Mapping):
        return {key: as_json(member) for key, member in value.items()}
    return list(map(as_json, value)) if isinstance(value, list | tuple) else value


def class_of(value: Any) -> str | None:
    paths = (f"{each.__module__}.{each.__name__}" for each in type(value).__mro__)
    return next((path for path in paths if path.startswith(MODULES) and "[" not in path), None)


def restored(item: Any, path: str | None) -> Any:
    """Rebuilds the SDK's object from its dict. Gives the dict if that fails, as when the package is not installed."""
    if not (path and path.startswith(MODULES)):
        return item
    module, _, name = path.rpartition(".")
    try:
        if module == "pydantic_ai.messages":
            return _pydantic_ai().validate_python([item])[0]
        found = getattr(import_module(module), name)
        if issubclass(found, BaseModel):
            # The providers' own `construct` builds nested objects too, and takes fields that it does not know.
            if not hasattr(found, "lc_id"):
                return found.construct(**item)
            if "type" in item:  # without a `type`, the stored class name alone would decide who speaks
                return found.model_validate(item)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        logger.debug("A %s comes back as a dict (%s)", name, type(error).__name__)
    return item


def in_place_of(given: Sequence[Any], items: list[Any]) -> list[Any]:
    """The items as the given objects: the very same where they are unchanged, and otherwise of the same class."""
    left = [(as_json(each), each) for each in given]
    classes = {_kind(item): class_of(each) for item, each in left}
    found = []
    for item in items:
        same = next((n for n, (each, _) in enumerate(left) if each == item), None)
        found.append(restored(item, classes.get(_kind(item))) if same is None else left[same][1])
        left = left if same is None else left[same + 1 :]
    return found


def _kind(item: Any) -> str:
    return str([item.get(name) for name in ("type", "kind", "role")])


@cache
def _pydantic_ai() -> Any:
    return import_module("pydantic_ai.messages").ModelMessagesTypeAdapter
