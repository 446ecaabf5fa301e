"""The exceptions that callers catch. The REST API maps each to its `status` and `code`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Base(Exception):
    """Stands in for DRF's `APIException` in a process that has not loaded DRF."""


class MemoryStoreError(_Base):
    """Where DRF is loaded it is an `APIException`, so that it becomes a proper reply in a host's own views too."""

    code = "error"
    status = 500

    def __init__(self, message: str, *, field: str | None = None) -> None:
        derive_from_drf()
        Exception.__init__(self, f"{field}: {message}" if field else message)
        self.field = field
        self.reason = message
        self.details: list[dict[str, Any]] = [{"field": field, "message": message}] if field else []

    def __str__(self) -> str:
        return self.args[0]

    @property
    def status_code(self) -> int:
        return self.status

    @property
    def detail(self) -> Any:
        # An outage's cause can name hosts and paths, which are the operator's business.
        message = "the database is unavailable" if self.code == "unavailable" else str(self)
        return {"error": {"code": self.code, "message": message, "details": self.details}}

    def get_codes(self) -> Any:
        return self.code

    def get_full_details(self) -> Any:
        return self.detail


def derive_from_drf() -> None:
    """Rebases our errors on DRF's `APIException` once DRF is loaded, since DRF answers only its own exceptions.

    Importing DRF here would load Django into the HTTP client.
    """
    if MemoryStoreError.__base__ is _Base and (drf := sys.modules.get("rest_framework.exceptions")):
        MemoryStoreError.__bases__ = (getattr(drf, "APIException", _Base),)


class InvalidInput(MemoryStoreError, ValueError):
    code = "invalid_input"
    status = 400


class LimitExceeded(InvalidInput):
    code = "limit_exceeded"


class Forbidden(MemoryStoreError):
    code = "forbidden"
    status = 403


class NotSupported(MemoryStoreError):
    code = "not_supported"
    status = 400


class NotFound(MemoryStoreError, LookupError):
    code = "not_found"
    status = 404


class Conflict(MemoryStoreError):
    code = "conflict"
    status = 409


class Gone(NotFound):
    code = "gone"
    status = 410


class Unavailable(MemoryStoreError):
    """The database cannot be reached. The call may be repeated."""

    code = "unavailable"
    status = 503


class EmbeddingError(MemoryStoreError):
    """The model gave no usable vector."""

    code = "embedding_failed"
    status = 503


class EmbedderDown(EmbeddingError):
    """The model cannot be reached at all, whatever the text."""

    retry_after: float | None = None  # seconds, if the server said


class EmbedderTimeout(EmbedderDown):
    """The model did not answer in time. It may be down, or the batch may have been too much for it."""


@contextmanager
def missing_extra(name: str, note: str = "") -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(f'{error}. Run: pip install "django-agent-memory[{name}]"{note}') from error
