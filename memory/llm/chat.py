"""One call to an OpenAI-compatible chat server."""

import os
from dataclasses import dataclass
from typing import Any

from memory.conf import settings
from memory.llm.prompt import BadReply


@dataclass(frozen=True)
class Reply:
    text: str
    was_cut_off: bool
    prompt_tokens: int
    completion_tokens: int


def complete(messages: Any) -> Reply:
    import openai  # slow to import

    conf = settings()
    key = conf.LLM_API_KEY or os.environ.get("OPENAI_API_KEY") or "none"
    try:
        with openai.OpenAI(api_key=key, base_url=conf.LLM_BASE_URL, timeout=conf.LLM_TIMEOUT, max_retries=0) as client:
            reply = client.chat.completions.create(model=conf.LLM_MODEL, messages=messages)
        choice, usage = reply.choices[0], reply.usage
        counts = (
            min(max(int(n or 0), 0), 2**31 - 1)
            for n in ((usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0))
        )
        return Reply(str(choice.message.content or ""), choice.finish_reason == "length", *counts)
    except openai.APIStatusError as error:
        raise BadReply(f"the chat server answered {error.status_code}") from error
    except openai.APIConnectionError as error:
        raise BadReply(f"the chat server did not answer: {error}") from error
    except (openai.APIError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise BadReply("the chat server's reply is not a chat completion") from error
