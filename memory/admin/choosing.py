"""The owner fields of our own pages."""

from typing import Any

from django import forms
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper

from memory.admin import access, labels
from memory.models import Agent, Memory, User


class OwnersForm(forms.Form):
    user: Any = forms.ModelChoiceField(None, required=False)
    agent: Any = forms.ModelChoiceField(None, required=False)
    offers_to_add = False
    folded: tuple[str, ...] = ()  # the fields under “More options”

    def __init__(self, request: Any, site: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.request, self.label_suffix = request, ""
        for name, model in (("user", User), ("agent", Agent)):
            field: Any = self.fields[name]
            key: Any = Memory._meta.get_field(name)
            field.widget = labels.Picker(key, site, {"data-width": "100%"})
            if self.offers_to_add and access.may(request, "add", model):
                field.widget = RelatedFieldWidgetWrapper(field.widget, key.remote_field, site, can_add_related=True)
            field.widget.is_required = False
            labels.offer(request, field, access.visible(request, model))

    @property
    def is_unfolded(self) -> bool:
        return any(self.data.get(name) for name in self.folded)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        chosen = {name: data[name] for name in ("user", "agent") if data.get(name)}
        developers = {owner.developer_id for owner in chosen.values()} or self.developers_of_nobody()
        if len(developers) != 1:
            raise forms.ValidationError(
                "They belong to different developers." if chosen else "Choose a user or an agent."
            )
        self.developer_id = developers.pop()
        self.owners = {name: owner.external_id for name, owner in chosen.items()}
        return data

    def developers_of_nobody(self) -> set[Any]:
        """The developers to use when no owner is chosen. A form that allows that overrides this."""
        return set()
