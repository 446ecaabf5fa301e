"""What an event of Claude Code, Codex or Gemini CLI has to store."""

import hashlib
import os
import re
import subprocess
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from memory.text.reminders import without_reminders

PROMPTS = ("UserPromptSubmit", "BeforeAgent")
REPLIES = {"Stop": "last_assistant_message", "AfterAgent": "prompt_response"}
MOST_CHARS = 200_000  # a server's default limit


def as_write(event: dict[str, Any], user: str | None) -> dict[str, Any] | None:
    """The body of `POST /chat/messages`. A subagent's turns are not the user's."""
    name, options = event.get("hook_event_name"), {}
    if name in PROMPTS:
        role, text = "user", event.get("prompt")
    elif name in REPLIES:
        role, text, options = "assistant", event.get(REPLIES[name]), {"wait": False}
    elif name == "SessionStart" and event.get("source") == "compact":  # what was given before has left the prompt
        role, text, options = "assistant", "The conversation was compacted.", {"replaces_history": True}
    else:
        return None
    if event.get("agent_id") or not (text := without_reminders(text or "")[:MOST_CHARS]):
        return None
    turn = name != "SessionStart" and (event.get("prompt_id") or event.get("turn_id") or event.get("timestamp"))
    id = hashlib.sha256(ascii([turn or uuid.uuid4(), role, text]).encode()).hexdigest()[:32]
    said = {"role": role, "content": text, "external_id": id, "occurred_at": datetime.now().astimezone().isoformat()}
    owners = {"agent": project(event.get("cwd") or "."), "session": event["session_id"]}
    return owners | ({"user": user} if user else {}) | {"items": [said], **options}


def project(folder: str) -> str:
    """The host and path of its git remote, or else its folder."""
    lines = _git(folder, "config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
    remotes = dict(line.partition(" ")[::2] for line in lines)
    remote = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
    # Git also takes `user@host:path`.
    address = urlsplit(remote if "://" in remote else re.sub(r"^([^/]{2,}):(?!.*@)/?", r"ssh://\1/", remote))
    if address.hostname:
        name = f"{address.hostname}/{address.path.strip('/').removesuffix('.git')}"
    else:
        name = _git(folder, "rev-parse", "--show-toplevel") or str(Path(folder).resolve())
    return name if len(name) <= 200 else f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}…{name[-180:]}"


def _git(folder: str, *arguments: str) -> str:
    try:
        return os.fsdecode(subprocess.run(["git", "-C", folder, *arguments], capture_output=True).stdout).strip()
    except FileNotFoundError:
        return ""
