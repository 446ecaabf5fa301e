"""Distils messages into facts. The model may add and supersede; it can never delete."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q

from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.inputs.base import named_owners
from memory.contract.inputs.reading import Search
from memory.contract.inputs.records import NewMemory
from memory.db import connections, sql
from memory.llm import grounding, prompt
from memory.llm.chat import Chat
from memory.llm.prompt import BadReply, Declined, Message, Question, Unreadable
from memory.models import Entry, Job, Memory, Source, Usage
from memory.services import memories, search, supersession
from memory.services.background import jobs
from memory.services.common import values
from memory.services.common.deadlines import NEVER, Deadline
from memory.services.common.transactions import write
from memory.text import analysis, budget

logger = logging.getLogger("memory")

NEAR_FACTS = 10
PLEASANTRIES = {"ok", "okay", "thanks", "thank", "you", "hi", "hello", "hey", "bye", "great", "cool", "please"}


@dataclass(frozen=True)
class Fact:
    text: str
    source: Any  # the message, with its owners' names
    supersedes: str | None = None


def run_due_jobs(deadline: Deadline = NEVER) -> int:
    done = 0
    while settings().LLM_MODEL and not deadline.has_passed() and (job := jobs.claim()):
        try:
            if job.attempts > jobs.MAX_ATTEMPTS:
                raise BadReply("its workers kept dying")
            with connections.use_database(via="extraction"):
                _run(job)
            done += 1
        except Exception as error:  # one job must not stop the queue, and its row must say what happened
            logger.warning("An extraction job failed (%s)", type(error).__name__)
            failure = error if isinstance(error, BadReply) else BadReply(f"it raised {type(error).__name__}")
            jobs.fail(job, str(failure), failure.retry_after)
    return done


def _run(job: Job) -> None:
    rows = values.with_owner_names(
        Entry.objects.filter(pk__in=job.entry_ids, role__in=["user", "assistant"]).unexpired()
    )
    said = {entry: text for entry in rows.order_by("position") if (text := entry.words())}
    entries = list(said)
    messages = [Message(entry.role, entry.name, values.aware(entry.occurred_at), text) for entry, text in said.items()]
    ask = partial(_ask, job, Chat())
    facts, refusals = [], []
    for n, passage in prompt.passages(messages, settings().LLM_CONTEXT_TOKENS):
        if set(analysis.phrase_form(grounding.statements(passage.message.text)).split()) <= PLEASANTRIES:
            continue
        try:
            texts, refused = prompt.read_facts(ask(prompt.for_facts(passage)))
        except Declined as error:
            texts, refused = [], [f"message {entries[n].pk} was skipped: {error}"]
        refusals += refused
        for text in texts:
            if reason := grounding.objection(text, passage, validation.language(settings().LANGUAGE)):
                refusals.append(reason)
            else:
                facts.append(Fact(grounding.without_made_up_date(text, passage.message.text), entries[n]))
    for n, fact in enumerate(facts):
        try:
            facts[n] = replace(fact, supersedes=_outdated(ask, job, fact))
        except Unreadable as error:  # two dated facts are better than none
            refusals.append(str(error))
    _store(job.developer_id, job, facts, refusals)


def _ask(job: Job, chat: Chat, question: Question) -> str:
    jobs.renew_lease(job)
    connections.release()
    reply = chat.complete(question)
    counts = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens}
    Usage.objects.create(
        developer_id=job.developer_id, model=settings().LLM_MODEL, metadata={"for": "extraction"}, **counts
    )
    if reply.declined:
        raise Declined(reply.declined)
    return reply.text


def _outdated(ask: Callable[[Question], str], job: Job, fact: Fact) -> str | None:
    """The id of the fact that this one ends. A weak model agrees to anything, so it is asked both ways round."""
    if not grounding.tells_of_change(fact.source.words()):
        return None
    room = prompt.room_for_near_facts(fact.text, settings().LLM_CONTEXT_TOKENS)
    near = budget.within(_near(job, fact), room, lambda hit: f"10. {hit.content}\n")
    near = [hit for hit in near if hit.content.casefold() != fact.text.casefold()]
    if not near:
        return None
    n = prompt.read_outdated(ask(prompt.for_outdated(fact.text, [hit.content for hit in near])), len(near))
    if n is None or prompt.read_both_true(ask(prompt.for_both_true(near[n].content, fact.text))):
        return None
    if not all(prompt.read_both_true(ask(prompt.for_both_true(*pair))) for pair in prompt.CONTROL_PAIRS):
        raise Unreadable("the model failed a control question, so it may end no fact")
    return str(near[n].id)


def _near(job: Job, fact: Fact) -> list[Any]:
    """The user's own facts that are nearest to this one. Never an agent's, since other users rely on those."""
    request = Search.model_construct(
        query=fact.text, user=fact.source.user_name, kinds=["memory"], limit=3 * NEAR_FACTS, refresh_ttl=False
    )
    hits = search.search(job.developer_id, request)
    return [hit for hit in hits if hit.user and hit.agent in (None, fact.source.agent_name)][:NEAR_FACTS]


@write
def _store(developer_id: UUID, job: Job, facts: list[Fact], refusals: list[str]) -> None:
    # Lock the user before the job, in the same order as `forget` does.
    sql.rows("SELECT FROM memory_user WHERE user_id = %s FOR KEY SHARE", [job.user_id])
    if not jobs.as_claimed(job).select_for_update().exists():
        return
    sql.lock([sql.lock_key("extraction", job.user_id)])
    now = Entry.objects.filter(pk__in=job.entry_ids).unexpired().order_by("pk").select_for_update(no_key=True)
    contents = {entry.pk: entry.words() for entry in now}
    # A fact whose message was deleted, edited or withdrawn while the model thought is dropped.
    standing = [fact for fact in facts if contents.get(fact.source.pk) == fact.source.words()]
    for fact in standing:
        _store_fact(job, fact)
    jobs.as_claimed(job).update(state=Job.State.DONE, retry_at=None, facts=len(standing), error="; ".join(refusals))


def _store_fact(job: Job, fact: Fact) -> None:
    source, supersedes = fact.source, fact.supersedes
    theirs = Memory.objects.filter(Q(agent=None) | Q(agent_id=job.agent_id), user_id=job.user_id).unexpired().current()
    expires_at = source.expires_at
    memory = theirs.filter(content__iexact=fact.text).first()
    if memory is None:
        owners = named_owners(user=source.user_name, agent=source.agent_name)
        when = values.aware(source.occurred_at)
        keys = theirs.filter(Q(agent_id=job.agent_id), public_id=supersedes).values_list("key", flat=True)
        [new] = memories.remember(
            job.developer_id,
            [
                NewMemory(
                    content=fact.text, **owners, memory_type="semantic", occurred_at=when, ttl=None, key=keys.first()
                )
            ],
        )
        Memory.objects.filter(pk=new.id).update(extracted=True, expires_at=expires_at)
        memory = Memory.objects.get(pk=new.id)
    link = Source(developer_id=job.developer_id, memory=memory, entry=source)
    Source.objects.bulk_create([link], ignore_conflicts=True)
    if memory.extracted and memory.expires_at:
        Memory.objects.filter(pk=memory.pk).update(expires_at=expires_at and max(expires_at, memory.expires_at))
    # What one agent was told must not end a fact for the agents that cannot see its successor.
    replaceable = theirs.filter(agent_id=memory.agent_id) if memory.agent_id else theirs
    if old := supersedes and replaceable.filter(public_id=supersedes).select_for_update(no_key=True).first():
        supersession.supersede(old, memory, source.occurred_at)
