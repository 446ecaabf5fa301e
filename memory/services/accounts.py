"""Secrets and usage records."""

import base64
import hashlib
from datetime import UTC
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings as django_settings
from django.db import transaction
from django.db.models import Count, Q, Sum
from django.db.models.functions import TruncMonth

from memory.conf import settings
from memory.db import connections
from memory.errors import Conflict
from memory.infos import MonthlyUsage, SecretInfo, UsageInfo
from memory.inputs.platform import SecretFields, UsageFields
from memory.models import Secret, Usage
from memory.services import lookup, values
from memory.services.resources import Resource


def fernet(*material: str | bytes) -> Fernet:
    digest = hashlib.sha256(repr(("django-agent-memory", *material)).encode()).digest()
    return Fernet(base64.urlsafe_b64encode(digest))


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


class Secrets(Resource):
    model, fields, info = Secret, SecretFields, SecretInfo
    kept = ("description", "metadata")
    unique = {"secret_name": "name"}

    def value(self, row: Secret) -> SecretInfo:
        return values.value(SecretInfo, row, value="ENCRYPTED")

    def assign(self, row: Secret, fields: dict[str, Any]) -> None:
        if "value" in fields:
            row.encrypted = cipher().encrypt(fields.pop("value").encode())
        super().assign(row, fields)

    def reveal(self, name: str) -> str:
        return decrypted(lookup.one(self.rows().filter(name=lookup.checked(name, "name")), name)).decode()


class UsageRecords(Resource):
    model, fields, info = Usage, UsageFields, UsageInfo

    def value(self, row: Usage) -> UsageInfo:
        return values.value(UsageInfo, row, cost=float(row.cost))

    def monthly(self) -> list[MonthlyUsage]:
        """By calendar month in UTC, newest first."""
        months = self.rows().values(month=TruncMonth("created_at", tzinfo=UTC)).order_by("-month")
        sums = (
            Count("*"),
            Sum("prompt_tokens"),
            Sum("completion_tokens"),
            Sum("cost", filter=Q(custom_api_used=False)),
        )
        rows = months.annotate(**{f"sum{n}": total for n, total in enumerate(sums)}).values_list(
            "month", "sum0", "sum1", "sum2", "sum3"
        )
        return [
            MonthlyUsage(f"{month:%Y-%m}", count, sent, got, float(cost or 0)) for month, count, sent, got, cost in rows
        ]
