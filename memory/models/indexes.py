"""Search indexes: the settings under which passages were made."""

from typing import Any

from django.db import models
from django.db.models import Q

from memory.conf import settings
from memory.embedding.base import Space
from memory.embedding.encoder import Encoder
from memory.embedding.providers import NONE, configured_space
from memory.models.base import (
    TenantModel,
    Timestamped,
    primary_key,
    tenant_rules,
    timestamps,
)
from memory.search.analysis import ANALYSER_VERSION
from memory.validation import language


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
    dimensions = models.PositiveIntegerField(null=True, help_text="The size asked for, if any.")
    width = models.PositiveIntegerField(null=True, help_text="The vectors' size, once the first has shown it.")
    query_prefix = models.CharField(blank=True)
    passage_prefix = models.CharField(blank=True)
    chunk_tokens = models.PositiveIntegerField()
    language = models.CharField()
    analyser = models.PositiveIntegerField()
    has_hnsw = models.BooleanField("HNSW", default=False)

    class Meta:
        verbose_name_plural = "search indexes"
        constraints = [
            *tenant_rules("searchindex", referenced=True),
            models.UniqueConstraint(
                name="memory_searchindex_one",
                fields=["developer", "state"],
                condition=Q(state__in=["live", "building"]),
            ),
            timestamps("searchindex"),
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
        }

    def differences(self) -> list[str]:
        return [
            f"{name} is {getattr(self, name)!r} in the index but {wanted!r} in the settings"
            for name, wanted in self.configured().items()
            if getattr(self, name) != wanted and not (name == "dimensions" and wanted and wanted == self.width)
        ]

    @property
    def space(self) -> Space:
        return Space(self.provider, self.model, self.dimensions, self.query_prefix, self.passage_prefix)

    @property
    def has_vectors(self) -> bool:
        return self.provider != NONE

    def encoder(self) -> Encoder:
        return Encoder(self.space, self.width or self.dimensions)
