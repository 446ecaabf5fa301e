"""`Idempotency-Key`: a write and the record of its reply commit together, so a retry never repeats it."""

import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cryptography.fernet import InvalidToken
from django.apps import apps
from django.db.models.functions import Now
from rest_framework.response import Response

from memory.api import wire
from memory.contract.errors import Conflict, Gone
from memory.db import connections, sql
from memory.models import Doc, Entry, Receipt
from memory.services.common import lookup, values
from memory.services.common.encryption import fernet

HEADER = "Idempotency-Key"
KEPT_FOR = timedelta(hours=24)


def once(
    view: Any, body: Any, perform: Callable[[], Response], is_undone: Callable[[], bool] | None = None
) -> Response:
    """Performs a write once for its key, and gives a retry the same reply.

    For a reply that shows no rows, `is_undone` tells whether some of the write has since been deleted.
    """
    request, user = view.request, (view.key and view.key.user_id) or view.principal.user_id
    chosen = lookup.validate_id(request.headers[HEADER], HEADER)
    secrets = view.retry_secrets()
    # The key covers the developer rather than the API key, so a retry with a renewed API key is still a retry.
    key = hashlib.sha256(repr((view.developer_id, user, chosen, *secrets)).encode()).hexdigest()
    # The reply holds the user's text, so it is encrypted with the request itself and nobody else can read it. `forget`
    # must not drop the receipt, which would let a late retry store the text again.
    cipher = fernet(chosen, request.method, request.get_full_path(), json.dumps(body, sort_keys=True), *secrets)
    with connections.atomic():
        sql.lock([sql.lock_key("receipt", key)])
        if receipt := Receipt.objects.filter(key=key).first():
            try:
                reply = json.loads(zlib.decompress(cipher.decrypt(bytes(receipt.encrypted))))
            except InvalidToken:
                raise Conflict("was used for a different request", field=HEADER) from None
            is_gone = receipt.shown is None or not all(_are_there(*each) for each in receipt.shown.items())
            if is_gone or (is_undone and is_undone()):
                raise Gone("this request was carried out, but what its reply held has since been deleted or replaced")
            return Response(reply, receipt.status, headers={"Idempotent-Replayed": "true"})
        with values.rows_shown(collect=not is_undone) as rows:
            response = perform()
        encrypted = cipher.encrypt(zlib.compress(wire.dumps(response.data), 1))
        Receipt.objects.create(
            developer_id=view.developer_id,
            key=key,
            status=response.status_code,
            encrypted=encrypted,
            shown=_by_model(rows),
            expires_at=Now() + KEPT_FOR,
        )
    return response


def _by_model(rows: list[Any]) -> dict[str, dict[str, str | None]]:
    found: dict[str, dict[str, str | None]] = defaultdict(dict)
    for row in rows:
        found[row._meta.model_name][str(row.pk)] = _revision(row)
    return found


def _revision(row: Any) -> str | None:
    """When a message or a doc last changed. An edit erases its old text, so a retry must not get that text back."""
    return values.aware(row.updated_at).isoformat() if isinstance(row, Entry | Doc) else None


def _are_there(model_name: str, revisions: dict[str, str | None]) -> bool:
    model: Any = apps.get_model("memory", model_name)
    rows = model.objects.filter(pk__in=list(revisions)).only("pk", *["updated_at"] * (model in (Entry, Doc)))
    return revisions == {
        str(row.pk): _revision(row) for row in (rows.unexpired() if hasattr(rows, "unexpired") else rows)
    }
