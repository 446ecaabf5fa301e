"""Puts our hook into a coding agent's settings, and takes it out again."""

import difflib
import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

OURS = re.compile(r"memoryctl'? hook(?: |$)")


class Tool(NamedTuple):
    folder: str
    variable: str  # names another folder than the one in the home
    file: str
    project_file: str
    events: tuple[str, ...]
    timeout: int  # in the tool's own unit
    note: str = ""


EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
TOOLS = {
    "claude-code": Tool(".claude", "CLAUDE_CONFIG_DIR", "settings.json", "settings.local.json", EVENTS, 5),
    "codex": Tool(
        ".codex", "CODEX_HOME", "hooks.json", "hooks.json", EVENTS, 5, "Codex skips it until you trust it with /hooks."
    ),
    "gemini-cli": Tool(
        ".gemini", "", "settings.json", "settings.json", ("SessionStart", "BeforeAgent", "AfterAgent"), 5000
    ),
}


def change(name: str, arguments: list[str] | None, in_project: bool, dry_run: bool) -> None:
    """`arguments` are the hook's. `None` takes it out."""
    tool = TOOLS[name]
    home = Path(os.environ.get(tool.variable) or Path.home() / tool.folder)
    path = (Path(tool.folder, tool.project_file) if in_project else home / tool.file).resolve()
    before = path.read_text("utf-8-sig") if path.exists() else ""
    try:
        settings = json.loads(before.strip() or "{}")
        changed = _with_hook(settings, tool, arguments)
    except (ValueError, AttributeError, TypeError) as error:
        wanted = json.dumps(_with_hook({}, tool, arguments), indent=2)
        sys.exit(f"{path} is not plain JSON of the expected shape ({error}), so it was left alone. It needs:\n{wanted}")
    if changed == settings:
        return print(f"{path} needs no change.")
    indent = re.search(r"^[ \t]+", before, re.MULTILINE)
    after = json.dumps(changed, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    print(*difflib.unified_diff(before.splitlines(), after.splitlines(), str(path), str(path), lineterm=""), sep="\n")
    if dry_run or (sys.stdin.isatty() and input("Make this change? [y/N] ").lower() not in ("y", "yes")):
        return print("Nothing was changed.")
    _replace(path, after)
    undo = f"`memoryctl hook uninstall {name}{' --project' * in_project}` undoes it. {tool.note}"
    print("Done." if arguments is None else f"Done. {undo}".strip())


def _with_hook(settings: dict[str, Any], tool: Tool, arguments: list[str] | None) -> dict[str, Any]:
    hooks = dict(settings.get("hooks", {}))
    for event in tool.events:
        groups = []
        for group in hooks.get(event, []):
            others = [each for each in group.get("hooks", []) if not OURS.search(each.get("command", ""))]
            groups += [group] if others == group.get("hooks", []) else [group | {"hooks": others}] * bool(others)
        if arguments is not None:
            command = shlex.join([_memoryctl(), "hook", *arguments])
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": tool.timeout}]})
        if groups:
            hooks[event] = groups
        elif hooks.get(event):
            del hooks[event]
    if hooks == settings.get("hooks", {}):
        return settings
    return settings | {"hooks": hooks} if hooks else {key: value for key, value in settings.items() if key != "hooks"}


def _memoryctl() -> str:
    """By its whole path, since the agent's PATH may lack it."""
    called = Path(sys.argv[0])
    return str(called.absolute() if called.name == "memoryctl" else Path(sysconfig.get_path("scripts"), "memoryctl"))


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(text)
    if path.exists():
        shutil.copymode(path, draft.name)
    Path(draft.name).replace(path)
