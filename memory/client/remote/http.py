"""Sends a request, and again while that may help. A write has an idempotency key, so a repeat changes nothing."""

import json
import os
import uuid
from contextlib import closing, suppress
from typing import IO, Any

import httpx
from httpx_retries import Retry, RetryTransport

from memory.client.remote import encoding
from memory.contract.errors import InvalidInput, MemoryStoreError, Unavailable

RETRIED = (408, 429, 502, 503, 504)
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
LONGEST_PAUSE = 60  # seconds


class Sender(httpx.BaseTransport):
    """Sends through a whole client, since httpx ignores the environment's proxies once it is given a transport."""

    def __init__(self, client: httpx.Client, stream: bool) -> None:
        self.client, self.stream = client, stream

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return self.client.send(request, stream=self.stream)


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
        self.retry = Retry(
            retries, METHODS, RETRIED, backoff_factor=0.125, max_backoff_wait=LONGEST_PAUSE, backoff_jitter=0.25
        )
        self._clients: dict[int, httpx.Client] = {}  # by process, since a fork must not share sockets

    def send(self, method: str, path: str, *, writes: bool, into: IO[bytes] | None = None, **request: Any) -> Any:
        """The reply's JSON, unless it goes `into` a file."""
        if writes:
            request["headers"] = {**request["headers"], "Idempotency-Key": str(uuid.uuid4())}
        client = self._client()
        retrying = RetryTransport(Sender(client, stream=bool(into)), self.retry)
        try:
            with closing(retrying.handle_request(client.build_request(method, path, **request))) as response:
                if response.is_success and into:
                    return into.writelines(response.iter_bytes())
                response.read()
        except httpx.RequestError as error:
            raise Unavailable(f"the server did not answer: {str(error) or type(error).__name__}") from None
        return self._read(response)

    def _client(self) -> httpx.Client:
        if (pid := os.getpid()) not in self._clients:
            self._clients[pid] = httpx.Client(base_url=self.url, **self.options)
        return self._clients[pid]

    def _read(self, response: httpx.Response) -> Any:
        with suppress(ValueError):
            data = json.loads(response.content or "null")
            if response.is_success:
                return data
            if isinstance(data, dict) and "report" in data:  # an import that refused something still sends its report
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
