"""Runs a benchmark on the last release, taken from its commit: `python -m harness.release NAME [ARGUMENTS]`."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from harness.site import ROOT

COMMITS = {"0.1.0": "7b265b2", "0.2.0": "7c59247"}
LAST = "0.2.0"
CODE = ("memory", "project", "templates", "manage.py")


def folder(version: str = LAST) -> Path:
    """The release's code beside today's benchmarks. It has a cache, and so databases, of its own."""
    if not (found := ROOT / f".cache/release-{version}").exists():
        wanted = ["git", "archive", COMMITS[version], *CODE]
        archive = subprocess.run(wanted, cwd=ROOT, check=True, capture_output=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(found, filter="data")
    for name in ("benchmarks", "harness"):
        (link := found / name).unlink(missing_ok=True)  # the checkout may have moved
        link.symlink_to(ROOT / name)
    return found


def command(name: str, *arguments: str) -> dict:
    """For `subprocess`. Paths among the arguments must be absolute."""
    environment = os.environ | {"PYTHONPATH": str(folder())}
    return {"args": [sys.executable, "-m", f"benchmarks.{name}", *arguments], "cwd": folder(), "env": environment}


if __name__ == "__main__":
    sys.exit(subprocess.run(**command(*sys.argv[1:])).returncode)
