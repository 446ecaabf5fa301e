"""A model's replies and a caller's messages, in the shape of each provider."""

import json
from dataclasses import dataclass
from uuid import uuid4

from harness import rules


@dataclass(frozen=True)
class Call:
    id: str
    name: str = "look"
    arguments: str = '{"at": "x"}'


class ChatCompletions:
    rule = staticmethod(rules.chat_completions)

    def body(self, messages):
        return {"messages": [{"role": "system", "content": "Be brief."}, *messages]}

    def user(self, text):
        return {"role": "user", "content": text}

    def reply(self, body, text, calls):
        made = [{"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}} for c in calls]
        return [{"role": "assistant", "content": text} | ({"tool_calls": made} if calls else {})]

    def results(self, calls, text):
        return [{"role": "tool", "tool_call_id": call.id, "content": text} for call in calls]

    def response(self, items):
        choice = {
            "index": 0,
            "message": items[0],
            "finish_reason": "tool_calls" if "tool_calls" in items[0] else "stop",
        }
        return {"id": uuid4().hex, "created": 1, "model": "any", "object": "chat.completion", "choices": [choice]}


class Responses(ChatCompletions):
    rule = staticmethod(rules.responses)

    def body(self, messages):
        return {"input": messages}

    def user(self, text):
        return {"role": "user", "content": [{"type": "input_text", "text": text}]}

    def reply(self, body, text, calls):
        id = f"rs_{uuid4().hex}"
        content = [{"type": "output_text", "text": text, "annotations": []}]
        made = [{"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments} for c in calls]
        made = made or [{"type": "message", "role": "assistant", "status": "completed", "content": content}]
        made[0]["id"] = f"fc_after_{id}"
        return [{"type": "reasoning", "id": id, "summary": []}, *made]

    def results(self, calls, text):
        return [{"type": "function_call_output", "call_id": call.id, "output": text} for call in calls]

    def response(self, items):
        return {
            "id": uuid4().hex,
            "created_at": 1,
            "model": "any",
            "object": "response",
            "status": "completed",
            "output": items,
        }


class Anthropic(ChatCompletions):
    rule = staticmethod(rules.anthropic)

    def body(self, messages):
        return {"system": "Be brief.", "messages": messages}

    def reply(self, body, text, calls):
        parts = [{"type": "thinking", "thinking": "Hm.", "signature": rules.signature(body)}]
        parts += [{"type": "text", "text": text}] if text else []
        parts += [{"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)} for c in calls]
        return [{"role": "assistant", "content": parts}]

    def results(self, calls, text):
        return [
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": c.id, "content": text} for c in calls]}
        ]

    def response(self, items):
        reason = "tool_use" if items[0]["content"][-1]["type"] == "tool_use" else "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        return items[0] | {"id": uuid4().hex, "type": "message", "model": "any", "stop_reason": reason, "usage": usage}


class Gemini(ChatCompletions):
    rule = staticmethod(rules.gemini)

    def body(self, messages):
        return {"contents": messages}

    def user(self, text):
        return {"role": "user", "parts": [{"text": text}]}

    def reply(self, body, text, calls):
        parts = [{"text": "Hm.", "thought": True}, *([{"text": text}] if text else [])]
        parts += [{"functionCall": {"name": c.id, "args": json.loads(c.arguments)}} for c in calls]
        return [{"role": "model", "parts": parts}]

    def results(self, calls, text):
        return [
            {"role": "user", "parts": [{"functionResponse": {"name": c.id, "response": {"r": text}}} for c in calls]}
        ]


SHAPES = {"completions": ChatCompletions(), "responses": Responses(), "messages": Anthropic(), "gemini": Gemini()}


def think_and_call(provider, tool=None):
    """Has the loopback provider think before each reply, and call the tool once in each turn."""

    def answer(body):
        shape = SHAPES[provider.paths[-1].partition("?")[0].rpartition("/")[2]]
        last = json.dumps((body.get("messages") or body["input"])[-1])
        calls = [Call(f"call_{uuid4().hex}", tool)] if tool and "call_" not in last else []
        return shape.response(shape.reply(body, None if calls else "Noted.", calls))

    provider.answer = answer
