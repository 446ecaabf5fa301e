"""Withdraws sentences and facts, lists them, and undoes that."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from memory.contract import principal, statement_ids
from memory.contract.errors import NotFound
from memory.contract.inputs.reading import Withdraw, Withdrawals
from memory.db.fields import uuid7
from memory.models import Entry, Memory, Passage
from memory.models.visibility import Visibility
from memory.services import confinement
from memory.services.common import lookup, values
from memory.services.common.transactions import write
from memory.services.indexing import passages
from memory.services.withdrawals import finding
from memory.services.withdrawals.finding import Finder, Said
from memory.text import sentences
from memory.types import Withdrawn


def withdraw(developer_id: UUID, request: Withdraw) -> list[Withdrawn]:
    finder = Finder(developer_id, request.user, request.agent)
    named = (
        finder.about(request.about) if request.about else [said for id in request.ids for said in _named(finder, id)]
    )
    found, id = with_all_copies(finder, named), uuid7()
    if not request.dry_run:
        hide(developer_id, id, found)
    return [_as_value(id, said) for said in found]


def _named(finder: Finder, id: str) -> list[Said]:
    messages = finder.own(Entry).filter(confinement.readable("message"))
    if entry := messages.filter(pk=lookup.as_uuid(statement_ids.message_of(id))).first():
        for text in Passage.objects.filter(entry=entry, kind="statement").values_list("text", flat=True):
            if statement_ids.of(entry.pk, text) == id:
                saying_it = messages.filter(passages__kind="statement", passages__text=text).distinct()
                return [Said(each, own.text) for each in saying_it for own in sentences.split(text)]
    if record := lookup.by_id(finder.own(Memory), id).first() or lookup.by_id(messages, id).first():
        return [] if getattr(record, "withdrawal", None) else finding.sentences_of(record)
    raise NotFound(f"this user has no statement, message or fact {id!r}", field="ids")


def with_all_copies(finder: Finder, named: list[Said]) -> list[Said]:
    """With the sentences that facts came from, the facts that came from sentences, and the assistant's echoes."""
    found = named + finder.drawn_from(named)
    found += [
        each for said in named if getattr(said.record, "extracted", False) for each in finding.sources_of(said.record)
    ]
    return list(dict.fromkeys(found + finder.echoes(found)))


@write
def hide(developer_id: UUID, id: UUID, found: Iterable[Said], requests: Collection[Said] = ()) -> None:
    """`requests` are the sentences that asked for it."""
    by_record = defaultdict[UUID, list[Any]](list)
    for said in (*found, *requests):
        by_record[said.record.pk].append({"withdrawal": str(id), "text": said.text, "is_request": said in requests})
    entries = passages.locked(Entry.objects.all(), list(by_record))
    for entry in entries:
        new = (each for each in by_record[entry.pk] if each["is_request"] or _holds(entry, each["text"]))
        Entry.objects.filter(pk=entry.pk).change(withdrawn=[*(entry.withdrawn or ()), *new] or None)
    Memory.objects.filter(pk__in=by_record, withdrawal=None).change(withdrawal=id)
    passages.index_missing(developer_id, Entry, [entry.pk for entry in entries], True)
    passages.index_missing(developer_id, Memory, list(by_record), True)


def _holds(entry: Entry, sentence: str) -> bool:
    """It may have been edited since it was read, and then no copy of its old words may be left."""
    return any(sentence in text.body for text in entry.texts())


def of_rejected_facts(facts: Any) -> None:
    """Withdraws what extracted facts came from, since they are about to be deleted or corrected."""
    for fact in values.with_owner_names(
        facts.filter(extracted=True, user__isnull=False, sources__isnull=False).distinct()
    ):
        found = finding.sources_of(fact)
        hide(fact.developer_id, uuid7(), dict.fromkeys(found + Finder(fact.developer_id, fact.user_name).echoes(found)))


def listing(developer_id: UUID, request: Withdrawals) -> list[Withdrawn]:
    own = Finder(developer_id, request.user).own
    return _withdrawn(own(Entry).filter(withdrawn__isnull=False), own(Memory).filter(withdrawal__isnull=False))


def _withdrawn(entries: Iterable[Entry], facts: Iterable[Memory]) -> list[Withdrawn]:
    found = [_as_value(fact.withdrawal, Said(fact, fact.content)) for fact in facts]
    for entry in sorted(entries, key=lambda entry: (entry.role != "user", entry.pk)):
        hidden = (each for each in entry.withdrawn or () if not each["is_request"])
        found += [_as_value(each["withdrawal"], Said(entry, each["text"])) for each in hidden]
    return sorted(found, key=lambda each: each.withdrawal, reverse=True)


@write
def undo(developer_id: UUID, id: Any) -> list[Withdrawn]:
    """The sentence that asked for it stays withdrawn, or it would be obeyed again."""
    whose = Visibility(developer_id, user := principal.current().user_id, all_users=not user).theirs
    withdrawal = str(lookup.as_uuid(id) or uuid7())
    marked = Entry.objects.filter(
        whose(Entry), withdrawn__isnull=False, withdrawn__contains=[{"withdrawal": withdrawal}]
    )
    entries = list(marked.order_by("pk").select_for_update(no_key=True, of=["self"]))
    facts = list(Memory.objects.filter(whose(Memory), withdrawal=withdrawal))
    if not (found := [each for each in _withdrawn(entries, facts) if each.withdrawal == withdrawal]):
        raise NotFound(f"there is no withdrawal {str(id)[:100]!r}")
    for entry in entries:
        left = [each for each in entry.withdrawn or () if each["withdrawal"] != withdrawal or each["is_request"]]
        Entry.objects.filter(pk=entry.pk).change(withdrawn=left or None)
    Memory.objects.filter(pk__in=[fact.pk for fact in facts]).change(withdrawal=None)
    for model, rows in ((Entry, entries), (Memory, facts)):
        passages.index_missing(developer_id, model, [row.pk for row in rows], True)
    return found


def _as_value(withdrawal: Any, said: Said) -> Withdrawn:
    record = said.record
    values.note_shown(record)
    role = getattr(record, "role", None)
    return Withdrawn(
        withdrawal=str(withdrawal), kind=record.kind, id=values.public_id(record), text=said.text, role=role
    )
