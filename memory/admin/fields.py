"""Form fields for values that nobody should have to type as JSON or as seconds."""

from datetime import timedelta
from typing import Any

from django import forms

from memory.contract.inputs.base import MAX_TTL

UNITS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


class DurationWidget(forms.MultiWidget):
    def __init__(self) -> None:
        number = forms.NumberInput({"step": "any", "min": 0, "aria-label": "How many", "class": "memory-number"})
        super().__init__([number, forms.Select({"aria-label": "Unit"}, [(unit, unit) for unit in UNITS])])

    def decompress(self, value: timedelta | None) -> list[Any]:
        if not value:
            return [None, "days"]
        seconds = value.total_seconds()
        unit = next((unit for unit, size in UNITS.items() if seconds % size == 0), None)
        return [int(seconds) // UNITS[unit], unit] if unit else [seconds, "seconds"]


class DurationField(forms.MultiValueField):
    widget = DurationWidget

    def __init__(self, **kwargs: Any) -> None:
        unit = forms.ChoiceField(choices=[(unit, unit) for unit in UNITS])
        super().__init__([forms.FloatField(), unit], **kwargs)

    def clean(self, value: Any) -> Any:
        """Treats a unit with no number as an empty field."""
        return super().clean(value if value and value[0] not in self.empty_values else None)

    def compress(self, data_list: list[Any]) -> timedelta | None:
        if not data_list:
            return None
        number, unit = data_list
        if not unit:
            raise forms.ValidationError("Choose a unit.")
        if not 1e-6 <= number * UNITS[unit] <= MAX_TTL.total_seconds():
            raise forms.ValidationError("It must be more than nothing, and at most 1,000 years.")
        return timedelta(seconds=number * UNITS[unit])


class ParagraphsField(forms.CharField):
    """A list of texts, with a blank line between them."""

    widget = forms.Textarea({"rows": 8, "class": "vLargeTextField"})

    def prepare_value(self, value: Any) -> Any:
        return "\n\n".join(map(str, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [text for text in (value or "").replace("\r\n", "\n").split("\n\n") if text.strip()]


class OptionalJsonField(forms.JSONField):
    """Shows nothing where Django's would show `null`."""

    def prepare_value(self, value: Any) -> Any:
        return "" if value is None else super().prepare_value(value)
