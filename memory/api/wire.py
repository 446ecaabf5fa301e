"""JSON in and JSON out, whatever the host's DRF defaults are."""

import gc
import json
import re
from itertools import islice
from typing import Any, get_origin
from urllib.parse import unquote

import pydantic_core
from django.http import QueryDict
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.utils.urls import remove_query_param, replace_query_param

from memory import validation
from memory.conf import MB, settings
from memory.errors import InvalidInput, LimitExceeded
from memory.inputs.base import Input
from memory.types import Page

LARGE_BODY = 4 * MB
JULEP_FILTER = "metadata_filter."
IGNORED_PARAMETERS = {"connection_pool"}  # Julep's SDK sends it by mistake
# Punctuation, and then a string, the start of a list or an object, a number or word, or the end.
JSON_VALUE = re.compile(r"""[\s,:\]}]*+(?:("(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s,:"\[\]{}]++)|$)""")


class TooLarge(LimitExceeded):
    status = 413


def require_size(request: Any) -> None:
    length = request.META.get("CONTENT_LENGTH") or ""
    try:
        validation.check_limit(int(length) if length.isdecimal() else 0, "MAX_REQUEST_BYTES", "bytes", "body")
    except LimitExceeded as error:
        raise TooLarge(error.reason, field="body") from None


def body(request: Any) -> bytes:
    """Values are counted before they are built, since `[],` takes 3 bytes to send and 64 to hold."""
    require_size(request)
    data, most = request.read(), settings().MAX_REQUEST_VALUES
    if len(data) > LARGE_BODY:
        gc.collect()  # a request is a reference cycle, so earlier large ones would pile up until a full collection
    if len(data) > most:
        values = JSON_VALUE.finditer(data.decode(json.detect_encoding(data), "replace"))
        if any(value.lastindex for value in islice(values, most, None)):
            raise TooLarge(f"has over {most:,} JSON keys and values (MAX_REQUEST_VALUES)", field="body")
    return data


def loads(text: str | bytes, field: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise LimitExceeded("is nested too deeply (MAX_JSON_DEPTH)", field=field) from None
    except ValueError as error:
        raise InvalidInput(f"is not valid JSON: {error}", field=field) from None


def dumps(data: Any) -> bytes:
    try:
        return pydantic_core.to_json(data)
    except pydantic_core.PydanticSerializationError:  # half an emoji, which a chat's item keeps
        return json.dumps(data, default=vars).encode()


class ApiRequest(Request):
    @property
    def POST(self) -> Any:  # type: ignore[override]
        """The CSRF check would parse the body to look for a form's token. Ours comes in a header."""
        return QueryDict()


class Parser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        return loads(body(stream), "body")


class Renderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None) -> bytes:
        return b"" if renderer_context["response"].status_code == 204 else dumps(data)


class Negotiation(BaseContentNegotiation):
    """`curl -d` labels JSON as a form, and some clients accept only an event stream."""

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return next((parser for parser in parsers if request.content_type.startswith(parser.media_type)), parsers[0])

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


def query_fields(request: Request, model: type[Input] | None) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    conditions = []
    try:
        unquote(request.META.get("QUERY_STRING", ""), errors="strict")
    except UnicodeDecodeError:  # Django would put U+FFFD in its place, and two ids could become one
        raise InvalidInput("the query string is not UTF-8") from None
    for name, values in request.query_params.lists():
        if name.startswith(JULEP_FILTER):
            conditions.append(_julep_condition(name.removeprefix(JULEP_FILTER), values))
        elif len(values) > 1:
            raise InvalidInput("is given more than once", field=validation.clean_text(name))
        elif name not in IGNORED_PARAMETERS:
            field = model.model_fields.get(name) if model else None
            fields[name] = loads(values[0], name) if field and get_origin(field.annotation) is dict else values[0]
    if conditions:
        fields["filter"] = {"$and": [*conditions, fields.get("filter", {})]}
    return fields


def _julep_condition(key: str, values: list[str]) -> dict[str, Any]:
    """A query string loses types and nesting, so every reading of it matches."""
    typed = [_typed(value) for value in values]
    wanted = {"$in": [values, typed, *((values[0], typed[0]) if len(values) == 1 else ())]}
    nested: dict[str, Any] = wanted
    for part in reversed(key.split(".")):
        nested = {part: nested}
    return {"$or": [{key: wanted}, nested]}


def _typed(value: str) -> Any:
    try:
        parsed = pydantic_core.from_json(value, allow_inf_nan=False)
    except (ValueError, TypeError):
        return value
    return parsed if isinstance(parsed, int | float) else value


def paged(request: Request, page: Page[Any]) -> dict[str, Any]:
    following = None
    if page.next:
        following = replace_query_param(remove_query_param(request.build_absolute_uri(), "offset"), "cursor", page.next)
    return {"items": page, "next": following}
