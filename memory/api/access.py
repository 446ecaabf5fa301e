"""What a key that is bound to one user may do. A route that does not say is closed to it."""

from typing import Any

from memory import namespaces
from memory.errors import Forbidden
from memory.inputs.records import NewMemories, NewMemory
from memory.models import ApiKey
from memory.services import lookup, records

BOUND = "this key is bound to one user"


def as_the_user(key: ApiKey, model: Any, data: Any) -> Any:
    """Fills in the user where a request leaves it out."""
    if not isinstance(data, dict):
        return data
    if model is NewMemories and isinstance(data.get("items"), list):
        return {**data, "items": [as_the_user(key, NewMemory, item) for item in data["items"]]}
    return {"user": key.user_name, **data} if "user" in model.model_fields else data


def own_records(key: ApiKey, inputs: dict[str, Any]) -> None:
    for request in inputs.values():
        for owners in request.items if isinstance(request, NewMemories) else [request]:
            if getattr(owners, "user", None) != key.user_name:
                raise Forbidden(BOUND, field="user")


def own_blocks(key: ApiKey, inputs: dict[str, Any]) -> None:
    if inputs["query"].scope == "agent" or inputs["query"].owner != key.user_name:
        raise Forbidden(BOUND, field="owner")


def own_items(key: ApiKey, inputs: dict[str, Any]) -> None:
    [request] = inputs.values()
    labels = next(
        (getattr(request, name) for name in ("namespace", "namespace_prefix", "prefix") if hasattr(request, name)), None
    )
    if not labels or "*" in labels or namespaces.user_in(labels) != key.user_name:
        raise Forbidden(f"{BOUND}, and to the namespaces that NAMESPACE_USERS gives to that user", field="namespace")


def own_record(key: ApiKey, kind: str, id: str) -> None:
    """Another user's id looks like one that does not exist."""
    lookup.one(records.by_id(key.developer_id, kind, id).filter(user_id=key.user_id).only("pk"), id)
