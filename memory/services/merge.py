"""Moves all that one user has to another, as when a visitor signs in. docs/accounts.md states the rules for clashes."""

from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, Max, OuterRef, Q

from memory import namespaces
from memory.contract import validation
from memory.contract.inputs.directory import Merge
from memory.models import (
    Block,
    Doc,
    Entry,
    File,
    Item,
    Job,
    Link,
    Memory,
    Participant,
    Recall,
    Relation,
    Session,
    Source,
    User,
)
from memory.services import expiry, owners, supersession
from memory.services.common import cascades, deletion
from memory.services.common.transactions import write
from memory.services.memory_files import ROOT

MOVED: tuple[Any, ...] = (Memory, Entry, Doc, Job, File, Block)


@write
def merge(developer_id: UUID, request: Merge) -> dict[str, int]:
    """Gives the counts by kind. A visitor of whom nothing is known has nothing to move."""
    owners.ids_by_name(User, developer_id, [request.into])
    # Writes in flight finish first.
    both = User.objects.for_developer(developer_id).filter(external_id__in=[request.user, request.into])
    locked = {user.external_id: user for user in both.order_by("pk").select_for_update()}
    old, new = locked.get(request.user), locked[request.into]
    items = list(Item.objects.for_developer(developer_id).of_user(request.user, old.pk if old else None))
    _move_items(items, request.user, new)
    counts = {model.kind: model.objects.filter(user=old).count() if old else 0 for model in MOVED}
    counts |= {"item": len(items), "session": Session.objects.filter(user=old).count() if old else 0}
    if old:
        _move(old, new)
    return counts


def _move(old: User, new: User) -> None:
    keyed = list(Memory.objects.filter(user=old, key__isnull=False).values_list("pk", flat=True))
    _join_repeated_facts(old, new)
    _rename_clashing_files(old, new)
    _free_clashing_doc_keys(old, new)
    _join_clashing_blocks(old, new)
    shared = Participant.objects.filter(user=new).values("session__external_id")
    # A user's own session would hide a shared one of the same name, so it is renamed.
    for session in Session.objects.filter(user=old, external_id__in=shared):
        Session.objects.filter(pk=session.pk).update(external_id=_renamed(session.external_id, session))
    sessions = {session.external_id: session for session in Session.objects.filter(user=new)}
    for session in Session.objects.filter(user=old, external_id__in=list(sessions)):
        _join_sessions(session, sessions[session.external_id])
    for model in MOVED:
        model.objects.filter(user=old).update(user=new)
    Memory.objects.filter(added_by=old).update(added_by=new)
    Recall.objects.filter(user=old).update(user=new)
    Session.objects.filter(user=old).update(user=new)
    joined = Participant.objects.filter(user=new).values("session_id")
    Participant.objects.filter(user=old).exclude(session__in=joined).update(user=new)
    supersession.reorder_chains(new.developer_id, keyed)
    new.name, new.about, new.metadata = new.name or old.name, new.about or old.about, old.metadata | new.metadata
    new.save()
    _replace(old, new)


def _renamed(name: str, row: Any) -> str:
    return f"{name[:200]} (merged {row.pk.hex[-6:]})"


def _join_repeated_facts(old: User, new: User) -> None:
    """Keeps a fact that both users have as one current fact, with the later of the two expiries."""
    facts = Memory.objects.unexpired().current().annotate(session_name=F("session__external_id"))
    known = {_identity(fact): fact for fact in facts.filter(user=new)}
    for fact in facts.filter(user=old, content__in=facts.filter(user=new).values("content")):
        if (twin := known.get(_identity(fact))) is None:
            continue
        longer = max(twin, fact, key=lambda each: (each.expires_at is None, each.expires_at))
        life = {"ttl": longer.ttl, "expires_at": longer.expires_at, "extracted": twin.extracted and fact.extracted}
        life["pinned"] = twin.pinned or fact.pinned
        if fact.key:  # the later one will supersede the other
            Memory.objects.filter(pk__in=[twin.pk, fact.pk]).update(**life)
            continue
        Source.objects.filter(memory=fact).update(memory=twin)
        for end, other in (("source", "target"), ("target", "source")):
            linked = Link.objects.filter(**{end: twin, other: OuterRef(other)}, relation=OuterRef("relation"))
            Link.objects.filter(~Exists(linked), **{end: fact}).update(**{end: twin})
        Memory.objects.filter(superseded_by=fact).update(superseded_by=twin)
        Memory.objects.filter(pk=twin.pk).update(**life, metadata=fact.metadata | twin.metadata)
        _replace(fact, twin)


def _identity(fact: Any) -> tuple[Any, ...]:
    """What makes two facts the same. Without a key, a caller's id, a stated date or a session sets a fact apart."""
    chosen_id = fact.public_id != str(fact.pk) and fact.public_id
    stated_time = fact.occurred_at != fact.created_at and fact.occurred_at
    particulars = (chosen_id, stated_time, fact.session_name, fact.memory_type, fact.category)
    return fact.agent_id, fact.content, fact.key or particulars


def _rename_clashing_files(old: User, new: User) -> None:
    """Renames the memory tool's files whose paths clash, since no command could reach a file that lost its key."""
    files = Doc.objects.filter(key__startswith=f"{ROOT}/", session=None).only("key", "agent")
    theirs = list(files.filter(user=new))
    taken = {(doc.agent_id, doc.key) for doc in theirs}
    folders = {(doc.agent_id, str(parent)) for doc in theirs for parent in PurePosixPath(f"{doc.key}x").parents}
    for doc in files.filter(user=old):
        path = PurePosixPath(str(doc.key))
        if str(doc.key).endswith("/") and (doc.agent_id, str(path)) in folders:  # an empty folder that is there already
            deletion.delete(Doc.objects.filter(pk=doc.pk))
            continue
        clashes = [each for each in (path, *path.parents) if (doc.agent_id, str(each)) in taken]
        if clash := next(iter(clashes), path if (doc.agent_id, str(path)) in folders else None):
            key = f"{clash.with_stem(_renamed(clash.stem, old))}{str(doc.key).removeprefix(str(clash))}"
            Doc.objects.filter(pk=doc.pk).update(key=key, title=key)


def _free_clashing_doc_keys(old: User, new: User) -> None:
    keyed = Doc.objects.filter(user__in=[old, new], key__isnull=False).order_by("-updated_at")
    taken = set()
    for pk, *identity in keyed.values_list("pk", "key", "agent_id", "session__external_id"):
        if tuple(identity) in taken:
            Doc.objects.filter(pk=pk).update(key=None)
        taken.add(tuple(identity))


def _join_clashing_blocks(old: User, new: User) -> None:
    blocks = {(block.scope, block.key): block for block in Block.objects.filter(user=new)}
    for block in Block.objects.filter(user=old):
        if (kept := blocks.get((block.scope, block.key))) is None:
            continue
        if kept.read_only and block.content != kept.content:
            Block.objects.filter(pk=block.pk).update(key=_renamed(block.key, block))
            continue
        lines = kept.content.split("\n") if kept.content else []
        kept.content = "\n".join(lines + [line for line in block.content.split("\n") if line and line not in lines])
        kept.char_limit = max(kept.char_limit, validation.utf16_length(kept.content))
        kept.save()
        _replace(block, kept)


def _join_sessions(old: Session, new: Session) -> None:
    there = Entry.objects.filter(session=new)
    last = there.aggregate(last=Max("position", default=-1))["last"]
    Entry.objects.filter(session=old, external_id__in=there.values("external_id")).update(external_id=None)
    Entry.objects.filter(session=old).update(session=new, position=F("position") + last + 1)
    for model in (Memory, Doc, Job, Recall, Relation):
        model.objects.filter(session=old).update(session=new)
    agents = Participant.objects.filter(session=new, agent__isnull=False).values("agent_id")
    Participant.objects.filter(Q(user=None), session=old).exclude(agent__in=agents).update(session=new)
    new.metadata = old.metadata | new.metadata
    new.save()
    _replace(old, new)


def _move_items(items: list[Item], old: str, new: User) -> None:
    for item in items:
        namespace = namespaces.with_user(item.namespace, old, new.external_id)
        twins = Item.objects.for_developer(new.developer_id).filter(namespace=namespace, key=item.key)
        twins = twins.exclude(pk=item.pk)
        expiry.make_way(twins)
        key = item.key
        if twin := twins.first():
            earlier = item if twin.updated_at >= item.updated_at else twin
            if twin.value == item.value:
                deletion.delete(Item.objects.filter(pk=earlier.pk))
            elif earlier is twin:
                twins.update(key=_renamed(key, twin))
            else:
                key = _renamed(key, item)
        Item.objects.filter(pk=item.pk).update(namespace=namespace, key=key, user=new)


def _replace(old: Any, new: Any) -> None:
    """Points the host's rows that refer to `old` at `new`, and deletes `old`."""
    for key in cascades.host_keys(type(old)):
        key.model._base_manager.using(old._state.db).filter(**{key.name: old}).update(**{key.name: new})
    deletion.delete(type(old).objects.filter(pk=old.pk))
