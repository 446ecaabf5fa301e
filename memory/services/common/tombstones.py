"""Keeps a forgotten row of a registered model out of the index until its text changes."""

from collections.abc import Iterator
from itertools import product
from typing import Any
from uuid import UUID

from memory.db import connections
from memory.db.registry import registrations
from memory.models import Tombstone
from memory.services.common import host_rows
from memory.services.common.host_rows import HostRow

BATCH = 200


def add_for_mirrors(docs: Any) -> None:
    """Adds a tombstone for each mirror among these docs. Call it before they are deleted."""
    ids = list(docs.filter(source__isnull=False).values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        mirrors = list(docs.model.objects.filter(pk__in=ids[start : start + BATCH]))
        texts = {doc.source: {"title": doc.title, "content": doc.content} for doc in mirrors}
        for registration, by_pk in host_rows.by_registration(mirrors):  # the host's row may be newer than its mirror
            texts |= {source: row.texts for source, row in host_rows.read(registration, by_pk).items()}
        _add(texts)


def add_for_owners(developer: str, user: str | None, agent: str | None) -> None:
    """Adds tombstones for these owners' rows that have no mirror yet, because a bulk call added them."""

    def is_theirs(row: HostRow) -> bool:
        return row.owners == (developer, user or row.owners.user, agent or row.owners.agent)

    for found in _unmirrored():
        _add({source: row.texts for source, row in found.items() if is_theirs(row)})


def unless_forgotten(found: dict[str, HostRow]) -> dict[str, HostRow]:
    """The rows that no tombstone keeps from being mirrored. A row whose text has changed loses its tombstone."""
    keys = {Tombstone.key(source): source for source in found}
    standing = Tombstone.objects.filter(pk__in=keys, text__isnull=False).values_list("pk", "text")
    is_unchanged = {key: text == _hash(found[keys[key]].texts) for key, text in standing}
    if changed := [key for key, holds in is_unchanged.items() if not holds]:
        Tombstone.objects.filter(pk__in=changed).delete()
    return {source: found[source] for key, source in keys.items() if not is_unchanged.get(key)}


def bring_forward() -> None:
    """Converts the tombstones of release 0.2.0, which kept no text and could stand for all rows of an owner.

    It needs the host's models to be registered.
    """
    earlier = Tombstone.objects.filter(text=None)
    if not (registrations and (keys := set(earlier.values_list("pk", flat=True)))):
        return

    def was_forgotten(source: str, row: HostRow) -> bool:
        developer, user, agent = row.owners
        owners = (Tombstone.key(developer, *names) for names in product((user or "", ""), (agent or "", "")))
        return not keys.isdisjoint([Tombstone.key(source), *owners])

    with connections.atomic():
        for found in _unmirrored():
            _add({source: row.texts for source, row in found.items() if was_forgotten(source, row)})
        earlier.delete()


def _unmirrored() -> Iterator[dict[str, HostRow]]:
    for registration in list(registrations.values()):
        pks = host_rows.unmirrored(registration)
        for start in range(0, len(pks), BATCH):
            yield host_rows.read(registration, pks[start : start + BATCH])


def _add(texts: dict[str, dict[str, str]]) -> None:
    new = [Tombstone(pk=Tombstone.key(source), text=_hash(each)) for source, each in texts.items()]
    Tombstone.objects.bulk_create(new, update_conflicts=True, unique_fields=["pk"], update_fields=["text"])


def _hash(texts: dict[str, str]) -> UUID:
    return Tombstone.key(texts["title"], texts["content"])
