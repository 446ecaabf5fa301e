"""With an LLM, keeps a summary of the part of a chat that has left its prompt. A trigger drops it with any source."""

import logging
from datetime import timedelta
from uuid import UUID

from django.db.models import F, Q
from django.db.models.functions import Now

from memory.contract import validation
from memory.contract.conf import settings
from memory.db import connections
from memory.llm import prompt
from memory.llm.chat import Chat
from memory.models import Entry, Usage, Window
from memory.search.context.rendering import Row, one_line
from memory.services.common.deadlines import NEVER, Deadline
from memory.services.common.transactions import write
from memory.text import tokens

logger = logging.getLogger("memory")

PAUSE = timedelta(minutes=10)  # a worker's lease, and the wait after a failure
MOST_MESSAGES = 400  # that a new summary goes back


def rows(window: Window, max_tokens: int) -> list[Row]:
    expired = Entry.objects.filter(session=window.session_id, position__lt=window.summarised, expires_at__lte=Now())
    text = tokens.cut(one_line(window.summary), max_tokens) if window.summary and not expired.exists() else ""
    return [Row("summary", -1, "", text)] if text else []


def run_due(deadline: Deadline = NEVER) -> int:
    done, due = 0, Window.objects.filter(Q(retry_at=None) | Q(retry_at__lte=Now()), start__gt=F("summarised"))
    while settings().LLM_MODEL and not deadline.has_passed() and (window := due.first()):
        if not due.filter(pk=window.pk).update(retry_at=Now() + PAUSE):
            continue
        try:
            _extend(window)
            done += 1
        except Exception as error:  # one chat must not stop the others
            logger.warning("A summary failed and will be tried again (%s)", type(error).__name__)
    return done


def _extend(window: Window) -> None:
    """By as many messages as the model can read at once."""
    between = (max(window.summarised, window.start - MOST_MESSAGES), window.start - 1)
    left = Entry.objects.filter(session=window.session_id, position__range=between, role__in=["user", "assistant"])
    room = prompt.SUMMARY.room(settings().LLM_CONTEXT_TOKENS) // 2
    lines, read, end, used = [], list[Entry](), window.start, 0
    for entry in left.unexpired().order_by("position"):
        line = f"{entry.role.title()}: {tokens.cut(' '.join(entry.words().split()), room // 2)}"
        if (used := used + tokens.count(line)) > room and read:
            end = entry.position
            break
        read.append(entry)
        lines += [line] if entry.words() else []
    summary = window.summary
    if lines:
        connections.release()
        reply = Chat().complete(prompt.for_summary(tokens.cut(summary, room), lines))
        counts = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens}
        Usage.objects.create(
            developer_id=window.developer_id, model=settings().LLM_MODEL, metadata={"for": "summary"}, **counts
        )
        summary = summary if reply.declined else validation.clean_text(str(prompt.SUMMARY.read(reply.text)))
    _save(window.developer_id, window, read, summary, end)


@write
def _save(developer_id: UUID, window: Window, read: list[Entry], summary: str, end: int) -> None:
    """Unless a source has gone or changed while the model thought."""
    now = Entry.objects.filter(pk__in=[entry.pk for entry in read]).order_by("position").select_for_update(no_key=True)
    row = Window.objects.filter(pk=window.pk)
    if [entry.words() for entry in now] == [entry.words() for entry in read]:
        row.filter(summarised=window.summarised).update(summary=summary, summarised=end)
    row.update(retry_at=None)
