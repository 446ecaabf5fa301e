from datetime import UTC, datetime
from typing import Any

from django.core.management.base import CommandError, CommandParser

from memory.contract.inputs.directory import KeyFields, KeyQuery
from memory.management.base import MemoryCommand, add_developer, existing_developer, parse_options
from memory.services import keys
from memory.services.indexing.progress import printable


class Command(MemoryCommand):
    help = "Create, list or revoke API keys. `create` makes the developer if need be, and prints only the key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["create", "list", "revoke"])
        parser.add_argument("id", nargs="?", help="the key to revoke, as `list` shows it")
        add_developer(parser)
        parser.add_argument("--name", default="", help="a label for the admin")
        parser.add_argument("--user", help="bind it to this user's own records; with `list`, only their keys")
        parser.add_argument(
            "--agent", dest="agents", action="append", help="let a bound key read this agent's knowledge; repeat it"
        )
        parser.add_argument("--share", action="store_true", help="let it add facts to the knowledge of those agents")
        parser.add_argument("--read-only", action="store_true")
        parser.add_argument("--manage-keys", action="store_true", help="let it make, list and revoke keys over REST")
        parser.add_argument("--days", type=float, help="expire after so many")
        parser.add_argument("--rate-limit", type=int, metavar="N", help="requests a minute")

    def run(self, **options: Any) -> None:
        if bool(options["id"]) != (options["action"] == "revoke"):
            raise CommandError("`revoke` takes the id of a key, and the other actions take none")
        if options["action"] == "create":
            if options["days"] is not None and not 0 < options["days"] <= 36_500:
                raise CommandError("days: must be above 0, and at most 36,500")
            fields = parse_options(KeyFields, {**options, "ttl": options["days"] and options["days"] * 86_400})
            return self.stdout.write(keys.KeyResource(keys.developer_id(options["developer"])).create(fields).secret)
        resource = keys.KeyResource(existing_developer(options["developer"]))
        if options["action"] == "revoke":
            return self.stdout.write(f"Revoked {resource.revoke(options['id']).prefix}…, and the keys that it made.")
        rows = resource.narrowed(parse_options(KeyQuery, {"user": options["user"]}))
        for key in map(resource.value, resource.shown(rows).order_by("pk")):
            notes = {
                f"user {key.user}": key.user,
                f"agents {' '.join(key.agents)}": key.agents,
                "may share": key.share,
                "read-only": key.read_only,
                "manages keys": key.manage_keys,
                "expired": key.expires_at and key.expires_at <= datetime.now(UTC),
                "revoked": key.revoked_at,
            }
            described = ", ".join(filter(None, [key.name, *(note for note, applies in notes.items() if applies)]))
            self.stdout.write(printable(f"{key.id}  {key.prefix}…  {described}").rstrip())
