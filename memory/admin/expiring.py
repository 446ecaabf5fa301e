"""The lists of rows that are searched and that expire."""

from datetime import timedelta
from typing import Any

from django.contrib import admin, messages
from django.db.models import Case, When
from django.http import HttpResponse

from memory import validation
from memory.admin import access
from memory.admin.base import TenantAdmin
from memory.inputs.reading import Ranking
from memory.models import Developer, retrieval
from memory.services import expiry, lookup
from memory.transfer import export

FOUND = 200
MOST_DEVELOPERS = 10
EXTENSION = timedelta(days=30)


class ExpiringAdmin(TenantAdmin):
    search_fields = ["id"]  # shows the box
    search_help_text = "Words, best match first, or an id."
    actions = ["expire", "extend", "export"]

    def get_search_results(self, request: Any, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if not search_term.strip():
            return queryset, False
        if pk := lookup.as_uuid(search_term.strip()):
            return queryset.filter(pk=pk), False
        developers = access.limited(request, Developer.objects.all()).values_list("pk", flat=True)
        if chosen := lookup.as_uuid(request.GET.get("developer")):
            developers = developers.filter(pk=chosen)
        if len(developers := list(developers[: MOST_DEVELOPERS + 1])) > MOST_DEVELOPERS:
            self.message_user(request, "Choose a developer in the filter to search.", messages.WARNING)
            return queryset.none(), False
        ranking = Ranking(query=validation.clean_text(search_term[:1000]), mode="text", limit=FOUND)
        scored = [pair for id in developers for pair in retrieval.rank_records(id, queryset.of(id), ranking)[0]]
        ids = [pk for _, pk, _ in sorted(scored, key=lambda found: -found[0].score)[:FOUND]]
        return queryset.filter(pk__in=ids).order_by(
            Case(*(When(pk=pk, then=n) for n, pk in enumerate(ids)), default=0)
        ), False

    @admin.display(description="expires")
    def expires(self, row: Any) -> Any:
        return row.expires_at

    @admin.action(description="Expire now", permissions=["change"])
    def expire(self, request: Any, rows: Any) -> None:
        self.message_user(request, f"Expired {expiry.expire(rows):,}.")

    @admin.action(description="Extend by 30 days", permissions=["change"])
    def extend(self, request: Any, rows: Any) -> None:
        self.message_user(
            request, f"Extended {expiry.extend(rows, EXTENSION):,}. Those that never expire are as they were."
        )

    @admin.action(description="Export as CSV", permissions=["view"])
    def export(self, request: Any, rows: Any) -> HttpResponse:
        return export.download("export.csv", lambda out: export.write_csv(out, rows.defer(None)))
