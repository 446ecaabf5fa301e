"""Developers and their API keys."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Now

from memory.contract.conf import settings
from memory.contract.errors import Forbidden, NotFound
from memory.contract.inputs.directory import KeyQuery
from memory.contract.principal import ALL, Principal
from memory.db import connections, sql, test_cases
from memory.infos import KeyInfo, NewKey
from memory.models import ApiKey, Developer, User
from memory.models.base import DEFAULT_DEVELOPER
from memory.services import owners
from memory.services.common import lookup, values
from memory.services.common.resources import Resource

DEFAULT_NAME = "default"
SECRET_START = "mem_"
PREFIX_CHARS = 10
AUTHENTICATE = """
    SELECT {columns} FROM memory_apikey k
    WHERE digest = %s AND (SELECT active FROM memory_developer WHERE developer_id = k.developer_id)
"""


def developer_id(name: Any = None, *, create: bool = True) -> UUID:
    """Creates the developer on first use."""
    if name is None or name == DEFAULT_NAME:
        return DEFAULT_DEVELOPER
    return developer(name, create=create).pk


def developer(name: Any, *, create: bool = True) -> Developer:
    if name is None or name == DEFAULT_NAME:
        return Developer.objects.get(pk=DEFAULT_DEVELOPER)
    if found := Developer.objects.filter(name=(name := lookup.validate_id(name, "developer"))).first():
        return found
    if not create:
        raise NotFound(f"there is no developer {name!r}")
    test_cases.refuse_write_beside_one()
    return Developer.objects.get_or_create(name=name)[0]


def ensure_default_developer() -> None:
    # The same row in every database, so that an export of it restores exactly.
    times = dict.fromkeys(["created_at", "updated_at"], datetime.fromtimestamp(0, UTC))
    Developer.objects.get_or_create(pk=DEFAULT_DEVELOPER, defaults={"name": DEFAULT_NAME, **times})


def issue(key: ApiKey) -> str:
    """Saves the key and returns its secret, which is not stored."""
    secret = f"{SECRET_START}{secrets.token_urlsafe(32)}"
    key.prefix, key.digest = secret[:PREFIX_CHARS], ApiKey.digest_of(secret)
    key.save(using=ApiKey.objects.all().db)
    return secret


def revoke(keys: QuerySet[ApiKey]) -> list[UUID]:
    """Revokes these keys and the keys that they made, which may not outlive them. Returns those that were live."""
    revoked: list[UUID] = []
    ids = list(keys.values_list("pk", flat=True))
    with connections.atomic():
        while ids:
            live = ApiKey.objects.filter(pk__in=ids, revoked_at=None).select_for_update(no_key=True).order_by("pk")
            revoked += (found := list(live.values_list("pk", flat=True)))
            ApiKey.objects.filter(pk__in=found).update(revoked_at=Now())
            ids = list(ApiKey.objects.filter(made_by__in=ids).values_list("pk", flat=True))
    return revoked


def authenticate(secret: str) -> ApiKey | None:
    """The key, with the rights that it has now."""
    found = sql.instances(ApiKey, AUTHENTICATE, "k", [ApiKey.digest_of(secret)], prepare=True)
    if not found or not (key := found[0].within_its_makers()).is_live:
        return None
    # It is updated at most once a minute, so that most reads write nothing.
    if key.last_used_at is None or values.aware(key.last_used_at) < datetime.now(UTC) - timedelta(minutes=1):
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=Now())
    return key


def principal_of(key: ApiKey) -> Principal:
    if key.user_name is None:
        return Principal(agents=ALL, read_only=key.read_only)
    return Principal(user=key.user_name, agents=key.agents, read_only=key.read_only, share=key.share, credential="key")


class KeyResource(Resource):
    """The keys that `maker` may manage, or all of the developer's."""

    model, info = ApiKey, KeyInfo

    def __init__(self, developer_id: UUID, parent_id: None = None, maker: ApiKey | None = None) -> None:
        super().__init__(developer_id)
        self.maker = maker

    def rows(self) -> QuerySet[ApiKey]:
        return super().rows().filter(**{"user": self.maker.user_id} if self.maker and self.maker.user_id else {})

    def shown(self, rows: QuerySet[ApiKey]) -> QuerySet[ApiKey]:
        return rows.select_related("user")

    def narrowed(self, query: KeyQuery) -> QuerySet[ApiKey]:
        return super().narrowed(query).filter(**{"user__external_id": query.user} if query.user else {})

    def value(self, row: ApiKey) -> KeyInfo:
        return values.value(KeyInfo, row.within_its_makers(), user=row.user_name)

    def create(self, fields: Any) -> NewKey:
        def run() -> NewKey:
            key = self.new(made_by=self.maker, **fields.given("user", "ttl"))
            key.user_id = owners.ids_by_name(User, self.developer_id, [fields.user]).get(fields.user)
            key.expires_at = fields.ttl and datetime.now(UTC) + fields.ttl
            if self.maker:
                self._keep_within(self.maker, key)
            secret = issue(key)
            return values.value(NewKey, key, user=key.user_name, secret=secret)

        return self.writing(run)

    def revoke(self, id: Any) -> KeyInfo:
        self.writing(lambda: revoke(self.rows().filter(pk=self.find(id).pk)))
        return self.get(id)

    def _keep_within(self, maker: ApiKey, key: ApiKey) -> None:
        # Locked, so that a revocation either comes first or takes the new key too.
        if not self.rows().filter(pk=maker.pk, revoked_at=None).select_for_update(no_key=True).exists():
            raise Forbidden("this key has been revoked")
        if maker.user_id and not set(key.agents) <= set(maker.agents):
            raise Forbidden("is more than this key itself has", field="agents")
        if maker.user_id and key.share and not maker.share:
            raise Forbidden("is more than this key itself has", field="share")
        for name, field, most in (
            ("expires_at", "ttl", values.aware(maker.expires_at)),
            ("rate_limit", "rate_limit", maker.rate_limit or settings().RATE_LIMIT),
        ):
            if getattr(key, name) is None:
                setattr(key, name, getattr(maker, name))
            elif most and getattr(key, name) > most:
                raise Forbidden("is more than this key itself has", field=field)
