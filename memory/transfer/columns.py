"""Which column of a table is which field of a memory."""

import re
from collections.abc import Iterable
from functools import lru_cache

from memory.contract.conf import suggest
from memory.contract.errors import InvalidInput
from memory.transfer.base import Options

# Each field's column names, in order of preference, and in the form that `plain` gives.
NAMES = {
    "content": "content text memory fact note notes body message",
    "user": "user userid username",
    "agent": "agent agentid",
    "session": "session sessionid runid threadid",
    "occurred_at": "occurredat validat date datetime timestamp createdat created time",
    "category": "category topic",
    "key": "key memorykey",
    "memory_type": "memorytype",
    "expires_at": "expiresat expirationdate expires",
    "superseded_at": "supersededat invalidat expiredat",
    "metadata": "metadata",
}
IDS = ("id", "uuid", "sku")  # such a column tells which row a changed one replaces


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def fields(header: Iterable[str], options: Options) -> dict[str, str]:
    """The column of each field that has one."""
    return _fields(tuple(header), tuple(options.columns.items()))


@lru_cache(64)
def _fields(header: tuple[str, ...], mapped: tuple[tuple[str, str], ...]) -> dict[str, str]:
    present = {plain(name): name for name in reversed(header)}
    found = {field: present[plain(column)] for field, column in mapped if plain(column) in present}
    for field, names in NAMES.items():
        free = (present[name] for name in names.split() if name in present and present[name] not in found.values())
        if field not in dict(mapped) and (column := next(free, None)):
            found[field] = column
    return found


def recognised(row: list[str], options: Options) -> int:
    """How many fields this row names, if it can be a header at all."""
    found = fields((cell[:100] for cell in row[:1000]), options)
    return len(found) if "content" in found else 0


def check(options: Options) -> None:
    for field in options.columns:
        if field not in NAMES:
            raise InvalidInput(f"{field!r} is not a field{suggest(field, NAMES)}; write FIELD=COLUMN", field="columns")


def no_content(header: Iterable[str]) -> InvalidInput:
    seen = ", ".join(repr(name[:40]) for name in list(header)[:12])
    return InvalidInput(
        f"no column holds the content{f' among {seen}' if seen else ''}; name it with --map content=COLUMN"
    )


# Those of our own CSV files.
CSV_COLUMNS = {
    "memory": "content user agent session occurred_at expires_at category memory_type key metadata",
    "message": "content role name user agent session occurred_at expires_at metadata",
    "doc": "title content user agent session occurred_at expires_at key metadata",
    "item": "namespace key value user expires_at",
}
