from typing import Any

from django.http import HttpResponse

from memory.api import access, wire
from memory.api.base import Endpoints, endpoint
from memory.client import MemoryStore
from memory.db import connections
from memory.errors import NotSupported
from memory.inputs.reading import McpOwners


class McpViewSet(Endpoints):
    schema = None  # MCP describes itself

    def confine(self, inputs: dict[str, Any], path: dict[str, str]) -> None:
        access.own_records(self.key, inputs)

    @endpoint(query=McpOwners, reads=True)
    def call(self, query: McpOwners) -> HttpResponse:
        try:
            from memory.adapters import mcp, mcp_http
        except ImportError as error:
            raise NotSupported(str(error)) from error
        body = wire.body(self.request._request)
        store = MemoryStore(self.developer_id, connections.alias(), "mcp")
        fixed = mcp.Connection(store, query.user, query.agent, self.key.read_only, may_edit_agent=not self.key.user_id)
        connections.release()  # the tools run on the executor
        return mcp_http.respond(self.request._request, body, fixed)
