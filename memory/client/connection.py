"""`memory.connect()`."""

from functools import partial
from typing import Any

from memory.client.remote.http import Http
from memory.client.remote.transport import RemoteTransport
from memory.client.store import MemoryStore
from memory.contract.errors import InvalidInput, NotSupported
from memory.db.executor import async_twin


def connect(
    url: str | None = None,
    *,
    developer: str | None = None,
    create: bool = True,
    api_key: str | None = None,
    timeout: float = 30,
    retries: int = 2,
) -> MemoryStore:
    """The store in the host project's database, else in DATABASE_URL's, else in a local one.

    `url` names another database, or the REST API of a server. The last three arguments are for a server.
    A developer that does not exist is made, or with `create=False` raises `NotFound`.
    """
    if is_a_server(url):
        if developer is not None:
            raise InvalidInput("over HTTP, the API key decides it", field="developer")
        remote = RemoteTransport(Http(str(url), api_key, timeout, retries), None)
        return MemoryStore._on(lambda: remote)
    if api_key is not None:
        raise InvalidInput("is for a server, whose URL starts with http:// or https://", field="api_key")
    transport = _connect_locally(url, developer, "python", create)
    return MemoryStore(transport.developer_id, transport.using)


def _connect_locally(url: str | None, developer: str | None, via: str, create: bool = True) -> Any:
    from memory.client import local  # which loads Django

    return local.connect(url, developer, via, create)


def is_a_server(url: str | None) -> bool:
    return str(url).lower().startswith(("http://", "https://"))


aconnect = async_twin(connect)


class LazyStore(MemoryStore):
    """Connects on first use. `via` names the caller in the history of what it writes."""

    def __init__(self, url: str | None, developer: str | None, via: str) -> None:
        if is_a_server(url):
            raise NotSupported("this adapter needs a database, and does not work over HTTP", field="url")
        self._open_transport = partial(_connect_locally, url, developer, via)
