"""API keys, for a key that was made to manage them."""

from collections.abc import Callable
from typing import Any

from memory.api.authentication import secret_of
from memory.api.base import Endpoints
from memory.contract import operations
from memory.contract.declarations import Operation
from memory.contract.errors import Forbidden
from memory.services import calls


class KeyViewSet(Endpoints):
    group = operations.KEYS
    open_to_users = True

    def check_permissions(self, request: Any) -> None:
        super().check_permissions(request)
        if not (self.key and self.key.manage_keys and self.principal.user_id == self.key.user_name):
            raise Forbidden("only a key that was made with --manage-keys can do this")

    def retry_secrets(self) -> tuple[str, ...]:
        """A retry needs the same API key, so neither a weaker key nor a database dump reveals the reply's new key."""
        return (secret_of(self.request),)

    def service(self, operation: Operation, parent_id: str | None) -> Callable[..., Any]:
        return calls.service_of(operation, self.developer_id, maker=self.key)
