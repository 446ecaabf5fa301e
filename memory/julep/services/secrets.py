"""Secrets, which are stored encrypted."""

from typing import Any

from cryptography.fernet import InvalidToken, MultiFernet
from django.conf import settings as django_settings
from django.db import transaction

from memory.contract.conf import settings
from memory.contract.errors import Conflict
from memory.db import connections
from memory.infos import SecretInfo
from memory.models import Secret
from memory.services.common import lookup, values
from memory.services.common.encryption import fernet
from memory.services.common.resources import Resource


def cipher() -> MultiFernet:
    """The first key encrypts; any of them decrypts."""
    older: Any = django_settings.SECRET_KEY_FALLBACKS
    keys = settings().SECRET_KEYS or [django_settings.SECRET_KEY, *older]
    return MultiFernet([fernet(str(key)) for key in keys])


def decrypted(secret: Secret) -> bytes:
    try:
        return cipher().decrypt(bytes(secret.encrypted))
    except InvalidToken:
        raise Conflict(f"no configured key opens the secret {secret.name!r}; add its key to SECRET_KEYS") from None


def rotate() -> int:
    """Encrypt every secret with the first key, so that the others can be dropped."""
    with transaction.atomic(connections.alias()):
        secrets = list(Secret.objects.order_by("pk").select_for_update())
        for secret in secrets:
            secret.encrypted = cipher().encrypt(decrypted(secret))
        return Secret.objects.bulk_update(secrets, ["encrypted"], batch_size=500)


class SecretResource(Resource):
    model, info = Secret, SecretInfo
    kept = ("description", "metadata")
    unique = {"secret_name": "name"}

    def value(self, row: Secret) -> SecretInfo:
        return values.value(SecretInfo, row, value="ENCRYPTED")

    def assign(self, row: Secret, fields: dict[str, Any]) -> None:
        if "value" in fields:
            row.encrypted = cipher().encrypt(fields.pop("value").encode())
        super().assign(row, fields)

    def reveal(self, name: str) -> str:
        return decrypted(lookup.one(self.rows().filter(name=lookup.validate_id(name, "name")), name)).decode()
