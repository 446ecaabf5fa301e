"""Serves the site with waitress, and does the upkeep that Celery otherwise would."""

import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from django.core.servers.basehttp import get_internal_wsgi_application
from waitress.server import create_server

from memory.conf import settings
from memory.services import upkeep


def listen(host: str, port: int, threads: int) -> Any:
    return create_server(
        get_internal_wsgi_application(),
        host=host,
        port=port,
        threads=threads,
        connection_limit=1000,
        asyncore_use_poll=True,
        ident="memory",
        # A little above the API's own limit, which answers in JSON.
        max_request_body_size=2 * settings().MAX_REQUEST_BYTES,
        # Django decides whether to trust them: SECURE_PROXY_SSL_HEADER.
        clear_untrusted_proxy_headers=False,
    )


def run(server: Any, with_upkeep: bool, on_ready: Callable[[], None]) -> None:
    """Until SIGINT or SIGTERM. Requests in progress get a few seconds to finish."""
    stop = threading.Event()
    jobs = upkeep.jobs().items() if with_upkeep else ()
    threads = [threading.Thread(target=upkeep.repeat, args=(*job, stop), daemon=True) for job in jobs]
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())
    try:
        for thread in threads:
            thread.start()
        on_ready()
        server.run()
    except SystemExit:
        pass
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)  # `make` passes the terminal's Ctrl-C on a second time
        stop.set()
        server.close()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(5)
