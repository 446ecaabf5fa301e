from typing import Any

from django.urls import URLPattern

from memory.api.julep import accounts, docs, files, history, tasks
from memory.api.routing import COLLECTION, RECORD, route


def owned_docs(owners: str, viewset: Any) -> list[URLPattern]:
    return [
        route(f"{owners}/<owner_id>/docs", viewset, **COLLECTION, delete="bulk_destroy"),
        route(f"{owners}/<owner_id>/docs/<id>", viewset, delete="destroy"),
        route(f"{owners}/<owner_id>/search", viewset, post="search"),
    ]


urlpatterns = [
    *owned_docs("users", docs.UserDocViewSet),
    *owned_docs("agents", docs.AgentDocViewSet),
    route("agents/models", tasks.EngineViewSet, get="models"),
    route("projects", accounts.ProjectViewSet, **COLLECTION),
    route("sessions/<id>/history", history.HistoryViewSet, get="retrieve"),
    route("sessions/<parent_id>/relations", history.RelationViewSet, **COLLECTION),
    route("sessions/<parent_id>/relations/<id>", history.RelationViewSet, delete="destroy"),
    route("agents/<parent_id>/tools", tasks.ToolViewSet, **COLLECTION),
    route("agents/<parent_id>/tools/<id>", tasks.ToolViewSet, **RECORD, put="update"),
    route("agents/<parent_id>/tasks", tasks.TaskViewSet, **COLLECTION),
    route("agents/<parent_id>/tasks/<id>", tasks.TaskViewSet, post="upsert"),
    route("tasks/<id>", tasks.TaskViewSet, get="retrieve", delete="destroy"),
    route("tasks/<parent_id>/executions", tasks.ExecutionViewSet, **COLLECTION),
    route("executions/<id>", tasks.ExecutionViewSet, get="retrieve", put="change_status", delete="destroy"),
    route("executions/<id>/status.stream", tasks.ExecutionViewSet, get="stream"),
    route("executions/<parent_id>/transitions", tasks.TransitionViewSet, **COLLECTION),
    route("executions/<parent_id>/transitions/<id>", tasks.TransitionViewSet, get="retrieve"),
    route("files", files.FileViewSet, **COLLECTION),
    route("files/<id>", files.FileViewSet, get="retrieve", delete="destroy"),
    route("files/<id>/content", files.FileViewSet, get="content"),
    route("secrets", accounts.SecretViewSet, **COLLECTION),
    route("secrets/<id>", accounts.SecretViewSet, put="update", delete="destroy"),
    route("usage", accounts.UsageViewSet, **COLLECTION),
    route("usage/monthly", accounts.UsageViewSet, get="monthly"),
    route("sessions/<id>/chat", tasks.UnsupportedViewSet, post="refuse"),
    route("sessions/<id>/render", tasks.UnsupportedViewSet, post="refuse"),
    route("executions/<id>/transitions.stream", tasks.UnsupportedViewSet, get="refuse"),
]
