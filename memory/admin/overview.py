"""The app's front page. Nothing here reads more than a bounded number of rows."""

from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.apps import apps
from django.contrib.admin.sites import all_sites
from django.db.models.functions import Now

from memory.admin import access, uploads
from memory.admin.paging import paged
from memory.contract.conf import settings
from memory.db import sql
from memory.embedding.providers import configured_space
from memory.models import Doc, Entry, Item, Job, Memory, Passage, SearchIndex, User
from memory.services import status

DAYS = 14
LISTED = 5
SOON = timedelta(days=7)


def facts(request: Any, site_name: str) -> dict[str, Any]:
    developers = access.developers(request)
    charts = [
        _chart(access.visible(request, model))
        for model in (Memory, Entry, Doc, User)
        if access.may(request, "view", model)
    ]
    expiring = [
        access.visible(request, model).filter(expires_at__gt=Now(), expires_at__lt=Now() + SOON)
        for model in (Memory, Entry, Doc, Item)
    ]
    soonest = sorted(
        (row for rows in expiring for row in rows.order_by("expires_at")[:LISTED]), key=attrgetter("expires_at")
    )
    failed = access.visible(request, Job).filter(state="failed")
    *counts, failures = sql.rough_counts([*expiring, failed])
    indexes = access.visible(request, SearchIndex).filter(state__in=["live", "building"]).select_related("developer")
    indexes = paged(request, indexes.order_by("pk"), LISTED, "indexes")
    site = next(site for site in all_sites if site.name == site_name)
    swept = status.last_sweep()
    return {
        "charts": charts,
        "troubles": status.troubles(developers) if access.may(request, "view", Passage) else [],
        "is_empty": len(charts) == 4 and not any(chart["total"] for chart in charts[:3]),
        "backlog": status.backlog(developers) if access.may(request, "view", Passage) else None,
        "may_retry_passages": access.may(request, "change", Passage),
        "failed_jobs": failed.order_by("-updated_at")[:LISTED],
        "failures": failures,
        "jobs_waiting_since": access.visible(request, Job)
        .filter(state="queued")
        .order_by("updated_at")
        .values_list("created_at", flat=True)
        .first(),
        "may_retry_jobs": access.may(request, "change", Job),
        "expiring": soonest[:LISTED],
        "expiring_counts": [(rows.model._meta, count) for rows, count in zip(expiring, counts, strict=True) if count],
        "may_upload": uploads.is_allowed(request),
        "swept": swept,
        "sweep_is_late": not swept or (datetime.now(UTC) - swept).total_seconds() > 5 * settings().SWEEP_INTERVAL,
        "model": configured_space(),
        "indexes": indexes,
        "advice": [(index, status.advice(index)) for index in indexes.page],
        "more": [
            model._meta
            for model in filter(site.is_registered, apps.get_models())
            if not getattr(model_admin := site.get_model_admin(model), "in_menu", True)
            and model_admin.has_view_or_change_permission(request)
        ],
    }


def _chart(rows: Any) -> dict[str, Any]:
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    days = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    # A UUIDv7 starts with its time, so the primary key's index finds each day's rows.
    spans = [rows.filter(pk__gte=_first_id(day), pk__lt=_first_id(day + timedelta(days=1))) for day in days]
    total, *counts = sql.rough_counts([rows, *spans])
    tallest = max(*counts, 1)
    bars = [
        {"day": day, "count": count, "height": max(round(100 * count / tallest), 2)}
        for day, count in zip(days, counts, strict=True)
    ]
    return {
        "opts": rows.model._meta,
        "total": total,
        "is_rough": total > sql.COUNTED_EXACTLY,
        "added": sum(counts),
        "bars": bars,
    }


def _first_id(moment: datetime) -> UUID:
    return UUID(int=int(moment.timestamp() * 1000) << 80)
