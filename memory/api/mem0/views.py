from typing import Any

from django.db.models import Value
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from memory.api import errors, routing
from memory.api.authentication import KeyAuthentication
from memory.api.base import Endpoints, endpoint
from memory.api.mem0 import inputs, reading, writing
from memory.contract.errors import NotSupported
from memory.contract.inputs.base import Owners, parse
from memory.db.fields import uuid7
from memory.models import Agent, Session, User
from memory.services import confinement
from memory.services.common import values
from memory.types import Json

PAGE_SIZE = 100
ENTITIES = {"user": "user", "agent": "agent", "run": "session"}


class TokenAuthentication(KeyAuthentication):
    schemes = ("bearer", "token")


class Mem0ViewSet(Endpoints):
    schema = None  # mem0 describes these routes
    authentication_classes = [TokenAuthentication]
    open_to_users = True

    def get_exception_handler(self) -> Any:
        return _with_detail

    @endpoint("GET mem0/v1/ping/", query=inputs.Tolerant)
    def ping(self, query: Any) -> Response:
        return Response({"status": "ok", "org_id": "default", "project_id": "default"})

    @endpoint("POST mem0/v3/memories/add/", body=inputs.Add)
    def add(self, body: inputs.Add) -> Response:
        results = writing.add(self.developer_id, self.store, body)
        return Response({"status": "SUCCEEDED", "event_id": uuid7(), "message": "Stored.", "results": results})

    @endpoint("POST mem0/v3/memories/search/", body=inputs.Search, reads=True)
    def search(self, body: inputs.Search) -> Response:
        return Response({"results": _with_fields(reading.search(self.developer_id, body), body)})

    @endpoint("POST mem0/v3/memories/", query=inputs.Paging, body=inputs.Filtered, reads=True)
    def get_all(self, query: inputs.Paging, body: inputs.Filtered) -> Response:
        rows = reading.once_each(reading.matching(self.developer_id, body)[0]).order_by("-created", "-pk")
        page = self._page(rows, query.page, query.page_size or PAGE_SIZE)
        return Response(page | {"results": _with_fields(list(map(reading.shown, page["results"])), body)})

    @endpoint("GET mem0/v1/memories/<id>/")
    def retrieve(self, id: str) -> Response:
        return Response(reading.shown(reading.one(self.developer_id, id)))

    @endpoint("GET mem0/v1/memories/<id>/history/")
    def history(self, id: str) -> Response:
        row = reading.one(self.developer_id, id)
        texts = [(each.content, each.changed_at) for each in self.store.history(id)] if row.memory_id else []
        texts = texts or [(row.words, values.aware(row.created))]
        same = {"memory_id": id, "user_id": row.user_name, "metadata": reading.shown(row)["metadata"]}
        return Response(
            [
                {"id": f"{id}:{n}", "event": "UPDATE" if n else "ADD", "created_at": at, "updated_at": at, **same}
                | {"old_memory": texts[n - 1][0] if n else None, "new_memory": text}
                | {"input": [{"role": "user", "content": text}]}
                for n, (text, at) in enumerate(texts)
            ]
        )

    @endpoint("PUT mem0/v1/memories/<id>/", body=inputs.Update)
    def update(self, id: str, body: inputs.Update) -> Response:
        writing.update(self.developer_id, self.store, [(id, body)])
        return Response(reading.shown(reading.one(self.developer_id, id)))

    @endpoint("DELETE mem0/v1/memories/<id>/", query=inputs.Tolerant)
    def destroy(self, id: str, query: Any) -> Response:
        writing.delete(self.developer_id, self.store, [id])
        return Response({"message": "The memory is deleted.", "cascade_count": 0})

    @endpoint("DELETE mem0/v1/memories/", query=inputs.DeleteAll)
    def delete_all(self, query: inputs.DeleteAll) -> Response:
        writing.delete_all(self.developer_id, query)
        return Response({"message": "The memories are deleted.", "event_id": uuid7()})

    @endpoint("PUT mem0/v1/batch/", body=inputs.Memories)
    def batch_update(self, body: inputs.Memories) -> Response:
        writing.update(self.developer_id, self.store, [(each.memory_id, each) for each in body.memories])
        return Response({"message": f"Updated {len(body.memories)} memories."})

    @endpoint("DELETE mem0/v1/batch/", body=inputs.Memories)
    def batch_delete(self, body: inputs.Memories) -> Response:
        writing.delete(self.developer_id, self.store, [each.memory_id for each in body.memories])
        return Response({"message": f"Deleted {len(body.memories)} memories."})

    @endpoint("GET mem0/v1/entities/", query=inputs.Paging)
    def entities(self, query: inputs.Paging) -> Response:
        """Users come first, since `reset` deletes in this order. It reads one page, so by default that has them all."""
        kinds: dict[str, Any] = {
            "user": User.objects.for_developer(self.developer_id),
            "run": Session.objects.for_developer(self.developer_id).filter(user=None),
            "agent": Agent.objects.for_developer(self.developer_id),
        }
        if user := self.principal.user_id:
            kinds = {"user": kinds["user"].filter(external_id=user)}
        first, *others = (
            rows.annotate(type=Value(name)).values("external_id", "created_at", "updated_at", "metadata", "type")
            for name, rows in kinds.items()
        )
        totals = {f"total_{name}s": kinds[name].count() if name in kinds else 0 for name in (*ENTITIES, "app")}
        rows = first.union(*others, all=True).order_by("-type", "external_id")
        page = self._page(rows, query.page, query.page_size or max(sum(totals.values()), 1))
        return Response(page | totals | {"results": list(map(_entity, page["results"]))})

    @endpoint("DELETE mem0/v<int:version>/entities/<type>/<path:name>/")
    def delete_entity(self, version: int, type: str, name: str) -> Response:
        if type not in ENTITIES:
            raise NotSupported("only a user, an agent or a run can be deleted", field="type")
        if type != "user":
            confinement.require_unbound()
        writing.require_whole_run(self.developer_id, parse(Owners, owners := {ENTITIES[type]: name}))
        self.store.forget(**owners)  # type: ignore[arg-type]
        return Response({"message": f"The {type} is deleted.", "event_id": uuid7()})

    def refuse(self, request: Request, rest: str) -> Response:
        raise NotSupported(f"this server does not support mem0's {request.method} /{rest[:100]}")

    def _page(self, rows: Any, page: int, size: int) -> Json:
        count, url = rows.count(), self.request.build_absolute_uri()
        return {
            "count": count,
            "next": replace_query_param(url, "page", page + 1) if page * size < count else None,
            "previous": replace_query_param(url, "page", page - 1) if page > 1 else None,
            "results": list(rows[(page - 1) * size : page * size]),
        }


def _entity(row: Json) -> Json:
    name = row.pop("external_id")
    return {"id": name, "name": name, "owner": None} | {key: values.aware(value) for key, value in row.items()}


def _with_fields(memories: list[Json], request: inputs.Filtered) -> list[Json]:
    wanted = {"id", *request.fields}
    return [{name: each[name] for name in each if name in wanted} for each in memories] if request.fields else memories


def _with_detail(error: Exception, context: Any) -> Response:
    """mem0's clients show `detail`."""
    response = errors.handle(error, context)
    response.data = {"detail": response.data["error"]["message"], **response.data}
    return response


urlpatterns = [
    *routing.routes([Mem0ViewSet]),
    path("mem0/<path:rest>", Mem0ViewSet.as_view(dict.fromkeys(["get", "post", "put", "patch", "delete"], "refuse"))),
]
