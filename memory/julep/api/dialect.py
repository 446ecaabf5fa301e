"""What Julep's SDK needs of every route, those for users, agents, sessions and docs among them."""

from typing import Any

import pydantic_core

from memory.api import wire
from memory.api.base import Endpoints
from memory.contract.inputs.base import Input

FILTER = "metadata_filter."


class JulepDialect(Endpoints):
    def query_fields(self, model: type[Input]) -> dict[str, Any]:
        parameters = self.request.query_params.copy()
        parameters.pop("connection_pool", None)  # the SDK sends it by mistake
        names = [name for name in parameters if name.startswith(FILTER)]
        conditions = [_condition(name.removeprefix(FILTER), parameters.pop(name)) for name in names]
        fields = wire.query_fields(parameters, model)
        return fields | {"filter": {"$and": [*conditions, fields.get("filter", {})]}} if conditions else fields

    def handle_exception(self, exc: Exception) -> Any:
        response = super().handle_exception(exc)
        if response.status_code == 409:  # which the SDK would repeat for 20 seconds
            response["x-should-retry"] = "false"
        return response


def speaking_it(viewset: Any) -> Any:
    return type(viewset.__name__, (viewset, JulepDialect), {})


def _condition(key: str, values: Any) -> dict[str, Any]:
    """A filter that matches every reading of a parameter, since a query string loses types and nesting."""
    typed = [_typed(value) for value in values]
    wanted = {"$in": [values, typed, *((values[0], typed[0]) if len(values) == 1 else ())]}
    nested: dict[str, Any] = wanted
    for part in reversed(key.split(".")):
        nested = {part: nested}
    return {"$or": [{key: wanted}, nested]}


def _typed(value: str) -> Any:
    try:
        parsed = pydantic_core.from_json(value, allow_inf_nan=False)
    except (ValueError, TypeError):
        return value
    return parsed if isinstance(parsed, int | float) else value
