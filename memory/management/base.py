import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from uuid import UUID

from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from memory.db import connections
from memory.errors import MemoryStoreError, NotFound
from memory.models import Developer
from memory.services import keys
from memory.services.reindex import Progress
from memory.standalone import database

DJANGOS_OPTIONS = {
    "version",
    "verbosity",
    "settings",
    "pythonpath",
    "traceback",
    "no_color",
    "force_color",
    "skip_checks",
}


class MemoryCommand(BaseCommand):
    """Works on an empty data folder, and reports our errors as one line."""

    requires_system_checks: Any = []
    needs_tables = True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        for action in parser._actions:
            if action.dest in DJANGOS_OPTIONS:
                action.help = argparse.SUPPRESS
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self.check(tags=["memory"], databases=[])
            with connections.unit(through="command"):
                if self.needs_tables and database.is_standalone(connections.alias()):
                    database.migrate(connections.alias())
                self.run(**options)
        except (MemoryStoreError, ImproperlyConfigured, OSError) as error:
            raise CommandError(str(error)) from error

    def run(self, **options: Any) -> None:
        raise NotImplementedError


def add_developer(parser: argparse.ArgumentParser, default: str = "default") -> None:
    parser.add_argument("--developer", metavar="NAME", help=f"the tenant (default: {default})")


def existing_developer(name: str | None) -> UUID:
    if name and not Developer.objects.filter(name=name).exists():
        raise NotFound(f"there is no developer {name!r}")
    return keys.developer_id(name)


@contextmanager
def progress_bars(options: dict[str, Any]) -> Iterator[Progress]:
    """One at a time, on stderr."""
    with ExitStack() as bars:

        def progress(stage: str, total: int) -> Callable[[int], object]:
            bars.close()
            return bars.enter_context(tqdm(desc=printable(stage), total=total, disable=not options["verbosity"])).update

        yield progress


def printable(text: str) -> str:
    """Stored text must not reach the terminal as control codes."""
    return "".join(char if char.isprintable() else " " for char in text)
