"""LangGraph's field paths, such as `a.b[*].{x,y}`: which texts of a JSON value get indexed."""

import json
import re
from collections.abc import Iterator
from typing import Any

STEP = re.compile(r"\[[^\]]*\]?|\{[^}]*\}?|[^.\[{]+")


def texts_at(value: Any, path: str) -> list[str]:
    """A path that leads nowhere gives nothing."""
    found = [value]
    for step in STEP.findall("" if path == "$" else path):
        found = [inner for outer in found for inner in _follow(outer, step)]
    return [_text(each) for each in found if each is not None]


def as_prose(text: str) -> str:
    """An indexed text for a prompt. If it is a JSON object, that is its values, with the keys that say something."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return _prose(value) if isinstance(value, dict) and value else text


def _prose(value: Any) -> str:
    if not isinstance(value, dict):
        return ", ".join(map(_prose, value)) if isinstance(value, list) else str(value)
    if set(value) == {"kind", "content"}:  # langmem's wrapper
        return _prose(value["content"])
    labelled = ((key, _prose(member)) for key, member in value.items() if member is not None)
    return "; ".join(text if key in ("content", "text", "memory") else f"{key}: {text}" for key, text in labelled)


def _follow(value: Any, step: str) -> Iterator[Any]:
    if isinstance(value, list):
        if step in ("*", "[*]"):
            yield from value
        elif (at := re.fullmatch(r"\[(-?\d{1,9})\]", step)) and -len(value) <= int(at[1]) < len(value):
            yield value[int(at[1])]
    elif isinstance(value, dict):
        if step == "*":
            yield from (value[key] for key in sorted(value))
        elif step.startswith("{") and step.endswith("}"):
            for field in step[1:-1].split(","):
                inner: Any = value
                for key in field.strip().split("."):
                    inner = inner.get(key) if isinstance(inner, dict) else None
                yield inner
        elif step in value:
            yield value[step]


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
