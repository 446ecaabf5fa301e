"""A session's messages, as a conversation."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Prefetch
from django.urls import reverse

from memory.admin import access, labels, recalls
from memory.admin.paging import paged
from memory.contract import validation
from memory.contract.inputs import payloads
from memory.contract.inputs.attachments import Attachment, attachments
from memory.models import Entry, Memory, Recall, Session, Source
from memory.services.common import lookup

TURNS = 100  # on a page
FOUND = 20
PARTICIPANTS = 50


@dataclass
class Turn:
    entry: Entry
    number: int = 0
    recall: Recall | None = None

    @property
    def speaker(self) -> str:
        return labels.speaker(self.entry.name, self.entry.role, self.entry.user, self.entry.agent)

    @property
    def calls(self) -> list[tuple[str, Any]]:
        return payloads.tool_calls(self.entry.item())

    @property
    def attachments(self) -> list[Attachment]:
        return attachments(self.entry.item())


def url_of(site_name: str, session_id: Any, entry_id: Any) -> str:
    """The URL of a session's transcript, opened at that message."""
    url = reverse(f"{site_name}:memory_session_change", args=[session_id])
    return f"{url}?message={entry_id}#m{entry_id}" if entry_id else url


def context(request: Any, session: Session) -> dict[str, Any]:
    said = access.visible(request, Entry).filter(session=session).select_related("user", "agent").order_by("position")
    chosen = said.filter(pk=lookup.as_uuid(request.GET.get("message"))).first()
    number = chosen and said.filter(position__lt=chosen.position).count() // TURNS + 1
    facts = Source.objects.filter(memory__in=access.visible(request, Memory)).select_related("memory")
    transcript = paged(request, said.prefetch_related(Prefetch("facts", facts)), TURNS, number=number)
    words = validation.clean_text(request.GET.get("q", "").strip())
    found = words and paged(request, said.filter(content__icontains=words), FOUND, "found")
    behind = recalls.behind(request, list(transcript.page))
    return {
        "transcript": transcript,
        "turns": [
            Turn(entry, n, behind.get(entry.pk))
            for n, entry in enumerate(transcript.page, transcript.page.start_index())
        ],
        "chosen": chosen,
        "latest": said.last(),
        "words": words,
        "found": found,
        "found_turns": found and [Turn(entry) for entry in found.page],
        "participants": paged(
            request, session.participants.select_related("user", "agent").order_by("pk"), PARTICIPANTS, "with"
        ),
        "may_view_messages": access.may(request, "view", Entry),
        "may_delete_messages": access.may(request, "delete", Entry),
    }
