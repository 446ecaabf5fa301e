from typing import Any

from django.db import models
from django.db.models import Q

from memory.db.fields import ContentField, DocumentField, IdField
from memory.models.base import primary_key
from memory.models.kinds import HEADING_CHARS
from memory.models.records import OwnedRecord, Text, record_constraints
from memory.text import hooks

TEXT = ("title", "content", "language", "snippet_lengths")
SNIPPET_SEPARATOR = "\n\n"


class Doc(OwnedRecord):
    kind = "doc"
    screened_fields = ("title", "content", "metadata")
    indexed_fields = frozenset(TEXT)

    id = primary_key("doc_id")
    title = ContentField()
    content = DocumentField()
    # If the content came as a list, these are its items' lengths, so that callers get the list back as they sent it.
    snippet_lengths = models.JSONField(null=True, editable=False)
    key = IdField(null=True, blank=True, help_text="A doc added with the same key replaces this one.")
    imported = models.JSONField(null=True, editable=False, help_text="What its file gave it, to tell later edits by.")
    source = models.CharField(  # noqa: DJ001
        null=True, editable=False, db_collation="C", help_text="The host's row that it mirrors, as `app.model:pk`."
    )

    class Meta(OwnedRecord.Meta):
        constraints = [
            *record_constraints("doc", text=TEXT),
            models.UniqueConstraint(name="memory_doc_source", fields=["source"], condition=Q(source__isnull=False)),
            models.UniqueConstraint(
                name="memory_doc_key",
                fields=["key", "user", "agent", "session", "developer"],
                nulls_distinct=False,
                condition=Q(key__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.title[:80]

    @staticmethod
    def content_fields(snippets: list[str]) -> dict[str, Any]:
        lengths = list(map(len, snippets)) if len(snippets) > 1 else None
        return {"content": SNIPPET_SEPARATOR.join(snippets), "snippet_lengths": lengths}

    @classmethod
    def screened_field(cls, name: str, values: dict[str, Any]) -> dict[str, Any]:
        if name != "content" or not (values.get("snippet_lengths") and isinstance(values[name], str)):
            return super().screened_field(name, values)
        return cls.content_fields(hooks.screened(_snippets(values[name], values["snippet_lengths"])))

    def snippets(self) -> list[str]:
        return _snippets(self.content, self.snippet_lengths)

    def texts(self) -> list[Text]:
        heading = f"{self.title[:HEADING_CHARS]}\n"
        return [Text(position, heading, snippet) for position, snippet in enumerate(self.snippets())]


def _snippets(content: str, lengths: list[int] | None) -> list[str]:
    found, start = [], 0
    for length in lengths or ():
        found.append(content[start : start + length])
        start += length + len(SNIPPET_SEPARATOR)
    # If only the content was edited, the lengths no longer fit it, and it counts as one snippet.
    return found if SNIPPET_SEPARATOR.join(found) == content and found else [content]
