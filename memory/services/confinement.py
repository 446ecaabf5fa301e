"""What a caller who is bound to one user may do: a bound key, a signed-in account or `for_user`.

Inputs are checked here. Lookups by id are confined in `records.by_id`, and agents' knowledge in `visibility_of`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from memory import namespaces
from memory.errors import Forbidden
from memory.inputs import base
from memory.inputs.base import In, Input
from memory.inputs.blocks import BlockOwner
from memory.inputs.items import ItemKey, ItemSearch, NamespaceListing
from memory.inputs.records import NewMemories, NewMemory
from memory.integration import principal

BOUND = "this caller is bound to one user"


def require_unbound() -> None:
    if principal.current().user is not None:
        raise Forbidden(f"{BOUND}, and cannot do this")


def require_writable() -> None:
    if principal.current().read_only:
        raise Forbidden("this caller is read-only")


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
    """Also where the caller names themselves, since only the principal's id links to an account."""
    if not isinstance(data, Mapping):
        return data
    if model is NewMemories and isinstance(data.get("items"), list | tuple | Iterator):
        return {**data, "items": (_as_the_user(user, NewMemory, item) for item in data["items"])}
    if "user" in model.model_fields and data.get("user") in (None, user):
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
