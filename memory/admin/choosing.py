"""The owner fields of our own pages."""

from typing import Any

from django import forms
from django.contrib.admin.widgets import AutocompleteSelect

from memory.admin import access
from memory.models import Agent, Memory, User


class OwnersForm(forms.Form):
    user: Any = forms.ModelChoiceField(None, required=False)
    agent: Any = forms.ModelChoiceField(None, required=False)

    def __init__(self, request: Any, site: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        for name, model in (("user", User), ("agent", Agent)):
            field: Any = self.fields[name]
            field.widget = AutocompleteSelect(Memory._meta.get_field(name), site, {"data-width": "100%"})
            field.widget.is_required = False
            field.queryset = access.visible(request, model)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        chosen = {name: data[name] for name in ("user", "agent") if data.get(name)}
        developers = {owner.developer_id for owner in chosen.values()}
        if len(developers) != 1:
            raise forms.ValidationError(
                "They belong to different developers." if chosen else "Choose a user or an agent."
            )
        self.developer_id = developers.pop()
        self.owners = {name: owner.external_id for name, owner in chosen.items()}
        return data
