"""The viewsets that a host can subclass, and register on a router of its own."""

from collections.abc import Callable
from typing import Any

from memory.api.base import Endpoints
from memory.contract import operations
from memory.contract.declarations import Operation
from memory.contract.errors import InvalidInput
from memory.contract.inputs.records import NewMemories, NewMemory
from memory.services import calls

__all__ = [
    "AgentViewSet",
    "DocViewSet",
    "MemoryViewSet",
    "MessageViewSet",
    "RecallViewSet",
    "SessionViewSet",
    "UserViewSet",
]


class RecallViewSet(Endpoints):
    group = operations.RECALL


class MemoryViewSet(Endpoints):
    group = operations.MEMORIES

    def parsed(self, model: Any, data: Any) -> Any:
        body = super().parsed(model, data)
        for item in body.items if isinstance(body, NewMemories) else [body]:
            if isinstance(item, NewMemory) and item.id and ("/" in item.id or item.id in ("batch", ".", "..")):
                raise InvalidInput(f"no URL could reach {item.id!r}; leave out slashes, and reserved words", field="id")
        return body


class MessageViewSet(Endpoints):
    group = operations.MESSAGES


class DocViewSet(Endpoints):
    group = operations.DOCS


class UserViewSet(Endpoints):
    group = operations.USERS


class AgentViewSet(Endpoints):
    group = operations.AGENTS


class SessionViewSet(Endpoints):
    group = operations.SESSIONS

    def service(self, operation: Operation, parent_id: str | None) -> Callable[..., Any]:
        """REST clients name participants by the ids that we gave them."""
        return calls.service_of(operation, self.developer_id, ids_must_exist=True)
