"""The routes without Julep's: `path("api/v1/", include("memory.api.urls"))`."""

from memory.api import routing, viewsets
from memory.api.mem0 import views as mem0
from memory.api.views import keys, mcp, meta, store, transfer
from memory.contract import operations

app_name = "memory"

VIEWSETS = routing.with_plain_viewsets(
    operations,
    [
        *(getattr(viewsets, name) for name in viewsets.__all__),
        keys.KeyViewSet,
        mcp.McpViewSet,
        meta.DeveloperViewSet,
        meta.ServiceViewSet,
        store.StoreViewSet,
        transfer.ExportViewSet,
        transfer.ImportViewSet,
    ],
)

urlpatterns = [*meta.with_reference(routing.routes(VIEWSETS)), *mem0.urlpatterns]
