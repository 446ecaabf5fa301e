"""The types of fields, and the parsing that turns a failure into an error that names its field."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from itertools import islice
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    create_model,
    model_validator,
)

from memory.contract import accounts, validation
from memory.contract.conf import settings, suggest
from memory.contract.errors import InvalidInput
from memory.types import UNSET

In = TypeVar("In", bound="Input")
MAX_TTL = timedelta(days=365_000)
MAX_OFFSET = 2**31 - 1
DEFAULT_SESSION = "default"


def text(rule: Callable[[str], str], *, blank: bool = True) -> Any:
    """A string under one of our rules. Pydantic's own `str` refuses a lone surrogate; we replace it."""

    def check(value: Any) -> str:
        if not isinstance(value, str):
            raise InvalidInput(f"must be a string, not {type(value).__name__}")
        if not blank and not value.strip():
            raise InvalidInput("must not be blank")
        return rule(value)

    return PlainValidator(check, json_schema_input_type=str)


def _query(value: str) -> str:
    validation.check_limit(len(value), "MAX_QUERY_CHARS", "characters")
    return validation.clean_text(value)


def _clipped(value: str) -> str:
    return validation.clean_text(value[: settings().MAX_QUERY_CHARS])


def _aware(moment: datetime) -> datetime:
    # Within these years an instant can be shown in any time zone.
    if not 2 <= moment.year <= 9998:
        raise InvalidInput("the year must be from 2 to 9998")
    # The offset is kept, since it tells a moment from a date. PostgreSQL refuses one of 16 hours or more.
    offset = moment.utcoffset()
    if offset is None:
        return moment.replace(tzinfo=UTC)
    return moment.astimezone(timezone(offset) if abs(offset) < timedelta(hours=16) and not offset.seconds % 60 else UTC)


def _moment(value: Any, read: ValidatorFunctionWrapHandler) -> datetime:
    # Pydantic would take a short number, such as a year, for seconds since 1970.
    if not (isinstance(value, str) and re.fullmatch(r"[-+\d.]{1,8}", value.strip())):
        with suppress(ValidationError):
            return read(value)
    raise InvalidInput("must be an ISO 8601 date or time, such as 2025-03-04T10:00:00Z")


def _time_zone(value: Any) -> tzinfo:
    try:
        if isinstance(value, str) and value.startswith(("+", "-")):
            return datetime.strptime(value, "%z").tzinfo or UTC
        return value if isinstance(value, tzinfo) else ZoneInfo(value)
    except (KeyError, ValueError, TypeError, OSError):
        raise InvalidInput("must be the name of a time zone, such as Europe/Lisbon") from None


def _lifetime(value: Any) -> timedelta:
    if isinstance(value, bool) or not isinstance(value, timedelta | int | float):
        raise InvalidInput("must be a number of seconds or a timedelta")
    seconds = value.total_seconds() if isinstance(value, timedelta) else value
    if not 1e-6 <= seconds <= MAX_TTL.total_seconds():
        raise InvalidInput("must be positive, and at most 1,000 years")
    return timedelta(seconds=seconds)


def _limit(value: int) -> int:
    validation.check_limit(value, "MAX_LIMIT", "results")
    return value


def _batch(value: Any) -> Any:
    if isinstance(value, Iterator):
        value = list(islice(value, settings().MAX_BATCH + 1))
    if isinstance(value, Sequence) and not isinstance(value, str):
        validation.check_limit(len(value), "MAX_BATCH", "items")
    return value


Identifier = Annotated[str, PlainValidator(validation.identifier, json_schema_input_type=str | int)]
USER = PlainValidator(lambda value: validation.key(accounts.user_id(value)), json_schema_input_type=str | int)
UserIdentifier = Annotated[str, USER]
# It is `None` only if it was left out, since `user_id` refuses an explicit one.
OptionalUser = Annotated[str | None, USER]
Content = Annotated[str, text(validation.content, blank=False)]
Prose = Annotated[str, text(validation.content)]
Label = Annotated[str, text(validation.label)]
Name = Annotated[str, text(validation.label, blank=False)]
Language = Annotated[str, text(validation.language)]
Query = Annotated[str, text(_query)]
ClippedQuery = Annotated[str, text(_clipped)]  # cut, not refused, for callers who do not know our limit
Metadata = Annotated[dict[str, Any], PlainValidator(validation.metadata, json_schema_input_type=dict | None)]
JsonObject = Annotated[dict[str, Any], PlainValidator(validation.json_object, json_schema_input_type=dict)]
JsonValue = Annotated[Any, AfterValidator(validation.json_value)]
Moment = Annotated[datetime, WrapValidator(_moment), AfterValidator(_aware)]
TimeZone = Annotated[Any, PlainValidator(_time_zone, json_schema_input_type=str)]
Lifetime = Annotated[timedelta, PlainValidator(_lifetime), WithJsonSchema({"type": "number", "exclusiveMinimum": 0})]
Limit = Annotated[int, Field(ge=1), AfterValidator(_limit)]
Offset = Annotated[int, Field(ge=0, le=MAX_OFFSET)]
Count = Annotated[int, Field(ge=1, le=MAX_OFFSET)]
Share = Annotated[float, Field(ge=0, le=1)]
Batch = BeforeValidator(_batch)
TTL = Field(None, validation_alias=AliasChoices("ttl_seconds", "ttl"), description="Seconds; null means never.")


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def given(self, *without: str) -> dict[str, Any]:
        """The fields that the caller set."""
        return {name: getattr(self, name) for name in self.model_fields_set if name not in without}


@cache
def optional(model: type[Input]) -> type[Input]:
    """The same fields, none of them required."""
    required: dict[str, Any] = {
        name: (field.rebuild_annotation(), None) for name, field in model.model_fields.items() if field.is_required()
    }
    return create_model(f"Partial{model.__name__}", __base__=model, **required) if required else model


def parse(model: type[In], data: Any) -> In:
    if isinstance(data, Mapping):
        data = {name: value for name, value in data.items() if value is not UNSET}
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        errors = [_explain(model, problem) for problem in failure.errors(include_url=False)[:20]]
        errors[0].details = [detail for error in errors for detail in error.details]
        raise errors[0] from None


def _explain(model: type[Input], problem: Any) -> InvalidInput:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    field = validation.clean_text(path.lstrip("."))[:200] or None
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, InvalidInput):
        return type(cause)(cause.reason, field=".".join(filter(None, [field, cause.field])) or None)
    if problem["type"] == "extra_forbidden":
        return InvalidInput(f"unknown field{suggest(field or '', model.model_fields)}", field=field)
    if problem["type"] == "string_unicode":
        return InvalidInput("holds a lone surrogate, which is not text", field=field or "body")
    if problem["type"] == "model_type":
        return InvalidInput("must be an object", field=field or "body")
    return InvalidInput("is required" if problem["type"] == "missing" else problem["msg"], field=field)


def default_session(agent: str | None) -> str:
    """The default session's name. Each agent has its own, or one would read what a user told another."""
    if not agent:
        return DEFAULT_SESSION
    fitting = agent if len(agent) <= 200 else hashlib.sha256(agent.encode()).hexdigest()
    return f"{DEFAULT_SESSION}:{fitting}"


def named_owners(**owners: Any) -> dict[str, Any]:
    """Drops the owners that are `None`. Inputs refuse that value, but in our own calls it means no such owner."""
    return {name: owner for name, owner in owners.items() if owner is not None}


class Owners(Input):
    user: OptionalUser = None
    agent: Identifier | None = None
    session: Identifier | None = None

    @model_validator(mode="after")
    def _with_the_agents_default_session(self) -> Self:
        for name in ("session", "exclude_session", "for_session"):
            if self.user and vars(self).get(name) == DEFAULT_SESSION:
                vars(self)[name] = default_session(self.agent)
        return self

    def refuse_none(self, *names: str) -> None:
        """Refuses an explicit `None` for these owners, since the call would reach more records without them."""
        for name in names:
            if name in self.model_fields_set and getattr(self, name) is None:
                raise InvalidInput(f"is None; name the {name}, or leave `{name}` out if you mean none", field=name)


class Paging(Input):
    limit: Limit = 100
    offset: Offset = 0
    cursor: Label | None = None
    sort_by: Literal["created_at", "updated_at"] = "created_at"
    direction: Literal["asc", "desc"] | None = None


class HistoryPaging(Input):
    limit: Limit | None = 20  # versions can be long; the Python API asks for all unless told
    cursor: Label | None = None
