from django.http import HttpResponse

from memory.adapters.tools import MemoryTools
from memory.api import wire
from memory.api.base import Endpoints, endpoint
from memory.client.store import MemoryStore
from memory.contract.errors import NotSupported
from memory.contract.inputs.reading import McpOwners
from memory.db import connections
from memory.services import confinement


class McpViewSet(Endpoints):
    schema = None  # MCP describes itself
    open_to_users = True

    @endpoint("POST mcp", query=McpOwners, reads=True)
    def call(self, query: McpOwners) -> HttpResponse:
        try:
            from memory.adapters import mcp_http
        except ImportError as error:
            raise NotSupported(str(error)) from error
        body = wire.body(self.django_request)
        store = MemoryStore(self.developer_id, connections.alias(), "mcp")
        if query.share:
            confinement.require_sharing(query.agent)
        is_granted = bool(query.agent) and self.principal.share and self.principal.may_share(query.agent)
        fixed = MemoryTools(store, query.user, query.agent, self.principal.read_only, query.share or is_granted)
        connections.release()  # the tools run on the executor
        return mcp_http.respond(self.django_request, body, fixed)
