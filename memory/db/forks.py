"""A forked process must not use its parent's sockets, threads or locks. Children would read each other's replies."""

import os
from collections.abc import Callable
from typing import Any

import uuid_utils

_resets: list[Callable[[], object]] = [uuid_utils.reseed_rng]
_inherited: list[Any] = []
_pid = os.getpid()


def after_fork(reset: Callable[[], object]) -> Callable[[], object]:
    """Registers what the child does first."""
    _resets.append(reset)
    return reset


def leave_to_the_parent(*things: Any) -> None:
    """Keeps inherited objects referenced for good, since closing one here would close the parent's connection too."""
    _inherited.extend(things)


def check() -> None:
    """Runs the resets after a fork. Every call checks, since a server written in C may fork without telling Python."""
    global _pid
    if _pid != os.getpid():
        _pid = os.getpid()
        for reset in _resets:
            reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=check)
