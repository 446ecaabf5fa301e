from contextlib import nullcontext
from typing import Any, get_args

from django.core.management.base import CommandError, CommandParser

from memory.db import connections
from memory.management.base import MemoryCommand, add_developer, parse_options
from memory.services import keys
from memory.services.indexing.progress import printable, progress_bars
from memory.transfer.base import Options
from memory.transfer.importer import Importer
from memory.types import ImportFormat


class Command(MemoryCommand):
    help = "Import tables, chats, documents, another store, or an export."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", help="a file, a folder, or the URL of a LangGraph or mem0 database")
        for owner in ("user", "agent"):
            parser.add_argument(f"--{owner}", help="for whatever names none of its own")
        parser.add_argument("--format", choices=get_args(ImportFormat))
        parser.add_argument("--map", action="append", default=[], metavar="FIELD=COLUMN")
        parser.add_argument("--date-order", choices=["dmy", "mdy"])
        parser.add_argument("--encoding")
        parser.add_argument("--table", help="which mem0 collection")
        parser.add_argument("--skip-bad", action="store_true", help="store the sound rows of a file that has bad ones")
        parser.add_argument(
            "--replace", action="store_true", help="supersede a table's earlier rows, even if few match"
        )
        parser.add_argument("--add", action="store_true", help="keep a table's earlier rows")
        parser.add_argument("--remove-missing", action="store_true", help="delete the docs of files that have left")
        parser.add_argument("--dry-run", action="store_true")
        parser.add_argument("--no-wait", action="store_true", help="leave the embedding to the background")
        add_developer(parser)

    def run(self, **options: Any) -> None:
        options["columns"] = dict(pair.partition("=")[::2] for pair in options["map"])
        wanted = parse_options(Options, options)
        # A dry run leaves no new developer behind either.
        undone = connections.atomic(kept=False) if wanted.dry_run and options["developer"] else nullcontext()
        with progress_bars(options) as progress, connections.use_database(via="import"), undone:
            developer_id = keys.developer_id(options["developer"]) if options["developer"] else None
            report = Importer(developer_id, wanted, progress).run(options["path"], not options["no_wait"])
        for problem in report.problems:
            self.stderr.write(printable(problem))
        self.stdout.write(f"{'Dry run, so nothing was stored. ' if wanted.dry_run else ''}{report}")
        if report.refused and not wanted.skip_bad:
            raise CommandError("nothing from the files named above was stored")
