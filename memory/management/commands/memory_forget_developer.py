from typing import Any

from django.core.management.base import CommandError, CommandParser

from memory.contract.inputs.reading import ForgetDeveloper
from memory.management.base import MemoryCommand, existing_developer
from memory.services import forget


class Command(MemoryCommand):
    help = "Erase a developer with all its rows, keys and files."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--dry-run", action="store_true", help="only count what would go")
        parser.add_argument("--noinput", "--no-input", dest="interactive", action="store_false", help="do not ask")

    def run(self, **options: Any) -> None:
        if not options["name"].strip():
            raise CommandError("name the developer")
        developer_id = existing_developer(options["name"])
        if options["dry_run"] or options["interactive"]:
            self.stdout.write(
                f"Would erase: {_listed(forget.forget_developer(developer_id, ForgetDeveloper(dry_run=True)))}."
            )
        if options["dry_run"]:
            return
        if options["interactive"] and _answer() != options["name"]:
            raise CommandError("nothing was erased")
        self.stdout.write(f"Erased: {_listed(forget.forget_developer(developer_id, ForgetDeveloper()))}.")


def _answer() -> str:
    try:
        return input("This cannot be undone. Type the developer's name to go on: ")
    except EOFError:
        raise CommandError("nothing was erased; in a script, pass --noinput") from None


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind} {count:,}" for kind, count in counts.items() if count) or "nothing"
