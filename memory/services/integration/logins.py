"""Whom a request acts for, once the host has authenticated it."""

from typing import Any
from uuid import UUID

from memory.errors import Forbidden
from memory.integration import principal
from memory.integration.principal import Principal
from memory.services import keys


def identify(request: Any) -> tuple[UUID, Principal]:
    caller = principal.of_request(request)
    developer = keys.developer(caller.developer)
    if not developer.active:
        raise Forbidden("this login's developer is not active")
    return developer.pk, caller
