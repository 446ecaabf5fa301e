"""Whom a request acts for, once the host has authenticated it."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.utils.module_loading import import_string

from memory.contract.conf import settings
from memory.contract.errors import Forbidden, InvalidInput
from memory.contract.principal import Principal
from memory.services import keys


def identify(request: Any) -> tuple[UUID, Principal]:
    caller = _principal_of(request)
    developer = keys.developer(caller.developer)
    if not developer.active:
        raise Forbidden("this login's developer is not active")
    return developer.pk, caller


def _principal_of(request: Any) -> Principal:
    try:
        found = import_string(path)(request) if (path := settings().PRINCIPAL) else _the_account(request)
    except InvalidInput as error:
        raise Forbidden(f"this login has no memory: {error}") from error
    if not isinstance(found, Principal):
        raise Forbidden("this login has no memory")
    return replace(found, credential="login") if found.user_id else found


def _the_account(request: Any) -> Principal | None:
    return None if request.user is None else Principal(user=request.user)
