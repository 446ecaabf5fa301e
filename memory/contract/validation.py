"""The rules for text, ids and JSON. Input models and model fields both apply them."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Any
from uuid import UUID

from memory.contract.conf import settings, suggest
from memory.contract.errors import InvalidInput, LimitExceeded

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# jsonb holds 131,072 digits, but Python refuses to read back an integer of more than 4,300.
MAX_INTEGER_BITS = 4096
# The text search configurations that PostgreSQL 15 ships.
STEMMED = frozenset(
    re.findall(
        r"\w+",
        """arabic armenian basque catalan danish dutch english finnish french german greek hindi hungarian
        indonesian irish italian lithuanian nepali norwegian portuguese romanian russian serbian spanish
        swedish tamil turkish yiddish simple""",
    )
)


@contextmanager
def for_field(field: str) -> Iterator[None]:
    """Names the field in whatever the rules raise."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(error.reason, field=field) from None


def check_limit(size: int, setting: str, unit: str, field: str | None = None) -> None:
    limit = getattr(settings(), setting)
    if size > limit:
        raise LimitExceeded(f"{size:,} {unit} is over the limit of {limit:,} ({setting})", field=field)


def clean_text(text: str) -> str:
    """Replace what PostgreSQL cannot store with U+FFFD."""
    if not UNSTORABLE.search(text):
        return text
    # The round trip joins surrogate pairs, which are whole characters, and replaces lone halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\x00", "\ufffd")


def exact_text(text: str) -> str:
    """For text that must round-trip: refuse what `clean_text` would replace."""
    if UNSTORABLE.search(text):
        raise InvalidInput("must not contain NUL or a lone surrogate")
    return text


def content(text: str) -> str:
    check_limit(len(text), "MAX_CONTENT_CHARS", "characters")
    return clean_text(text)


def document(text: str) -> str:
    check_limit(len(text.encode("utf-8", "surrogatepass")), "MAX_DOC_BYTES", "bytes")
    return clean_text(text)


def label(text: str) -> str:
    check_limit(len(text), "MAX_ID_CHARS", "characters")
    return clean_text(text)


def exact_content(text: str) -> str:
    check_limit(len(text), "MAX_CONTENT_CHARS", "characters")
    return exact_text(text)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def key(text: str) -> str:
    check_limit(len(text), "MAX_ID_CHARS", "characters")
    return exact_text(text)


def namespace_label(text: str) -> str:
    if not text or "." in text:
        raise InvalidInput("a label cannot be empty or hold a dot")
    return key(text)


def id_text(value: Any) -> str:
    """Ids are never cleaned or trimmed, because two of them could then collide."""
    if isinstance(value, bool) or not isinstance(value, str | int | UUID):
        raise InvalidInput(f"must be a string, an integer or a UUID, not {type(value).__name__}")
    if not str(value).strip():
        raise InvalidInput("must not be blank")
    return exact_text(str(value))


def identifier(value: Any) -> str:
    return key(id_text(value))


def language(name: str) -> str:
    """The stemmer for a name (`German`) or a tag (`de-AT`); `simple` for a language that has none."""
    wanted = name.strip().lower()
    if tag := re.fullmatch(r"([a-z]{2,3})([-_][a-z0-9]{1,8})*", wanted):
        wanted = _language_names().get(tag[1], "simple")
    if wanted in STEMMED:
        return wanted
    if wanted in _language_names().values():
        return "simple"
    raise InvalidInput(f"{label(name)!r} is not a language's name or tag{suggest(wanted, STEMMED)}")


@cache
def _language_names() -> dict[str, str]:
    """By ISO code."""
    from django.conf.locale import LANG_INFO

    names = {code: str(info["name"]).split()[0].lower() for code, info in LANG_INFO.items() if "-" not in code}
    return names | {"zh": "chinese", "yi": "yiddish"}


def has_time(given: object) -> bool:
    """Whether a value surely has a time of day. A date alone looks like midnight in UTC, so only an offset shows it."""
    return isinstance(given, datetime) and bool(given.utcoffset())


def json_value(value: Any, setting: str = "MAX_DOC_BYTES") -> Any:
    cleaned = _clean_json(value, 1)
    check_limit(len(json.dumps(cleaned, ensure_ascii=False, separators=(",", ":")).encode()), setting, "bytes")
    return cleaned


def json_object(value: Any, setting: str = "MAX_DOC_BYTES") -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InvalidInput(f"must be an object, not {type(value).__name__}")
    return json_value(value, setting) if value else {}


def metadata(value: Any) -> dict[str, Any]:
    return json_object({} if value is None else value, "MAX_METADATA_BYTES")


def _clean_json(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput(f"{value} is not a JSON number")
    if isinstance(value, int) and value.bit_length() > MAX_INTEGER_BITS:
        raise InvalidInput("an integer is too large")
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID | Decimal):
        return str(value)
    if not isinstance(value, Mapping | list | tuple):
        raise InvalidInput(f"{type(value).__name__} cannot be stored as JSON")
    check_limit(depth, "MAX_JSON_DEPTH", "levels of nesting")
    if not isinstance(value, Mapping):
        return [_clean_json(member, depth + 1) for member in value]
    cleaned = {clean_text(str(key)): _clean_json(member, depth + 1) for key, member in value.items()}
    if len(cleaned) < len(value):
        raise InvalidInput("two keys of an object would be stored as the same text")
    return cleaned
