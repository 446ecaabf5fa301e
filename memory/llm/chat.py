"""Calls to an OpenAI-compatible chat server."""

from dataclasses import dataclass
from typing import Any

from memory.contract.conf import settings
from memory.contract.inputs import payloads
from memory.embedding import remote
from memory.llm.prompt import REPLY_SHARE, BadReply, Question

OPTIONS = ("response_format", "temperature", "max_completion_tokens")
FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")  # the codes of errors
STOPPED = {"length": "the reply was cut off at its limit", "content_filter": "a content filter stopped it"}


@dataclass(frozen=True)
class Reply:
    text: str
    declined: str | None  # why there is no whole answer
    prompt_tokens: int
    completion_tokens: int


class Chat:
    """Remembers which options the server refused, so that a job finds that out once."""

    def __init__(self) -> None:
        self.options = list(OPTIONS)

    def complete(self, question: Question) -> Reply:
        import openai  # slow to import

        try:
            reply = self._send(question)
            choice, usage = reply.choices[0], reply.usage
            counts = (
                min(max(int(n or 0), 0), 2**31 - 1)
                for n in ((usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0))
            )
            text = payloads.read({"content": choice.message.content}).text
            declined = "the model refused" if choice.message.refusal else STOPPED.get(choice.finish_reason)
            return Reply(text, declined, *counts)
        except openai.APIStatusError as error:
            if error.code in FILTERED:
                return Reply("", STOPPED["content_filter"], 0, 0)
            raise BadReply(f"the chat server answered {error.status_code}", remote.retry_after(error)) from error
        except openai.APIConnectionError as error:
            raise BadReply(f"the chat server did not answer: {error}") from error
        except (openai.APIError, AttributeError, IndexError, TypeError, ValueError) as error:
            raise BadReply("the chat server's reply is not a chat completion") from error

    def _send(self, question: Question) -> Any:
        import openai

        conf = settings()
        schema = {"name": "reply", "strict": True, "schema": question.schema}
        values: dict[str, Any] = {"response_format": {"type": "json_schema", "json_schema": schema}, "temperature": 0}
        values |= dict.fromkeys(["max_completion_tokens", "max_tokens"], int(conf.LLM_CONTEXT_TOKENS * REPLY_SHARE))
        with remote.client(conf.LLM_BASE_URL, conf.LLM_API_KEY, conf.LLM_TIMEOUT) as client:
            while True:
                options = {name: values[name] for name in self.options}
                try:
                    return client.chat.completions.create(model=conf.LLM_MODEL, messages=question.messages, **options)
                except openai.APIStatusError as error:
                    # Not every server says which option it refuses.
                    named = [name for name in self.options if name in error.message]
                    suspects = named or (self.options if error.status_code in (400, 422) else [])
                    if error.code in FILTERED or not suspects:
                        raise
                    self.options.remove(suspects[0])
                    if suspects[0] == "max_completion_tokens":  # older servers know it by this name
                        self.options.append("max_tokens")
