"""Adding and changing a row."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import models, transaction
from django.http import HttpResponse, HttpResponseRedirect

from memory.admin import access, fields, labels, resubmissions
from memory.admin.forms import TenantForm
from memory.admin.views import REFUSALS, ViewsMixin
from memory.contract.inputs.base import Input
from memory.db import connections
from memory.models import Developer
from memory.models.base import DEFAULT_DEVELOPER
from memory.services.common.transactions import writing

# These replace the models' own help texts, which are written for programmers.
HELP_TEXTS = {
    "ttl": "How long it is kept, counted from when you save this. Empty means for good, or the site's default if new.",
    "expires_at": "After this it is gone for good. Empty means never.",
    "occurred_at": "When it happened or was said. Empty means now if new, or else no change.",
    "language": "Such as German or de. Empty means the site's language.",
    "metadata": 'Your own fields, as JSON, such as {"source": "crm"}.',
    "project": "Empty means the default project.",
    "rate_limit": "Requests a minute. Empty means the site's limit.",
    "char_limit": "The most characters that it may hold. An emoji counts as two.",
}


class EditingMixin(ViewsMixin):
    form = TenantForm
    api_input: type[Input] | None = None
    fixed: tuple[str, ...] = ()  # besides the developer, the fields that are set once
    added_already = "This was added already, so it was not added again."

    def get_object(self, request: Any, object_id: str, from_field: Any = None) -> Any:
        row = super().get_object(request, object_id, from_field)
        if row and request.method == "POST" and connections.connection().in_atomic_block:
            # So that nothing changes between the check for a concurrent edit and the save.
            return self.model.objects.filter(pk=row.pk).select_for_update(no_key=True).first()
        return row

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        tenant = () if self.model is Developer else ("developer",)
        return (*tenant, *self.fixed, *self.readonly_fields) if obj else ()

    def get_changeform_initial_data(self, request: Any) -> Any:
        given = super().get_changeform_initial_data(request)
        for field in self.opts.fields:
            if isinstance(field, models.DateTimeField | models.DurationField):
                given.pop(field.name, None)  # their widgets cannot start from a text
        return {"developer": (access.developers(request) or [DEFAULT_DEVELOPER])[0], **given}

    def get_fieldsets(self, request: Any, obj: Any = None) -> Any:
        """Drops the hidden `seen` field from a read-only page, which would show it as a line of its own."""
        fieldsets = super().get_fieldsets(request, obj)
        if not obj or self.has_change_permission(request, obj):
            return fieldsets
        return [(title, {"fields": [name for name in of["fields"] if name != "seen"]}) for title, of in fieldsets]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        # Django makes a new class on each call, so it is safe to set the request on it.
        form: Any = super().get_form(request, obj, change, **{"help_texts": HELP_TEXTS, **kwargs})
        form.request, form.api_input, form.refusal = request, self.api_input, getattr(request, "memory_refusal", None)
        return form

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if db_field.name == "instructions":
            return fields.ParagraphsField(required=False, help_text="Leave a blank line between two instructions.")
        if isinstance(db_field, models.DurationField):
            kwargs["form_class"] = fields.DurationField
        if isinstance(db_field, models.JSONField):
            kwargs["form_class"] = fields.OptionalJsonField
        if isinstance(db_field, models.TextField | models.JSONField):
            kwargs["widget"] = forms.Textarea(
                {"rows": 8 if db_field.name in ("content", "value") else 3, "class": "vLargeTextField"}
            )
        if isinstance(db_field, models.TextField | models.CharField) and not db_field.choices:
            kwargs["strip"] = False
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def formfield_for_foreignkey(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if db_field.name != "developer":
            kwargs["widget"] = labels.Picker(db_field, self.admin_site)
        field = super().formfield_for_foreignkey(db_field, request, **kwargs)
        return labels.offer(request, field, access.limited(request, db_field.related_model.objects.all()))

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.guarded(self._keeping_the_input)(request, *args, **kwargs)

    def _keeping_the_input(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        """If the save is refused, the form is shown again with the reason and with all that was typed."""
        try:
            return super().changeform_view(request, *args, **kwargs)
        except REFUSALS as error:
            request.memory_refusal = error
            return super().changeform_view(request, *args, **kwargs)

    def add_view(self, request: Any, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if request.method != "POST" or not self.has_add_permission(request):
            return super().add_view(request, form_url, extra_context)
        with transaction.atomic(connections.alias()):
            if (pk := resubmissions.earlier(request)) and self.get_queryset(request).filter(pk=pk).exists():
                self.message_user(request, self.added_already, messages.WARNING)
                return HttpResponseRedirect(self.url("change", pk))
            return super().add_view(request, form_url, extra_context)

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        with writing(getattr(obj, "developer_id", obj.pk)):
            if not change:
                self.create(obj, form)
                resubmissions.note(request, str(obj.pk))
            elif form.edited:
                self.update(obj, form)
        # Check the deferred constraints now, or the commit could fail after we have reported success.
        connections.connection().check_constraints()

    def create(self, obj: Any, form: Any) -> None:
        obj.save(using=connections.alias())

    def update(self, obj: Any, form: Any) -> None:
        obj.save(using=connections.alias(), update_fields=form.columns.keys() & form.edited)
