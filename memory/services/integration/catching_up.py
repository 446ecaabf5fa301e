"""Brings mirrors in line with the bulk changes that send no signal."""

from collections.abc import Iterator
from typing import Any

from memory.db import connections
from memory.db.registry import Registration, registrations
from memory.models import Doc, Sweep
from memory.services.common import deletion, tombstones
from memory.services.common.deadlines import Deadline
from memory.services.indexing.progress import Progress
from memory.services.integration import mirrors

UPKEEP_SECONDS = 5  # of each sweep; the next goes on from there

Position = tuple[str, str | None]  # the pass, and the last key that it has done


def sync_all(wanted: list[Registration], progress: Progress) -> int:
    """Gives the number of mirrors that changed."""
    changed = 0
    tombstones.bring_forward()
    for registration in wanted:
        advance = progress(registration.label, registration.rows().count())
        for (stage, _), pks in _batches(registration, ("rows", None)):
            changed += mirrors.sync(registration, pks)
            advance(len(pks) if stage == "rows" else 0)
    return changed


def remove_unregistered() -> int:
    orphans = Doc.objects.filter(source__isnull=False)
    for label in registrations:
        orphans = orphans.exclude(source__startswith=f"{label}:")
    with connections.atomic():
        return deletion.delete(orphans, on_request=False)[0]


def sync_some() -> None:
    if not registrations:
        return
    tombstones.bring_forward()
    positions: dict[str, Any] = Sweep.objects.values_list("synced", flat=True).first() or {}
    for label, registration in list(registrations.items()):
        deadline = Deadline.after(UPKEEP_SECONDS / len(registrations))
        for position, pks in _batches(registration, positions.pop(label, ("rows", None))):
            mirrors.sync(registration, pks)
            if deadline.has_passed():
                positions[label] = position
                break
    Sweep.objects.update(synced=positions)


def _batches(registration: Registration, start: Position) -> Iterator[tuple[Position, list[str]]]:
    """The keys of the registered rows, and then of those that have a mirror and are no longer among them."""
    stage, last = start
    keys = registration.rows().order_by("pk").values_list("pk", flat=True)
    while stage == "rows" and (pks := list(map(str, (keys.filter(pk__gt=last) if last else keys)[: mirrors.BATCH]))):
        yield (stage, last := pks[-1]), pks
    last = (stage == "mirrors" and last) or registration.source("")
    sources = Doc.objects.filter(source__startswith=registration.source("")).order_by("source")
    while found := list(sources.filter(source__gt=last).values_list("source", flat=True)[: mirrors.BATCH]):
        pks = [str(source).partition(":")[2] for source in found]
        yield ("mirrors", last := found[-1]), list(set(pks) - set(map(str, keys.filter(pk__in=pks))))
