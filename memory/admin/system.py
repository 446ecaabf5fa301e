"""Keys, tenants, and the rows that services write."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.http import Http404, HttpResponseRedirect
from django.urls import reverse

from memory import models, validation
from memory.admin import access, filters
from memory.admin.base import ReadOnlyAdmin, TenantAdmin
from memory.admin.forms import TenantForm
from memory.conf import settings
from memory.models.base import DEFAULT_DEVELOPER
from memory.models.records import UNEXPIRED
from memory.search import analysis
from memory.services import embedding, jobs, keys


class ApiKeyAdmin(TenantAdmin):
    list_display = ["__str__", "developer", "user", "read_only", "last_used_at", "expires_at", "revoked_at"]
    list_select_related = ["developer", "user"]
    list_filter = ["read_only", ("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "prefix"]
    fixed = ("user",)
    readonly_fields = ["prefix", "last_used_at", "revoked_at"]
    actions = ["revoke"]

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        if change:
            super().save_model(request, obj, form, change)
        else:
            request.new_secret = keys.issue(obj)

    def response_add(self, request: Any, obj: Any, post_url_continue: Any = None) -> Any:
        """On a page of its own: a message would put the key in a cookie or a session."""
        return self.page(request, "new_key", "Your new API key", secret=request.new_secret)

    @admin.action(description="Revoke", permissions=["change"])
    def revoke(self, request: Any, rows: Any) -> None:
        self.message_user(request, f"Revoked {keys.revoke(rows):,}.")


class DeveloperAdmin(TenantAdmin):
    list_display = ["name", "active"]
    search_fields = ["name"]

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        return ["name"] if obj and obj.pk == DEFAULT_DEVELOPER else []

    def has_add_permission(self, request: Any) -> bool:
        return access.developers(request) is None and super().has_add_permission(request)

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return False  # make it inactive


class StaffLimitForm(TenantForm):
    staff_id = forms.ChoiceField(
        label="Member of staff",
        choices=lambda: [(str(user.pk), str(user)) for user in get_user_model()._default_manager.filter(is_staff=True)],
        help_text="They see only the developers listed for them. Staff with none listed, and superusers, see all.",
    )


class StaffLimitAdmin(TenantAdmin):
    form = StaffLimitForm
    in_menu = False
    list_display = ["member", "developer"]
    list_select_related = ["developer"]

    def get_queryset(self, request: Any) -> Any:
        """Or they could lift their own limit."""
        return super().get_queryset(request) if access.developers(request) is None else self.model.objects.none()

    def has_add_permission(self, request: Any) -> bool:
        return access.developers(request) is None and super().has_add_permission(request)

    @admin.display(description="member of staff")
    def member(self, row: Any) -> Any:
        return get_user_model()._default_manager.filter(pk=row.staff_id).first()


class Retried(ReadOnlyAdmin):
    """Rows that nobody edits, but whose work can be tried again."""

    actions = ["retry"]

    def has_retry_permission(self, request: Any) -> bool:
        return access.may(request, "change", self.model)

    def again(self, rows: Any) -> int:
        raise NotImplementedError

    @admin.action(description="Retry", permissions=["retry"])
    def retry(self, request: Any, rows: Any) -> None:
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
    list_display = ["__str__", "user", "state", "attempts", "facts", "error", "created_at"]
    list_select_related = ["user"]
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
        return super().get_queryset(request).filter(UNEXPIRED).defer("embedding", "search_vector")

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
    models.SearchIndex: log("__str__ developer width language has_hnsw", "model"),
    models.Usage: log("model prompt_tokens completion_tokens cost created_at", "model", list_filter=["created_at"]),
    models.TaskVersion: log("__str__ task created_at", "name"),
    models.Workflow: log("name task_version", "name"),
    models.Step: log("__str__ workflow", "kind"),
    models.Transition: log("__str__ execution step_label created_at", "step_label"),
}
