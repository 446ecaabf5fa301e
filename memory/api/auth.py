from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.request import Request
from rest_framework.settings import api_settings

from memory.models import ApiKey
from memory.services import keys


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, ApiKey]:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        secret = token.strip() if scheme.lower() == "bearer" else request.headers.get("X-API-Key", "").strip()
        if not secret:
            raise NotAuthenticated("send an API key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`")
        key = keys.authenticate(secret)
        if key is None:
            raise AuthenticationFailed("the API key is wrong, or no longer valid")
        nobody: Any = api_settings.UNAUTHENTICATED_USER
        return nobody and nobody(), key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
