"""What mem0's clients send."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, ConfigDict, Field, Json, model_validator

from memory.contract.errors import InvalidInput, NotSupported
from memory.contract.inputs.base import (
    Batch,
    Content,
    Count,
    Identifier,
    Input,
    Limit,
    Metadata,
    Moment,
    OptionalUser,
    Query,
    named_owners,
)

OWNERS = {"user_id": "user", "agent_id": "agent", "run_id": "session"}
APP = "app_id"  # is no owner of ours, so it is kept in the metadata


class Tolerant(Input):
    """The clients pass on any keyword. One that would change the result, but that we lack, is refused."""

    model_config = ConfigDict(extra="ignore")
    unsupported: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _is_supported(cls, given: Any) -> Any:
        for name in cls.unsupported if isinstance(given, dict) else ():
            if given.get(name):
                raise NotSupported("is not supported by this server", field=name)
        return given


class Named(Input):
    user_id: OptionalUser = None
    agent_id: Identifier | None = None
    run_id: Identifier | None = None
    app_id: Identifier | None = None

    @model_validator(mode="after")
    def _names_owners(self) -> Self:
        for name in (*OWNERS, APP):
            if getattr(self, name) == "*":
                raise NotSupported("`*` is not supported here; name one", field=name)
        return self

    @property
    def owners(self) -> dict[str, Any]:
        return named_owners(user=self.user_id, agent=self.agent_id) | ({"session": self.run_id} if self.run_id else {})


class Lasting(Tolerant):
    timestamp: Moment | None = None
    expiration_date: date | None = None

    @property
    def times(self) -> dict[str, Any]:
        """Our fields for them. A memory lasts to the end of its last day, in UTC."""
        found: dict[str, Any] = {"occurred_at": self.timestamp} if self.timestamp else {}
        if self.expiration_date:
            found["ttl"] = datetime.combine(self.expiration_date, time(23, 59), UTC) - datetime.now(UTC)
            if found["ttl"] <= timedelta(0):
                raise InvalidInput("has passed", field="expiration_date")
        return found


class Add(Lasting, Named):
    model_config = ConfigDict(extra="ignore")
    unsupported = (
        *("custom_instructions", "agent_custom_instructions", "custom_categories", "structured_data_schema"),
        *("immutable", "includes", "excludes", "enable_graph", "observation_date", "observation_datetime"),
    )

    messages: Annotated[list[dict[str, Any]], Batch]
    metadata: Metadata = {}
    infer: bool = True

    @model_validator(mode="before")
    @classmethod
    def _with_typed_options(cls, given: Any) -> Any:
        """Python's typed options put the owners under `filters`."""
        return (
            {**given["filters"], **given}
            if isinstance(given, dict) and isinstance(given.get("filters"), dict)
            else given
        )


class Filtered(Tolerant):
    unsupported = ("show_expired", "reference_date", "enable_graph")

    filters: Metadata = {}
    metadata: Metadata = {}
    categories: list[str] = []
    keywords: str | None = None
    start_date: Moment | None = None
    end_date: Moment | None = None
    fields: list[str] = []

    @property
    def condition(self) -> dict[str, Any]:
        """The filters, with the options that stand for some."""
        others = [
            self.metadata and {"metadata": self.metadata},
            self.categories and {"categories": {"in": self.categories}},
            self.keywords and {"keywords": {"icontains": self.keywords}},
            self.start_date and {"created_at": {"gte": self.start_date}},
            self.end_date and {"created_at": {"lte": self.end_date}},
        ]
        return {"AND": [self.filters, *filter(None, others)]}


class Search(Filtered):
    query: Query
    top_k: Limit = 10
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.1


class Paging(Tolerant):
    page: Count = 1
    page_size: Limit | None = None


class Update(Lasting):
    text: Content | None = None
    metadata: Metadata | None = None


class BatchItem(Update):
    memory_id: Identifier


class Memories(Tolerant):
    memories: Annotated[list[BatchItem], Batch]


def _not_readable(value: Any) -> None:
    raise InvalidInput("cannot be read in a delete; pass user_id, agent_id or run_id itself")


class DeleteAll(Named):
    """Anything that we did not understand would widen the delete, so nothing is tolerated."""

    metadata: Json[dict[str, Any]] | None = None
    filters: Annotated[None, BeforeValidator(_not_readable)] = None
