"""`BEFORE_WRITE`: the host's function that may alter or refuse a text."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.module_loading import import_string

from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import InvalidInput


def is_set() -> bool:
    return bool(settings().BEFORE_WRITE)


def screened(value: Any) -> Any:
    """The value, with each text and number in it as the hook gives it back. The keys of an object stay."""
    if not is_set():
        return value
    if isinstance(value, Mapping):
        return {key: screened(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(screened, value))
    if isinstance(value, int | float) and not isinstance(value, bool):  # a card number may come as a number
        written = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        return value if (result := _screened_text(written)) == written else result
    return _screened_text(value) if isinstance(value, str) and value else value


def _screened_text(text: str) -> str:
    try:
        result = import_string(settings().BEFORE_WRITE)(text)
    except ValidationError as error:
        raise InvalidInput(" ".join(error.messages)) from None
    if not isinstance(result, str):
        raise TypeError(f"BEFORE_WRITE must return the text, not {type(result).__name__}")
    return text if result == text else validation.clean_text(result)
