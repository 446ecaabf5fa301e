"""What ranking reads of a passage, as columns of fixed-size binary values."""

from typing import get_args

from memory.text.traits import Trait
from memory.types import Topic

SCORES = 2 + len(get_args(Topic))  # bytes
SOURCE = "coalesce(memory_id, entry_id, doc_id, item_id)"


def hashed(column: str) -> str:
    """SQL for the 64-bit handle by which arrays know an id."""
    return f"uuid_hash_extended({column}, 0)"


# Each with its SQL, and its type in NumPy.
COLUMNS = {
    "id": ("uuid_send(passage_id)", "V16"),
    "key": (f"int8send({hashed('passage_id')})", "i8"),
    "source": (f"int8send({hashed(SOURCE)})", "i8"),
    "group": (f"int8send({hashed(f'CASE WHEN entry_id IS NULL THEN {SOURCE} ELSE session_id END')})", "i8"),
    "position": ("int4send(position)", "i4"),
    "chunk": ("int4send(chunk)", "i4"),
    "length": ("int4send(cardinality(string_to_array(terms, ' ')))", "i4"),
    "is_message": ("boolsend(entry_id IS NOT NULL)", "?"),
    "is_doc": ("boolsend(doc_id IS NOT NULL)", "?"),
    "superseded": ("boolsend(superseded_at IS NOT NULL)", "?"),
    "embedded": ("boolsend(embedding IS NOT NULL)", "?"),
    "occurred_at": ("timestamptz_send(occurred_at)", "i8"),
    "expires_at": ("timestamptz_send(coalesce(expires_at, 'infinity'))", "i8"),
    "stamp": ("int8send(stamp)", "i8"),
    "stamped_at": ("timestamptz_send(stamped_at)", "i8"),
    "traits": ("int4send(traits)", "i4"),
    "digest": ("int8send(digest)", "i8"),
    "is_item": ("boolsend(item_id IS NOT NULL)", "?"),
    "asks": (f"boolsend(traits & {int(Trait.ASKS)} <> 0)", "?"),
    "has_user": ("boolsend(user_id IS NOT NULL)", "?"),
    "pinned": ("boolsend(pinned)", "?"),
    "scores": (f"coalesce(scores, decode(repeat('00', {SCORES}), 'hex'))", f"V{SCORES}"),
    # In days from 2000-01-01, and 0 if it speaks of none.
    **{day: (f"date_send(coalesce({day}, '2000-01-01'))", "i4") for day in ("first_day", "last_day")},
    "has_time": ("boolsend(has_time)", "?"),
    "superseded_at": ("timestamptz_send(coalesce(superseded_at, 'infinity'))", "i8"),
}
