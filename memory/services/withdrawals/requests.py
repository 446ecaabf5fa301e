"""Obeys a user who says "forget my locker code" or "never bring that up again"."""

from typing import Any
from uuid import UUID

from memory.classifiers import labels
from memory.db.fields import uuid7
from memory.models import Entry, Memory
from memory.search.parameters import LIKELY, POSSIBLE
from memory.services.indexing.statements import Judged
from memory.services.withdrawals import finding, hiding
from memory.services.withdrawals.finding import Finder, Said
from memory.text import analysis, sentences


def obey(entry: Any, request: Judged, judged: list[Judged]) -> None:
    """`judged` has all the sentences of the request's message."""
    finder, asking = (
        Finder(entry.developer_id, entry.user.external_id, before=entry),
        Said(entry, request.sentence.text),
    )
    named, leans = len(finding.terms_of(_subject(asking.text))), request.scores["unnamed"]
    told: list[Said] = []
    found: list[Said] = []
    if not named or leans > LIKELY or (leans > POSSIBLE and named < 3):
        before = (each for each in judged if each.sentence.start < request.sentence.start and each.is_a_statement)
        told = [Said(entry, each.sentence.text) for each in before]
        found = [] if told else _just_said(finder, entry)
    if not found and finding.terms_of(subject := _subject(entry.words())):
        found = finder.about(subject, entry.words())
    found = hiding.with_all_copies(finder, told + found)
    # The rest of the request may say the thing again.
    again = [said for said in finding.sentences_of(entry) if finding.repeats(said.text, *(each.text for each in found))]
    hiding.hide(
        entry.developer_id, uuid7(), [said for said in dict.fromkeys(found + again) if said != asking], [asking]
    )


def _subject(request: str) -> str:
    """The request without the words that make it one."""
    asking = labels.words_that_ask_to_forget()
    return " ".join(word for word in analysis.words(analysis.plain(request).replace("'", "")) if word not in asking)


def _just_said(finder: Finder, entry: Any) -> list[Said]:
    """What "that" means: the user's last words, and what the assistant has just repeated."""
    turns = finder.own(Entry).filter(session=entry.session_id, position__lt=entry.position)
    last, reply = (turns.filter(role=role).order_by("-position").first() for role in ("user", "assistant"))
    said = finding.sentences_of(last) if last else []
    told = [each for each in said if not sentences.is_question(each.text)]
    return told + (finder.repeated_in(reply.words()) if reply and reply.words() else []) or said


def hide_echoes_in(reply: Any) -> bool:
    """The reply to a request comes after it was obeyed, and may repeat the very thing. Whether it did."""
    asked = Entry.objects.filter(session=reply.session_id, position=reply.position - 1).values_list(
        "withdrawn", flat=True
    )
    for request in (each for each in asked.first() or () if each["is_request"]):
        id = request["withdrawal"]
        marked = Entry.objects.filter(
            user=reply.user_id, withdrawn__isnull=False, withdrawn__contains=[{"withdrawal": id}]
        )
        texts = [each["text"] for entry in marked for each in entry.withdrawn or () if each["withdrawal"] == id]
        texts += Memory.objects.filter(user=reply.user_id, withdrawal=id).values_list("content", flat=True)
        wanted = finding.terms_of(" ".join(_subject(text) if text == request["text"] else text for text in texts))
        if echoes := [said for said in finding.sentences_of(reply) if finding.terms_of(said.text) & wanted]:
            hiding.hide(reply.developer_id, UUID(id), echoes)
            return True
    return False
