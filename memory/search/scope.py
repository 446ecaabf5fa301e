"""The scope of a search: which records it may return."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, Q, QuerySet

from memory import namespaces
from memory.db import templates
from memory.models import Passage, SearchIndex, Tally
from memory.models.visibility import NamespacePrefix, Visibility


@dataclass(frozen=True)
class SearchScope:
    """Two scopes that differ only in their filters are equal."""

    developer_id: UUID
    kinds: frozenset[str]
    # Whose records it may see. If this is `None`, `records` alone decides, and nothing is cached.
    visibility: Visibility | NamespacePrefix | None
    # By kind, the records that pass the search's filters. If this is `None`, all valid ones do.
    records: dict[str, QuerySet[Any]] | None = field(default=None, compare=False)
    # Messages that the caller has at hand: those of one session, and those whose texts have these digests.
    excluded_session: UUID | None = field(default=None, compare=False)
    as_of: datetime | None = field(default=None, compare=False)
    excluded_texts: frozenset[int] = field(default=frozenset(), compare=False)
    excluded_speakers: frozenset[int] = field(default=frozenset(), compare=False)  # as traits; 0 is the user
    # What the cache has read of the database's versions. Scopes that are made from this one share it.
    versions: dict[Any, Any] = field(default_factory=dict, compare=False)

    @property
    def user(self) -> str | None:
        return self.visibility.user if isinstance(self.visibility, Visibility) else None

    def by_owner(self) -> list["SearchScope"]:
        """The same passages without the filters, with an agent's knowledge apart, so that its users share it."""
        seen = self.visibility
        if not (isinstance(seen, Visibility) and (seen.user or seen.visitor_session) and seen.agent) or seen.session:
            return [SearchScope(self.developer_id, self.kinds, seen)]
        own = SearchScope(self.developer_id, self.kinds, replace(seen, with_knowledge=False))
        known = SearchScope(
            self.developer_id, self.kinds - {"message", "statement"}, Visibility(self.developer_id, agent=seen.agent)
        )
        return [own, known] if seen.with_knowledge and known.kinds else [own]

    def of_kind(self, kind: str) -> "SearchScope":
        return SearchScope(self.developer_id, frozenset([kind]), self.visibility)

    def passages(self, index_id: UUID) -> QuerySet[Passage]:
        """The scope's passages before any filter, including expired ones."""
        return Passage.objects.filter(self._condition(index_id))

    def tallies(self, index_id: UUID) -> QuerySet[Any, Any]:
        # A retired index looks empty, which sends the search back for the live one.
        in_use = SearchIndex.objects.filter(id=index_id).exclude(state=SearchIndex.State.RETIRED)
        return Tally.objects.filter(self._condition(index_id), Exists(in_use)).values("kind", "passages", "checksum")

    def passages_sql(self, index_id: UUID) -> tuple[str, list[Any]]:
        return self._sql(SearchScope.passages, index_id)

    def tallies_sql(self, index_id: UUID) -> tuple[str, list[Any]]:
        return self._sql(SearchScope.tallies, index_id)

    def _sql(self, build: templates.Build, index_id: UUID) -> tuple[str, list[Any]]:
        seen, values = self.visibility, dict[Any, Any]()
        if isinstance(seen, Visibility):
            seen, values = seen.in_slots()
        elif seen and seen.labels:
            slot = (templates.slot("labels"),)
            values = {slot: list(seen.labels), tuple(namespaces.after(slot)): namespaces.after(seen.labels)}
            seen = replace(seen, labels=slot)
        return templates.filled(build, (SearchScope(self.developer_id, self.kinds, seen), index_id), values)

    def _condition(self, index_id: UUID) -> Q:
        is_message = Q(kind="message") if "message" in self.kinds and len(self.kinds) > 1 else "message" in self.kinds
        visible = self.visibility.visible(is_message) if self.visibility else Q()
        return Q(search_index_id=index_id, kind__in=sorted(self.kinds)) & visible
