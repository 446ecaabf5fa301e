"""OpenAI's embeddings API, and servers that imitate it."""

import base64
import json
import re
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import openai

from memory.contract.conf import settings
from memory.contract.errors import EmbedderDown, EmbedderTimeout, EmbeddingError
from memory.embedding import remote
from memory.embedding.base import Embedder, Tokenizer
from memory.text import tokens

MAX_INPUTS = 2048
MAX_TOKENS = 8191
MAX_RETRY_WAIT = 2.0  # a caller is waiting; longer pauses are the background retry's job
# Replies that may be about the texts sent. Any other status means the provider is unusable for now.
ABOUT_THE_INPUT = {400, 413, 422, 500}


class OpenAIEmbedder(Embedder):
    def __init__(self, model: str, dimensions: int | None) -> None:
        conf = settings()
        self.model = model
        self.client = remote.client(conf.EMBEDDING_BASE_URL, conf.EMBEDDING_API_KEY, conf.EMBEDDING_TIMEOUT)
        self.options: dict[str, Any] = {"encoding_format": "float"}
        if dimensions and conf.EMBEDDING_SEND_DIMENSIONS is not False:
            self.options["dimensions"] = dimensions

    def embed(self, texts: list[str]) -> Sequence[Any]:
        if len(texts) > MAX_INPUTS:
            return [*self.embed(texts[:MAX_INPUTS]), *self.embed(texts[MAX_INPUTS:])]
        try:
            return _decode(self._with_retry(texts, self.options), len(texts))
        except openai.APIStatusError as error:
            # We leave out the reply's own message, since servers quote the text and the API key in it.
            message = f"the embedding server answered {error.status_code}{f' ({error.code})' if error.code else ''}"
            if error.status_code in ABOUT_THE_INPUT or _is_too_large(error):
                raise EmbeddingError(message) from error
            failure = EmbedderDown(message)
            failure.retry_after = remote.retry_after(error)
            raise failure from error
        except openai.APIConnectionError as error:
            kind = EmbedderTimeout if isinstance(error, openai.APITimeoutError) else EmbedderDown
            raise kind(f"the embedding server did not answer: {error}") from error

    def tokenizer(self) -> Tokenizer | None:
        """Only OpenAI's own models are known."""
        return Tokenizer(tokens.count, MAX_TOKENS) if re.match("text-embedding-(3|ada)", self.model) else None

    def _with_retry(self, texts: list[str], options: dict[str, Any], may_wait: bool = True) -> Any:
        try:
            # The raw reply, because the client's parser trusts `index` and the encoding asked for.
            reply = self.client.post(
                "/embeddings", body={"model": self.model, "input": texts, **options}, cast_to=bytes
            )
        except openai.APIStatusError as error:
            if refused := _refused_option(error, options):
                return self._with_retry(texts, {name: options[name] for name in options if name != refused}, may_wait)
            if not may_wait or (wait := _brief_wait(error)) is None:
                raise
            time.sleep(wait)
            return self._with_retry(texts, options, may_wait=False)
        self.options = options
        return reply


def _refused_option(error: openai.APIStatusError, options: dict[str, Any]) -> str | None:
    blamed = {"encoding_format": "encoding.format", "dimensions": "dimension|matryoshka"}
    if settings().EMBEDDING_SEND_DIMENSIONS:
        del blamed["dimensions"]
    named = (name for name, words in blamed.items() if name in options and re.search(words, error.message.lower()))
    return next(named, None) if error.status_code in (400, 422) else None


def _is_too_large(error: openai.APIStatusError) -> bool:
    """More than a minute's quota in one request, which no wait would mend."""
    return error.status_code == 429 and "too large" in error.message.lower()


def _brief_wait(error: openai.APIStatusError) -> float | None:
    if error.status_code not in (408, 409, 429, 502, 503, 504) or error.type == "insufficient_quota":
        return None
    wait = remote.retry_after(error) or 0.25
    is_futile = _is_too_large(error) or error.response.headers.get("x-should-retry") == "false"
    return None if is_futile or wait > MAX_RETRY_WAIT else wait


def _decode(reply: Any, count: int) -> list[Any]:
    try:
        data = json.loads(reply)["data"]
        indexes = [item.get("index") or 0 for item in data]  # some servers leave out a 0
        vectors = [item["embedding"] for item in data]
        vectors = [np.frombuffer(base64.b64decode(v), "<f4") if isinstance(v, str) else v for v in vectors]
        distinct = set(indexes)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise EmbeddingError("the embedding server's reply is not a list of embeddings") from error
    if len(vectors) != count:
        raise EmbeddingError(f"the embedding server returned {len(vectors)} vectors for {count} texts")
    if len(distinct) == 1:
        return vectors
    if distinct != set(range(count)):
        raise EmbeddingError("the embedding server's `index` values do not match the texts sent")
    by_index = dict(zip(indexes, vectors, strict=True))
    return [by_index[i] for i in range(count)]
