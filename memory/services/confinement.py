"""What a caller who is bound to one user may do: a bound key, a signed-in account or `for_user`.

Inputs are checked here. Lookups by id are confined in `records.by_id`, and agents' knowledge in `visibility_of`.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

from django.db.models import Q

from memory import namespaces
from memory.contract import principal
from memory.contract.errors import Forbidden
from memory.contract.inputs import base, payloads
from memory.contract.inputs.base import In, Input
from memory.contract.inputs.blocks import BlockOwner
from memory.contract.inputs.items import ItemKey, ItemSearch, NamespaceListing
from memory.contract.inputs.payloads import INSTRUCTING
from memory.contract.inputs.records import NewMemories, NewMemory
from memory.models import Block, Entry
from memory.types import UNSET, Role

BOUND = "this caller is bound to one user"
# The roles that a user may not write as, by credential. A key may belong to a client that runs their assistant.
ROLES_REFUSED: dict[str | None, set[str]] = {"key": set(INSTRUCTING), "login": set(get_args(Role)) - {"user"}}


def require_unbound() -> None:
    if principal.current().user_id:
        raise Forbidden(f"{BOUND}, and cannot do this")


def require_writable() -> None:
    if principal.current().read_only:
        raise Forbidden("this caller is read-only")


def readable(kind: str) -> Q:
    """A user does not read the operator's instructions."""
    return ~Q(role__in=INSTRUCTING) if kind == "message" and principal.current().user_id else Q()


def require_own_words(message: Entry) -> None:
    if principal.current().user_id and payloads.roles(message.item()) != {"user"}:
        raise Forbidden(f"{BOUND}, and can change only what that user said")


def require_own_roles(messages: Iterable[Entry]) -> None:
    """Refuses roles that this user may not write as, or they could replace what the assistant said."""
    if refused := ROLES_REFUSED.get(principal.current().credential):
        for role in (role for message in messages for role in payloads.roles(message.item()) & refused):
            raise Forbidden(f"{BOUND}, and cannot write as {role!r}; store that message from your server", field="role")


def require_sharing(agent: str | None, pinned: bool = False) -> None:
    if not principal.current().may_share(agent):
        raise Forbidden(f"{BOUND}, and has not been granted the right to share with that agent's users", field="shared")
    if pinned and principal.current().user_id:
        raise Forbidden(f"{BOUND}, and cannot pin what others read", field="pinned")


def require_editable(block: Block) -> None:
    if block.read_only and principal.current().user_id:
        raise Forbidden(f"{BOUND}, and the block {block.key!r} is read-only")


def parse(model: type[In], data: Any) -> In:
    """The input, with the caller's user filled in. It may name no other."""
    user = principal.current().user_id
    if user is None:
        return base.parse(model, data)
    request = base.parse(model, _as_the_user(user, model, data))
    for each in request.items if isinstance(request, NewMemories) else [request]:
        _check(user, each)
    return request


def _as_the_user(user: str, model: type[Input], data: Any) -> Any:
    """Fills in the principal's user, even where the caller named it, since only that id links to an account."""
    if not isinstance(data, Mapping):
        return data
    if model is NewMemories and isinstance(data.get("items"), list | tuple | Iterator):
        return {**data, "items": (_as_the_user(user, NewMemory, item) for item in data["items"])}
    if "user" in model.model_fields and data.get("user", UNSET) in (UNSET, user):
        return {**data, "user": user}
    return {**data, "owner": user} if issubclass(model, BlockOwner) and data.get("owner") == user else data


def _check(user: str, request: Input) -> None:
    if isinstance(request, BlockOwner):
        if not (principal.current().may_read(request.owner) if request.scope == "agent" else request.owner == user):
            raise Forbidden(BOUND, field="owner")
    elif isinstance(request, ItemKey | ItemSearch | NamespaceListing):
        fields = vars(request)
        labels = fields.get("namespace") or fields.get("namespace_prefix") or fields.get("prefix")
        if not labels or "*" in labels or namespaces.user_in(labels) != user:
            raise Forbidden(f"{BOUND}, and to the namespaces that NAMESPACE_USERS gives them", field="namespace")
    elif getattr(request, "user", user) != user:
        raise Forbidden(BOUND, field="user")
    elif isinstance(request, NewMemory) and request.shared:
        require_sharing(request.agent)
