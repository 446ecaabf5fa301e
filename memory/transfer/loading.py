"""Stores what the readers found, in batches. Storing the same again adds nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import transaction

from memory import namespaces
from memory.conf import settings
from memory.db import connections
from memory.db.fields import uuid7
from memory.inputs.blocks import BlockKey, BlockSave
from memory.inputs.records import NewDoc, NewMemory, NewMessages
from memory.models import Doc, Entry, Item, Memory, Session, User
from memory.models.scope import Scope
from memory.services import blocks, docs, memories, messages, owners
from memory.services.transactions import write
from memory.transfer.base import Report
from memory.transfer.chats import Chat
from memory.transfer.stores import StoredElsewhere

BATCH = 500
BATCH_CHARS = 2_000_000


class Loader:
    def __init__(self, developer_id: UUID, report: Report, dry_run: bool) -> None:
        self.developer_id = developer_id
        self.report = report
        self.dry_run = dry_run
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
                {Chat: self._chat, NewDoc: self._doc, tuple: self._block}[type(found)](found)  # type: ignore[operator]
        if len(self._memories) + len(self._items) >= min(BATCH, settings().MAX_BATCH) or self._chars > BATCH_CHARS:
            self.flush()

    def flush(self) -> None:
        with self._writing():
            if self._memories:
                self._remember(self._memories)
            if self._items:
                self.report.count(_put_if_absent(self.developer_id, self._items), len(self._items))
        self._memories, self._items, self._chars = [], [], 0

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A dry run does the real work and rolls it back, so that its counts are true."""
        if not self.dry_run:
            yield
            return
        with transaction.atomic(connections.alias()):
            yield
            transaction.set_rollback(True, connections.alias())

    def _remember(self, batch: list[NewMemory]) -> None:
        ids = [memory.id for memory in batch if memory.id]
        taken = set(Memory.objects.of(self.developer_id).filter(public_id__in=ids).values_list("public_id", flat=True))
        before = str(uuid7())  # our ids rise, so a later one is new
        saved = memories.remember(self.developer_id, [memory for memory in batch if memory.id not in taken], wait=False)
        self.report.count(len({record.id for record in saved if record.id in ids or record.id > before}), len(batch))

    def _chat(self, chat: Chat) -> None:
        before = str(uuid7())
        for start in range(0, len(chat.messages), BATCH):
            batch = NewMessages.model_construct(
                **vars(chat.owners), messages=chat.messages[start : start + BATCH], wait=False
            )
            saved = messages.add_messages(self.developer_id, batch, extract=False)
            self.report.count(len({record.id for record in saved if record.id > before}), len(saved))
        session = Session.objects.get(pk__in=Entry.objects.filter(pk=saved[0].id).values("session_id"))
        if chat.title and session.metadata.get("title") != chat.title:
            Session.objects.filter(pk=session.pk).update(metadata={**session.metadata, "title": chat.title})

    def _doc(self, new: NewDoc) -> None:
        theirs = Doc.objects.filter(Scope(self.developer_id, new.user, new.agent).carrying()).unexpired()
        theirs = theirs.filter(**{owner: None for owner in ("user", "agent") if not getattr(new, owner)})
        unchanged = theirs.filter(key=new.key, title=new.title, content=new.content[0]).exists()
        if not unchanged:
            docs.add(self.developer_id, new.model_copy(update={"wait": False}))
        self.report.count(not unchanged, 1)

    def _block(self, block: tuple[BlockKey, BlockSave]) -> None:
        """A block that is there already may have been edited since, so it stays."""
        if (stored := blocks.load(self.developer_id, block[0])) is None:
            blocks.save(self.developer_id, *block)
        if stored and stored.content != block[1].content:
            self.report.skip("blocks that are here already with another text")
        else:
            self.report.count(stored is None, 1)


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
