"""`path("api/v1/", include("memory.urls"))`. No route ends in a slash."""

from typing import Any

from django.urls import URLPattern, path

from memory.api import (
    accounts,
    blocks,
    docs,
    files,
    history,
    items,
    mcp,
    meta,
    platform,
    records,
    resources,
    search,
    transfer,
)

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
    route("search", search.RecallViewSet, "search", post="search"),
    route("context", search.RecallViewSet, post="context"),
    route("forget", search.RecallViewSet, post="forget"),
    route("memories", records.MemoryViewSet, **COLLECTION),
    route("memories/batch", records.MemoryViewSet, post="batch"),
    route("memories/<id>", records.MemoryViewSet, **RECORD),
    route("memories/<id>/history", records.MemoryViewSet, get="history"),
    route("memories/<id>/restore", records.MemoryViewSet, post="restore"),
    route("memories/<id>/links", records.MemoryViewSet, get="related", post="link", delete="unlink"),
    route("messages", records.MessageViewSet, **COLLECTION),
    route("messages/<id>", records.MessageViewSet, **RECORD),
    route("docs", docs.DocViewSet, **COLLECTION),
    route("docs/<id>", docs.DocViewSet, **RECORD),
    route("embed", docs.DocViewSet, post="embed"),
    *owned_docs("users", docs.UserDocViewSet),
    *owned_docs("agents", docs.AgentDocViewSet),
    route("block", blocks.BlockViewSet, **RECORD, put="update"),
    route("block/history", blocks.BlockViewSet, get="history"),
    route("blocks", blocks.BlockViewSet, get="list"),
    route("store/items", items.StoreViewSet, get="retrieve", put="update", delete="destroy"),
    route("store/items/search", items.StoreViewSet, post="search"),
    route("store/namespaces", items.StoreViewSet, post="namespaces"),
    route("users", resources.UserViewSet, **COLLECTION),
    route("users/<id>", resources.UserViewSet, **RESOURCE),
    route("agents", resources.AgentViewSet, **COLLECTION),
    route("agents/models", platform.EngineViewSet, get="models"),
    route("agents/<id>", resources.AgentViewSet, **RESOURCE),
    route("sessions", resources.SessionViewSet, **COLLECTION),
    route("sessions/<id>", resources.SessionViewSet, **RESOURCE),
    route("projects", resources.ProjectViewSet, **COLLECTION),
    route("sessions/<id>/history", history.HistoryViewSet, get="retrieve"),
    route("sessions/<parent_id>/relations", history.RelationViewSet, **COLLECTION),
    route("sessions/<parent_id>/relations/<id>", history.RelationViewSet, delete="destroy"),
    route("agents/<parent_id>/tools", platform.ToolViewSet, **COLLECTION),
    route("agents/<parent_id>/tools/<id>", platform.ToolViewSet, **RECORD, put="update"),
    route("agents/<parent_id>/tasks", platform.TaskViewSet, **COLLECTION),
    route("agents/<parent_id>/tasks/<id>", platform.TaskViewSet, post="upsert"),
    route("tasks/<id>", platform.TaskViewSet, get="retrieve", delete="destroy"),
    route("tasks/<parent_id>/executions", platform.ExecutionViewSet, **COLLECTION),
    route("executions/<id>", platform.ExecutionViewSet, get="retrieve", put="change_status", delete="destroy"),
    route("executions/<id>/status.stream", platform.ExecutionViewSet, get="stream"),
    route("executions/<parent_id>/transitions", platform.TransitionViewSet, **COLLECTION),
    route("executions/<parent_id>/transitions/<id>", platform.TransitionViewSet, get="retrieve"),
    route("files", files.FileViewSet, **COLLECTION),
    route("files/<id>", files.FileViewSet, get="retrieve", delete="destroy"),
    route("files/<id>/content", files.FileViewSet, get="content"),
    route("secrets", accounts.SecretViewSet, **COLLECTION),
    route("secrets/<id>", accounts.SecretViewSet, put="update", delete="destroy"),
    route("usage", accounts.UsageViewSet, **COLLECTION),
    route("usage/monthly", accounts.UsageViewSet, get="monthly"),
    route("jobs", accounts.JobViewSet, get="list"),
    route("jobs/<id>", accounts.JobViewSet, get="retrieve"),
    route("jobs/<id>/retry", accounts.JobViewSet, post="retry"),
    route("import", transfer.ImportViewSet, post="create"),
    route("export", transfer.ExportViewSet, get="retrieve"),
    route("metrics", meta.DeveloperViewSet, get="metrics"),
    route("healthz/live", meta.ServiceViewSet, get="live"),
    route("developers", meta.DeveloperViewSet, get="list"),
    route("developers/<id>", meta.DeveloperViewSet, get="retrieve"),
    route("healthz", meta.ServiceViewSet, "healthz", get="health"),
)

urlpatterns = [
    *documented,
    route("mcp", mcp.McpViewSet, post="call"),
    route("sessions/<id>/chat", platform.UnsupportedViewSet, post="refuse"),
    route("sessions/<id>/render", platform.UnsupportedViewSet, post="refuse"),
    route("executions/<id>/transitions.stream", platform.UnsupportedViewSet, get="refuse"),
    path("schema", meta.ReferenceViewSet.as_view({"get": "openapi"}, patterns=documented), name="schema"),
    route("reference", meta.ReferenceViewSet, "reference", get="page"),
    route("reference/<name>", meta.ReferenceViewSet, get="asset"),
]
