"""Changes a chat item of any provider for one request. Each function gives a copy, or `None` if nothing is left."""

from collections.abc import Callable, Collection
from typing import Any

from memory.contract.inputs import payloads
from memory.contract.inputs.payloads import kind_of
from memory.types import Json

# Those that the caller must answer. A provider runs the others itself.
CLIENT_CALLS = ("tool_use", "tool-call", "tool_call", "function-call", "function", "")
LISTS = ("content", "parts", "tool_calls")


def with_recall(item: Json, text: str) -> Json:
    """Before the user's words, and after any results of tools, which must come first."""
    item, message = payloads.copied(item)
    key = "parts" if isinstance(message.get("parts"), list) else "content"
    if not isinstance(parts := message.get(key), list):
        message[key] = f"{text}\n\n{parts or ''}"
        return item
    at = next((n for n, part in enumerate(parts) if not (payloads.is_result(part) or payloads.instructs(part))), 0)
    like = parts[at] if parts and isinstance(parts[at], dict) else {"type": "text"}
    if "part_kind" in like:
        part = {"part_kind": "user-prompt", "content": text, **{key: like[key] for key in like.keys() & {"timestamp"}}}
    elif "type" in like:
        part = {"type": "input_text" if kind_of(like).startswith("input_") else "text", "text": text}
    else:
        part = {"text": text}
    parts.insert(at, part)
    return item


def without_thinking(item: Json) -> Json | None:
    """Leaves out Claude's thinking blocks, which are bound to all that came before them. Other reasoning is not."""

    def is_bound(part: Json) -> bool:
        is_signed = part.get("signature") or (part.get("extras") or {}).get("signature")
        is_claudes = not str(part.get("provider_name")).startswith(("openai", "azure", "google"))
        kind = kind_of(part)
        return kind == "redacted_thinking" or (kind in ("thinking", "reasoning") and bool(is_signed) and is_claudes)

    return _without(item, is_bound)


def calls_to_answer(item: Json) -> set[str]:
    calls = payloads.calls_in(payloads.unwrapped(item))
    ours = (call for call in calls if kind_of(call) in CLIENT_CALLS or "call_id" in call)
    return set(filter(None, map(payloads.call_id, ours)))


def without_calls(item: Json, ids: Collection[str]) -> Json | None:
    """Without these calls, or the results of them."""

    def is_one(part: Json) -> bool:
        # Pydantic AI gives an id even to a request to retry that answers no call.
        if kind_of(part) == "retry-prompt" and not part.get("tool_name"):
            return False
        is_call = payloads.CALL.search(kind_of(part)) or "function" in part or "args" in part
        return bool(is_call or payloads.is_result(part)) and payloads.call_id(part) in ids

    return None if is_one(payloads.unwrapped(item)) else _without(item, is_one)


def with_results_cut(item: Json, cut: Callable[[str], str]) -> Json:
    item, message = payloads.copied(item)
    for place in list(payloads.spoken(message, payloads.read(item).role == "tool")):
        if place.is_result and (text := cut(place.text)) != place.text:
            place.owner[place.key] = {"output": text} if place.key == "response" else text
    return item


def without_arguments(item: Json) -> Json:
    """Each call stays, since its result needs it, but has no arguments."""

    def emptied(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(emptied, value))
        if not isinstance(value, dict):
            return value
        found = {key: emptied(member) for key, member in value.items()}
        return found | {
            key: "{}" if isinstance(found[key], str) else {} for key in payloads.ARGUMENT_KEYS if key in found
        }

    return emptied(item)


def only_instructions(item: Json) -> Json | None:
    """The system prompt, which Pydantic AI keeps inside the first request."""
    if payloads.read(item).role in payloads.INSTRUCTING:
        return item
    has_one = any(kind_of(part) == "system-prompt" for part in payloads.parts_of(item))
    return _without(item, lambda part: kind_of(part) != "system-prompt") if has_one else None


def _without(item: Json, is_unwanted: Callable[[Json], bool]) -> Json | None:
    """The item itself if it has no such part."""
    found = payloads.unwrapped(item)
    if not any(isinstance(part, dict) and is_unwanted(part) for key in LISTS for part in _listed(found, key)):
        return item
    item, message = payloads.copied(item)
    for owner in (message, message.get("additional_kwargs") or {}):
        for key in (key for key in LISTS if _listed(owner, key)):
            owner[key] = [part for part in owner[key] if not (isinstance(part, dict) and is_unwanted(part))]
        if owner.get("tool_calls") == []:
            del owner["tool_calls"]
    return item if any(map(message.get, LISTS)) else None


def _listed(message: Json, key: str) -> list[Json]:
    return message[key] if isinstance(message.get(key), list) else []
