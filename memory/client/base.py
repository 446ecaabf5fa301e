"""A client holds no logic. It names the arguments of each call, and hands them to a transport."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from memory.db.executor import async_twin
from memory.integration.principal import Principal

if TYPE_CHECKING:
    from memory.client.local.transport import LocalTransport
    from memory.client.remote.transport import RemoteTransport

    Transport = LocalTransport | RemoteTransport

__all__ = ["Client", "async_twin"]


class Client:
    _open_transport: Callable[[], "Transport"]
    _caller: Principal | None = None  # if `for_user` gave it

    @cached_property
    def _transport(self) -> "Transport":
        """On first use, so that a client can be made while Django is still importing."""
        return self._open_transport()
