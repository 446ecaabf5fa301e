from typing import Any

from django import forms
from django.db import models
from django.utils.functional import cached_property


class TenantForm(forms.ModelForm):
    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["seen"] = self.revision

    @cached_property
    def revision(self) -> str:
        return "" if self.instance._state.adding else str(getattr(self.instance, "updated_at", ""))

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("seen") not in (None, "", self.revision):
            # Saving once more, having been told, overwrites it.
            self.data = {**dict(self.data.items()), self.add_prefix("seen"): self.revision}
            raise forms.ValidationError(
                "Someone else changed this after you opened it, so nothing was saved. "
                "Open it in another tab to see their change, or save again to overwrite it."
            )
        developer_id = data["developer"].pk if data.get("developer") else getattr(self.instance, "developer_id", None)
        for field in self.instance._meta.concrete_fields:
            if field.name in data:
                self._tidy(field, developer_id)
        return super().clean() or data

    def _tidy(self, field: Any, developer_id: Any) -> None:
        data, name = self.cleaned_data, field.name
        if isinstance(field, models.TextField) and data[name]:
            data[name] = data[name].replace("\r\n", "\n")  # a browser sends every line end so
        if getattr(data[name], "developer_id", developer_id) != developer_id:
            self.add_error(name, "That belongs to another developer.")
        elif data[name] in (None, "") and not field.null and (field.has_db_default() or field.has_default()):
            data[name] = (
                getattr(self.instance, name) if isinstance(field, models.DateTimeField) else field.get_default()
            )
        elif not self.instance._state.adding and name not in self.changed_data:
            data[name] = getattr(self.instance, name)  # a widget would drop the microseconds

    def _get_validation_exclusions(self) -> set[str]:
        """Uniqueness is per developer, also where the form has no field for it."""
        return super()._get_validation_exclusions() - {"developer", "user", "agent", "session"} | set(self.errors)  # type: ignore[misc]
