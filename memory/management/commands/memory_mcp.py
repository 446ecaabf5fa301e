from typing import Any

from django.core.management.base import CommandError, CommandParser

from memory.adapters.tools import MemoryTools
from memory.client.store import MemoryStore
from memory.contract.inputs.reading import McpOwners
from memory.db import connections
from memory.management.base import MemoryCommand, add_developer, parse_options
from memory.services import keys


class Command(MemoryCommand):
    help = "Serve one owner's memory to an MCP client, over stdio."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user")
        parser.add_argument("--agent")
        parser.add_argument("--share", action="store_true", help="let the user add to the agent's knowledge")
        add_developer(parser)

    def run(self, **options: Any) -> None:
        try:
            from memory.adapters import mcp
        except ImportError as error:
            raise CommandError(str(error)) from error
        owners = parse_options(McpOwners, options)
        store = MemoryStore(keys.developer_id(options["developer"]), connections.alias(), "mcp")
        connections.release()
        mcp.serve_stdio(MemoryTools(store, owners.user, owners.agent, may_share=owners.share))
