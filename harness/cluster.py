"""The compose file's services as local processes: two web, two workers, beat, Redis, PgBouncer, PostgreSQL.

The first web service is gunicorn, which forks its workers after it has loaded the project.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psycopg

from harness.provider import Provider
from harness.site import ROOT, answers, eventually, free_port
from memory.standalone.postgres import LocalServer, _account

POOLER = """
[databases]
memory = host=127.0.0.1 port={postgres} user=memory
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {pgbouncer}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 10
max_client_conn = 500
server_login_retry = 1
query_wait_timeout = 2
"""
FORKING = ["harness.preloaded", "--preload", "--workers", 2, "--threads", 4, "--max-requests", 400]


class Cluster:
    def __init__(self, root: Path = ROOT, forking: bool = True, **variables: str) -> None:
        """`root` holds the code that it runs. Without `forking`, both web services are `memory_serve`."""
        self.root, self.forking, self.variables = root, forking, variables

    def __enter__(self) -> "Cluster":
        with ExitStack() as self._stack:
            self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            self.provider = self._stack.enter_context(Provider())
            self.processes: dict[str, subprocess.Popen] = {}
            self._stack.callback(lambda: [self.kill(name) for name in reversed(list(self.processes))])
            self._boot()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *exception) -> None:
        self._stack.close()

    def _boot(self) -> None:
        port = self.ports = {name: free_port() for name in ("postgres", "pgbouncer", "redis", "web1", "web2")}
        self.database_url = f"postgresql://memory@127.0.0.1:{port['postgres']}/memory"
        self.urls = [f"http://127.0.0.1:{port[name]}/api/v1" for name in ("web1", "web2")]
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith(("MEMORY_", "DJANGO_"))
        } | {
            "DATABASE_URL": f"postgresql://memory@127.0.0.1:{port['pgbouncer']}/memory",
            "CELERY_BROKER_URL": f"redis://127.0.0.1:{port['redis']}/0",
            "MEMORY_DATA_DIR": str(self.folder / "site"),
            "MEMORY_EMBEDDER": "openai",
            "MEMORY_EMBEDDING_BASE_URL": self.provider.url,
            "MEMORY_EMBEDDING_TIMEOUT": "2",
            "MEMORY_SWEEP_INTERVAL": "3",
            "MEMORY_EMBED_INTERVAL": "2",
            "C_FORCE_ROOT": "1",
            "WEB_CONCURRENCY": "1",
            "PYTHONPATH": str(self.root),
            **self.variables,
        }
        local, data = LocalServer(self.folder), self.folder / "db"
        local.install()
        if account := _account():
            os.chown(self.folder, account["user"], account["group"])
        subprocess.run(
            [local.bin_dir / "initdb", "-U", "memory", "-A", "trust", "-E", "UTF8", "--no-sync", data],
            check=True,
            capture_output=True,
            cwd=self.folder,
            **account,
        )
        (self.folder / "pgbouncer.ini").write_text(POOLER.format(**port))
        (self.folder / "pgbouncer.ini").chmod(0o644)
        celery = [sys.executable, "-m", "celery", "-A", "project"]
        serve = [sys.executable, "manage.py", "memory_serve", "--no-upkeep", "--port"]
        gunicorn = [sys.executable, "-m", "gunicorn", *FORKING, "--bind", f"127.0.0.1:{port['web1']}"]
        self.commands = {
            "postgres": [
                local.bin_dir / "postgres",
                "-D",
                data,
                "-p",
                port["postgres"],
                "-k",
                self.folder,
                "-h",
                "127.0.0.1",
            ],
            "pgbouncer": [shutil.which("pgbouncer") or "/usr/sbin/pgbouncer", "-q", self.folder / "pgbouncer.ini"],
            "redis": ["redis-server", "--port", port["redis"], "--bind", "127.0.0.1", "--save", ""],
            "web1": gunicorn if self.forking else [*serve, port["web1"]],
            "web2": [*serve, port["web2"]],
            **{
                name: [*celery, "worker", "--concurrency", 1, "-n", name, "--without-mingle"]
                for name in ("worker1", "worker2")
            },
            "beat": [*celery, "beat"],
        }
        self.start("postgres")
        with psycopg.connect(self.database_url, dbname="postgres", autocommit=True) as admin:
            admin.execute("CREATE DATABASE memory")
        self.start("pgbouncer")
        self.manage("migrate")
        for name in ("redis", "worker1", "worker2", "beat", "web1", "web2"):
            self.start(name)

    def start(self, name: str) -> None:
        is_ours = name not in ("postgres", "pgbouncer", "redis")
        options = {"cwd": self.root} if is_ours else {"cwd": self.folder, **_account()}

        def is_up() -> bool:
            # PostgreSQL refuses to start while the processes of a killed one linger.
            if name not in self.processes or self.processes[name].poll() is not None:
                with (self.folder / f"{name}.log").open("a") as log:
                    command = list(map(str, self.commands[name]))
                    self.processes[name] = subprocess.Popen(
                        command, env=self.env, stdout=log, stderr=log, start_new_session=True, **options
                    )
            if name in ("postgres", "pgbouncer"):
                return (
                    psycopg.pq.PGconn.ping(f"host=127.0.0.1 port={self.ports[name]} user=memory".encode())
                    == psycopg.pq.Ping.OK
                )
            return not name.startswith("web") or answers(f"http://127.0.0.1:{self.ports[name]}/api/v1/healthz/live")

        eventually(is_up, 120)

    def kill(self, name: str) -> None:
        process = self.processes.pop(name)
        # PostgreSQL's children lead process groups of their own.
        for pid in _family(process.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.wait()

    def manage(self, *arguments: str) -> str:
        done = subprocess.run(
            [sys.executable, "manage.py", *arguments], env=self.env, cwd=self.root, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def key(self, developer: str) -> str:
        return self.manage("memory_key", "create", "--developer", developer)

    def client(self, developer: str) -> httpx.Client:
        return httpx.Client(base_url=self.urls[0], headers={"X-API-Key": self.key(developer)}, timeout=60)

    def logs(self) -> str:
        """Those of our own processes."""
        return "".join(
            path.read_text() for pattern in ("web*.log", "worker*.log") for path in self.folder.glob(pattern)
        )

    def megabytes(self, name: str) -> int:
        """Of its largest process, since gunicorn's master only watches the worker."""
        pages = (int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in _family(self.processes[name].pid))
        return max(pages) * os.sysconf("SC_PAGESIZE") >> 20


def _family(pid: int) -> list[int]:
    """The process and its children."""
    with suppress(OSError):
        return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]
    return [pid]
