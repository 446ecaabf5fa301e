"""mem0's filters, as conditions on the rows of `reading.current`."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.db.models.fields.json import KeyTextTransform
from django.db.models.lookups import Contains
from pydantic import TypeAdapter, ValidationError

from memory.api.mem0.inputs import APP, OWNERS
from memory.contract import principal, validation
from memory.contract.errors import Forbidden, InvalidInput
from memory.contract.inputs.base import Moment
from memory.models.visibility import Visibility
from memory.services import confinement

ANY = "*"
TIMES = {"created_at": "created", "updated_at": "updated", "timestamp": "occurred_at", "expiration_date": "expires_at"}
MOMENT: TypeAdapter[Any] = TypeAdapter(Moment)
MOST_OWNERS = 100


@dataclass
class Filter:
    """Only an owner that the filter asks for lets it see anything: a condition that is left out widens nothing."""

    developer_id: UUID
    passages_of: Callable[[list[str]], list[UUID]]  # for the ids of memories
    named: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def read(self, wanted: Any, is_negated: bool = False) -> Q:
        if not isinstance(wanted, dict):
            raise InvalidInput("must be an object", field="filters")
        found = Q()
        for name, value in wanted.items():
            if name in ("AND", "OR", "NOT"):
                given = value if isinstance(value, list) else [value]
                parts = [self.read(each, is_negated != (name == "NOT")) for each in given]
                joined = Q(*parts, _connector=Q.AND if name == "AND" else Q.OR) if parts else Q(pk__in=[])
                found &= ~joined if name == "NOT" else joined
            elif name == "metadata":
                found &= _metadata(value)
            else:
                for operator, operand in _operators(name, value).items():
                    found &= self._field(name, operator, operand, is_negated)
        return found

    def scopes(self) -> list[Visibility]:
        """One for each owner that the filter has named."""
        users, caller = self.named["user"], principal.current()
        if caller.user_id and users - {caller.user_id, ANY}:
            raise Forbidden(confinement.BOUND, field="user_id")
        users = {caller.user_id} if caller.user_id else users
        if ANY in users:
            return [Visibility(self.developer_id, all_users=True)]
        agents = [agent for agent in self.named["agent"] - {ANY} if caller.may_read(agent)]
        found = [Visibility(self.developer_id, user) for user in users]
        found += [Visibility(self.developer_id, agent=agent) for agent in agents]
        if not caller.user_id:
            found += [Visibility(self.developer_id, session=run) for run in self.named["session"] - {ANY}]
        if not 0 < len(found) <= MOST_OWNERS:
            raise InvalidInput(
                f"must name a user_id, an agent_id or a run_id, and at most {MOST_OWNERS}", field="filters"
            )
        return found

    def _field(self, name: str, operator: str, operand: Any, is_negated: bool) -> Q:
        values = operand if operator == "in" and isinstance(operand, list) else [operand]
        if name in (*OWNERS, APP) and operator in ("eq", "ne", "in"):
            with validation.for_field(name):
                values = list(map(validation.identifier, values))
            if name in OWNERS and operator != "ne" and not is_negated:
                self.named[OWNERS[name]].update(values)
            column = f"{OWNERS[name]}__external_id" if name in OWNERS else "app"
            found = Q(**{f"{column}__isnull": False}) & (Q() if ANY in values else Q(**{f"{column}__in": values}))
        elif name in TIMES and operator in ("gt", "gte", "lt", "lte"):
            return Q(**{f"{TIMES[name]}__{operator}": _moment(name, operand)})
        elif name in TIMES and operator in ("eq", "ne", "in"):
            found = Q(*(_at(name, value) for value in values), Q(pk__in=[]), _connector=Q.OR)
        elif name == "categories" and operator in ("eq", "in"):
            found = Q(category__in=list(map(str, values)))
        elif name == "memory_ids" and operator in ("eq", "in"):
            found = Q(pk__in=self.passages_of(list(map(str, values))))
        elif name in ("categories", "keywords") and operator in ("contains", "icontains"):
            found = Q(**{f"{'category' if name == 'categories' else 'words'}__{operator}": str(operand)})
        else:
            raise InvalidInput(
                f"has {str(name)[:100]!r} with {operator[:20]!r}, which is not supported", field="filters"
            )
        return ~found if operator == "ne" else found


def _operators(name: str, value: Any) -> dict[str, Any]:
    if value == {}:
        raise InvalidInput(f"has no operator for {name[:100]!r}", field="filters")
    return value if isinstance(value, dict) else {"in" if isinstance(value, list) else "eq": value}


def _metadata(wanted: Any) -> Q:
    if not isinstance(wanted, dict):
        raise InvalidInput("must be an object", field="filters.metadata")
    found = Q()
    for key, value in wanted.items():
        for operator, operand in (value if isinstance(value, dict) else {"eq": value}).items():
            equals = Q(given__has_key=key) if operand == ANY else Q(given__contains={key: operand})
            if operator == "contains":
                found &= Q(given__contains={key: [operand]}) | Q(Contains(KeyTextTransform(key, "given"), str(operand)))
            elif operator in ("eq", "ne"):
                found &= equals if operator == "eq" else ~equals
            else:
                raise InvalidInput(f"has {operator[:20]!r}, but takes eq, ne and contains", field="filters.metadata")
    return found


def _moment(name: str, value: Any) -> Any:
    try:
        return MOMENT.validate_python(value)
    except ValidationError:
        raise InvalidInput("must be a date or a time", field=f"filters.{name}") from None


def _at(name: str, value: Any) -> Q:
    """A date stands for all of its day."""
    if value == ANY:
        return Q(**{f"{TIMES[name]}__isnull": False})
    moment = _moment(name, value)
    length = timedelta(microseconds=1) if validation.has_time(moment) else timedelta(days=1)
    return Q(**{f"{TIMES[name]}__gte": moment, f"{TIMES[name]}__lt": moment + length})
