from django.db import models
from django.db.models import Q

from memory.db.fields import ContentField, DocumentField, IdField
from memory.models.base import primary_key
from memory.models.records import OwnedRecord, Text, record_rules

TEXT = ("title", "content", "language", "snippet_lengths")
SNIPPET_SEPARATOR = "\n\n"
HEADING_CHARS = 300


class Doc(OwnedRecord):
    kind = "doc"
    indexed_fields = frozenset(TEXT)

    id = primary_key("doc_id")
    title = ContentField()
    content = DocumentField()
    # Where the content came as a list, which callers get back as they sent it.
    snippet_lengths = models.JSONField(null=True, editable=False)
    key = IdField(null=True, blank=True, help_text="A doc added with the same key replaces this one.")

    class Meta(OwnedRecord.Meta):
        constraints = [
            *record_rules("doc", text=TEXT),
            models.UniqueConstraint(
                name="memory_doc_key",
                fields=["key", "user", "agent", "session", "developer"],
                nulls_distinct=False,
                condition=Q(key__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return self.title[:80]

    def snippets(self) -> list[str]:
        found, start = [], 0
        for length in self.snippet_lengths or ():
            found.append(self.content[start : start + length])
            start += length + len(SNIPPET_SEPARATOR)
        # An edit of the content alone leaves the lengths behind.
        return found if SNIPPET_SEPARATOR.join(found) == self.content and found else [self.content]

    def texts(self) -> list[Text]:
        heading = f"{self.title[:HEADING_CHARS]}\n"
        return [Text(position, heading, snippet) for position, snippet in enumerate(self.snippets())]
