"""The rows that services write."""

from typing import Any

from django.contrib import admin
from django.http import Http404, HttpResponseRedirect
from django.urls import reverse

from memory import models
from memory.admin import access, filters, logs
from memory.admin.base import COUNTED, ReadOnlyAdmin
from memory.contract import validation
from memory.contract.conf import settings
from memory.models.kinds import KINDS
from memory.models.validity import UNEXPIRED
from memory.services.background import jobs
from memory.services.indexing import embedding
from memory.text import analysis


class Retried(ReadOnlyAdmin):
    """Rows that nobody edits, but whose work can be tried again."""

    actions = ["retry"]

    def has_retry_permission(self, request: Any) -> bool:
        return access.may(request, "change", self.model)

    def again(self, rows: Any) -> int:
        raise NotImplementedError

    @admin.action(description="Retry", permissions=["retry"])
    def retry(self, request: Any, rows: Any) -> None:
        logs.log(request, self.model, rows.values_list("pk", flat=True)[:COUNTED], "Retried.")
        self.message_user(request, f"Queued {self.again(rows):,} again.")

    def get_urls(self) -> list[Any]:
        return [self.route("retry/", self.retry_view), *super().get_urls()]

    def retry_view(self, request: Any) -> HttpResponseRedirect:
        access.require(request, "change", self.model)
        if request.method != "POST":
            raise Http404
        self.retry(request, self.get_queryset(request).exclude(error=""))
        return HttpResponseRedirect(reverse(f"{self.admin_site.name}:app_list", args=["memory"]))


class JobAdmin(Retried):
    list_display = ["__str__", "state", "attempts", "facts", "error", "created_at"]
    list_filter = ["state", *filters.by("user")]
    search_fields = ["error"]

    def again(self, rows: Any) -> int:
        return jobs.retry(rows)


class BacklogFilter(admin.SimpleListFilter):
    title = parameter_name = "vector"

    def lookups(self, request: Any, model_admin: Any) -> list[Any]:
        return [("waiting", "Waiting"), ("failed", "Failed")]

    def queryset(self, request: Any, queryset: Any) -> Any:
        waiting = queryset.filter(embedding__isnull=True, retry_at__isnull=False)
        return {"waiting": waiting, "failed": waiting.exclude(error="")}.get(str(self.value()), queryset)


class PassageAdmin(Retried):
    in_menu = False
    list_display = ["__str__", "kind", "language", "attempts", "error"]
    list_filter = [BacklogFilter]
    search_fields = ["text"]

    def get_queryset(self, request: Any) -> Any:
        """Shows only the kinds of record that this person may view, since a passage copies its record's text."""
        kinds = [name for name, kind in KINDS.items() if access.may(request, "view", kind.model)]
        return super().get_queryset(request).filter(UNEXPIRED, kind__in=kinds).defer("embedding")

    def get_search_results(self, request: Any, queryset: Any, search_term: str) -> tuple[Any, bool]:
        [terms] = analysis.analyse(
            [validation.clean_text(search_term[:1000])], validation.language(settings().LANGUAGE)
        )
        return queryset.with_terms(terms) if search_term else queryset, False

    def again(self, rows: Any) -> int:
        return embedding.retry_now(rows)


def log(columns: str, search: str, **options: Any) -> type[ReadOnlyAdmin]:
    shown = columns.split()
    return type(
        "LogAdmin", (ReadOnlyAdmin,), {"in_menu": False, "list_display": shown, "search_fields": [search], **options}
    )


LOGS = {
    models.SearchIndex: log("__str__ width language has_hnsw", "model"),
    models.Usage: log("model prompt_tokens completion_tokens cost created_at", "model", list_filter=["created_at"]),
    models.TaskVersion: log("__str__ task created_at", "name"),
    models.Workflow: log("name task_version", "name"),
    models.Step: log("__str__ workflow", "kind"),
    models.Transition: log("__str__ execution step_label created_at", "step_label"),
}
