"""Runs a benchmark on release 0.1.0, taken from its commit: `python -m benchmarks.release NAME [ARGUMENTS]`."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from benchmarks.harness import CACHE

COMMIT = "7b265b2"
CODE = ("memory", "project", "templates", "manage.py")
ROOT = Path(__file__).parent.parent


def folder() -> Path:
    """The release's code beside today's benchmarks. It has a cache, and so databases, of its own."""
    if not (found := CACHE / "release-0.1.0").exists():
        archive = subprocess.run(["git", "archive", COMMIT, *CODE], cwd=ROOT, check=True, capture_output=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(found, filter="data")
    (link := found / "benchmarks").unlink(missing_ok=True)  # the checkout may have moved
    link.symlink_to(ROOT / "benchmarks")
    return found


def command(name: str, *arguments: str) -> dict:
    """For `subprocess`. Paths among the arguments must be absolute."""
    environment = os.environ | {"PYTHONPATH": str(folder())}
    return {"args": [sys.executable, "-m", f"benchmarks.{name}", *arguments], "cwd": folder(), "env": environment}


if __name__ == "__main__":
    sys.exit(subprocess.run(**command(*sys.argv[1:])).returncode)
