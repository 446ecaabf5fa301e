"""The routes without Julep's: `path("api/v1/", include("memory.api.urls"))`."""

from django.urls import URLPattern, path

from memory.api.core import meta
from memory.api.core import urls as core
from memory.api.langgraph import urls as langgraph
from memory.api.routing import route

app_name = "memory"
routes = [*core.urlpatterns, *langgraph.urlpatterns]


def reference(documented: list[URLPattern]) -> list[URLPattern]:
    """The schema of these routes, and the page that shows it."""
    return [
        path("schema", meta.ReferenceViewSet.as_view({"get": "openapi"}, patterns=tuple(documented)), name="schema"),
        route("reference", meta.ReferenceViewSet, "reference", get="page"),
        route("reference/<name>", meta.ReferenceViewSet, get="asset"),
    ]


urlpatterns = [*routes, *reference(routes)]
