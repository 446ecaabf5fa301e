"""`path("api/v1/", include("memory.urls"))`. No route ends in a slash."""

from typing import Any

from django.urls import URLPattern, path

from memory.api import docs, meta, records, resources, search

app_name = "memory"

COLLECTION = {"get": "list", "post": "create"}
RECORD = {"get": "retrieve", "patch": "partial_update", "delete": "destroy"}
RESOURCE = {**RECORD, "post": "upsert", "put": "update"}


def route(pattern: str, viewset: Any, name: str | None = None, **actions: str) -> URLPattern:
    return path(pattern, viewset.as_view(actions), name=name)


def owned_docs(owners: str, viewset: Any) -> list[URLPattern]:
    return [
        route(f"{owners}/<owner_id>/docs", viewset, **COLLECTION, delete="bulk_destroy"),
        route(f"{owners}/<owner_id>/docs/<id>", viewset, delete="destroy"),
        route(f"{owners}/<owner_id>/search", viewset, post="search"),
    ]


documented = (
    route("search", search.RecallViewSet, post="search"),
    route("forget", search.RecallViewSet, post="forget"),
    route("memories", records.MemoryViewSet, **COLLECTION),
    route("memories/batch", records.MemoryViewSet, post="batch"),
    route("memories/<id>", records.MemoryViewSet, **RECORD),
    route("memories/<id>/history", records.MemoryViewSet, get="history"),
    route("memories/<id>/restore", records.MemoryViewSet, post="restore"),
    route("messages", records.MessageViewSet, **COLLECTION),
    route("messages/<id>", records.MessageViewSet, **RECORD),
    route("docs", docs.DocViewSet, **COLLECTION),
    route("docs/<id>", docs.DocViewSet, **RECORD),
    route("embed", docs.DocViewSet, post="embed"),
    *owned_docs("users", docs.UserDocViewSet),
    *owned_docs("agents", docs.AgentDocViewSet),
    route("users", resources.UserViewSet, **COLLECTION),
    route("users/<id>", resources.UserViewSet, **RESOURCE),
    route("agents", resources.AgentViewSet, **COLLECTION),
    route("agents/<id>", resources.AgentViewSet, **RESOURCE),
    route("sessions", resources.SessionViewSet, **COLLECTION),
    route("sessions/<id>", resources.SessionViewSet, **RESOURCE),
    route("projects", resources.ProjectViewSet, **COLLECTION),
    route("developers", meta.DeveloperViewSet, get="list"),
    route("developers/<id>", meta.DeveloperViewSet, get="retrieve"),
    route("healthz", meta.ServiceViewSet, "healthz", get="health"),
)

urlpatterns = [
    *documented,
    path("schema", meta.ReferenceViewSet.as_view({"get": "openapi"}, patterns=documented), name="schema"),
    route("reference", meta.ReferenceViewSet, "reference", get="page"),
    route("reference/<name>", meta.ReferenceViewSet, get="asset"),
]
