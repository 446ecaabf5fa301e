"""Gunicorn's configuration for `memoryctl serve`. Its workers also do the upkeep that Celery otherwise would.

The master process never sets Django up, so it has no thread, connection or model that a fork could spoil.
"""

import json
import os
import shutil
import threading
from pathlib import Path
from typing import Any

from filelock import FileLock

# From the command: the folder that the workers share, what to announce, whether to do upkeep, and the data folder.
OPTIONS = json.loads(os.environ["AGENT_MEMORY_SERVE"])

wsgi_app = "memory.standalone.wsgi:application"
worker_class = "gthread"
timeout = 0  # one slow request cannot hold a threaded worker, so none is killed for it
graceful_timeout = 12
limit_request_line = 0  # a filter may be long
loglevel = "warning"
control_socket_disable = True


def when_ready(arbiter: Any) -> None:
    print(OPTIONS["announcement"], flush=True)


def post_worker_init(worker: Any) -> None:
    from memory.embedding import encoder
    from memory.search.index import cache
    from memory.services.background import upkeep

    def keep_up() -> None:
        """One worker at a time does it, and another takes over when that one ends."""
        with FileLock(Path(OPTIONS["folder"], "upkeep.lock"), poll_interval=0.5):
            for thread in [_started(upkeep.repeat, *job, never) for job in upkeep.intervals().items()]:
                thread.join()

    never = threading.Event()
    encoder.load_the_model()
    _started(upkeep.repeat, cache.drop_idle, 60, never)
    if OPTIONS["upkeep"]:
        _started(keep_up)


def on_exit(arbiter: Any) -> None:
    """Stops the local database too, unless another program is using it."""
    from memory.standalone.postgres import LocalServer

    shutil.rmtree(OPTIONS["folder"], ignore_errors=True)
    if OPTIONS["data_dir"] and not (local := LocalServer(Path(OPTIONS["data_dir"]))).has_clients():
        local.stop()


def _started(work: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
