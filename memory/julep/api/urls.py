"""Our own routes and Julep's."""

from django.urls import path

from memory.api import routing, urls
from memory.api.views import meta
from memory.julep import operations
from memory.julep.api import dialect, docs, history, platform

VIEWSETS = routing.with_plain_viewsets(
    operations,
    [
        *urls.VIEWSETS,
        docs.AgentDocViewSet,
        docs.UserDocViewSet,
        history.HistoryViewSet,
        platform.EngineViewSet,
        platform.ExecutionViewSet,
        platform.FileViewSet,
        platform.SecretViewSet,
    ],
)

urlpatterns = [
    *meta.with_reference(routing.routes(map(dialect.speaking_it, VIEWSETS))),
    *urls.mem0.urlpatterns,
    path("sessions/<id>/chat", platform.UnsupportedViewSet.as_view({"post": "refuse"})),
    path("sessions/<id>/render", platform.UnsupportedViewSet.as_view({"post": "refuse"})),
    path("executions/<id>/transitions.stream", platform.UnsupportedViewSet.as_view({"get": "refuse"})),
]
