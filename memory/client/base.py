"""A client names the arguments of each call, and hands them to a transport with the call's operation."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol, Self

from memory.contract.declarations import Arguments, Operation
from memory.contract.principal import Principal
from memory.types import Page


class Transport(Protocol):
    def call(self, operation: Operation, arguments: Arguments) -> Any: ...

    def narrowed_to(self, caller: Principal) -> Self: ...


class Client:
    _open_transport: Callable[[], Transport]
    _caller: Principal | None = None  # set on a store that `for_user` returned

    @cached_property
    def _transport(self) -> Transport:
        """Opened on first use, so that a client can be made while Django is still importing."""
        return self._open_transport()

    def _call(self, operation: Operation, arguments: Arguments) -> Any:
        """A method whose parameters are the operation's fields passes `locals()`."""
        return self._transport.call(operation, {name: value for name, value in arguments.items() if value is not self})

    def _versions(self, operation: Operation, arguments: Arguments) -> Page[Any]:
        """Fetches a history. With no limit it follows every page, since a server gives only one at a time."""
        found = self._call(operation, arguments)
        while arguments["limit"] is None and found.next:
            following = self._call(operation, arguments | {"cursor": found.next})
            found += following
            found.next = following.next
        return found
