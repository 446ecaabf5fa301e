"""Typed links between memories, and walks along them."""

from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.contract import principal
from memory.contract.errors import InvalidInput
from memory.contract.inputs.records import LinkTo, Walk
from memory.models import Link, Memory
from memory.services import records
from memory.services.common import lookup, values
from memory.services.common.transactions import write
from memory.types import Related


def _memory(developer_id: UUID, id: object) -> Memory:
    return lookup.one(records.by_id(developer_id, "memory", id), id)


@write
def link(developer_id: UUID, id: object, to: LinkTo) -> None:
    source, target = _memory(developer_id, id), _memory(developer_id, to.target)
    if source == target or len({source.user_id, target.user_id} - {None}) > 1:
        raise InvalidInput("must be another memory, and not another user's", field="target")
    edge = Link(developer_id=developer_id, source=source, target=target, relation=to.relation)
    Link.objects.bulk_create([edge], ignore_conflicts=True)


@write
def unlink(developer_id: UUID, id: object, to: LinkTo) -> None:
    Link.objects.filter(source=_memory(developer_id, id), target__public_id=to.target, relation=to.relation).delete()


def related(developer_id: UUID, id: object, request: Walk) -> list[Related]:
    start = _memory(developer_id, id)
    # The walk is limited by owner, or an agent's memory would be a bridge from one user to another.
    knowledge, caller = Q(user=None, session=None), principal.current()
    if not caller.may_read(None):
        knowledge &= Q(agent__external_id__in=list(caller.agents))
    of_its_owner = Q(user_id=start.user_id) if start.user_id else Q(user=None, session_id=start.session_id)
    within = Memory.objects.filter(knowledge | of_its_owner).unexpired().current()
    return walk({start.pk: start.public_id}, within, request)


def walk(frontier: dict[UUID, str], within: QuerySet[Memory], request: Walk) -> list[Related]:
    """Outward from these memories (keys and ids), along links of either direction, never leaving `within`."""
    found: list[Related] = []
    seen = set(frontier)
    for depth in range(1, request.depth + 1):
        edges = Link.objects.filter(Q(source__in=list(frontier)) | Q(target__in=list(frontier))).order_by("pk")
        edges = edges.filter(relation=request.relation) if request.relation else edges
        steps: dict[UUID, dict[str, Any]] = {}
        for source, relation, target in edges.values_list("source", "relation", "target"):
            for near, far, outgoing in ((source, target, True), (target, source, False)):
                if near in frontier and far not in seen:
                    steps.setdefault(far, {"origin": frontier[near], "relation": relation, "outgoing": outgoing})
        reached = list(
            values.with_owner_names(within.filter(pk__in=list(steps))).order_by("pk")[: request.limit - len(found)]
        )
        found += [Related(memory=values.record(row), depth=depth, **steps[row.pk]) for row in reached]
        seen |= set(steps)
        frontier = {row.pk: row.public_id for row in reached}
    return found
