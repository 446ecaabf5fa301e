import argparse
import getpass
import json
import os
import sys
import threading
from dataclasses import dataclass
from typing import Any, NoReturn
from urllib.error import HTTPError

from memory.standalone.hook import events, installing, servers

HELP = "Give a coding agent memory: answer one of its events from stdin, or install that hook."
ACTIONS = ("install", "uninstall", "project", "stop")
SECONDS = 1.4  # then it gives up, so as to end within two
QUERY_CHARS = 4000
MOST_CHARS = 10_000  # that an agent takes
MAX_TOKENS = 1500


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("memoryctl hook", description=HELP)
    parser.add_argument(
        "action", nargs="?", choices=ACTIONS, help="`project` prints this folder's agent; `stop` stops the local server"
    )
    parser.add_argument("name", nargs="?", choices=list(installing.TOOLS))
    parser.add_argument("--user", help="by default a bound key's user, or on the local server your login")
    parser.add_argument("--everywhere", action="store_true", help="use what you said of yourself in other projects too")
    parser.add_argument("--project", action="store_true", help="install it for this folder alone")
    parser.add_argument("--dry-run", action="store_true", help="only show the change")
    if next(iter(arguments), None) not in (*ACTIONS, "-h", "--help"):
        _answer(parser, arguments)
    options = parser.parse_args(arguments)
    if options.action == "project":
        return print(events.project("."))
    if options.action == "stop":
        return print("The local server has stopped." if servers.stop() else "The local server was not running.")
    if not options.name:
        parser.error(f"name one of {', '.join(installing.TOOLS)}")
    own = [f"--user={options.user}"] * bool(options.user) + ["--everywhere"] * options.everywhere
    try:
        installing.change(options.name, own if options.action == "install" else None, options.project, options.dry_run)
    except (OSError, UnicodeError) as error:
        sys.exit(f"memoryctl: {error}")


@dataclass
class Answer:
    unsent: dict[str, Any] | None = None  # an event that the local server does not have yet
    output: str = "{}"
    problem: str = "no answer came in time"

    def make(self, parser: argparse.ArgumentParser, arguments: list[str]) -> None:
        try:
            self._make(parser.parse_args(arguments))
            self.problem = ""
        except HTTPError as error:
            self.problem = f"{error}: {error.read(500).decode(errors='replace')}"
        except BaseException as error:  # also argparse's exit with 2, which would block the prompt
            self.problem = repr(error)

    def _make(self, options: argparse.Namespace) -> None:
        event, url = json.loads(sys.stdin.buffer.raw.readall()), os.environ.get("MEMORY_URL")  # type: ignore[union-attr]
        write = events.as_write(event, options.user or (None if url else getpass.getuser()))
        self.unsent = None if url else write
        server = servers.Server(url, os.environ.get("MEMORY_API_KEY", "")) if url else servers.local()
        if not (server and write):
            return
        server.post(servers.MESSAGES, write)
        self.unsent = None
        if event["hook_event_name"] not in events.PROMPTS:
            return
        asked: dict[str, Any] = {name: write[name] for name in ("user", "agent") if name in write}
        asked |= dict.fromkeys(["for_session", "exclude_session"], write["session"])
        asked |= {"query": write["items"][0]["content"][:QUERY_CHARS], "max_tokens": MAX_TOKENS}
        text = server.post("context", asked | {"only_new": True, "whole_profile": options.everywhere})["text"]
        if 0 < len(text) <= MOST_CHARS:
            added = {"hookEventName": event["hook_event_name"], "additionalContext": text}
            self.output = json.dumps({"hookSpecificOutput": added})


def _answer(parser: argparse.ArgumentParser, arguments: list[str]) -> NoReturn:
    """Whatever goes wrong, the user's prompt goes on."""
    answer = Answer()
    try:
        (thread := threading.Thread(target=answer.make, args=(parser, arguments), daemon=True)).start()
        thread.join(SECONDS)
        if unsent := answer.unsent:
            servers.keep(unsent)
        print(answer.output, flush=True)
        if answer.problem:
            print(f"memoryctl hook: {answer.problem}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)
