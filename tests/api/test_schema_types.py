"""A client that is generated from the schema must know what every reply holds."""

import pytest
from jsonschema import Draft202012Validator

# The caller's own JSON, which we store and give back. A bare name is that field of any component.
CALLERS_OWN = {
    *("metadata", "parts", "tool_calls", "input", "output", "default_settings", "recall_options"),
    *("ChatItem.item", "ChatItems.items", "HistoryEntry.content", "StoredItem.value"),
    *("TaskWithWorkflows.input_schema", "TaskWithWorkflows.main", "TaskWithWorkflows.*"),
    *("ToolInfo.function", "ToolInfo.integration", "ToolInfo.system", "ToolInfo.api_call"),
    *("ToolInfo.bash_20241022", "ToolInfo.computer_20241022", "ToolInfo.text_editor_20241022"),
}


@pytest.fixture
def document(api):
    return api.get("/schema").json()


def untyped(schema, place, unseen):
    """The places that could hold anything. Each component is taken out of `unseen` as it is walked."""
    if not isinstance(schema, dict):
        yield place
    elif "$ref" in schema:
        if (name := schema["$ref"].rpartition("/")[2]) in unseen:
            yield from untyped(unseen.pop(name), name, unseen)
    elif options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        for option in options:
            yield from untyped(option, place, unseen)
    elif schema.get("type") == "array":
        for item in schema.get("prefixItems") or [schema.get("items")]:
            yield from untyped(item, place, unseen)
    elif "properties" in schema:
        others = {"*": schema["additionalProperties"]} if schema.get("additionalProperties") else {}
        for name, field in (schema["properties"] | others).items():
            yield from untyped(field, f"{place}.{name}", unseen)
    elif schema.get("type") == "object":
        yield from untyped(schema.get("additionalProperties"), place, unseen)
    elif not schema.keys() & {"type", "enum", "const"}:
        yield place


def untyped_in_replies(document):
    unseen = dict(document["components"]["schemas"])
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            for status, reply in operation["responses"].items():
                for body in reply.get("content", {} if status == "204" else {"missing": {}}).values():
                    yield from untyped(body.get("schema"), f"{method} {path} {status}", unseen)


def test_no_reply_is_untyped(document):
    found = {place if place in CALLERS_OWN else place.rpartition(".")[2] for place in untyped_in_replies(document)}
    assert found == CALLERS_OWN


@pytest.mark.no_database
@pytest.mark.parametrize(
    "schema",
    [None, {}, {"type": "object"}, {"type": "array", "items": {}}, {"anyOf": [{"type": "null"}, {"title": "A"}]}],
)
def test_an_untyped_reply_would_be_noticed(schema):
    assert list(untyped({"$ref": "#/A"}, "", {"A": {"properties": {"b": schema}}})) == ["A.b"]


def test_replies_are_as_described(api, document):
    def call(method, route, id=None, **body):
        response = api.request(method, route.format(parent_id=id), json=body or None)
        replies = document["paths"][route][method]["responses"]
        schema = replies[str(response.status_code) if response.is_success else "default"]["content"]["application/json"]
        Draft202012Validator(schema["schema"] | {"components": document["components"]}).validate(response.json())
        return response.json()

    call("post", "/memories", content="Likes tea", user="ana")
    assert call("post", "/search", query="tea", user="ana", explain=True)["items"]
    assert call("post", "/search", qeury="tea")["error"]["details"]
    agent, steps = call("post", "/agents", name="helper")["id"], [{"log": "hi"}]
    task = call("post", "/agents/{parent_id}/tasks", agent, name="greet", main=steps, other=steps)
    assert task.keys() == {*document["components"]["schemas"]["TaskWithWorkflows"]["properties"], "other"}
    assert call("get", "/agents/{parent_id}/tasks", agent)["items"] == [task]
    run = call("post", "/tasks/{parent_id}/executions", task["id"], input={})["id"]
    start = {"workflow": "main", "step": 0, "scope_id": run}
    assert call("post", "/executions/{parent_id}/transitions", run, type="init", current=start, next=start)["next"]
