"""Distils messages into facts. The model may add and supersede; it can never delete."""

import logging
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q

from memory import validation
from memory.conf import settings
from memory.db import connections, sql
from memory.inputs.reading import Search
from memory.inputs.records import NewMemory
from memory.llm import chat, prompt
from memory.llm.prompt import BadReply, Fact, Message
from memory.models import Entry, Job, Memory, Source, Usage
from memory.search import analysis
from memory.services import jobs, memories, search, succession, values
from memory.services.context import RECALLED
from memory.services.transactions import write

logger = logging.getLogger("memory")

KNOWN_FACTS = 20
PLEASANTRIES = {"ok", "okay", "thanks", "thank", "you", "hi", "hello", "hey", "bye", "great", "cool", "please"}


def work_off() -> int:
    done = 0
    while settings().LLM_MODEL and (job := jobs.claim()):
        try:
            if job.attempts > jobs.MAX_ATTEMPTS:
                raise BadReply("its workers kept dying")
            with connections.bound(through="extraction"):
                _run(job)
            done += 1
        except Exception as error:  # one job must not stop the queue, and its row must say what happened
            logger.warning("An extraction job failed (%s)", type(error).__name__)
            jobs.fail(job, str(error) if isinstance(error, BadReply) else f"it raised {type(error).__name__}")
    return done


def _run(job: Job) -> None:
    rows = values.named(Entry.objects.filter(pk__in=job.entry_ids, role__in=["user", "assistant"]).unexpired())
    # What `context` recalled would otherwise be learned again on every turn.
    said = {entry: text for entry in rows.order_by("position") if (text := RECALLED.sub("", entry.content).strip())}
    entries = list(said)
    messages = [Message(entry.role, entry.name, values.aware(entry.occurred_at), text) for entry, text in said.items()]
    users_words = " ".join(message.text for message in messages if message.role == "user")
    if set(analysis.spelled(users_words).split()) <= PLEASANTRIES:
        jobs.as_claimed(job).update(state=Job.State.DONE, retry_at=None, error="")
        return
    known = _known(job, entries[0], users_words)
    connections.release()
    reply = chat.complete(prompt.ask(messages, [hit.content for hit in known]))
    counts = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens}
    Usage.objects.create(
        developer_id=job.developer_id, model=settings().LLM_MODEL, metadata={"for": "extraction"}, **counts
    )
    if reply.was_cut_off:
        raise BadReply("the reply was cut off at the model's limit")
    facts, refusals = prompt.read(reply.text, messages, len(known))
    grounded = [fact for fact in facts if _is_grounded(fact, messages)]
    refusals += ["a fact shares no word with its sources"] * (len(facts) - len(grounded))
    _store(job.developer_id, job, grounded, entries, known, refusals)


def _known(job: Job, entry: Any, about: str) -> list[Any]:
    """The user's own facts; never an agent's, which other users rely on."""
    request = Search.model_construct(
        query=about[:2000], user=entry.user_name, kinds=["memory"], limit=3 * KNOWN_FACTS, refresh_ttl=False
    )
    return [hit for hit in search.search(job.developer_id, request) if hit.agent in (None, entry.agent_name)][
        :KNOWN_FACTS
    ]


def _is_grounded(fact: Fact, messages: Sequence[Message]) -> bool:
    """A weak model invents profiles and repeats its own instructions."""
    # With the turn before each source, since "yes" says nothing without its question.
    around = " ".join(messages[i].text for n in fact.sources for i in (max(n - 1, 0), n))
    stated, claimed = analysis.analyse([around, fact.text], validation.language(settings().LANGUAGE))
    return not set(stated).isdisjoint(claimed)


@write
def _store(
    developer_id: UUID, job: Job, facts: list[Fact], entries: list[Any], known: list[Any], refusals: list[str]
) -> None:
    # The owners before the job, in the order that `forget` takes them.
    sql.rows("SELECT FROM memory_user WHERE user_id = %s FOR KEY SHARE", [job.user_id])
    if not jobs.as_claimed(job).select_for_update().exists():
        return
    sql.lock([sql.lock_key("extraction", job.user_id)])
    now = Entry.objects.filter(pk__in=job.entry_ids).unexpired().order_by("pk").select_for_update(no_key=True)
    contents = dict(now.values_list("pk", "content"))
    # A fact whose message was deleted or edited while the model thought is dropped.
    standing = [fact for fact in facts if all(contents.get(entries[n].pk) == entries[n].content for n in fact.sources)]
    for fact in standing:
        _store_fact(
            job,
            fact,
            [entries[n] for n in fact.sources],
            None if fact.supersedes is None else known[fact.supersedes].id,
        )
    jobs.as_claimed(job).update(state=Job.State.DONE, retry_at=None, facts=len(standing), error="; ".join(refusals))


def _store_fact(job: Job, fact: Fact, sources: list[Any], supersedes: str | None) -> None:
    theirs = Memory.objects.filter(Q(agent=None) | Q(agent_id=job.agent_id), user_id=job.user_id).unexpired().current()
    expiries = [entry.expires_at for entry in sources]
    expires_at = None if None in expiries else max(expiries)
    memory = theirs.filter(content__iexact=fact.text).first()
    if memory is None:
        owners = {"user": sources[0].user_name, "agent": sources[0].agent_name}
        when = values.aware(max(entry.occurred_at for entry in sources))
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
    elif memory.extracted and memory.expires_at:
        Memory.objects.filter(pk=memory.pk).update(expires_at=expires_at and max(expires_at, memory.expires_at))
    links = [Source(developer_id=job.developer_id, memory=memory, entry=entry) for entry in sources]
    Source.objects.bulk_create(links, ignore_conflicts=True)
    # What one agent was told must not end a fact for the agents that cannot see its successor.
    replaceable = theirs.filter(agent_id=memory.agent_id) if memory.agent_id else theirs
    if old := supersedes and replaceable.filter(public_id=supersedes).select_for_update(no_key=True).first():
        succession.supersede(old, memory, max(entry.occurred_at for entry in sources))
