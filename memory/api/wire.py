"""JSON in and JSON out, whatever the host's DRF defaults are."""

import json
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import Any, get_origin
from urllib.parse import unquote

import ijson
import pydantic_core
from asgiref.sync import sync_to_async
from django.http import QueryDict
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.utils.urls import remove_query_param, replace_query_param

from memory.contract import validation
from memory.contract.conf import MB, settings
from memory.contract.errors import InvalidInput, LimitExceeded
from memory.contract.inputs.base import Input


class TooLarge(LimitExceeded):
    status = 413


def require_size(request: Any) -> None:
    length = request.META.get("CONTENT_LENGTH") or ""
    try:
        validation.check_limit(int(length) if length.isdecimal() else 0, "MAX_REQUEST_BYTES", "bytes", "body")
    except LimitExceeded as error:
        raise TooLarge(error.reason, field="body") from None


def body(request: Any) -> bytes:
    """Reads the body and limits its JSON values before parsing, since `[],` takes 3 bytes to send and 64 to hold."""
    require_size(request)
    data, most = request.read(), settings().MAX_REQUEST_VALUES
    if sum(map(data.count, b",:[{")) >= most:  # a quick upper bound: each further value needs one of these
        values = (event for event, _ in ijson.basic_parse(data, buf_size=MB) if not event.startswith("end_"))
        try:
            if any(islice(values, most, None)):
                raise TooLarge(f"has over {most:,} JSON keys and values (MAX_REQUEST_VALUES)", field="body")
        except (ijson.JSONError, UnicodeError):
            raise InvalidInput("is not valid JSON in UTF-8", field="body") from None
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
    except pydantic_core.PydanticSerializationError:  # a lone surrogate, which a chat's item may hold
        return json.dumps(data, default=vars).encode()


class ApiRequest(Request):
    @property
    def POST(self) -> Any:  # type: ignore[override]
        """Always empty, or the CSRF check would parse the body to look for a form's token. Ours comes in a header."""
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
    """Never refuses a media type, as `curl -d` labels JSON as a form and some clients accept only an event stream."""

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return next((parser for parser in parsers if request.content_type.startswith(parser.media_type)), parsers[0])

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


def require_utf8_query(request: Request) -> None:
    try:
        unquote(request.META.get("QUERY_STRING", ""), errors="strict")
    except UnicodeDecodeError:  # Django would put U+FFFD in its place, and two ids could become one
        raise InvalidInput("the query string is not UTF-8") from None


def query_fields(parameters: QueryDict, model: type[Input]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, (value, *more) in parameters.lists():
        if more:
            raise InvalidInput("is given more than once", field=validation.clean_text(name))
        is_json = name in model.model_fields and get_origin(model.model_fields[name].annotation) is dict
        fields[name] = loads(value, name) if is_json else value
    return fields


def url_of_page(request: Request, cursor: str) -> str:
    return replace_query_param(remove_query_param(request.build_absolute_uri(), "offset"), "cursor", cursor)


async def asynchronously(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Makes a stream async. Under ASGI, Django would read a plain iterator to its end before sending any of it."""
    while piece := await sync_to_async(lambda: next(pieces, b""))():
        yield piece
