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
        """The stored reply holds a new key, which neither a weaker key nor a copy of the database may give away."""
        return (secret_of(self.request),)

    def service(self, operation: Operation, parent_id: str | None) -> Callable[..., Any]:
        return calls.service_of(operation, self.developer_id, maker=self.key)
