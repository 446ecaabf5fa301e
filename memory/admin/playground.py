"""Asks as an agent would, and shows why each line is in the context and why each hit ranks where it does."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.core.exceptions import PermissionDenied
from django.urls import reverse

from memory.admin import access, explanations, markup, recalls, transcripts
from memory.admin.choosing import OwnersForm
from memory.admin.fields import OptionalJsonField
from memory.admin.views import api_url, reason
from memory.contract import validation
from memory.contract.conf import settings
from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import DEFAULT_SESSION, default_session, parse
from memory.contract.inputs.reading import ContextRequest, ProfileRequest, Search
from memory.models import Block, Developer, Entry, Session
from memory.models.base import DEFAULT_DEVELOPER
from memory.models.entries import ROLES
from memory.models.kinds import KINDS, OWNED_KINDS
from memory.search.context import reasons
from memory.services import owners, search
from memory.services.context import builder, profile, queries
from memory.types import Hit

MODES = {"hybrid": "Hybrid", "text": "Keyword", "vector": "Vector"}
HITS = 8
RUNNERS_UP = 8
SPEAKER = re.compile(rf"^({'|'.join(ROLES)}):", re.IGNORECASE | re.MULTILINE)


class PlaygroundForm(OwnersForm):
    query = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "What would the agent ask?"}),
        help_text="A question, or turns that start with “user:” and “assistant:”. Shift+Enter adds a line.",
    )
    alpha = forms.FloatField(
        label="Weight of meaning",
        required=False,
        min_value=0,
        max_value=1,
        widget=forms.NumberInput({"step": "any", "placeholder": "0 to 1"}),
    )
    as_of = forms.DateTimeField(required=False, widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}))
    filter = OptionalJsonField(required=False, widget=forms.TextInput({"placeholder": '{"source": "chat"}'}))
    max_tokens = forms.IntegerField(
        label="Context tokens", required=False, min_value=1, widget=forms.NumberInput({"placeholder": 2000})
    )
    roles = forms.ChoiceField(label="Said by", required=False, choices=[("", "Anyone"), *ROLES.items()])
    kinds = forms.ChoiceField(
        label="Kind", required=False, choices=[("", "Any"), *((name, name) for name in OWNED_KINDS)]
    )
    exclude_session = forms.CharField(label="Leave out the session", required=False)
    min_relevance = forms.FloatField(
        label="Least relevance", required=False, min_value=0, max_value=1, widget=forms.NumberInput({"step": "any"})
    )
    timezone = forms.CharField(
        label="Time zone", required=False, widget=forms.TextInput({"placeholder": "Europe/Lisbon"})
    )
    field_order = ["query"]
    folded = ("alpha", "as_of", "filter", "roles", "kinds", "exclude_session", "min_relevance", "timezone")

    def clean_query(self) -> Any:
        """A conversation becomes its messages. It may also be pasted as JSON."""
        text = self.cleaned_data["query"].replace("\r\n", "\n")
        if re.match(r"\[\s*{", text):
            return forms.JSONField().to_python(text)
        before, *turns = SPEAKER.split(text)
        if before.strip() or not turns:
            return text
        return [
            {"role": role.lower(), "content": said.strip()} for role, said in zip(turns[::2], turns[1::2], strict=True)
        ]

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        name = data.get("exclude_session")
        if name and not owners.find_session(self.developer_id, self.owners.get("user"), self._session(name)):
            self.add_error("exclude_session", "They have no session of that name.")
        if data.get("as_of") and data.get("timezone"):
            with suppress(KeyError, ValueError, OSError):  # the search says what is wrong with the zone
                data["as_of"] = data["as_of"].replace(tzinfo=ZoneInfo(data["timezone"]))
        return data

    def _session(self, name: str) -> str:
        return default_session(self.owners.get("agent")) if name == DEFAULT_SESSION else name

    def arguments(self) -> dict[str, Any]:
        """Those that a search and a context share."""
        data = self.cleaned_data
        given = {
            **self.owners,
            "as_of": data["as_of"] and data["as_of"].isoformat(),
            **{name: data[name] for name in ("filter", "exclude_session", "timezone", "min_relevance")},
            **{name: data[name] and [data[name]] for name in ("roles", "kinds")},
        }
        return {name: value for name, value in given.items() if value not in (None, "", {})}


def view(model_admin: Any, request: Any) -> Any:
    kinds = [name for name, kind in OWNED_KINDS.items() if access.may(request, "view", kind.model)]
    if not kinds:
        raise PermissionDenied
    sent = request.POST or request.GET  # a long conversation does not fit in an address
    form = PlaygroundForm(request, model_admin.admin_site, sent if "query" in sent else None, initial=sent.dict())
    results = {}
    if form.is_valid():
        try:
            results = _results(request, form, kinds)
        except InvalidInput as error:
            form.add_error(error.field if error.field in form.fields else None, reason(error))
    return model_admin.page(request, "playground", "Search playground", form=form, **results)


def _results(request: Any, form: PlaygroundForm, kinds: list[str]) -> dict[str, Any]:
    data, shared = form.cleaned_data, form.arguments()
    if not (kinds := [kind for kind in kinds if data["kinds"] in ("", kind)]):
        raise PermissionDenied
    asked = {"query": data["query"], **shared, **({"max_tokens": data["max_tokens"]} if data["max_tokens"] else {})}
    recall = parse(ContextRequest, asked)
    words = data["query"] if isinstance(data["query"], str) else queries.need_of(form.developer_id, recall).text
    body = {"query": words, **shared, **({} if data["alpha"] is None else {"alpha": data["alpha"]})}
    modes = {mode: title for mode, title in MODES.items() if mode != "vector" or settings().EMBEDDER != "none"}
    columns = [
        {"title": title, **_column(request, form.developer_id, body | {"mode": mode, "kinds": kinds})}
        for mode, title in modes.items()
    ]
    shown = {name for column in columns for found in column["hits"] for name, *_ in found["bars"]}
    may_see_all = access.may(request, "view", Block, *(kind.model for kind in OWNED_KINDS.values()))
    return {
        **(_context(request, form.developer_id, recall) if may_see_all else {}),
        "columns": columns,
        "case": recalls.CaseForm(initial={"asked": asked}, label_suffix=""),
        "searched_for": "" if words == data["query"] else words,
        "glossary": explanations.MEASURES
        | {name: text for name, text in explanations.SIGNALS.items() if name in shown},
        **_snippets(request, form.developer_id, body, asked),
    }


def _context(request: Any, developer_id: Any, recall: ContextRequest) -> dict[str, Any]:
    found = builder.explain(developer_id, recall, refresh_ttl=False, best=recall.max_tokens // 8 + RUNNERS_UP)
    left_out = found.left_out[:RUNNERS_UP]
    person = {name: getattr(recall, name) for name in ("user", "agent", "as_of", "timezone")}
    entries: list[Any] = [*(entry for _, entry in found.lines if entry), *left_out]
    sources = _sources(request, [(each.pk, each.line.item) for each in entries])

    def line_of(entry: Any, why: str) -> dict[str, Any]:
        hit = entry.line.item
        found = {**sources[entry.pk], "hit": hit, "text": hit.passage or hit.content, "why": why}
        if statement := entry.line.statement:
            found["kind"] = ", ".join(filter(None, [f"Statement: {statement.kind}", statement.topic]))
        return found

    return {
        "recalled": found.context,
        "profile": recall.user and profile.build(developer_id, ProfileRequest.model_construct(**person)),
        "lines": [
            line_of(entry, reasons.WHY_IN[entry.reason]) if entry else _block(line.item) for line, entry in found.lines
        ],
        "left_out": [line_of(each, reasons.WHY_OUT[each.reason]) for each in left_out],
    }


def _block(block: Any) -> dict[str, str]:
    return {
        "kind": "Block",
        "whose": f"{block.key} ({block.scope})",
        "text": block.content,
        "why": reasons.WHY_IN["block"],
    }


def _column(request: Any, developer_id: Any, body: dict[str, Any]) -> dict[str, Any]:
    asked = parse(Search, {**body, "limit": HITS + 1, "explain": True, "refresh_ttl": False})
    found = search.search_with_pks(developer_id, asked)
    longest = max((abs(part) for _, hit in found for part in (hit.explain or {}).values()), default=0) or 1
    language, sources = validation.language(settings().LANGUAGE), _sources(request, found)
    hits = [
        {
            **sources[pk],
            "hit": hit,
            "text": markup.highlighted(hit.passage or hit.content, body["query"], language),
            "bars": [
                (name, part, round(100 * abs(part) / longest), explanations.SIGNALS.get(name, ""))
                for name, part in (hit.explain or {}).items()
                if abs(part) >= 0.005
            ],
        }
        for pk, hit in found[:HITS]
    ]
    return {"hits": hits, "has_more": len(found) > HITS, "degraded": found.degraded}


def _sources(request: Any, hits: list[tuple[Any, Any]]) -> dict[Any, dict[str, str]]:
    """What each hit is, who said it, and its page. A message's is its place in the conversation."""
    site = request.resolver_match.namespace
    said = Entry.objects.filter(pk__in=[pk for pk, hit in hits if hit.kind == "message"]).select_related(
        "user", "agent"
    )
    turns, opens_transcripts = said.in_bulk(), access.may(request, "view", Session)

    def source(pk: Any, hit: Hit) -> dict[str, str]:
        url, entry = reverse(f"{site}:memory_{KINDS[hit.kind].model_name}_change", args=[pk]), turns.get(pk)
        return {
            "kind": hit.kind.capitalize(),
            "url": transcripts.url_of(site, entry.session_id, pk) if entry and opens_transcripts else url,
            "whose": transcripts.Turn(entry).speaker if entry else hit.title or "",
        }

    return {pk: source(pk, hit) for pk, hit in hits}


def _snippets(request: Any, developer_id: Any, body: dict[str, Any], asked: dict[str, Any]) -> dict[str, str]:
    def call(name: str, given: dict[str, Any]) -> str:
        options = "".join(f", {option}={value!r}" for option, value in given.items() if option != "query")
        return f"store.{name}({given['query']!r}{options})"

    developer = (
        "" if developer_id == DEFAULT_DEVELOPER else f"developer={Developer.objects.get(pk=developer_id).name!r}"
    )
    connect = f"store = memory.connect({developer})"
    url, payload = shlex.quote(api_url(request, "search")), shlex.quote(json.dumps(body, ensure_ascii=False))
    return {
        "curl": f'curl {url} -H "Authorization: Bearer $KEY" \\\n  -d {payload}',
        "python": "\n".join([connect, f"context = {call('context', asked)}", f"hits = {call('search', body)}"]),
    }
