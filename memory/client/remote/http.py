"""Sends a request, and again while that may help. A write has an idempotency key, so a repeat changes nothing."""

import json
import os
import random
import uuid
from contextlib import suppress
from itertools import count
from time import sleep
from typing import IO, Any

import httpx

from memory.client.remote import encoding
from memory.errors import InvalidInput, MemoryStoreError, Unavailable
from memory.providers import seconds_to_wait

RETRIED = (408, 429, 502, 503, 504)
FIRST_PAUSE = 0.25  # seconds; it doubles
LONGEST_PAUSE = 60  # a server that asks for more gets no retry


class Http:
    def __init__(self, url: str, api_key: str | None, timeout: float, retries: int) -> None:
        api_key = (api_key or os.environ.get("MEMORY_API_KEY") or "").strip()
        if not (api_key and api_key.isascii() and api_key.isprintable()):
            raise InvalidInput("a server needs one; make it with `memoryctl key create`", field="api_key")
        self.options: dict[str, Any] = {"timeout": timeout, "headers": {"Authorization": f"Bearer {api_key}"}}
        try:
            self.url = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InvalidInput(str(error), field="url") from None
        self.retries = retries
        self._clients: dict[int, httpx.Client] = {}  # by process, since a fork must not share sockets

    def send(self, method: str, path: str, *, writes: bool, into: IO[bytes] | None = None, **request: Any) -> Any:
        """The reply's JSON, unless it goes `into` a file."""
        if writes:
            request["headers"] = {**request["headers"], "Idempotency-Key": str(uuid.uuid4())}
        for attempt in count():
            pause = FIRST_PAUSE * 2**attempt * random.uniform(0.75, 1.25)
            try:
                with self._client().stream(method, path, **request) as response:
                    if response.is_success and into:
                        into.seek(0)
                        into.truncate()
                        return into.writelines(response.iter_bytes())
                    response.read()
            except httpx.RequestError as error:
                reason = str(error) or type(error).__name__
                failure: MemoryStoreError = Unavailable(f"the server did not answer: {reason}")
            else:
                if response.status_code not in RETRIED:
                    return self._read(response)
                failure = self._error(response)
                pause = seconds_to_wait(response.headers) or pause
            if attempt >= self.retries or pause > LONGEST_PAUSE:
                raise failure
            sleep(pause)

    def _client(self) -> httpx.Client:
        if (pid := os.getpid()) not in self._clients:
            self._clients[pid] = httpx.Client(base_url=self.url, **self.options)
        return self._clients[pid]

    def _read(self, response: httpx.Response) -> Any:
        with suppress(ValueError):
            data = json.loads(response.content or "null")
            if response.is_success:
                return data
            if isinstance(data, dict) and "report" in data:  # of an import that refused something
                return data["report"]
        raise self._error(response)

    def _error(self, response: httpx.Response) -> MemoryStoreError:
        with suppress(ValueError, KeyError, TypeError):
            if not (problem := response.json()["error"])["message"].startswith("there is no such route"):
                return encoding.error(problem)
        if response.status_code >= 500 or response.status_code in RETRIED:
            return Unavailable(f"the server answered {response.status_code}")
        asked = response.url.copy_with(query=None, userinfo=b"")
        return MemoryStoreError(
            f"{asked} answered {response.status_code}, and not as the memory API does. "
            "The URL must be where its routes are mounted, such as https://example.org/api/v1"
        )
