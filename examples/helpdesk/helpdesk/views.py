from uuid import uuid4

from django import forms
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

import memory
from helpdesk.models import Organisation, Ticket


class QuestionForm(forms.Form):
    question = forms.CharField(label="Your question", max_length=1000, widget=forms.TextInput({"autocomplete": "off"}))
    id = forms.UUIDField(initial=uuid4, widget=forms.HiddenInput)  # so that a form that is sent twice is stored once


@login_required
def home(request):
    return redirect("chat", request.user.organisation.slug)


@never_cache
def chat(request, slug):
    organisation = get_object_or_404(Organisation, slug=slug)
    if request.user.is_authenticated and request.user.organisation != organisation:
        raise PermissionDenied
    person = request.user
    if person.is_anonymous:
        person = request.session.setdefault(f"visitor:{slug}", f"visitor-{uuid4()}")
    store = memory.connect(developer=slug).for_user(person, agents=["support"])
    form = QuestionForm(request.POST or None)
    if form.is_valid():
        answer(store, **form.cleaned_data)
        return redirect(f"{request.path}#ask")
    said = store.list("message", session="chat", direction="desc", limit=40)[::-1]
    told = next(iter(store.recalls.list(session="chat", limit=1)), None)
    return render(request, "helpdesk/chat.html", {"form": form, "said": said, "told": told})


def answer(store, question, id):
    """Quotes the best article. A real helpdesk would send `conversation.prompt()` to an LLM."""
    conversation = store.chat(session="chat", agent="support")
    [asked] = conversation.add({"role": "user", "content": question, "external_id": f"question {id}"})
    conversation.context()
    hits = store.search(question, agent="support", kinds=["doc"], min_relevance=0.3)
    article = next((hit.object for hit in hits if hit.object), None)
    reply = article.body if article else "I have passed your message on to our staff."
    source = {"article": article.title} if article else {}
    conversation.add({"role": "assistant", "content": reply, "metadata": source, "external_id": f"reply {id}"})
    if not article:
        Ticket.objects.get_or_create(message_id=asked.id)
