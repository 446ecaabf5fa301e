"""The PostgreSQL server of a data folder. It listens on a private socket only."""

import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import platformdirs
import psycopg
from filelock import FileLock
from psycopg import pq

from memory.contract.errors import Unavailable
from memory.contract.folders import APP_NAME

MAJOR = "18"  # for a new folder; an existing one keeps the version that made it
NAME = "memory"  # of the role and of the database
PATIENCE = 120
SERVER_OPTIONS = "-c listen_addresses= -c shared_buffers=256MB -c max_connections=200 -c jit=off -c timezone=UTC"


@dataclass(frozen=True)
class LocalServer:
    data_dir: Path

    @property
    def cluster(self) -> Path:
        return self.data_dir / "postgres"

    @property
    def socket_dir(self) -> Path:
        # Not in the data folder: a socket's path ends at about 100 bytes.
        digest = hashlib.sha256(os.fsencode(self.data_dir)).hexdigest()[:16]
        return Path(f"/tmp/agent-memory-{_uid()}-{digest}")

    @property
    def url(self) -> str:
        return f"postgresql://{NAME}@{quote(str(self.socket_dir), safe='')}:5432/{NAME}"

    @property
    def bin_dir(self) -> Path:
        version = self.cluster / "PG_VERSION"
        # Root's home is closed to the user that the server runs as.
        cache = Path("/var/cache", APP_NAME) if _uid() == 0 else platformdirs.user_cache_path(APP_NAME)
        return cache / f"postgresql-{version.read_text().strip() if version.exists() else MAJOR}" / "bin"

    def start(self) -> None:
        """Install, create and start, as far as needed. Several processes may call it at once."""
        if os.name != "posix":
            raise Unavailable("the local database needs Linux or macOS; set DATABASE_URL instead")
        self._make_socket_dir()
        if self._ready():
            return
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.data_dir / "start.lock"):
            self.install()
            if not self.cluster.exists():
                self._create()
            # After a crash its children linger for a moment; after a stop, so does the server.
            self._wait(lambda: self._ready() or self._launch(), "start")

    def stop(self) -> bool:
        """Stops the server, and returns whether it was running."""
        if not self.cluster.exists():
            return False
        with FileLock(self.data_dir / "start.lock"):
            if not self._alive():
                return False
            self._run("pg_ctl", "stop", "-m", "fast", "-W", "-D", _here(self.cluster), check=False)
            self._wait(lambda: not self._alive(), "stop")
        shutil.rmtree(self.socket_dir, ignore_errors=True)
        return True

    def has_clients(self) -> bool:
        others = "SELECT FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        time.sleep(0.2)  # for connections that were just closed to go
        try:
            with psycopg.connect(self.url) as connection:
                return connection.execute(others).rowcount > 0
        except psycopg.OperationalError:
            return False

    def install(self) -> None:
        prefix = self.bin_dir.parent
        if (prefix / "complete").exists():
            return
        prefix.parent.mkdir(parents=True, exist_ok=True)
        if _uid() == 0:
            prefix.parent.chmod(0o755)
        with FileLock(prefix.parent / "install.lock"):
            if (prefix / "complete").exists():
                return
            print(f"Downloading PostgreSQL and pgvector into {prefix} (once, about 45 MB)...", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            specs = [f"{prefix.name.replace('-', ' ')}.*", "pgvector >=0.8"]
            command = [sys.executable, "-m", "memory.standalone.install", str(prefix), *specs]
            if subprocess.run(command, stdout=2, umask=0o022, cwd=Path(__file__).parents[2]).returncode:
                raise Unavailable("PostgreSQL could not be downloaded; check the network, or set DATABASE_URL")
            (prefix / "complete").touch()

    def _create(self) -> None:
        """Creates the cluster in a draft folder and renames it, so an interrupted run leaves no partial one."""
        print(f"Creating a database in {self.data_dir} (once)...", file=sys.stderr)
        draft = self.data_dir / "postgres.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        _hand_over(draft)
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        self._run("initdb", "-D", _here(draft), "-U", NAME, "--auth=reject", *locale, cwd=draft)
        self._run(
            "postgres",
            "--single",
            "-D",
            _here(draft),
            "postgres",
            input=f"CREATE DATABASE {NAME}\n",
            cwd=draft,
        )
        draft.rename(self.cluster)

    def _launch(self) -> bool:
        import pwd

        with self._unless_running() as running:
            if running is None:
                self._require_its_socket()
                return False
            self._make_socket_dir()
            for stale in (self.cluster / "postmaster.pid", *self.socket_dir.iterdir()):
                stale.unlink(missing_ok=True)
            (self.cluster / "pg_hba.conf").write_text("local all all peer map=owner\n")
            (self.cluster / "pg_ident.conf").write_text(f'owner "{pwd.getpwuid(_uid()).pw_name}" all\n')
            if self.cluster.stat().st_uid != _account().get("user", _uid()):  # a copied folder
                _hand_over(self.cluster, *self.cluster.rglob("*"))
            self.cluster.chmod(0o700)
            options = f"{SERVER_OPTIONS} -k {self.socket_dir}"
            arguments = [
                "start",
                "-t",
                str(PATIENCE),
                "-D",
                _here(self.cluster),
                "-l",
                "server.log",
                "-o",
                options,
            ]
            self._run("pg_ctl", *arguments, pass_fds=[running.fileno()])
        return True

    def _require_its_socket(self) -> None:
        with suppress(FileNotFoundError):
            # In this order, since a server that stops says so before it removes its socket.
            has_socket = (self.socket_dir / ".s.PGSQL.5432").exists()
            status = (self.cluster / "postmaster.pid").read_text().split()[-1:]
            if not has_socket and status == ["ready"] and not self._ready():
                raise Unavailable(
                    f"the local database is running, but its socket has gone from {self.socket_dir}, as happens when "
                    "/tmp is cleaned; run `memoryctl db stop`, and the next call starts it again"
                )

    @contextmanager
    def _unless_running(self) -> Iterator[IO[str] | None]:
        """Yields a locked file, or `None` if the server runs.

        Its processes inherit the lock, and hold it until all end.
        """
        import fcntl

        with (self.data_dir / "running.lock").open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                free = True
            except BlockingIOError:
                free = False
            yield file if free else None

    def _alive(self) -> bool:
        with self._unless_running() as lock:
            return lock is None

    def _ready(self) -> bool:
        return pq.PGconn.ping(self.url.encode()) == pq.Ping.OK

    def _make_socket_dir(self) -> None:
        self.socket_dir.mkdir(mode=0o700, exist_ok=True)
        found = self.socket_dir.lstat()
        if found.st_uid not in (_uid(), _account().get("user")) or found.st_mode & 0o077:
            raise Unavailable(f"{self.socket_dir} is open to another user; remove it")
        _hand_over(self.socket_dir)

    def _run(self, program: str, *arguments: str, check: bool = True, cwd: Path | None = None, **options: Any) -> None:
        environment = {name: value for name, value in os.environ.items() if name in ("PATH", "TZ")}
        done = subprocess.run(
            [self.bin_dir / program, *arguments],
            cwd=cwd or self.cluster,
            env=environment,
            capture_output=True,
            text=True,
            start_new_session=True,
            **{"input": "", **options, **_account()},
        )
        if check and done.returncode:
            log = self.cluster / "server.log"
            tail = log.read_text(errors="replace")[-1000:] if program == "pg_ctl" and log.exists() else ""
            raise Unavailable(f"{program} failed in {self.data_dir}: {done.stderr.strip()}\n{tail}")

    def _wait(self, done: Callable[[], bool], verb: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not done():
            if time.monotonic() > deadline:
                raise Unavailable(f"the local database did not {verb}; see {self.cluster / 'server.log'}")
            time.sleep(0.05)


def _uid() -> int:
    return os.geteuid() if hasattr(os, "geteuid") else -1


def _account() -> dict[str, Any]:
    """The subprocess options that run as `nobody` if we are root, since PostgreSQL refuses to run as root."""
    if _uid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _hand_over(*paths: Path) -> None:
    for path in paths if (account := _account()) else ():
        os.chown(path, account["user"], account["group"], follow_symlinks=False)


def _here(directory: Path) -> str:
    """A name for the working directory that leads through none of root's closed folders."""
    return "/proc/self/cwd" if _uid() == 0 and sys.platform == "linux" else str(directory)
