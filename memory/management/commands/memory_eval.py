import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from pydantic import TypeAdapter

from memory.contract.errors import InvalidInput
from memory.contract.inputs.base import parse
from memory.management.base import MemoryCommand, add_developer, existing_developer
from memory.services.context import cases
from memory.services.indexing.progress import printable
from memory.transfer.archives import on_disk
from memory.transfer.decoding import open_text


class Command(MemoryCommand):
    help = "Check that contexts have what they must, and lack what they must not. It fails if any case does."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="JSON Lines, each with user, query, must and must_not")
        parser.add_argument("--save", type=Path, metavar="FILE", help="write the results, for a later --compare")
        parser.add_argument("--compare", type=Path, metavar="FILE", help="say what has changed since those results")
        add_developer(parser)

    def run(self, **options: Any) -> None:
        developer_id, given = existing_developer(options["developer"]), _read(options["file"])
        before = _earlier(options["compare"]) if options["compare"] else {}
        passed = []
        for case in given:
            failures = cases.failures(developer_id, case)
            passed.append(not failures)
            if failures or before.get(case.title) is False:
                news = "Newly fails" if before.get(case.title) else "Fails" if failures else "Now passes"
                self.stdout.write(printable(f"{news}: {case.title}"))
            for failure in failures:
                self.stdout.write(printable(f"  {failure}"))
        if options["save"]:
            options["save"].write_text(
                json.dumps(dict(zip((case.title for case in given), passed, strict=True)), indent=1)
            )
        earlier = f" Before, {sum(before.values()):,} of {len(before):,} did." if before else ""
        self.stdout.write(f"{sum(passed):,} of {len(given):,} cases pass.{earlier}")
        if not all(passed):
            raise CommandError(f"{passed.count(False):,} failed")


def _read(path: Path) -> list[cases.Case]:
    found = []
    with open_text(on_disk(path), None) as text:
        lines = text.read().removeprefix("\ufeff").split("\n")
    for number, line in enumerate(lines, 1):
        try:
            found += [parse(cases.Case, json.loads(line))] if line.strip() else []
        except (ValueError, InvalidInput) as error:
            raise CommandError(f"{path}, line {number}: {error}") from None
    if not found:
        raise CommandError(f"{path} has no cases")
    return found


def _earlier(path: Path) -> dict[str, bool]:
    try:
        return TypeAdapter(dict[str, bool]).validate_json(path.read_bytes())
    except ValueError:
        raise CommandError(f"{path} was not written by --save") from None
