from uuid import uuid4

from django import forms
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404, redirect, render

import memory
from helpdesk.models import Organisation, Ticket


class QuestionForm(forms.Form):
    question = forms.CharField(max_length=1000)


@login_required
def home(request):
    return redirect("chat", request.user.organisation.slug)


def chat(request, slug):
    organisation = get_object_or_404(Organisation, slug=slug)
    if request.user.is_authenticated and request.user.organisation != organisation:
        raise PermissionDenied
    form = QuestionForm(request.POST or None)
    if not form.is_valid():
        return render(request, "helpdesk/chat.html", {"form": form})

    person = request.user
    if person.is_anonymous:
        person = request.session.setdefault(f"visitor:{slug}", f"visitor-{uuid4()}")
    store = memory.connect(developer=slug).for_user(person, agents=["support"])
    return render(request, "helpdesk/chat.html", {"form": QuestionForm(), **answer(store, **form.cleaned_data)})


def answer(store, question):
    """Quotes the best article. A real helpdesk would give `context.text` and the question to an LLM."""
    context = store.context(question, agent="support")
    hits = store.search(question, agent="support", kinds=["doc"], min_relevance=0.3)
    article = next((hit.object for hit in hits if hit.object), None)
    reply = article.body if article else "I have passed your question on to our staff."
    turns = [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
    asked, _ = store.add_messages(turns, agent="support", session="chat")
    if not article:
        Ticket.objects.create(message_id=asked.id)
    return {"question": asked.content, "reply": reply, "article": article, "context": context.text}
