"""Search indexes: the settings under which passages were made."""

from typing import Any

from django.db import models
from django.db.models import Q

from memory.contract.conf import settings
from memory.contract.validation import language
from memory.db import connections
from memory.embedding.base import Space
from memory.embedding.encoder import Encoder
from memory.embedding.providers import NONE, configured_space
from memory.models.base import TenantModel, Timestamped, primary_key, tenant_constraints, timestamps_trigger
from memory.text.analysis import ANALYSER_VERSION
from memory.text.chunking import ChunkSize

DIFFERENCES = {
    "analyser": "the index is from an earlier release, and `migrate` or upkeep has yet to bring it forward",
    "stemmer": "the index has the word stems of {now}, and {value} may stem some words differently",
}


class SearchIndex(TenantModel, Timestamped):
    """How a developer's passages were made. A new model means a new index beside the live one."""

    class State(models.TextChoices):
        LIVE = "live"
        BUILDING = "building"
        RETIRED = "retired"
        PRIVATE = "private", "An adapter's own"

    id = primary_key("search_index_id")
    state = models.CharField(choices=State)
    provider = models.CharField()
    model = models.CharField(blank=True)
    revision = models.CharField(blank=True, default="", db_default="", help_text="Of the model, where we pin it.")
    dimensions = models.PositiveIntegerField(null=True, help_text="The size asked for, if any.")
    width = models.PositiveIntegerField(null=True, help_text="The vectors' size, once the first has shown it.")
    query_prefix = models.CharField(blank=True)
    passage_prefix = models.CharField(blank=True)
    chunk_tokens = models.PositiveIntegerField()
    language = models.CharField()
    analyser = models.PositiveIntegerField()
    stemmer = models.CharField(blank=True, default="", db_default="", help_text="Stems change between its releases.")
    upgraded = models.JSONField(default=dict, db_default={}, editable=False, help_text="How far an upgrade has come.")
    classifiers = models.CharField(blank=True, default="", db_default="", help_text="The key of those that judged it.")
    has_hnsw = models.BooleanField("HNSW", default=False)

    class Meta:
        verbose_name_plural = "search indexes"
        constraints = [
            *tenant_constraints("searchindex", referenced=True),
            models.UniqueConstraint(
                name="memory_searchindex_one",
                fields=["developer", "state"],
                condition=Q(state__in=["live", "building"]),
            ),
            timestamps_trigger("searchindex"),
        ]

    def __str__(self) -> str:
        return f"{self.space} ({self.state})"

    @staticmethod
    def configured() -> dict[str, Any]:
        """The fields of the index that the settings ask for."""
        return {
            **vars(configured_space()),
            "chunk_tokens": settings().CHUNK_TOKENS,
            "language": language(settings().LANGUAGE),
            "analyser": ANALYSER_VERSION,
            "stemmer": f"PostgreSQL {connections.connection().pg_version // 10_000}",
        }

    def differences(self) -> list[str]:
        wanted = self.configured()
        if wanted["dimensions"] and wanted["dimensions"] == self.width:
            del wanted["dimensions"]
        changed = {name: value for name, value in wanted.items() if getattr(self, name) != value}
        return [
            DIFFERENCES.get(name, "{name} is {now!r} in the index but {value!r} in the settings").format(
                name=name, now=getattr(self, name), value=value
            )
            for name, value in changed.items()
        ]

    @property
    def space(self) -> Space:
        return Space(self.provider, self.model, self.dimensions, self.query_prefix, self.passage_prefix, self.revision)

    @property
    def has_vectors(self) -> bool:
        return self.provider != NONE

    def encoder(self) -> Encoder:
        return Encoder(self.space, self.width or self.dimensions)

    def chunk_size(self) -> ChunkSize:
        if self.state == self.State.PRIVATE or not self.has_vectors:
            return ChunkSize(self.chunk_tokens)
        return self.encoder().chunk_size(self.chunk_tokens)
