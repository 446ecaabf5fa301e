"""The one shape of every error."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.core.signals import got_request_exception
from django.http import Http404
from django.utils.log import log_response
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.response import Response

from memory.contract.errors import Forbidden, InvalidInput, MemoryStoreError, NotFound
from memory.db import connections

logger = logging.getLogger("memory")
RETRY_SECONDS = "2"


def handle(error: Exception, context: Any) -> Response:
    if connections.is_operational(error):
        error = connections.as_store_error(error)
    if isinstance(error, Http404):
        error = NotFound("not found")
    if isinstance(error, SuspiciousOperation):
        return reply(400, "invalid_input", str(error))
    if isinstance(error, PermissionDenied):
        error = Forbidden("this login may not do that")
    if isinstance(error, ValidationError):  # from a serializer in a host's subclass
        problems = list(_problems(error.detail))
        message = "; ".join(f"{field}: {text}" if field else text for field, text in problems)
        details = [{"field": field, "message": text} for field, text in problems if field]
        return reply(error.status_code, InvalidInput.code, message, details)
    if isinstance(error, APIException) and not isinstance(error, MemoryStoreError):
        # A JWT package, for one, nests its message.
        detail: Any = error.detail
        detail = detail.get("detail", detail) if isinstance(detail, dict) else detail
        response = reply(error.status_code, error.default_code, "; ".join(text for _, text in _problems(detail)))
        if header := getattr(error, "auth_header", None):
            response["WWW-Authenticate"] = header
        if wait := getattr(error, "wait", None):
            response["Retry-After"] = str(wait)
        return response
    if not isinstance(error, MemoryStoreError):
        request = context["view"].django_request
        got_request_exception.send(sender=None, request=request)  # for error trackers, as Django would
        response = reply(500, "error", "something went wrong on the server; its log has the cause")
        log_response("Internal Server Error: %s", request.path, response=response, request=request, exception=error)
        return response
    if error.status == 503:
        logger.warning("%s", error)
        return Response(error.detail, 503, headers={"Retry-After": RETRY_SECONDS})
    return Response(error.detail, error.status)


def _problems(detail: Any, field: str = "") -> Iterator[tuple[str, str]]:
    """The fields and messages in the nested detail of a DRF exception."""
    if isinstance(detail, dict):
        for name, part in detail.items():
            yield from _problems(part, f"{field}.{name}" if field else str(name))
    elif isinstance(detail, list):
        for part in detail:
            yield from _problems(part, field)
    else:
        yield field, str(detail)


def reply(status: int, code: str, message: str, details: Any = ()) -> Response:
    return Response({"error": {"code": code, "message": message, "details": details}}, status)
