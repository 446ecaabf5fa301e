from typing import Any

from django import forms
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from memory.admin.base import TenantAdmin
from memory.admin.forms import TenantForm
from memory.julep.inputs.platform import SecretFields
from memory.julep.services import secrets
from memory.models import Secret


class SecretForm(TenantForm):
    value = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"}), help_text="It is never shown again."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["value"].required = self.is_adding


class SecretAdmin(TenantAdmin):
    form = SecretForm
    api_input = SecretFields
    list_display = ["name", "description", "updated_at"]
    search_fields = ["name"]

    @method_decorator(sensitive_post_parameters("value"))
    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return super().changeform_view(request, *args, **kwargs)

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        value = ["value", "seen"] if not obj or self.has_change_permission(request, obj) else []
        return ["name", *value, "description", "metadata", "developer"]

    def create(self, obj: Secret, form: Any) -> None:
        obj.encrypted = secrets.cipher().encrypt(form.cleaned_data["value"].encode())
        super().create(obj, form)

    def update(self, obj: Secret, form: Any) -> None:
        if "value" in form.edited:
            obj.encrypted = secrets.cipher().encrypt(form.cleaned_data["value"].encode())
            obj.save(update_fields=["encrypted"])
        super().update(obj, form)
