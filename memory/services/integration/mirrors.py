"""Keeps a doc, its mirror, for each row of a registered model, and checks mirrors before they are served."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count, product
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from django.db import DatabaseError
from django.db.models import F, prefetch_related_objects
from django.db.models.functions import Now

from memory import validation
from memory.db import connections
from memory.errors import InvalidInput
from memory.integration import principal
from memory.integration.registry import Registration, RowOwners, registrations
from memory.models import Doc, Tombstone
from memory.services import keys, owners
from memory.services.common import deletion, values
from memory.services.common.transactions import retrying, writing
from memory.services.indexing import passages

logger = logging.getLogger("memory")

T = TypeVar("T")
BATCH = 200


class Verified(NamedTuple, Generic[T]):
    found: T
    objects: dict[UUID, Any]  # the host's rows, by their mirrors' keys


def verified(read: Callable[[], T], docs_among: Callable[[T], Iterable[UUID]]) -> Verified[T]:
    """What `read` gives once it holds no mirror whose row has gone, or has changed hands, behind our back."""
    for attempt in count():
        found = read()
        doc_ids = list(docs_among(found)) if registrations else []
        objects, stale = _compare(_with_owners(Doc.objects.filter(pk__in=doc_ids))) if doc_ids else ({}, [])
        if not stale:
            break
        with principal.acting_as(principal.UNCONFINED):
            _mend(_stale_of_the_same_owners(stale) if attempt else stale)
    return Verified(found, objects)


def among_rows(rows: Iterable[Any]) -> list[UUID]:
    return [row.pk for row in rows if getattr(row, "source", None)]


def among_results(results: Iterable[Any]) -> list[UUID]:
    return [result.pk for result in results if result.kind.name == "doc"]


def sync(registration: Registration, pks: Collection[Any], *, was_saved: bool = False) -> int:
    """Bring these rows' mirrors up to date, and return how many changed. Only a save brings back what was forgotten."""

    def attempt() -> int:
        with connections.atomic():
            sources = {registration.source(pk): pk for pk in pks}
            # Locked before the rows are read, so that an older text never lands on a newer one.
            mirrors = _with_owners(Doc.objects.filter(source__in=sources)).order_by("pk")
            docs = {doc.source: doc for doc in mirrors.select_for_update(of=["self"], no_key=True)}
            rows = _owned_rows(registration, pks)
            if was_saved:
                deletion.delete(Tombstone.objects.filter(pk__in=map(Tombstone.key, sources)))
            else:
                rows = _unless_forgotten(rows, docs)
            return sum(
                _update(registration, source, docs.get(source), rows.get(source), was_saved) for source in sources
            )

    return retrying(attempt)


def _owner_tombstones(developer: str, user: str | None, agent: str | None) -> list[UUID]:
    """Any of these keeps out a row of those owners."""
    return [Tombstone.key(developer, *names) for names in product((user or "", ""), (agent or "", ""))]


def _with_owners(docs: Any) -> Any:
    return values.with_owner_names(docs.filter(source__isnull=False)).annotate(developer_name=F("developer__name"))


def _owners_of(doc: Any) -> RowOwners:
    return RowOwners(doc.developer_name, doc.user_name, doc.agent_name)


def _by_registration(docs: Iterable[Any]) -> Iterator[tuple[Registration, dict[str, Any]]]:
    """Each with its mirrors, by their rows' keys."""
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for doc in docs:
        label, _, pk = doc.source.partition(":")
        found[label][pk] = doc
    return ((registrations[label], mirrors) for label, mirrors in found.items() if label in registrations)


def _compare(docs: Any) -> tuple[dict[UUID, Any], list[Any]]:
    """The rows of the mirrors that are sound, and the other mirrors."""
    objects, stale = {}, []
    for registration, mirrors in _by_registration(docs.only("source", "developer", "user", "agent")):
        rows = _owned_rows(registration, mirrors)
        for doc in mirrors.values():
            row, whose = rows.get(doc.source, (None, None))
            if whose == _owners_of(doc):
                objects[doc.pk] = row
            else:
                stale.append(doc)
    return objects, stale


def _stale_of_the_same_owners(stale: list[Any]) -> Iterator[Any]:
    """After a bulk change, mending one page of hits at a time would take a search for each."""
    for developer_id, user_id, agent_id in {(doc.developer_id, doc.user_id, doc.agent_id) for doc in stale}:
        theirs = Doc.objects.filter(developer_id=developer_id, user_id=user_id, agent_id=agent_id, source__isnull=False)
        ids = list(theirs.values_list("pk", flat=True))
        for start in range(0, len(ids), BATCH):
            yield from _compare(_with_owners(Doc.objects.filter(pk__in=ids[start : start + BATCH])))[1]


def _mend(stale: Iterable[Any]) -> None:
    for registration, mirrors in _by_registration(stale):
        pks = list(mirrors)
        for start in range(0, len(pks), BATCH):
            sync(registration, pks[start : start + BATCH])


def _owned_rows(registration: Registration, pks: Iterable[Any]) -> dict[str, tuple[Any, RowOwners]]:
    """By source, those that are in the registered queryset and belong to someone."""
    rows, found = list(registration.rows().filter(pk__in=list(pks))), {}
    for n, row in enumerate(rows):
        if whose := _guarded(registration, row, registration.owners):
            found[registration.source(row.pk)] = row, whose
        if not n:  # what the host's functions followed for one row, they will follow for all
            prefetch_related_objects(rows, *_followed(row))
    return found


def _followed(row: Any, depth: int = 3) -> Iterator[str]:
    for name, related in row._state.fields_cache.items() if depth else ():
        yield name
        yield from (f"{name}__{path}" for path in (_followed(related, depth - 1) if related else ()))


def _guarded(registration: Registration, row: Any, function: Callable[[Any], T]) -> T | None:
    try:
        return function(row)
    except DatabaseError:
        raise
    except Exception as error:  # the host's functions may raise anything, and one row must not stop the rest
        reason = error if isinstance(error, InvalidInput) else type(error).__name__
        logger.warning("%s is not indexed (%s)", registration.source(row.pk), reason)
        return None


def _unless_forgotten(rows: dict[str, tuple[Any, RowOwners]], docs: dict[str, Any]) -> dict[str, tuple[Any, RowOwners]]:
    wanted = {
        source: {Tombstone.key(source), *_owner_tombstones(*whose)}
        for source, (_, whose) in rows.items()
        if source not in docs or _owners_of(docs[source]) != whose
    }
    standing = set(Tombstone.objects.filter(pk__in=set().union(*wanted.values())).values_list("pk", flat=True))
    return {source: owned for source, owned in rows.items() if standing.isdisjoint(wanted.get(source, ()))}


def _texts(registration: Registration, row: Any) -> dict[str, str] | None:
    title, text = (str(registration.option(name, row) or "") for name in ("title", "text"))
    return {"title": validation.content(title), "content": validation.document(text)} if text.strip() else None


def _update(registration: Registration, source: str, doc: Any, owned: tuple[Any, RowOwners] | None, wait: bool) -> bool:
    def store(row: Any) -> bool | None:
        if not (owned and (texts := _texts(registration, row))):
            return None
        stored = doc and {name: getattr(doc, name) for name in texts}
        is_same_text = stored == texts or bool(stored and stored == Doc.screened(texts))
        if is_same_text and _owners_of(doc) == owned[1]:
            return False
        _store(source, doc, owned[1], {} if is_same_text else texts, wait)
        return True

    changed = _guarded(registration, owned[0], store) if owned else None
    if changed is None and doc:
        deletion.delete_with_host_rows(Doc.objects.filter(pk=doc.pk))
    return bool(doc) if changed is None else changed


def _store(source: str, doc: Any, whose: RowOwners, texts: dict[str, str], wait: bool) -> None:
    developer_id = keys.developer_id(whose.developer)
    with writing(developer_id):
        ids = owners.resolve_one(developer_id, (whose.user, whose.agent, None))._asdict()
        if doc and doc.developer_id == developer_id:
            Doc.objects.filter(pk=doc.pk).change(**ids, **texts, **{"occurred_at": Now()} if texts else {})
            return passages.index_missing(developer_id, Doc, [doc.pk], wait)
        if doc:  # another developer has another index
            deletion.delete_with_host_rows(Doc.objects.filter(pk=doc.pk))
            texts = texts or {"title": doc.title, "content": doc.content}
        metadata = dict(zip(("model", "pk"), source.split(":", 1), strict=True))
        new = Doc(developer_id=developer_id, source=source, metadata=metadata, indexed=True, **ids, **texts)
        Doc.objects.insert([new])
        passages.index_new(developer_id, [new], wait)
