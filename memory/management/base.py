import argparse
from typing import Any, get_args
from uuid import UUID

from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError

from memory.contract.errors import MemoryStoreError
from memory.contract.inputs.base import In, parse
from memory.db import connections
from memory.models import Agent, User
from memory.services import keys
from memory.standalone import database
from memory.types import Role, SearchKind


class MemoryCommand(BaseCommand):
    """Works on an empty data folder, and reports our errors as one line."""

    requires_system_checks: Any = []
    needs_tables = True
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color", "--skip-checks"),
    }

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self.check(tags=["memory"], databases=[])
            with connections.unit_of_work(via="command"):
                if self.needs_tables and database.is_standalone(connections.alias()):
                    database.migrate(connections.alias())
                self.run(**options)
        except (MemoryStoreError, ImproperlyConfigured, OSError) as error:
            raise CommandError(str(error)) from error

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def name_unknown_owners(self, options: dict[str, Any]) -> None:
        """Or a misspelled name would look like a search with no match."""
        developer_id = existing_developer(options["developer"])
        for owner, rows in (("user", User.objects.all()), ("agent", Agent.objects.all())):
            if options[owner] and not rows.filter(developer=developer_id, external_id=options[owner]).exists():
                self.stderr.write(f"There is no {owner} {options[owner]!r}.")


def add_developer(parser: argparse.ArgumentParser, default: str = "default") -> None:
    parser.add_argument("--developer", metavar="NAME", help=f"the tenant (default: {default})")


def add_query(parser: argparse.ArgumentParser) -> None:
    """What `search` and `context` share."""
    parser.add_argument("query")
    for owner in ("user", "agent", "session"):
        parser.add_argument(f"--{owner}")
    parser.add_argument(
        "--kind", dest="kinds", action="append", choices=get_args(SearchKind), help="only these; repeat it"
    )
    parser.add_argument("--role", dest="roles", action="append", choices=get_args(Role), help="only their messages")
    parser.add_argument("--exclude-session", metavar="SESSION", help="leave out its messages")
    parser.add_argument("--min-relevance", type=float, help="from 0 to 1")
    parser.add_argument("--timezone", help="such as Europe/Lisbon")
    add_developer(parser)


def parse_options(model: type[In], options: dict[str, Any]) -> In:
    return parse(model, {name: options[name] for name in model.model_fields if options.get(name) is not None})


def existing_developer(name: str | None) -> UUID:
    return keys.developer_id(name or None, create=False)
