"""Routes about the service itself."""

from dataclasses import dataclass
from functools import cache
from importlib import metadata, resources
from typing import Any

from django.http import FileResponse, Http404, HttpResponse
from django.urls import URLPattern, path
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.settings import SPECTACULAR_DEFAULTS, patched_settings
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from memory.api.base import Endpoints, endpoint
from memory.contract.errors import Forbidden
from memory.contract.folders import APP_NAME
from memory.contract.replies import Paged
from memory.db import sql
from memory.models import Developer, Job
from memory.models.base import DEFAULT_DEVELOPER
from memory.search.index import cache as search_cache
from memory.search.metrics import metrics
from memory.services import status
from memory.services.common import lookup, values

SWAGGER = resources.files("drf_spectacular_sidecar") / "static/drf_spectacular_sidecar/swagger-ui-dist"
ASSETS = {name: SWAGGER / name for name in ("swagger-ui.css", "swagger-ui-bundle.js")} | {
    "start.js": resources.files("memory.api") / "reference.js"
}
# We set these ourselves, since the host may run drf-spectacular with other settings.
SCHEMA_SETTINGS = {
    name: SPECTACULAR_DEFAULTS[name]
    for name in ("SCHEMA_PATH_PREFIX", "SERVERS", "TAGS", "SECURITY", "CONTACT", "LICENSE")
} | {
    "TITLE": APP_NAME,
    "DESCRIPTION": "Long-term memory for AI agents.",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX_INSERT": "",
    "PREPROCESSING_HOOKS": [],
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
    "APPEND_COMPONENTS": {
        "securitySchemes": {
            "bearer": {"type": "http", "scheme": "bearer"},
            "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
        }
    },
}


@dataclass
class Health:
    status: str


@dataclass
class DeveloperInfo:
    id: str
    name: str
    active: bool


@cache
def openapi(patterns: tuple[URLPattern, ...]) -> dict[str, Any]:
    with patched_settings({**SCHEMA_SETTINGS, "VERSION": metadata.version(APP_NAME)}):
        return SchemaGenerator(patterns=patterns).get_schema(request=None, public=True)


class ServiceViewSet(Endpoints):
    tag = "service"
    authentication_classes: Any = []

    @endpoint("GET healthz", reply=Health)
    def health(self) -> Health:
        """200 when requests can be served; 503 while the database is away."""
        sql.rows("SELECT FROM memory_developer LIMIT 1")
        return Health("ok")

    @endpoint("GET healthz/live", reply=Health)
    def live(self) -> Health:
        """200 as long as the process answers, whatever the database does."""
        return Health("ok")


class ReferenceViewSet(ServiceViewSet):
    schema: Any = None
    patterns: tuple[URLPattern, ...] = ()

    @endpoint("GET schema")
    def openapi(self) -> dict[str, Any]:
        return {**openapi(self.patterns), "servers": [{"url": self.request.path.removesuffix("/schema")}]}

    def page(self, request: Any) -> HttpResponse:
        return HttpResponse((resources.files("memory.api") / "reference.html").read_bytes())

    def asset(self, request: Any, name: str) -> FileResponse:
        if name not in ASSETS:
            raise Http404
        return FileResponse(ASSETS[name].open("rb"), headers={"Cache-Control": "max-age=86400"})


def with_reference(routes: list[URLPattern]) -> list[URLPattern]:
    """These routes, their schema, and the page that shows it."""
    return [
        *routes,
        path("schema", ReferenceViewSet.as_view({"get": "openapi"}, patterns=tuple(routes)), name="schema"),
        path("reference", ReferenceViewSet.as_view({"get": "page"}), name="reference"),
        path("reference/<name>", ReferenceViewSet.as_view({"get": "asset"})),
    ]


class DeveloperViewSet(Endpoints):
    tag = "service"

    @endpoint("GET developers/<id>", reply=DeveloperInfo)
    def retrieve(self, id: str) -> DeveloperInfo:
        """A key can read its own developer, as `me` or by id, and no other."""
        own = Developer.objects.filter(pk=self.developer_id)
        return values.value(DeveloperInfo, lookup.one(own if id == "me" else lookup.by_id(own, id), id))

    @endpoint("GET developers", reply=Paged[DeveloperInfo])
    def list(self) -> Any:
        return [values.value(DeveloperInfo, Developer.objects.get(pk=self.developer_id))]

    @endpoint("GET metrics", reply="text/plain")
    def metrics(self) -> HttpResponse:
        """For Prometheus. They span all tenants, so only the default developer may read them."""
        if self.developer_id != DEFAULT_DEVELOPER:
            raise Forbidden("metrics need a key of the default developer")
        return HttpResponse(generate_latest(metrics()) + generate_latest(Gauges()), "text/plain; version=0.0.4")


class Gauges:
    def collect(self) -> list[GaugeMetricFamily]:
        backlog = status.backlog()
        return [
            GaugeMetricFamily(f"memory_{name}", text, value)
            for name, text, value in (
                ("backlog_passages", "Passages that wait for a vector.", backlog.waiting),
                ("backlog_age_seconds", "How long the oldest has waited.", backlog.age_seconds),
                ("failed_jobs", "Extraction jobs that were given up on.", Job.objects.filter(state="failed").count()),
                ("cache_bytes", "What the search cache of the answering process holds.", search_cache.size()),
            )
        ]
