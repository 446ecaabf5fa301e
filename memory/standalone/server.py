"""Serves the site with waitress, and does the upkeep that Celery otherwise would."""

import ctypes
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django.core.servers.basehttp import get_internal_wsgi_application
from waitress.adjustments import Adjustments
from waitress.server import create_server

from memory.conf import settings
from memory.services.background import upkeep

M_ARENA_MAX = -8  # of glibc's malloc.h


def bind(host: str, port: int) -> list[socket.socket]:
    """A name may have several addresses."""
    addresses: Any = Adjustments(host=host, port=port).listen
    return [socket.create_server(address, family=family, backlog=1024) for family, _, _, address in addresses]


def create(sockets: list[socket.socket], threads: int) -> Any:
    # glibc would keep what each thread frees for that thread, which comes to hundreds of MB after large requests.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, 2)
    return create_server(
        get_internal_wsgi_application(),
        sockets=sockets,
        threads=threads,
        connection_limit=1000,
        asyncore_use_poll=True,
        ident="memory",
        # A little above the API's own limit, which answers in JSON.
        max_request_body_size=2 * settings().MAX_REQUEST_BYTES,
        # Django decides whether to trust them: SECURE_PROXY_SSL_HEADER.
        clear_untrusted_proxy_headers=False,
    )


def run(server: Any, with_upkeep: bool, on_ready: Callable[[], object], turn: Any = None) -> None:
    """Until SIGINT or SIGTERM. Requests in progress get a few seconds to finish.

    `turn` is a lock, where only one of several processes is to do the upkeep.
    """
    stop = threading.Event()
    keeping = threading.Thread(target=_do_upkeep, args=(stop, turn or nullcontext()), daemon=True)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())
    try:
        if with_upkeep:
            keeping.start()
        on_ready()
        server.run()
    except SystemExit:
        pass
    finally:
        ignore_signals()
        stop.set()
        server.close()
        if keeping.is_alive():
            keeping.join(5)


def ignore_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # `make` passes the terminal's Ctrl-C on a second time


def _do_upkeep(stop: threading.Event, turn: AbstractContextManager[Any]) -> None:
    with turn:
        jobs = upkeep.intervals().items()
        threads = [threading.Thread(target=upkeep.repeat, args=(*job, stop), daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
