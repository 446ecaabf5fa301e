"""Serves from several processes. Gunicorn keeps them alive, and each speaks HTTP through waitress.

Gunicorn's own workers would let a slow client hold a thread, and have no limit on a body's size.
"""

import os
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from gunicorn.app.base import BaseApplication
from gunicorn.workers.base import Worker

from memory import metrics
from memory.search.store import cache
from memory.standalone import server


def run(
    sockets: list[socket.socket], count: int, serve: Callable[[FileLock], None], on_ready: Callable[[], None]
) -> None:
    """Each worker calls `serve`, with a lock that they all share."""
    parent, folder = os.getpid(), tempfile.TemporaryDirectory(prefix="memory-serve-")
    metrics.share_with_children(folder.name)
    options = {
        "bind": [f"fd://{os.dup(each.fileno())}" for each in sockets],
        "workers": count,
        "worker_class": f"{__name__}.WaitressWorker",
        "timeout": 0,  # a worker is never too slow to live, since one request cannot hold it
        "graceful_timeout": 12,
        "loglevel": "warning",
        "control_socket_disable": True,
        "when_ready": lambda _: on_ready(),
    }
    try:
        Application(options, lambda: serve(FileLock(Path(folder.name, "upkeep.lock"), poll_interval=0.5))).run()
    except SystemExit as end:
        if os.getpid() != parent:  # a worker leaves through the frames that it was forked in
            os._exit(end.code if isinstance(end.code, int) else 0)
        if end.code:
            raise
    finally:
        server.ignore_signals()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        folder.cleanup()


class Application(BaseApplication):
    def __init__(self, options: dict[str, Any], serve: Callable[[], None]) -> None:
        self.options, self.serve = options, serve
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Callable[[], None]:
        return self.serve


class WaitressWorker(Worker):
    def run(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()
        self.app.serve()

    def _watch(self) -> None:
        """Ends with the parent, even one that was killed."""
        while os.getppid() == self.ppid:
            cache.trim()
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)
