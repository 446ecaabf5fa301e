"""The one shape of every error."""

import logging
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import Http404
from rest_framework.exceptions import APIException
from rest_framework.response import Response

from memory.db import connections
from memory.errors import MemoryStoreError, NotFound

logger = logging.getLogger("memory")
RETRY_SECONDS = "2"


def handle(error: Exception, context: Any) -> Response | None:
    if connections.is_operational(error):
        error = connections.typed(error)
    if isinstance(error, Http404):
        error = NotFound("not found")
    if isinstance(error, SuspiciousOperation):
        return reply(400, "invalid_input", str(error))
    if isinstance(error, APIException):
        response = reply(error.status_code, error.default_code, str(error.detail))
        if header := getattr(error, "auth_header", None):
            response["WWW-Authenticate"] = header
        if wait := getattr(error, "wait", None):
            response["Retry-After"] = str(wait)
        return response
    if not isinstance(error, MemoryStoreError):
        return None
    if error.status == 503:
        logger.warning("%s", error)
        # The cause can name hosts and paths, which are the operator's business.
        message = "the database is unavailable" if error.code == "unavailable" else str(error)
        return reply(503, error.code, message, headers={"Retry-After": RETRY_SECONDS})
    # Julep's SDK would otherwise repeat a 409 for 20 seconds.
    return reply(error.status, error.code, str(error), error.details, {"x-should-retry": "false"})


def reply(status: int, code: str, message: str, details: Any = (), headers: dict[str, str] | None = None) -> Response:
    return Response({"error": {"code": code, "message": message, "details": details}}, status, headers=headers)
