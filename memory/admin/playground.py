"""Runs a search as an agent would, and shows why each hit ranks where it does."""

import json
import shlex
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.urls import NoReverseMatch, reverse

from memory import validation
from memory.admin import access, markup
from memory.admin.choosing import OwnersForm
from memory.conf import settings
from memory.errors import InvalidInput
from memory.inputs.base import parse
from memory.inputs.reading import ContextRequest, Search
from memory.models import Block, Developer
from memory.models.base import DEFAULT_DEVELOPER
from memory.models.passages import SOURCES
from memory.services import context, records, search

MODES = {"hybrid": "Hybrid", "text": "Keyword", "vector": "Vector"}
HITS = 8


class OptionalJson(forms.JSONField):
    def prepare_value(self, value: Any) -> Any:
        return "" if value is None else super().prepare_value(value)


class PlaygroundForm(OwnersForm):
    query = forms.CharField(required=False, widget=forms.SearchInput({"placeholder": "What would the agent ask?"}))
    alpha = forms.FloatField(
        required=False, min_value=0, max_value=1, widget=forms.NumberInput({"step": "any", "placeholder": "default"})
    )
    as_of = forms.DateTimeField(required=False, widget=forms.DateTimeInput({"type": "datetime-local"}))
    filter = OptionalJson(required=False, widget=forms.TextInput({"placeholder": '{"source": "chat"}'}))
    max_tokens = forms.IntegerField(
        label="Context tokens", required=False, min_value=1, widget=forms.NumberInput({"placeholder": 2000})
    )
    field_order = ["query"]


def view(model_admin: Any, request: Any) -> Any:
    kinds = [kind for kind, model in records.MODELS.items() if access.may(request, "view", model)]
    if not kinds:
        raise PermissionDenied
    asked = "query" in request.GET
    form = PlaygroundForm(request, model_admin.admin_site, request.GET if asked else None, initial=request.GET.dict())
    results = {}
    if asked and form.is_valid():
        try:
            results = _results(request, form, kinds)
        except InvalidInput as error:
            form.add_error(None, str(error))
    return model_admin.page(request, "playground", "Search playground", form=form, **results)


def _results(request: Any, form: PlaygroundForm, kinds: list[str]) -> dict[str, Any]:
    data = form.cleaned_data
    given = {
        "query": data["query"],
        **form.owners,
        "filter": data["filter"],
        "as_of": data["as_of"] and data["as_of"].isoformat(),
    }
    shared = {name: value for name, value in given.items() if value or name == "query"}
    body = shared | ({} if data["alpha"] is None else {"alpha": data["alpha"]})
    recalled = None
    if access.may(request, "view", Block, *records.MODELS.values()):
        recalled = context.build(
            form.developer_id,
            parse(ContextRequest, shared | {"max_tokens": data["max_tokens"] or 2000}),
            refresh_ttl=False,
        )
    modes = {mode: title for mode, title in MODES.items() if mode != "vector" or settings().EMBEDDER != "none"}
    columns = [
        {"title": title, **_column(form.developer_id, body | {"mode": mode, "kinds": kinds})}
        for mode, title in modes.items()
    ]
    return {"columns": columns, "recalled": recalled, **_snippets(request, form.developer_id, body)}


def _column(developer_id: Any, body: dict[str, Any]) -> dict[str, Any]:
    found = search.search_with_keys(
        developer_id, parse(Search, {**body, "limit": HITS, "explain": True, "refresh_ttl": False})
    )
    longest = max((abs(part) for _, hit in found for part in (hit.explain or {}).values()), default=0) or 1
    language = validation.language(settings().LANGUAGE)
    hits = [
        {
            "hit": hit,
            "page": f"admin:memory_{SOURCES[hit.kind]}_change",
            "pk": pk,
            "text": markup.highlighted(hit.passage or hit.content, body["query"], language),
            "bars": [
                (name, part, round(100 * abs(part) / longest))
                for name, part in (hit.explain or {}).items()
                if abs(part) >= 0.005
            ],
        }
        for pk, hit in found
    ]
    return {"hits": hits, "degraded": found.degraded}


def _snippets(request: Any, developer_id: Any, body: dict[str, Any]) -> dict[str, str]:
    try:
        url = request.build_absolute_uri(reverse("memory:search"))
    except NoReverseMatch:  # the host has not included our routes
        url = "$MEMORY_URL/search"
    developer = (
        "" if developer_id == DEFAULT_DEVELOPER else f"developer={Developer.objects.get(pk=developer_id).name!r}"
    )
    payload = shlex.quote(json.dumps(body, ensure_ascii=False))
    options = "".join(f", {name}={value!r}" for name, value in body.items() if name != "query")
    return {
        "curl": f'curl {shlex.quote(url)} -H "Authorization: Bearer $KEY" \\\n  -d {payload}',
        "python": f"store = memory.connect({developer})\nhits = store.search({body['query']!r}{options})",
    }
