"""Calls to an OpenAI-compatible chat server."""

from dataclasses import dataclass
from typing import Any

from memory.contract.conf import settings
from memory.contract.inputs import payloads
from memory.embedding import remote
from memory.llm.prompt import BadReply, Question

OPTIONS = ("response_format", "temperature")


@dataclass(frozen=True)
class Reply:
    text: str
    was_cut_off: bool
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
            return Reply(text, choice.finish_reason == "length", *counts)
        except openai.APIStatusError as error:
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
        with remote.client(conf.LLM_BASE_URL, conf.LLM_API_KEY, conf.LLM_TIMEOUT) as client:
            while True:
                options = {name: values[name] for name in self.options}
                try:
                    return client.chat.completions.create(model=conf.LLM_MODEL, messages=question.messages, **options)
                except openai.APIStatusError as error:
                    # Not every server says which option it refuses.
                    named = [name for name in self.options if name in error.message]
                    if not (suspects := named or (self.options if error.status_code in (400, 422) else [])):
                        raise
                    self.options.remove(suspects[0])
