"""Developers and their API keys."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Now

from memory.db import sql
from memory.inputs.directory import KeyFields
from memory.models import ApiKey, Developer, User
from memory.models.base import DEFAULT_DEVELOPER
from memory.services import lookup, owners, values
from memory.services.transactions import write

DEFAULT_NAME = "default"
PREFIX_CHARS = 10
AUTHENTICATE = """
    SELECT {columns} FROM memory_apikey k WHERE digest = %s AND revoked_at IS NULL
    AND (expires_at IS NULL OR expires_at > statement_timestamp())
    AND (SELECT active FROM memory_developer WHERE developer_id = k.developer_id)
"""


def developer_id(name: Any = None) -> UUID:
    """Creates the developer on first use."""
    if name is None or name == DEFAULT_NAME:
        return DEFAULT_DEVELOPER
    return Developer.objects.get_or_create(name=lookup.checked(name, "developer"))[0].pk


def ensure_default_developer() -> None:
    # The same row in every database, so that an export of it restores exactly.
    times = dict.fromkeys(["created_at", "updated_at"], datetime.fromtimestamp(0, UTC))
    Developer.objects.get_or_create(pk=DEFAULT_DEVELOPER, defaults={"name": DEFAULT_NAME, **times})


def issue(key: ApiKey) -> str:
    """Saves the key and returns its secret, which is not stored."""
    secret = f"mem_{secrets.token_urlsafe(32)}"
    key.prefix, key.digest = secret[:PREFIX_CHARS], ApiKey.digest_of(secret)
    key.save(using=ApiKey.objects.all().db)
    return secret


@write
def create(developer_id: UUID, fields: KeyFields) -> str:
    user_id = owners.ids_by_name(User, developer_id, [fields.user]).get(fields.user)
    expires_at = datetime.now(UTC) + timedelta(days=fields.days) if fields.days else None
    return issue(
        ApiKey(developer_id=developer_id, user_id=user_id, expires_at=expires_at, **fields.given("user", "days"))
    )


def revoke(keys: QuerySet[ApiKey]) -> int:
    return keys.filter(revoked_at=None).update(revoked_at=Now())


def authenticate(secret: str) -> ApiKey | None:
    for key in sql.instances(ApiKey, AUTHENTICATE, "k", [ApiKey.digest_of(secret)], hot=True):
        # To the minute, so that reading does not become writing.
        if key.last_used_at is None or values.aware(key.last_used_at) < datetime.now(UTC) - timedelta(minutes=1):
            ApiKey.objects.filter(pk=key.pk).update(last_used_at=Now())
        return key
    return None
