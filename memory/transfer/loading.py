"""Stores what the readers found, in batches. Storing the same again adds nothing."""

from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from uuid import UUID

from memory import namespaces
from memory.contract.conf import settings
from memory.contract.inputs.blocks import BlockKey, BlockSave
from memory.contract.inputs.messages import NewMessages
from memory.contract.inputs.records import NewDoc, NewMemory
from memory.db import connections
from memory.db.fields import uuid7
from memory.models import Block, Doc, Entry, Item, Memory, Session, User
from memory.services import blocks, docs, memories, messages, owners
from memory.services.common.transactions import write
from memory.text import hooks
from memory.transfer import files
from memory.transfer.base import Report, Stored
from memory.transfer.chats import Chat
from memory.transfer.documents import Document
from memory.transfer.rows import Table, ends_at
from memory.transfer.stores import StoredElsewhere

BATCH = 500
BATCH_CHARS = 2_000_000


def allowed(found: Any) -> Any:
    """Raises if `BEFORE_WRITE` would refuse it, so that a file is refused before any of it is stored."""
    if not hooks.is_set():
        return found
    if isinstance(found, Chat):
        hooks.screened(found.title)
        for message in found.messages:
            Entry.screened(dict(message))
    elif isinstance(found, Document):
        allowed(found.doc)
    elif isinstance(found, NewMemory | NewDoc):
        (Memory if isinstance(found, NewMemory) else Doc).screened(dict(found))
    elif isinstance(found, StoredElsewhere):
        Item.screened(dict(found.put))
    elif isinstance(found, tuple):
        Block.screened(dict(found[1]))
    return found


class Loader:
    def __init__(self, developer_id: UUID, report: Report, dry_run: bool, stored: Counter[Stored]) -> None:
        self.developer_id = developer_id
        self.report = report
        self.dry_run = dry_run
        self.stored = stored
        self.table: Table | None = None  # if the memories are its rows
        self.docs: set[UUID] = set()
        self._memories: list[NewMemory] = []
        self._items: list[StoredElsewhere] = []
        self._chars = 0

    def add(self, found: Any) -> None:
        if isinstance(found, NewMemory):
            self._memories.append(found)
            self._chars += len(found.content)
        elif isinstance(found, StoredElsewhere):
            self._items.append(found)
        else:
            with self._writing():
                stores = {Chat: self._chat, Document: self._document, NewDoc: self._doc, tuple: self._block}
                stores[type(found)](found)  # type: ignore[operator]
        if len(self._memories) + len(self._items) >= min(BATCH, settings().MAX_BATCH) or self._chars > BATCH_CHARS:
            self.flush()

    def flush(self) -> None:
        with self._writing():
            if self._memories and self.table:
                self.table.store(self._memories, self._remember)
            elif self._memories:
                self.report.count(sum(is_new for _, is_new in self._remember(self._memories)), len(self._memories))
            if self._items:
                added = _put_if_absent(self.developer_id, self._items)
                self._count(Stored("item"), added, len(self._items))
        self._memories, self._items, self._chars = [], [], 0

    def finish(self) -> None:
        self.flush()
        if self.table:
            with self._writing():
                self.table.finish()

    def _writing(self) -> AbstractContextManager[None]:
        """A dry run does the real work and rolls it back, so that its counts are true."""
        return connections.atomic(kept=False) if self.dry_run else nullcontext()

    def _count(self, where: Stored, added: int, of: int = 1) -> None:
        self.report.count(added, of)
        self.stored[where] += added

    def _remember(self, batch: list[NewMemory]) -> list[tuple[Memory, bool]]:
        """Each row's memory, and whether it is new."""
        known = Memory.objects.for_developer(self.developer_id)
        taken = set(
            known.unexpired()
            .filter(public_id__in=[row.id for row in batch if row.id])
            .values_list("public_id", flat=True)
        )
        visitors = {row.session for row in batch if row.session and not row.user}
        Session.objects.bulk_create(
            (Session(developer_id=self.developer_id, external_id=name) for name in visitors), ignore_conflicts=True
        )
        before = uuid7()  # our ids rise with time, so a row with a greater id is new
        saved = iter(memories.remember(self.developer_id, [row for row in batch if row.id not in taken], wait=False))
        ids = [row.id if row.id in taken else next(saved).id for row in batch]
        found = {each.public_id: each for each in known.filter(public_id__in=ids).only("public_id", "expires_at")}
        new, results = {id for id in ids if found[str(id)].pk > before}, []
        for row, id in zip(batch, ids, strict=True):
            results.append((found[str(id)], is_new := id in new))
            new.discard(id)
            self.stored[Stored("memory", row.user, row.agent)] += is_new
            if is_new and ends_at(row):
                known.filter(public_id=id).update(superseded_at=ends_at(row))
        return results

    def _chat(self, chat: Chat) -> None:
        before = str(uuid7())
        for start in range(0, len(chat.messages), BATCH):
            batch = NewMessages.model_construct(
                **vars(chat.owners), messages=chat.messages[start : start + BATCH], wait=False
            )
            saved = messages.add_messages(self.developer_id, batch, extract=False)
            added = len({record.id for record in saved if record.id > before})
            self._count(Stored("message", chat.owners.user, chat.owners.agent), added, len(saved))
        session = Session.objects.get(pk__in=Entry.objects.filter(pk=saved[0].id).values("session_id"))
        if chat.title and session.metadata.get("title") != chat.title:
            Session.objects.filter(pk=session.pk).update(metadata={**session.metadata, "title": chat.title})

    def _document(self, found: Document) -> None:
        doc, outcome = files.store(self.developer_id, found)
        self.docs.add(doc.pk)
        if outcome == "corrected":
            self.report.clash(
                f"The doc {doc.title[:80]!r} was corrected by hand, so it is kept; delete it to take the file's"
            )
        elif outcome == "changed":
            self.report.changed += 1
            self.stored[Stored("doc", found.doc.user, found.doc.agent, replaced=found.doc.title)] += 1
        else:
            self._count(Stored("doc", found.doc.user, found.doc.agent), outcome == "added")

    def _doc(self, new: NewDoc) -> None:
        theirs = files.owned(self.developer_id, new).unexpired()
        unchanged = theirs.filter(key=new.key, **Doc.screened({"title": new.title, "content": new.content[0]})).exists()
        if unchanged:
            self.report.count(0, 1)
        else:
            self._add_doc(new)

    def _add_doc(self, new: NewDoc) -> None:
        before = uuid7()
        doc = docs.add(self.developer_id, new.model_copy(update={"wait": False}))
        self.stored[Stored("doc", new.user, new.agent, replaced=doc.title if doc.pk < before else "")] += 1
        self.report.changed += doc.pk < before
        self.report.added += doc.pk > before

    def _block(self, block: tuple[BlockKey, BlockSave]) -> None:
        """A block that is there already may have been edited since, so it stays."""
        if (stored := blocks.load(self.developer_id, block[0])) is None:
            blocks.save(self.developer_id, *block)
        if stored and stored.content != block[1].content:
            self.report.skip("blocks that are here already with another text")
        else:
            owner = "agent" if block[0].scope == "agent" else "user"
            self._count(Stored("block", **{owner: block[0].owner}), stored is None)


@write
def _put_if_absent(developer_id: UUID, found: list[StoredElsewhere]) -> int:
    names = [namespaces.user_in(each.put.namespace) for each in found]
    users = owners.ids_by_name(User, developer_id, names)
    rows = [
        Item(
            developer_id=developer_id,
            user_id=users.get(name),
            fields=each.put.index or [],
            **each.put.given("index"),
            **each.times,
        )
        for each, name in zip(found, names, strict=True)
    ]
    Item.objects.insert(rows, ignore_conflicts=True)
    return Item.objects.filter(pk__in=[row.pk for row in rows]).count()
