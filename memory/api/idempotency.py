"""`Idempotency-Key`: a write and the record of its reply commit together, so a retry never repeats it."""

import hashlib
import json
import zlib
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import pydantic_core
from cryptography.fernet import InvalidToken
from django.db import transaction
from django.db.models.functions import Now
from rest_framework.response import Response

from memory.db import connections, sql
from memory.errors import Conflict
from memory.models import Receipt
from memory.services import lookup
from memory.services.accounts import fernet

HEADER = "Idempotency-Key"
KEPT_FOR = timedelta(hours=24)


def once(request: Any, body: Any, perform: Callable[[], Response]) -> Response:
    chosen = lookup.checked(request.headers[HEADER], HEADER)
    # Of the developer rather than the API key, so that a retry with a renewed key is still a retry.
    key = hashlib.sha256(repr((request.auth.developer_id, request.auth.user_id, chosen)).encode()).hexdigest()
    # The reply holds the user's text. Locked with the request itself, it is out of anyone else's reach,
    # and `forget` need not drop it, which would let a late retry bring the text back.
    cipher = fernet(chosen, request.method, request.get_full_path(), json.dumps(body, sort_keys=True))
    with transaction.atomic(connections.alias()):
        sql.lock([sql.lock_key("receipt", key)])
        if receipt := Receipt.objects.filter(key=key).first():
            try:
                reply = json.loads(zlib.decompress(cipher.decrypt(bytes(receipt.encrypted))))
            except InvalidToken:
                raise Conflict("was used for a different request", field=HEADER) from None
            return Response(reply, receipt.status, headers={"Idempotent-Replayed": "true"})
        response = perform()
        encrypted = cipher.encrypt(zlib.compress(pydantic_core.to_json(response.data), 1))
        Receipt.objects.create(
            developer_id=request.auth.developer_id,
            key=key,
            status=response.status_code,
            encrypted=encrypted,
            expires_at=Now() + KEPT_FOR,
        )
    return response
