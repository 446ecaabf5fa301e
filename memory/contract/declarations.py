"""The classes that `operations.py` declares the calls with."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from memory.contract.inputs.base import Input, optional
from memory.contract.inputs.directory import Directory
from memory.contract.replies import Deleted, Paged

Arguments = dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Endpoint:
    """A route, with what it takes and gives."""

    route: str  # such as "POST memories/<id>/restore"
    query: type[Input] | None = None
    body: type[Input] | None = None
    upload: str | None = None  # the name of a form's file, in place of a body
    reply: Any = None  # a type, or the media types of a reply that is no JSON
    status: int = 200
    reads: bool = False  # marks a POST that changes nothing
    description: str = ""

    @property
    def method(self) -> str:
        return self.route.split()[0]

    @property
    def path(self) -> str:
        return self.route.split()[1]

    @property
    def writes(self) -> bool:
        return self.method != "GET" and not self.reads


@dataclass(frozen=True, kw_only=True, eq=False)
class Operation(Endpoint):
    """A call of the Python API.

    Its service is called with the developer's id, then `bound`, then the path's values, the query and the body.
    """

    group: "Group"
    action: str
    service: str  # a dotted path below `memory.`, to a function or to a method of a `Resource`
    bound: tuple[Any, ...] = ()
    over_http: bool = True

    @cached_property
    def path_names(self) -> list[str]:
        """The names of the path's values. A nested collection gets `parent_id` even if its route leaves it out."""
        return list(dict.fromkeys(["parent_id"] * self.group.is_nested + re.findall(r"<(\w+)>", self.path)))

    def split(self, arguments: Arguments) -> tuple[Arguments, Arguments, Arguments]:
        """Splits a call's arguments into those of the path, the query and the body."""
        query = dict(arguments)
        path = {name: query.pop(name) for name in self.path_names}
        if not self.body:
            return path, query, {}
        only_in_query = self.query.model_fields.keys() - self.body.model_fields if self.query else ()
        body = {name: query.pop(name) for name in list(query) if name not in only_in_query}
        return path, query, body


@dataclass(eq=False)
class Group:
    """The operations of one viewset."""

    name: str
    tag: str  # the heading in the API reference
    open_to_users: bool = False  # whether a caller who is bound to one user may use it
    invalid_status: int = 400  # for a body of the wrong shape
    is_nested: bool = False
    operations: dict[str, Operation] = field(default_factory=dict)

    def add(self, action: str, route: str, service: str, **options: Any) -> Operation:
        self.operations[action] = Operation(group=self, action=action, route=route, service=service, **options)
        return self.operations[action]

    def __getitem__(self, action: str) -> Operation:
        return self.operations[action]


def collection(
    name: str,
    path: str,
    resource: str,
    *,
    fields: type[Input],
    reply: Any,
    actions: str,
    local_actions: str = "",
    query: type[Input] = Directory,
    lookup: type[Input] | None = None,
    item_path: str = "",
    **options: Any,
) -> Group:
    """The standard operations of a `Resource`, with Julep's verbs and status codes.

    `local_actions` have no route. `lookup` is a query that helps to find one row.
    """
    group = Group(name, **{"tag": path, "invalid_status": 422, "is_nested": "<parent_id>" in path, **options})
    one = f"{item_path or path}/<id>"
    standard: dict[str, tuple[str, str, Arguments]] = {
        "list": (f"GET {path}", "list", {"query": query, "reply": Paged[reply]}),
        "create": (f"POST {path}", "create", {"body": fields, "status": 201}),
        "retrieve": (f"GET {one}", "get", {"query": lookup}),
        "upsert": (f"POST {path}/<id>", "upsert", {"body": fields, "status": 201}),
        "update": (f"PUT {one}", "replace", {"body": fields}),
        "partial_update": (f"PATCH {one}", "update", {"query": lookup, "body": optional(fields)}),
        "destroy": (f"DELETE {one}", "delete", {"query": lookup, "reply": Deleted, "status": 202}),
    }
    for action in f"{actions} {local_actions}".split():
        route, method, shape = standard[action]
        shape = {"reply": reply, "description": DESCRIPTIONS.get(action, ""), **shape}
        group.add(action, route, f"{resource}.{method}", over_http=action in actions.split(), **shape)
    return group


DESCRIPTIONS = {
    "upsert": "Create it with this id, or replace it.",
    "partial_update": "Fields that are left out or null stay. Metadata is merged one level deep.",
    "destroy": "With all that belongs to it.",
}
