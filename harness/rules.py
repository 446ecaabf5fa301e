"""What the model providers document that they refuse. Each function gives the reason, or `None`."""

import hashlib
import json
from itertools import groupby


def chat_completions(body):
    waiting = set()
    for n, message in enumerate(body["messages"]):
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return f"messages.{n}: a tool's message must answer a call of the message before it"
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            return f"messages.{n}: the calls {waiting} have no result"
        if message.get("tool_calls") == [] or (message.get("content") is None and not message.get("tool_calls")):
            return f"messages.{n}: is empty"
        waiting = {call["id"] for call in message.get("tool_calls") or ()}
    return f"the calls {waiting} have no result" if waiting else None if body["messages"] else "there are no messages"


def responses(body):
    """An id such as `fc_after_rs_1` says which reasoning the item was made with, as the real server knows."""
    items, waiting, thought = body["input"], set(), set()
    for n, item in enumerate([] if isinstance(items, str) else items):
        kind, after = item.get("type", "message"), items[n + 1] if n + 1 < len(items) else {}
        if kind == "reasoning":
            thought.add(item["id"])
            if after.get("type") != "function_call" and after.get("role") != "assistant":
                return f"input.{n}: reasoning was provided without its required following item"
        if (needs := (item.get("id") or "").partition("_after_")[2]) and needs not in thought:
            return f"input.{n}: was provided without its required reasoning item"
        if kind == "function_call":
            waiting.add(item["call_id"])
        elif kind == "function_call_output":
            if item["call_id"] not in waiting:
                return f"input.{n}: no tool call found for this output"
            waiting.remove(item["call_id"])
        elif item.get("role") == "user" and any(part["type"] == "text" for part in _parts(item) if "bare" not in part):
            return f"input.{n}: a user's text must have the type input_text"
    return f"no output found for the calls {waiting}" if waiting else None if items else "the input is empty"


def anthropic(body):
    if body.get("thread"):  # the server holds the earlier messages
        return None
    if any(not message["content"] or message["role"] == "system" for message in body["messages"]):
        return "a message is empty, or has the role system"
    turns, waiting = _turns(body["messages"]), set()
    if not turns or turns[0][0] != "user" or turns[-1][0] != "user":
        return "the messages must start and end with the role user"
    for n, (role, parts) in enumerate(turns):
        if any(part["type"] == "text" and not part["text"] for part in parts):
            return f"messages.{n}: text content blocks must be non-empty"
        results = [part["tool_use_id"] for part in parts if part["type"] == "tool_result"]
        if role == "user" and (
            set(results) != waiting or any(p["type"] != "tool_result" for p in parts[: len(results)])
        ):
            return f"messages.{n}: each tool_use needs its tool_result first in the next message, and no other may come"
        waiting = {part["id"] for part in parts if part["type"] == "tool_use"}
        for at, part in enumerate(parts):
            before = [*turns[:n], *([(role, parts[:at])] if at else [])]
            if part["type"] == "thinking" and part["signature"] != _signature(body, before):
                return f"messages.{n}: the thinking block is bound to a prefix that has changed"
    return None


def signature(body):
    """For the thinking block of the reply to this request."""
    return _signature(body, _turns(body["messages"]))


def _signature(body, turns):
    keys = ("type", "text", "thinking", "id", "name", "input", "tool_use_id", "content")
    seen = [[role, [[part.get(key) for key in keys] for part in parts]] for role, parts in turns]
    return hashlib.sha256(
        json.dumps([body.get("system"), body.get("tools"), seen], sort_keys=True).encode()
    ).hexdigest()


def _turns(messages):
    """Anthropic joins the messages of one role that follow each other."""
    return [
        (role, [part for message in group for part in _parts(message)])
        for role, group in groupby(messages, lambda message: message["role"])
    ]


def _parts(message):
    content = message["content"]
    return [{"type": "text", "text": content, "bare": True}] if isinstance(content, str) else content


def gemini(body):
    contents, waiting = body["contents"], []
    if not contents or contents[0]["role"] != "user" or contents[-1]["role"] != "user":
        return "the contents must start and end with the role user"
    for n, content in enumerate(contents):
        if not content["parts"] or any("type" in part for part in content["parts"]):
            return f"contents.{n}: has no parts, or an unknown field"
        calls, results = (
            [p[key]["name"] for p in content["parts"] if key in p] for key in ("functionCall", "functionResponse")
        )
        if sorted(results) != sorted(waiting):
            return f"contents.{n}: a function's response must come immediately after its call, one for each"
        if calls and contents[n - 1]["role"] != "user":
            return f"contents.{n}: a function call must come immediately after a user's turn or a function's response"
        waiting = calls
    return None


BY_PATH = {"completions": chat_completions, "responses": responses, "messages": anthropic, "generateContent": gemini}
