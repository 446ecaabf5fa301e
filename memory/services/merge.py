"""Moves all that one user has to another, as when a visitor signs in. docs/django.md states the rules for clashes."""

from typing import Any
from uuid import UUID

from django.db.models import F, Max, Q

from memory import namespaces, validation
from memory.inputs.directory import Merge
from memory.models import Block, Doc, Entry, File, Item, Job, Memory, Participant, Relation, Session, User
from memory.services import confinement, owners, supersession
from memory.services.common import cascades, deletion
from memory.services.common.transactions import write

MOVED: tuple[Any, ...] = (Memory, Entry, Doc, Job, File, Block)


@write
def merge(developer_id: UUID, request: Merge) -> dict[str, int]:
    """Gives the counts by kind. A visitor of whom nothing is known has nothing to move."""
    confinement.require_unbound()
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
    _free_clashing_doc_keys(old, new)
    _join_clashing_blocks(old, new)
    sessions = {session.external_id: session for session in Session.objects.filter(user=new)}
    for session in Session.objects.filter(user=old, external_id__in=list(sessions)):
        _join_sessions(session, sessions[session.external_id])
    for model in MOVED:
        model.objects.filter(user=old).update(user=new)
    Session.objects.filter(user=old).update(user=new)
    joined = Participant.objects.filter(user=new).values("session_id")
    Participant.objects.filter(user=old).exclude(session__in=joined).update(user=new)
    supersession.reorder_chains(new.developer_id, keyed)
    new.name, new.about, new.metadata = new.name or old.name, new.about or old.about, old.metadata | new.metadata
    new.save()
    _replace(old, new)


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
            Block.objects.filter(pk=block.pk).update(key=f"{block.key[:200]} (merged {block.pk.hex[-6:]})")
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
    for model in (Memory, Doc, Job, Relation):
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
        if twins.unexpired().filter(updated_at__gte=item.updated_at).exists():
            deletion.delete_with_traces(Item.objects.filter(pk=item.pk))
        else:
            deletion.delete_with_traces(twins)
            Item.objects.filter(pk=item.pk).update(namespace=namespace, user=new)


def _replace(old: Any, new: Any) -> None:
    """The host's rows that referred to the one now refer to the other."""
    for key in cascades.host_keys(type(old)):
        key.model._base_manager.using(old._state.db).filter(**{key.name: old}).update(**{key.name: new})
    deletion.delete_with_traces(type(old).objects.filter(pk=old.pk))
