"""The server that a hook calls: the named one, or else a local one that it starts.

`python -m` on this module runs that local server, and gives it the events that came while it was away.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from memory.contract.folders import data_dir

MESSAGES = "chat/messages"
RETRY_SECONDS = 60  # after a start that failed


class Server(NamedTuple):
    url: str
    key: str

    def post(self, route: str, body: dict[str, Any]) -> Any:
        request = Request(
            f"{self.url.rstrip('/')}/{route}", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        request.add_unredirected_header("Authorization", f"Bearer {self.key}")
        is_near = request.host.startswith(("127.0.0.1", "localhost"))
        with build_opener(ProxyHandler({} if is_near else None)).open(request, timeout=60) as reply:
            return json.load(reply)


def folder() -> Path:
    data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    (found := data_dir() / "hook").mkdir(mode=0o700, exist_ok=True)
    return found


def local() -> Server | None:
    """`None` until it has started, and has every earlier event."""
    with _lock() as lock:
        if _is_held(lock):
            with suppress(FileNotFoundError):
                return None if _waiting() else Server(**json.loads((folder() / "server.json").read_text()))
            return None
        (folder() / "server.json").unlink(missing_ok=True)
        with (folder() / "server.log").open("a") as log:  # the lock passes to it
            subprocess.Popen(
                [sys.executable, "-m", __name__],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=folder(),
                env=_environment(),
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
    return None


def keep(write: dict[str, Any]) -> None:
    """For the local server to take."""
    _save(f"{time.time_ns()}-{uuid.uuid4().hex}.event", write)


def _lock() -> IO[str]:
    return (folder() / "running.lock").open("a")


def _is_held(lock: IO[str]) -> bool:
    """Takes it if it is free. Unlike a `FileLock`, it can pass to a child."""
    import fcntl  # which Windows lacks

    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def _environment() -> dict[str, str]:
    """A coding agent runs in someone's project, whose database and settings are not ours."""
    theirs = ("DATABASE_URL", "DJANGO_", "PYTHONPATH", "PORT")
    ours = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    return ours | {"MEMORY_DATA_DIR": str(data_dir())}


def _save(name: str, value: Any) -> None:
    (draft := folder() / f"{name}.new").write_text(json.dumps(value))
    draft.replace(folder() / name)


def _waiting() -> list[Path]:
    return sorted(folder().glob("*.event"))


def _deliver(server: Server) -> None:
    for event in _waiting():
        try:
            server.post(MESSAGES, json.loads(event.read_text()))
        except HTTPError as error:
            if error.code not in (400, 409, 413):  # only an event that can never be stored is given up
                raise
            print("An event was refused:", error.read().decode(), flush=True)
        event.unlink()


def _run_locally() -> None:
    memoryctl = [sys.executable, "-m", "memory.standalone.cli"]
    (folder() / "server.pid").write_text(str(os.getpid()))
    if not (key := folder() / "key.json").exists():
        made = subprocess.run([*memoryctl, "key", "create", "--name", "hook"], stdout=subprocess.PIPE, text=True)
        if made.returncode:
            return time.sleep(RETRY_SECONDS)
        _save(key.name, made.stdout.strip())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Server(f"http://127.0.0.1:{port}/api/v1", json.loads(key.read_text()))
    process = subprocess.Popen([*memoryctl, "serve", "--port", str(port), "--workers", "1"])
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    while process.poll() is None:
        with suppress(OSError, HTTPException):
            if not (folder() / "server.json").exists():
                server.post("context", {"user": "-", "query": "Is it up?"})
                _save("server.json", server._asdict())
            _deliver(server)
        time.sleep(0.2)
    (folder() / "server.json").unlink(missing_ok=True)


def stop() -> bool:
    """Whether it was running."""
    with _lock() as lock:
        if was_running := _is_held(lock):
            os.kill(int((folder() / "server.pid").read_text()), signal.SIGTERM)
        while _is_held(lock):
            time.sleep(0.1)
    return was_running


if __name__ == "__main__":
    _run_locally()
