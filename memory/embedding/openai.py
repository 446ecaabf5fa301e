"""OpenAI's embeddings API, and servers that imitate it."""

import base64
import os
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import openai

from memory.conf import settings
from memory.embedding.base import Embedder
from memory.errors import EmbedderDown, EmbeddingError

MAX_INPUTS = 2048
MAX_RETRY_WAIT = 2.0  # a caller is waiting; longer pauses are the background retry's job
# Replies that may be about the texts sent. Any other status means the provider is unusable for now.
ABOUT_THE_INPUT = {400, 413, 422, 500}


class OpenAIEmbedder(Embedder):
    def __init__(self, model: str, dimensions: int | None) -> None:
        conf = settings()
        self.model = model
        self.dimensions = None if conf.EMBEDDING_SEND_DIMENSIONS is False else dimensions
        self.client = openai.OpenAI(
            # Local servers need no key, but the client insists on one.
            api_key=conf.EMBEDDING_API_KEY or os.environ.get("OPENAI_API_KEY") or "none",
            base_url=conf.EMBEDDING_BASE_URL,
            timeout=conf.EMBEDDING_TIMEOUT,
            max_retries=0,
        )

    def embed(self, texts: list[str]) -> Sequence[Any]:
        if len(texts) > MAX_INPUTS:
            return [*self.embed(texts[:MAX_INPUTS]), *self.embed(texts[MAX_INPUTS:])]
        try:
            return _decode(self._with_retry(texts), len(texts))
        except openai.APIStatusError as error:
            kind = EmbeddingError if error.status_code in ABOUT_THE_INPUT else EmbedderDown
            # Not the reply's own words: servers quote the text and the key in them.
            code = f" ({error.code})" if error.code else ""
            raise kind(f"the embedding server answered {error.status_code}{code}") from error
        except openai.APIConnectionError as error:
            raise EmbedderDown(f"the embedding server did not answer: {error}") from error

    def _with_retry(self, texts: list[str]) -> Any:
        try:
            return self._request(texts, self.dimensions)
        except openai.APIStatusError as error:
            if self._refuses_dimensions(error):
                reply = self._request(texts, None)
                self.dimensions = None
                return reply
            wait = _retry_wait(error)
            if wait is None:
                raise
        time.sleep(wait)
        return self._request(texts, self.dimensions)

    def _refuses_dimensions(self, error: openai.APIStatusError) -> bool:
        automatic = settings().EMBEDDING_SEND_DIMENSIONS is None
        blamed = any(word in error.message.lower() for word in ("dimension", "matryoshka"))
        return bool(self.dimensions) and automatic and blamed and error.status_code in (400, 422)

    def _request(self, texts: list[str], dimensions: int | None) -> Any:
        size: dict[str, Any] = {"dimensions": dimensions} if dimensions else {}
        # The raw reply, because the client's parser trusts `index` and the encoding asked for.
        return self.client.embeddings.with_raw_response.create(
            model=self.model, input=texts, encoding_format="float", **size
        ).http_response


def _retry_wait(error: openai.APIStatusError) -> float | None:
    headers = error.response.headers
    if error.status_code not in (408, 409, 429, 502, 503, 504) or error.type == "insufficient_quota":
        return None
    try:
        wait = float(headers.get("retry-after-ms", 0)) / 1000 or float(headers.get("retry-after", 0.25))
    except ValueError:
        return None
    return wait if 0 <= wait <= MAX_RETRY_WAIT and headers.get("x-should-retry") != "false" else None


def _decode(reply: Any, count: int) -> list[Any]:
    try:
        data = reply.json()["data"]
        indexes = [item.get("index") for item in data]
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
