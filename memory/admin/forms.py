"""The form of every model. It checks what the API checks, and knows which fields were edited."""

import hashlib
import json
import re
from datetime import UTC, datetime
from typing import Any, ClassVar

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import models

from memory.admin.views import reason
from memory.contract.errors import InvalidInput, MemoryStoreError
from memory.contract.inputs.base import MAX_TTL, Input, optional, parse
from memory.db.internals import ValidatesOwners
from memory.services.common.values import aware

# Where a constraint has no message of its own, Django would give its name.
RULES = {
    "memory_agent_canonical_name": "Another agent has that canonical name.",
    "memory_doc_key": "This owner has a doc with that key already. Edit that one, or choose another key.",
    "memory_entry_external_id": "This session has a message with that external id already.",
    "memory_link_leads_on": "A memory cannot be linked to itself.",
    "memory_project_canonical_name": "Another project has that canonical name.",
    "memory_relation_once": "These messages have that relation already.",
}


class TenantForm(ValidatesOwners, forms.ModelForm):
    # A digest of each field as the page showed it, which tells this person's edits from anyone else's since.
    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    request: ClassVar[Any]
    api_input: ClassVar[type[Input] | None] = None  # what the API validates such a row with
    refusal: ClassVar[Exception | None] = None  # why the attempt to save this submission failed

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_adding = self.instance._state.adding
        self.columns = {field.name: field for field in self.instance._meta.concrete_fields if field.name in self.fields}
        self.stored = {} if self.is_adding else {name: self._digest(name, self.initial[name]) for name in self.columns}
        self.initial["seen"] = " ".join(f"{name}:{digest}" for name, digest in self.stored.items())
        self.edited: list[str] = []

    @property
    def changed_data(self) -> list[str]:
        """The fields that this person edited, which the admin's log then names."""
        return self.edited

    def full_clean(self) -> None:
        super().full_clean()
        names = {rule.name for rule in self.instance._meta.constraints}
        for error in self.errors.as_data().get(NON_FIELD_ERRORS, ()):
            if name := next((name for name in re.findall(r"\w+", str(error.message)) if name in names), None):
                error.message = RULES.get(name, "It clashes with what is stored already.")

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        self.developer_id = data["developer"].pk if data.get("developer") else vars(self.instance).get("developer_id")
        for name in self.columns.keys() & data:
            self._tidy(name)
        self._find_edits()
        if self.api_input:
            self._validate(self.api_input, self.for_the_api())
        if not self.errors:
            self.check(data)
        if self.refusal:
            self._refuse(self.refusal)
        return super().clean() or data

    def check(self, data: dict[str, Any]) -> None:
        """For the rules that span fields, once each field is valid."""

    def for_the_api(self) -> dict[str, Any]:
        """The edited values that `api_input` has fields for."""
        known = self.api_input.model_fields if self.api_input else {}
        return {
            name: value
            for name in self.edited
            if name in known and name in self.cleaned_data
            if not isinstance(value := self.cleaned_data[name], models.Model)
        }

    def _tidy(self, name: str) -> None:
        data, column = self.cleaned_data, self.columns[name]
        if isinstance(column, models.TextField) and data[name]:
            data[name] = data[name].replace("\r\n", "\n")  # a browser sends every line end as CRLF
        if (
            name in ("external_id", "name", "key")
            and isinstance(data[name], str)
            and data[name] != self.initial.get(name)
        ):
            data[name] = data[name].strip()  # or it would make a second owner that looks the same
        if getattr(data[name], "developer_id", self.developer_id) != self.developer_id:
            self.add_error(name, "That belongs to another developer.")
        elif data[name] in (None, "") and not column.null and (column.has_db_default() or column.has_default()):
            # An emptied time or id keeps the value that the database gave it. Other fields get their default.
            stays = isinstance(column, models.DateTimeField) or name == "external_id"
            data[name] = getattr(self.instance, name) if stays else column.get_default()

    def _find_edits(self) -> None:
        data, clashes = self.cleaned_data, []
        seen = self.stored | dict(pair.partition(":")[::2] for pair in data.get("seen", "").split())
        for name in [name for name in self.fields if name in data and name != "seen"]:
            if name not in self.stored:
                is_given = data[name] not in (None, "") and not hasattr(data[name], "resolve_expression")
                self.edited += [name] if is_given else []
            elif self._digest(name, data[name]) in (seen[name], self.stored[name]):
                data[name] = getattr(self.instance, name)
            else:
                self.edited.append(name)
                clashes += [name] if seen[name] != self.stored[name] else []
        if clashes:
            # The person has now been told of the clash, so saving again overwrites those fields.
            told = seen | {name: self.stored[name] for name in clashes}
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["seen"] = " ".join(f"{name}:{digest}" for name, digest in told.items())
            names = ", ".join(f"“{self[name].label}”" for name in clashes)
            raise forms.ValidationError(
                f"Someone else changed this after you opened it ({names}), so nothing was saved. "
                "Open it in another tab to see their change, or save again to overwrite it."
            )

    def _digest(self, name: str, value: Any) -> str:
        """A hash of a value, ignoring what its widget would lose, such as microseconds or the style of line ends."""
        if isinstance(value, datetime):
            value = aware(value).astimezone(UTC).replace(microsecond=0)
        elif not isinstance(self.fields[name], forms.JSONField):
            value = self.fields[name].prepare_value(value)
        if isinstance(value, str):
            value = re.sub(r"\r\n?|\n", "\n" * isinstance(self.fields[name].widget, forms.Textarea), value) or None
        return hashlib.blake2b(json.dumps(value, sort_keys=True, default=str).encode(), digest_size=6).hexdigest()

    def _validate(self, api_input: type[Input], given: dict[str, Any]) -> None:
        try:
            parse(optional(api_input), given)
        except InvalidInput as error:
            for detail in error.details or [{"field": None, "message": error.reason}]:
                self._refuse(InvalidInput(detail["message"], field=detail["field"]))

    def _refuse(self, error: Exception) -> None:
        field = re.split(r"[.\[]", error.field or "")[0] if isinstance(error, MemoryStoreError) else ""
        name, text = self.field_for(field), reason(error)
        if text.startswith("String should match pattern"):
            text = "Use letters, digits and underscores, and start with a letter."
        if name in self.fields:
            self.add_error(name, text)
        else:
            self.add_error(None, f"{name}: {text}" if name else text)

    def field_for(self, api_field: str) -> str:
        return api_field


class ExpiringForm(TenantForm):
    """For a row that has an expiry, and perhaps a time to live that sets it."""

    def check(self, data: dict[str, Any]) -> None:
        if "expires_at" not in self.edited or not data["expires_at"]:
            return
        if aware(data["expires_at"]) <= datetime.now(UTC):
            self.add_error("expires_at", "That time has passed. Choose a later one.")
        elif aware(data["expires_at"]) > datetime.now(UTC) + MAX_TTL:
            self.add_error("expires_at", "It must be within 1,000 years. Leave it empty for never.")
        elif "ttl" in self.edited and data["ttl"]:
            self.add_error("expires_at", "Set the time to live or the expiry, not both: the one decides the other.")
