"""API keys, for a key that was made to manage them."""

from typing import Any

from memory.api.authentication import secret_of
from memory.api.base import endpoint
from memory.api.resources import ResourceViewSet
from memory.errors import Forbidden
from memory.infos import KeyInfo, NewKey
from memory.inputs.directory import KeyFields
from memory.services import keys


class KeyViewSet(ResourceViewSet):
    tag, service = "keys", keys.KeyResource
    open_to_users = True
    invalid_status = 400

    def check_permissions(self, request: Any) -> None:
        super().check_permissions(request)
        if not (self.key and self.key.manage_keys and self.principal.user_id == self.key.user_name):
            raise Forbidden("only a key that was made with --manage-keys can do this")

    def retry_secrets(self) -> tuple[str, ...]:
        """The stored reply holds a new key, which neither a weaker key nor a copy of the database may give away."""
        return (secret_of(self.request),)

    def resource(self, parent_id: str | None = None) -> Any:
        resource = super().resource()
        resource.maker = self.key
        return resource

    @endpoint(body=KeyFields, reply=NewKey, status=201)
    def create(self, body: KeyFields) -> NewKey:
        """It has no more rights and no longer a life than this key. Its `secret` is given only this once."""
        return self.resource().create(body)

    @endpoint(reply=KeyInfo)
    def revoke(self, id: str) -> KeyInfo:
        """With every key that it made."""
        return self.resource().revoke(id)
