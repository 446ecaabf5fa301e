"""Keeps a doc, its mirror, for each row of a registered model, and checks mirrors before they are served."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from django.db.models import F
from django.db.models.functions import Now

from memory.contract import principal
from memory.db import connections
from memory.db.registry import Registration, RowOwners, registrations
from memory.models import Doc
from memory.services import keys, owners
from memory.services.common import deletion, host_rows, tombstones, values
from memory.services.common.host_rows import HostRow
from memory.services.common.transactions import retrying, writing
from memory.services.indexing import passages

T = TypeVar("T")
BATCH = 200
# Only a process that has registered a model can check its mirrors. A search that meets a mirror of an unregistered
# model sets this, and runs again without such mirrors.
has_met_unregistered = ContextVar("has_met_unregistered", default=False)


class Verified(NamedTuple, Generic[T]):
    found: T
    objects: dict[UUID, Any]  # the host's rows, by their mirrors' keys


def verified(read: Callable[[], T], docs_among: Callable[[T], Iterable[UUID]]) -> Verified[T]:
    """Calls `read`, mending stale mirrors, until it returns none whose row has gone or changed without a signal."""
    mended: set[UUID] = set()
    with ExitStack() as narrowed:
        while True:
            found = read()
            docs = list(_with_owners(Doc.objects.filter(pk__in=ids))) if (ids := list(docs_among(found))) else []
            if any(doc.source.partition(":")[0] not in registrations for doc in docs):
                narrowed.enter_context(_without_unregistered())
                continue
            objects, stale = _compare(docs, mended)
            if not stale:
                return Verified(found, objects)
            stale = list(_stale_of_the_same_owners(stale)) if mended else stale
            with principal.acting_as(principal.UNCONFINED):
                _mend(stale, wait=not mended)
            mended |= {doc.pk for doc in stale}


@contextmanager
def _without_unregistered() -> Iterator[None]:
    token = has_met_unregistered.set(True)
    try:
        yield
    finally:
        has_met_unregistered.reset(token)


def among_rows(rows: Iterable[Any]) -> list[UUID]:
    return [row.pk for row in rows if getattr(row, "source", None)]


def among_results(results: Iterable[Any]) -> list[UUID]:
    return [result.pk for result in results if result.fields.get("source")]


def sync(registration: Registration, pks: Collection[Any], *, wait: bool = False) -> int:
    """Bring these rows' mirrors up to date, and return how many changed."""

    def attempt() -> int:
        with connections.atomic():
            sources = [registration.source(pk) for pk in pks]
            # Locked before the rows are read, so that an older text never lands on a newer one.
            mirrors = _with_owners(Doc.objects.filter(source__in=sources)).order_by("pk")
            docs = {doc.source: doc for doc in mirrors.select_for_update(of=["self"], no_key=True)}
            found = tombstones.unless_forgotten(host_rows.read(registration, pks))
            return sum(_update(registration, source, docs.get(source), found.get(source), wait) for source in sources)

    return retrying(attempt)


def _with_owners(docs: Any) -> Any:
    return values.with_owner_names(docs.filter(source__isnull=False)).annotate(developer_name=F("developer__name"))


def _owners_of(doc: Any) -> RowOwners:
    return RowOwners(doc.developer_name, doc.user_name, doc.agent_name)


def _is_current(doc: Any, row: HostRow) -> bool:
    return row.owners == _owners_of(doc) and row.texts == _texts_of(doc)


def _texts_of(doc: Any) -> dict[str, str]:
    return {"title": doc.title, "content": doc.content}


def _compare(docs: Iterable[Any], mended: Collection[UUID] = ()) -> tuple[dict[UUID, Any], list[Any]]:
    """The host's rows for the mirrors that are up to date, and a list of the stale mirrors."""
    objects, stale = {}, []
    for registration, mirrors in host_rows.by_registration(docs):
        found = host_rows.read(registration, mirrors)
        for doc in mirrors.values():
            row = found.get(doc.source)
            # A text may differ at every reading, as one with the time in it does, so it is mended only once.
            if row and (row.owners == _owners_of(doc) if doc.pk in mended else _is_current(doc, row)):
                objects[doc.pk] = row.instance
            else:
                stale.append(doc)
    return objects, stale


def _stale_of_the_same_owners(stale: list[Any]) -> Iterator[Any]:
    """All the stale mirrors of these owners. After a bulk change, mending page by page would take a search for each."""
    for developer_id, user_id, agent_id in {(doc.developer_id, doc.user_id, doc.agent_id) for doc in stale}:
        theirs = Doc.objects.filter(developer_id=developer_id, user_id=user_id, agent_id=agent_id, source__isnull=False)
        ids = list(theirs.values_list("pk", flat=True))
        for start in range(0, len(ids), BATCH):
            yield from _compare(_with_owners(Doc.objects.filter(pk__in=ids[start : start + BATCH])))[1]


def _mend(stale: Iterable[Any], wait: bool) -> None:
    for registration, mirrors in host_rows.by_registration(stale):
        pks = list(mirrors)
        for start in range(0, len(pks), BATCH):
            sync(registration, pks[start : start + BATCH], wait=wait)


def _update(registration: Registration, source: str, doc: Any, row: HostRow | None, wait: bool) -> bool:
    if doc and row and _is_current(doc, row):
        return False
    if row and host_rows.guarded(registration, row.instance, lambda _: _store(source, doc, row, wait)):
        return True
    if doc:
        deletion.delete(Doc.objects.filter(pk=doc.pk), on_request=False)
    return bool(doc)


def _store(source: str, doc: Any, row: HostRow, wait: bool) -> bool:
    developer_id = keys.developer_id(row.owners.developer)
    with writing(developer_id):
        ids = owners.resolve_one(developer_id, (row.owners.user, row.owners.agent, None))._asdict()
        if doc and doc.developer_id == developer_id:
            edit = {} if row.texts == _texts_of(doc) else {**row.texts, "occurred_at": Now()}
            Doc.objects.filter(pk=doc.pk).change(**ids, **edit)
            passages.index_missing(developer_id, Doc, [doc.pk], wait)
            return True
        if doc:  # the row has moved to another developer, who has another index, so its mirror is made anew
            deletion.delete(Doc.objects.filter(pk=doc.pk), on_request=False)
        metadata = dict(zip(("model", "pk"), source.split(":", 1), strict=True))
        new = Doc(developer_id=developer_id, source=source, metadata=metadata, indexed=True, **ids, **row.texts)
        Doc.objects.insert([new])
        passages.index_new(developer_id, [new], wait)
    return True
