"""Markdown, with front matter in YAML or TOML."""

import json
import re
import tomllib
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Any

import yaml
from markdown_it import MarkdownIt

from memory.contract.errors import InvalidInput
from memory.transfer import moments
from memory.transfer.base import ImportFile, Options
from memory.transfer.documents import text
from memory.transfer.documents.base import Converted

PARSER = MarkdownIt("commonmark")
TITLE_WITHIN = 5000  # characters
FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.{0,100000}?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
A_FIELD = re.compile(r"\s*[\w-]+ *[:=]")


class _Loader(yaml.SafeLoader):
    """Types values as JSON would, so `007`, `no`, `1.10` and `12:30` stay as they were written."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # a few lines of them can expand to gigabytes
            raise yaml.YAMLError("aliases are not read")
        return super().compose_node(parent, index)


for _type, _pattern in {
    "null": "null|~|",
    "bool": "[Tt]rue|[Ff]alse",
    "int": r"-?(0|[1-9][0-9]{0,17})",
    "float": r"-?(0|[1-9][0-9]{0,8})\.[0-9]{0,6}[1-9]",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_type}", re.compile(f"(?:{_pattern})$"), None)


def convert(file: ImportFile, options: Options) -> Converted:
    plain, left_out = text.convert(file, options), Counter[str]()
    fields, body = _split(plain.text, left_out)
    names = {name.lower(): name for name, value in fields.items() if isinstance(value, str | int | float)}
    title = str(fields.pop(names["title"])) if "title" in names else ""
    occurred_at = None
    if name := names.get("date"):
        try:
            occurred_at = moments.read(fields[name], options.date_order)
            del fields[name]
        except InvalidInput:
            left_out[
                "dates in front matter that are unclear, kept as metadata (write 2025-03-04, or use --date-order)"
            ] += 1
    return replace(
        plain,
        text=body if body.strip() else plain.text,
        title=title or _first_heading(body),
        occurred_at=occurred_at,
        metadata=fields,
        left_out=left_out,
    )


def _split(source: str, left_out: Counter[str]) -> tuple[dict[str, Any], str]:
    if not (found := FRONT_MATTER.match(source)):
        return {}, source
    try:
        fields = yaml.load(found[2], _Loader) if found[1] == "---" else tomllib.loads(found[2])
        if isinstance(fields, dict) or not found[2].strip():
            return json.loads(json.dumps(fields or {}, default=str)), source[found.end() :]
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        if A_FIELD.match(found[2]):  # otherwise it is text between two rules
            left_out["front matter that cannot be read, kept as text"] += 1
    return {}, source


def _first_heading(body: str) -> str:
    for token, inline in pairwise(PARSER.parse(body[:TITLE_WITHIN])):
        if (token.type, token.tag, token.level) == ("heading_open", "h1", 0):
            parts = (part for part in inline.children or () if part.type not in ("html_inline", "image"))
            return "".join(" " if part.type == "softbreak" else part.content for part in parts)
    return ""
