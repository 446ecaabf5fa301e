from typing import Any
from uuid import UUID

from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.settings import api_settings

from memory.api import wire
from memory.contract.inputs.base import parse
from memory.contract.inputs.directory import ForUser
from memory.contract.principal import HEADER, Principal
from memory.models import ApiKey
from memory.services import keys
from memory.services.integration import logins

NO_CREDENTIAL = "send an API key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`"


class KeyAuthentication(BaseAuthentication):
    schemes: tuple[str, ...] = ("bearer",)

    def authenticate(self, request: Request) -> tuple[Any, ApiKey] | None:
        secret = secret_of(request, self.schemes)
        may_be_the_hosts = len(request.authenticators or ()) > 1 and not secret.startswith(keys.SECRET_START)
        if not secret or may_be_the_hosts:
            return None
        key = keys.authenticate(secret)
        if key is None:
            raise AuthenticationFailed("the API key is wrong, or no longer valid")
        nobody: Any = api_settings.UNAUTHENTICATED_USER
        return nobody and nobody(), key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def secret_of(request: Request, schemes: tuple[str, ...] = KeyAuthentication.schemes) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() in schemes else request.headers.get("X-API-Key", "").strip()


def identify(request: Request) -> tuple[UUID, Principal]:
    """The developer and the principal of an authenticated request. A header can narrow the principal."""
    if isinstance(key := request.auth, ApiKey):
        developer_id, caller = key.developer_id, keys.principal_of(key)
    else:
        developer_id, caller = logins.identify(request)
    if header := request.headers.get(HEADER):
        caller = caller.narrowed_to(Principal(**vars(parse(ForUser, wire.loads(header, HEADER)))))
    return developer_id, caller
