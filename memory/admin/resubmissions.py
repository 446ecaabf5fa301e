"""Tells a double click or a reload from a new request. Each rendering of a form has a CSRF token of its own."""

import hashlib
from datetime import timedelta
from typing import Any

from django.db.models.functions import Now
from django.utils.crypto import salted_hmac

from memory.db import sql
from memory.models import Receipt

KEPT_FOR = timedelta(hours=24)


def earlier(request: Any) -> str | None:
    """The result that `note` saved if this same submission was carried out before.

    Call it in the write's transaction.
    """
    sql.lock([sql.lock_key("receipt", key := _key(request))])
    return Receipt.objects.filter(key=key).values_list("shown__result", flat=True).first()


def note(request: Any, result: str = "done") -> None:
    kept = {"status": 200, "shown": {"result": result}, "encrypted": b"", "expires_at": Now() + KEPT_FOR}
    Receipt.objects.update_or_create(key=_key(request), defaults=kept)


def _key(request: Any) -> str:
    files = hashlib.sha256()
    for file in request.FILES.values():
        for chunk in file.chunks():
            files.update(chunk)
        file.seek(0)
    # The hash is an HMAC, since the form may hold a secret.
    submission = repr((request.user.pk, request.get_full_path(), sorted(request.POST.lists()), files.hexdigest()))
    return salted_hmac(__name__, submission, algorithm="sha256").hexdigest()
