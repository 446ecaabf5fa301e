"""Runs our programs as a user would."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, verify=False).status_code == 200


class Site:
    def __init__(self, folder, **variables):
        self.folder = folder
        self.bin = BIN
        self.env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.env |= {"MEMORY_DATA_DIR": str(folder / "data"), "MEMORY_EMBEDDER": "memory.testing.FakeEmbedder"}
        self.env |= variables
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def run(self, *command, ok=True, cwd=None, input=None, **variables):
        done = subprocess.run(
            command, env=self.env | variables, cwd=cwd or self.folder, input=input, capture_output=True, text=True
        )
        assert (done.returncode == 0) is ok, done.stdout + done.stderr
        return done.stdout if ok else done.stdout + done.stderr

    def ctl(self, *arguments, **options):
        return self.run(self.bin / "memoryctl", *arguments, **options)

    def python(self, script, **options):
        return self.run(self.bin / "python", "-c", script, **options)

    def start(self, *command, cwd=None, **variables):
        log = self.folder / f"process-{len(self.started)}.log"
        with log.open("w") as output:
            options = {"env": self.env | variables, "cwd": cwd or self.folder, "start_new_session": True}
            process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        process.log = log
        self.started.append(process)
        return process

    def serve(self, *arguments, **variables):
        port = free_port()
        process = self.start(self.bin / "memoryctl", "serve", "--port", str(port), *arguments, **variables)
        process.url = f"http://127.0.0.1:{port}"
        eventually(lambda: process.poll() is not None or "Ctrl-C" in process.log.read_text(), 300)
        # It listens from then on, and answers once a worker has loaded the model.
        eventually(lambda: process.poll() is not None or answers(f"{process.url}/api/v1/healthz"), 120)
        assert process.poll() is None, process.log.read_text()
        return process
