"""Calls that run in this process. The modules below need the models, so they are imported once Django is set up."""

from typing import TYPE_CHECKING
from uuid import UUID

from memory.db import connections, executor
from memory.standalone.setup import database_alias, set_up_django

if TYPE_CHECKING:
    from memory.client.local.transport import LocalTransport


def open_transport(developer_id: UUID, using: str | None, via: str) -> "LocalTransport":
    set_up_django()
    from memory.client.local.transport import LocalTransport

    return LocalTransport(developer_id, using, via)


def connect(url: str | None, developer: str | None, via: str, create: bool = True) -> "LocalTransport":
    set_up_django()
    from memory.services import keys

    def locate() -> tuple[UUID, str | None]:
        using = database_alias(url)
        with connections.unit_of_work(using):
            return keys.developer_id(developer, create=create), using

    return open_transport(*executor.run_sync(locate), via)
