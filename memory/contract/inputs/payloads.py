"""Reads a chat item of any provider: Chat Completions, the Responses API, Anthropic, Gemini, LangChain or Pydantic AI.

An item is kept whole as its *payload*. The rules go by the words in a part's type, so they suit most new types.
"""

import copy
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, get_args

from memory.contract import validation
from memory.types import Json, Role

ROLES = {
    **{role: role for role in get_args(Role)},
    **{"human": "user", "ai": "assistant", "request": "user", "response": "assistant", "model": "assistant"},
}
RESULT = re.compile(r"(_output|[_-]result|-return|retry-prompt|approval_response)$")
CALL = re.compile(r"(call|tool_use|approval_request)$|^dynamic-tool$|^tool-(?!return$|result$)")
REASONING = re.compile("reasoning|thinking|compaction")
BINARY = re.compile("(?<![a-z])(image|audio|video|file|binary|screenshot|document)(?![a-z])")
TEXT_KINDS = ("text", "input_text", "output_text", "text-plain", "text-content")
INSTRUCTING = ("system", "developer")
# What Pydantic AI puts into a request beside the user's words.
FROM_THE_FRAMEWORK = re.compile("system-prompt|retry-feedback|state|instruction.*|capability.*|.*-delta")
# Gemini's parts have no type, but one of these keys.
GEMINI_KINDS = {
    **dict.fromkeys(["functionCall", "function_call"], "function-call"),
    **dict.fromkeys(["functionResponse", "function_response"], "function-result"),
    "thought": "thinking",
}
SPOKEN_KEYS = ("text", "content", "parts", "output", "refusal", "audio", "transcript")
ID_KEYS = ("call_id", "tool_call_id", "tool_use_id", "approval_request_id", "id")
ARGUMENT_KEYS = ("arguments", "args", "input")
# These keys hold what a provider needs back unchanged, or what is not text.
OPAQUE = re.compile(
    r"(.*_)?(ids?|type|kind|role|signature|url|uri|data|base64|status|model|name|timestamp|format|detail|phase)"
    r"|(finish|stop)_reason|encrypted.*|.*[sS]ignatures?_*|lc|namespace|outcome|state|model_provider|output_version|service_tier"
)

# A typed part has one of these. JSON of a tool's own may have a `type` too.
BODY_KEYS = {"text", "source", "data", "base64", "url", "image_url", "file", "file_id", "file_data", "file_url"}


class Place(NamedTuple):
    """Where a text stands in an item."""

    owner: Any  # a dict or a list
    key: Any
    is_result: bool  # whether it is a tool's result, whatever the role of its message

    @property
    def text(self) -> str:
        value = self.owner[self.key]
        return validation.clean_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


class Reading(NamedTuple):
    role: str
    name: str
    text: str  # what was said, or a tool's result
    calls: frozenset[str]  # the ids of the tool calls that it makes
    answers: frozenset[str]  # the ids of the tool calls whose results it holds
    is_reasoning: bool


def read(item: Json) -> Reading:
    if item.keys() == {"role", "content"} and isinstance(item["content"], str):  # as most are
        return Reading(_role(item), "", validation.clean_text(item["content"]), frozenset(), frozenset(), False)
    message = unwrapped(item)
    results = [part for part in (message, *parts_of(message)) if is_result(part)]
    made = frozenset(filter(None, map(call_id, calls_in(message))))
    name = message.get("name") if not CALL.search(kind_of(message)) else None
    return Reading(
        _role(message),
        name if isinstance(name, str) else "",
        "\n".join(filter(None, (place.text for place in spoken(message)))),
        made,
        frozenset(filter(None, map(call_id, results))) - made,
        kind_of(message) == "reasoning",
    )


def words_and_results(item: Json) -> tuple[str, list[str]]:
    """What its speaker said, and apart from that the results of tools that it carries."""
    places = list(spoken(unwrapped(item)))
    words = "\n".join(place.text for place in places if not place.is_result)
    return words, [place.text for place in places if place.is_result]


def roles(item: Json) -> set[str]:
    """Every role that a provider or a framework could take to be speaking in this item."""
    message = unwrapped(item)
    inner = {
        "tool": any(place.is_result for place in spoken(message)),
        "system": any(map(instructs, parts_of(message))),
        "assistant": bool(calls_in(message)),
    }
    claimed = {kind_of(message), str(message.get("role") or "")} - {"", "message", "chat"}
    return {
        _role(message),
        *(ROLES.get(name, "assistant") for name in claimed if not RESULT.search(name)),
        *(role for role, speaks in inner.items() if speaks),
    }


def without_instructions(item: Json) -> Json:
    """A copy without the operator's instructions, which Pydantic AI keeps inside the user's turn."""
    kept = {name: value for name, value in item.items() if name != "instructions"}
    if isinstance(parts := item.get("parts"), list):
        kept["parts"] = [part for part in parts if not instructs(part)]
    return kept


def instructs(part: Any) -> bool:
    return isinstance(part, dict) and bool(FROM_THE_FRAMEWORK.fullmatch(kind_of(part)))


def tool_calls(item: Json) -> list[tuple[str, Any]]:
    """The name and the arguments of each."""
    found = []
    for call in calls_in(unwrapped(item)):
        fields = call | _body(call)
        name = fields.get("name") or fields.get("tool_name") or kind_of(call)
        found.append((str(name), next((fields[key] for key in (*ARGUMENT_KEYS, "action") if key in fields), "")))
    return found


def call_text(name: str, arguments: Any) -> str:
    with suppress(ValueError, RecursionError):
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return f"{name}({validation.clean_text(written)})"


def calls_in(message: Json) -> list[Json]:
    return [part for part in (message, *parts_of(message)) if CALL.search(kind_of(part))] + _dicts(
        message.get("tool_calls")
    )


def unwrapped(item: Json) -> Json:
    """The message itself, which LangChain's two serialised forms put one level down."""
    for key in ("data", "kwargs"):
        if isinstance(inner := item.get(key), dict) and "content" in inner and "content" not in item:
            return inner if "type" in inner else {"type": item.get("type"), **inner}
    return item


def kind_of(part: Json) -> str:
    kind = part.get("type") or part.get("part_kind") or part.get("kind")
    if kind is None and "role" not in part:
        kind = next((kind for key, kind in GEMINI_KINDS.items() if part.get(key)), None)
    return kind.lower().removesuffix("messagechunk") if isinstance(kind, str) else ""


def copied(item: Json) -> tuple[Json, Json]:
    """A copy to edit, and the message itself in it."""
    item = copy.deepcopy(item)
    return item, item if unwrapped(item) is item else item.get("data") or item["kwargs"]


def with_text(item: Json, text: str) -> Json:
    """A copy with its text replaced. Attachments and tool calls stay; reasoning goes, as it may quote the old text."""
    item, message = copied(item)
    places = list(spoken(message))
    for n, (owner, key, _) in enumerate(places):
        owner[key] = "" if n else text
    if not places:
        parts = message.get("content")
        message["content"] = [{"type": "text", "text": text}, *parts] if isinstance(parts, list) else text
    emptied = [id(owner) for owner, *_ in places[1:] if not is_result(owner) and isinstance(owner, dict)]
    for key in ("content", "parts"):
        if isinstance(message.get(key), list):
            message[key] = [
                part
                for part in message[key]
                if part != ""
                and id(part) not in emptied
                and not (isinstance(part, dict) and REASONING.search(kind_of(part)))
            ]
    for owner in (message, message.get("additional_kwargs") or {}):
        for key in [key for key in owner if REASONING.match(key)]:
            del owner[key]
    return item


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with `change` applied to each text, and to the JSON that a tool takes or gives."""
    if isinstance(value, list):
        return [mapped(member, change) for member in value]
    if not isinstance(value, dict):
        return change(value) if isinstance(value, str) else value
    return {key: _mapped_member(value, key, change) for key in value}


def texts_in(value: Any) -> list[str]:
    """All that `mapped` would change."""
    found: list[str] = []

    def note(text: Any) -> Any:
        found.append(str(text))
        return text

    mapped(value, note)
    return found


def _mapped_member(owner: Json, key: str, change: Callable[[Any], Any]) -> Any:
    member = owner[key]
    if key in ARGUMENT_KEYS and isinstance(member, str):
        # Arguments are changed as parsed JSON, since changing the string could break its syntax.
        with suppress(json.JSONDecodeError):
            changed = change(parsed := json.loads(member))
            return member if changed == parsed else json.dumps(changed, ensure_ascii=False)
    is_free_form = key in (*ARGUMENT_KEYS, "metadata", "artifact", "response") or (
        key in SPOKEN_KEYS and is_result(owner) and not _is_parts(member)
    )
    is_text_anyway = (key == "data" and kind_of(owner) == "text") or (key == "name" and _role(owner) == "user")
    is_a_long_number = type(member) is int and member >= 10**6 and not re.search("created|time|_at$", key)
    if is_free_form or is_text_anyway or (is_a_long_number and not OPAQUE.fullmatch(key)):
        return change(member)
    if OPAQUE.fullmatch(key) and not (key == "data" and isinstance(member, dict)):
        return member
    return member if key == "result" and BINARY.search(kind_of(owner)) else mapped(member, change)


def _role(message: Json) -> str:
    kind, parts = kind_of(message), parts_of(message)
    named = ROLES.get(str(message.get("role"))) or ROLES.get(kind)
    if named == "user" and parts and all(is_result(part) or instructs(part) for part in parts):
        return "tool" if any(map(is_result, parts)) else "system"
    if named or "role" in message or ("content" in message and not kind):
        return named or "user"
    return "tool" if RESULT.search(kind) else "assistant"


def spoken(part: Json, in_result: bool = False) -> Iterator[Place]:
    kind = kind_of(part)
    if REASONING.search(kind) or (BINARY.search(kind) and not is_result(part)):
        return
    # A call that the provider has run itself holds its own output.
    in_result = in_result or is_result(part) or bool(CALL.search(kind))
    if kind == "function-result" and "response" in _body(part):
        yield Place(_body(part), "response", True)
    for key in SPOKEN_KEYS:
        value = part.get(key)
        if is_result(part) and value is not None and not _is_parts(value):
            yield Place(part, key, in_result)
        elif isinstance(value, str):
            yield from [Place(part, key, in_result)] if value and key != "audio" else ()
        elif isinstance(value, dict):
            yield from spoken(value, in_result)
        elif isinstance(value, list):
            # A system prompt that comes with the user's words is not theirs.
            is_mixed = len(set(map(instructs, _dicts(value)))) > 1
            for n, member in enumerate(value):
                if isinstance(member, str):
                    yield Place(value, n, in_result)
                elif isinstance(member, dict) and not (is_mixed and instructs(member)):
                    yield from spoken(member, in_result)


def _is_parts(value: Any) -> bool:
    """Whether a tool's result is typed parts, and not JSON of the tool's own."""
    return any(
        (kind_of(member) in TEXT_KINDS or BINARY.search(kind_of(member))) and BODY_KEYS & member.keys()
        for member in _dicts(value if isinstance(value, list) else [value])
    )


def is_result(part: Any) -> bool:
    return isinstance(part, dict) and (
        bool(RESULT.search(kind_of(part))) or kind_of(part) == "tool" or part.get("role") in ("tool", "function")
    )


def parts_of(message: Json) -> list[Json]:
    return _dicts(message.get("content")) + _dicts(message.get("parts"))


def _dicts(value: Any) -> list[Json]:
    return [dict(member) for member in value if isinstance(member, Mapping)] if isinstance(value, list) else []


def call_id(part: Json) -> str | None:
    found = [*map(part.get, ID_KEYS), _body(part).get("id"), _body(part).get("name")]
    return next((each for each in found if isinstance(each, str)), None)


def _body(part: Json) -> Json:
    """Where Chat Completions and Gemini keep a call's name and its arguments or result."""
    return next((part[key] for key in ("function", *GEMINI_KINDS) if isinstance(part.get(key), dict)), {})


def dumps(item: Json) -> str:
    """The item as exact JSON text. `jsonb` would reorder its keys and refuse NUL."""
    text = json.dumps(item, ensure_ascii=False, separators=(",", ":"))
    return json.dumps(item, separators=(",", ":")) if validation.UNSTORABLE.search(text) else text
