"""The lists of rows that are searched and that expire."""

from datetime import timedelta
from itertools import chain
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.admin.models import DELETION
from django.db.models import Case, Q, When
from django.http import HttpResponse

from memory.admin import access, logs, resubmissions
from memory.admin.base import TenantAdmin
from memory.admin.deleting import PARTS, Selection
from memory.admin.forms import ExpiringForm
from memory.contract import validation
from memory.contract.inputs.reading import Ranking
from memory.search.querysets import search_within
from memory.services import expiry
from memory.services.common import lookup
from memory.transfer import export

FOUND = 200
MOST_DEVELOPERS = 10
EXTENSION = timedelta(days=30)


class ExpiringAdmin(TenantAdmin):
    form = ExpiringForm
    search_fields = ["id"]  # Django shows the search box only if this is set
    search_help_text = "Words, best match first, or an id or a key."
    actions = ["expire", "extend", "export"]

    def named_by(self, text: str) -> list[Q]:
        """The ways in which a caller may name a row."""
        return []

    def get_search_results(self, request: Any, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if not (text := validation.clean_text(search_term.strip()[:1000])):
            return queryset, False
        if (pk := lookup.as_uuid(text)) and queryset.filter(pk=pk).exists():
            return queryset.filter(pk=pk), False
        # A query for each, since one with OR could use no index.
        named = (queryset.filter(way).values_list("pk", flat=True)[: FOUND + 1] for way in self.named_by(text))
        ids = list(dict.fromkeys(chain(*named, self._best_matches(request, queryset, text))))
        if len(ids) > FOUND:
            self._note(request, f"These are the best {FOUND} matches. Filter to reach others.")
        ranks = (When(pk=pk, then=n) for n, pk in enumerate(ids[:FOUND]))
        return queryset.filter(pk__in=ids[:FOUND]).order_by(Case(*ranks, default=0)), False

    def _best_matches(self, request: Any, rows: Any, text: str) -> list[UUID]:
        if len(developers := access.chosen_developers(request, MOST_DEVELOPERS + 1)) > MOST_DEVELOPERS:
            self._note(request, "Choose a developer in the filter to search by words.")
            return []
        ranking = Ranking.model_construct(query=text, mode="text", limit=FOUND + 1)
        found = [each for id in developers for each in search_within(id, rows.for_developer(id), ranking)]
        return [each.pk for each in sorted(found, key=lambda each: -each.score)]

    def _note(self, request: Any, text: str) -> None:
        """Shows a warning on the list only.

        An autocomplete searches too, and its warnings would pile up unseen until the next page.
        """
        if request.resolver_match.url_name.endswith("changelist"):
            self.message_user(request, text, messages.WARNING)

    def set_expiry(self, obj: Any, form: Any) -> None:
        if "expires_at" in form.edited and not ("ttl" in form.edited and form.cleaned_data["ttl"]):
            expiry.move(self.model.objects.filter(pk=obj.pk), form.cleaned_data["expires_at"])

    @admin.display(description="expires")
    def expires(self, row: Any) -> Any:
        return row.expires_at

    @admin.action(description="Expire now", permissions=["change"])
    def expire(self, request: Any, rows: Any) -> HttpResponse | None:
        _, counts, forbidden, obstacles = self.get_deleted_objects(rows, request)
        unlisted = [model._meta.verbose_name_plural for model in (self.model, *PARTS)]
        others = {name: count for name, count in counts.items() if name not in unlisted}
        if forbidden := forbidden & others.keys():
            self.message_user(
                request, f"It would also delete {', '.join(map(str, forbidden))}, which you may not.", messages.ERROR
            )
            return None
        if not request.POST.get("post"):
            warning = "They vanish from every search and list at once, and are then deleted. It cannot be undone."
            also = ", ".join(f"{name}: {count:,}" for name, count in others.items())
            selection = Selection.of(request, rows, [warning, *[f"With them go {also}."] * bool(also), *obstacles])
            return self.page(request, "confirm", f"Expire these {self.opts.verbose_name_plural}?", selection=selection)
        # It is logged as a deletion, because only those log entries are kept once the row is gone.
        logs.log(request, self.model, rows.values_list("pk", flat=True), "Expired.", DELETION)
        self.message_user(request, f"Expired {expiry.expire(rows):,}.")
        return None

    @admin.action(description="Extend by 30 days", permissions=["change"])
    def extend(self, request: Any, rows: Any) -> None:
        if resubmissions.earlier(request):
            self.message_user(request, "They were extended already.", messages.WARNING)
            return
        resubmissions.note(request)
        logs.log(
            request, self.model, rows.exclude(expires_at=None).values_list("pk", flat=True), "Extended by 30 days."
        )
        count = expiry.extend(rows, EXTENSION)
        self.message_user(request, f"Extended {count:,}. Those that never expire are as they were.")

    @admin.action(description="Export as CSV", permissions=["view"])
    def export(self, request: Any, rows: Any) -> HttpResponse:
        return export.download("export.csv", lambda out: export.write_csv(out, rows.defer(None)))
