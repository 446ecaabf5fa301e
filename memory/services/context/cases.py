"""Scores a team's own cases: a query, and texts that must and must not be in its context."""

from typing import Any, Self
from uuid import UUID

from pydantic import Field, model_validator

from memory.contract.errors import InvalidInput
from memory.contract.inputs.reading import ContextRequest
from memory.search.context.reasons import WHY_IN, WHY_OUT
from memory.services.context import builder
from memory.text import analysis

LOOKED_AT = 200  # of the best records, to say why a text is missing


class Case(ContextRequest):
    name: str | None = None
    must: list[str] = Field([], description="Texts that the context must have.")
    must_not: list[str] = []

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (texts := self.must + self.must_not) or not all(map(str.strip, texts)):
            raise InvalidInput("give at least one text in must or must_not, and no blank one", field="must")
        return self

    @property
    def title(self) -> str:
        query = self.query if isinstance(self.query, str) else " ".join(each.content for each in self.query[-1:])
        return self.name or f"{self.user or self.agent or self.session}: {query}"


def failures(developer_id: UUID, case: Case) -> list[str]:
    """Each with its reason."""
    request = ContextRequest.model_construct(**case.given("name", "must", "must_not"))
    found, said = builder.explain(developer_id, request, refresh_ttl=False, best=LOOKED_AT), []
    for text in (text for text in case.must if not _has(found.context.text, text)):
        reasons = [WHY_OUT[each.reason] for each in found.left_out if _has(each.line.item.content, text)]
        reasons += ["Its record is quoted in part." for line, _ in found.lines if _has(line.item.content, text)]
        said.append(
            f"Missing: {text!r}. {next(iter(reasons), 'None of the best records that these owners see has it.')}"
        )
    for text in (text for text in case.must_not if _has(found.context.text, text)):
        why: Any = next((each.reason if each else "block" for line, each in found.lines if _has(line.text, text)), None)
        said.append(f"Present: {text!r}. {WHY_IN.get(why, '')}".strip())
    return said


def _has(text: str, wanted: str) -> bool:
    return " ".join(analysis.fold(wanted).split()) in " ".join(analysis.fold(text).split())
