"""Our dependencies report to their makers unless told otherwise, and some decide that when they are first imported."""

import os


def turn_off() -> None:
    """Someone who has set one of these themselves keeps their choice."""
    for name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
        os.environ.setdefault(name, "1")
