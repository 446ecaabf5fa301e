"""Julep's own SDK, against a live server."""

import base64
import hashlib
import uuid

import julep
import pytest

from tests.support.helpers import tables_holding
from tests.support.world import AT


@pytest.fixture
def sdk(api):
    with julep.Julep(api_key=api.key, base_url=str(api.base_url)) as client:
        yield client


@pytest.fixture
def agent(sdk):
    return sdk.agents.create(name="Bot", instructions="be brief", about="helps", metadata={"a": 1})


def test_agents_and_users(sdk, agent, configure):
    assert (agent.instructions, sdk.agents.get(agent.id)) == (["be brief"], agent)
    project = sdk.projects.create(name="Shop", canonical_name="shop")
    assert {each.canonical_name for each in sdk.projects.list()} == {"default", project.canonical_name}
    for resource in (sdk.agents, sdk.users):
        id = str(uuid.uuid4())
        assert resource.create_or_update(id, name="One", about="kept", metadata={"a": 1}, project="shop").id == id
        updated = resource.update(id, metadata={"b": {"c": True}, "n": "5"})
        assert (updated.name, updated.about, updated.project, updated.metadata["a"]) == ("One", "kept", "shop", 1)
        assert [each.id for each in resource.list(metadata_filter={"b": {"c": True}, "n": 5, "a": 1})] == [id]
        assert resource.reset(id, name="Two").about == ""
        assert resource.create_or_update(id, name="Three").created_at == updated.created_at
        assert resource.delete(id).jobs == []
        with pytest.raises(julep.NotFoundError):
            resource.get(id)
    made = [sdk.users.create(name=f"n{n}").id for n in range(5)]
    assert [user.id for user in sdk.users.list(limit=2, direction="asc", sort_by="updated_at")] == made
    with pytest.raises(julep.ConflictError):
        [sdk.agents.create(name="x", canonical_name=name) for name in ("same", "SAME")]
    with pytest.raises(julep.UnprocessableEntityError):
        sdk.agents.create(name="x", canonical_name="9 lives")
    configure(AGENT_MODELS=["small"])
    assert [model.id for model in sdk.agents.list_models().models] == ["small"]
    assert sdk.healthz.check()


def test_sessions_and_history(sdk, agent, store):
    user = sdk.users.create(name="Ana")
    session = sdk.sessions.create(agent=agent.id, user=user.id, situation="chat", recall_options={"limit": 3})
    assert sdk.sessions.update(session.id, recall_options={"mode": "text"}, render_templates=False).situation == "chat"
    assert sdk.sessions.get(session.id).recall_options.limit == 3
    assert sdk.sessions.reset(session.id).render_templates is True
    assert sdk.sessions.create_or_update(str(uuid.uuid4()), agents=[agent.id], users=[user.id]).id != session.id
    first, second = store.add_messages(
        [{"content": "hi"}, {"role": "assistant", "content": "hello"}], user=user.id, session=session.id
    )
    store.relations(session.id).create(head=first.id, relation="answered_by", tail=second.id)
    history = sdk.sessions.history(session.id)
    assert [(entry.content[0].text, entry.source) for entry in history.entries] == [
        ("hi", "api_request"),
        ("hello", "api_response"),
    ]
    assert history.relations[0].tail == second.id
    with pytest.raises(julep.BadRequestError):
        sdk.sessions.create(agent=str(uuid.uuid4()))
    sdk.sessions.delete(session.id)
    assert len(list(sdk.sessions.list())) == 1


def test_tools(sdk, agent):
    tools = sdk.agents.tools
    tool = tools.create(agent.id, name="look_up", type="function", function={"parameters": {"type": "object"}})
    assert tools.update(tool.id, agent_id=agent.id, description="d").function.parameters == {"type": "object"}
    replaced = tools.reset(
        tool.id, agent_id=agent.id, name="call", type="api_call", api_call={"method": "GET", "url": "u"}
    )
    assert (replaced.function, replaced.api_call.url, [t.name for t in tools.list(agent.id)]) == (None, "u", ["call"])
    with pytest.raises(julep.ConflictError):
        tools.create(agent.id, name="call", type="function")
    assert tools.delete(tool.id, agent_id=agent.id).id == tool.id


@pytest.mark.parametrize("owners", ["agents", "users"])
def test_docs(sdk, owners):
    docs, owner = getattr(sdk, owners).docs, getattr(sdk, owners).create(name="Owner").id
    snippets = ["red kites soar", "", "blue whales dive", "red kites nest"]
    doc = docs.create(owner, title="Nature", content=snippets, metadata={"tags": ["a", "b"]})
    other = docs.create(owner, title="Häuser", content="Die Häuser", extra_body={"language": "de"})
    with pytest.raises(julep.ConflictError):
        docs.create(owner, title="Nature", content=snippets)
    assert sdk.docs.get(doc.id).content == snippets
    assert len(sdk.docs.get(other.id).embeddings[0]) == 256
    assert [each.embeddings for each in docs.list(owner, include_embeddings=False)] == [None, None]

    def search(**options):
        return [(hit.id, hit.snippet.index) for hit in docs.search(owner, **options).docs]

    [vector] = sdk.docs.embed(text="blue whales dive").vectors
    assert sorted(search(text="kites")) == [(doc.id, 0), (doc.id, 3)]
    assert search(vector=vector) == search(text="whalles", trigram_similarity_threshold=0.3) == [(doc.id, 2)]
    assert search(text="whalles", trigram_similarity_threshold=0.95) == []
    assert search(text="Haus", lang="de-DE") == [(other.id, 0)]
    assert search(text="soar", vector=vector, alpha=0.9, mmr_strength=0) == [(doc.id, 2), (doc.id, 0)]
    assert len(search(vector=vector, confidence=-1, metadata_filter={"tags": ["a"]})) == 3
    [hit] = docs.search(owner, vector=vector).docs
    assert (hit.owner.id, hit.snippet.content, len(hit.snippet.embedding)) == (owner, snippets[2], 256)
    assert 0 < hit.distance < 0.5
    with pytest.raises(julep.BadRequestError, match="dimensions"):
        search(vector=[1.0] * 1024)
    docs.bulk_delete(owner)
    assert len(list(docs.list(owner))) == 2
    docs.bulk_delete(owner, metadata_filter={"tags": ["b"]})
    assert docs.delete(other.id, **{f"{owners[:-1]}_id": owner}).id == other.id
    assert list(docs.list(owner)) == []


def test_tasks_and_executions(sdk, agent, api):
    schema = {"type": "object", "required": ["city"]}
    steps = [
        {"if": "_.x", "then": {"return": {"a": "1"}}, "else": {"log": "no"}},
        {"workflow": "helper", "arguments": {}},
    ]
    tools = [{"name": "look_up", "type": "function"}]
    task = sdk.tasks.create(agent.id, name="Trip", main=steps, input_schema=schema, tools=tools, helper=[{"log": "hi"}])
    assert ([step.kind for step in task.main], task.helper[0]["kind_"], task.tools[0].name) == (
        ["if_else", "yield"],
        "log",
        "look_up",
    )
    with pytest.raises(julep.BadRequestError, match="'city' is a required property"):
        sdk.executions.create(task.id, input={})
    run = sdk.executions.create(task.id, input={"city": "Porto"})
    newer = sdk.tasks.create_or_update(
        task.id, agent_id=agent.id, name="Trip 2", main=[{"log": "x"}], canonical_name="ignored"
    )
    assert (newer.version, newer.canonical_name, newer.tools) == (2, task.canonical_name, [])
    assert list(sdk.tasks.list(agent.id)) == [sdk.tasks.get(task.id)] == [newer]
    assert (run.status, run.output, sdk.executions.get(run.id).task_version) == ("queued", {}, 1)
    path = f"/executions/{run.id}/transitions"
    for body in ({"type": "init", "next": AT}, {"type": "wait", "output": "asking"}):
        assert api.post(path, json={"current": AT, **body}).status_code == 201
    assert (
        "error cannot follow wait; allowed: step, resume" in api.post(path, json={"type": "error", "current": AT}).text
    )
    assert sdk.executions.status.get(run.id).status == "awaiting_input"
    sdk.executions.change_status(run.id, status="running", input={"answer": 1})
    stream = sdk.executions.status.stream(run.id)
    assert next(stream).status == "running"
    sdk.executions.change_status(run.id, status="cancelled", reason="enough")
    assert [event.status for event in stream] == ["cancelled"]
    transitions = list(sdk.executions.transitions.list(run.id, limit=3, scope_id=str(uuid.UUID(int=0))))
    assert [each.type for each in transitions] == ["cancelled", "resume", "wait", "init"]
    assert sdk.executions.transitions.retrieve(transitions[1].id, execution_id=run.id).output == {"answer": 1}
    assert [each.transition_count for each in sdk.executions.list(task.id)] == [4]


def test_files_and_secrets(sdk, store):
    encoded = base64.b64encode(b"bytes").decode()
    file = sdk.files.create(name="a.txt", content=encoded, mime_type="text/plain")
    assert (file.size, file.hash, file.content) == (5, hashlib.sha256(b"bytes").hexdigest(), encoded)
    assert sdk.files.list() == [sdk.files.get(file.id)] == [file]
    sdk.files.delete(file.id)
    secret = sdk.secrets.create(name="token", value="hunter2", description="kept")
    updated = sdk.secrets.update(secret.id, name="token", value="hunter3")
    assert (sdk.secrets.list(), updated.value, updated.description) == ([updated], "ENCRYPTED", "kept")
    assert (store.secrets.reveal("token"), tables_holding("hunter"), tables_holding(b"hunter".hex())) == (
        "hunter3",
        [],
        [],
    )
    sdk.secrets.delete(secret.id)
    assert sdk.files.list() == sdk.secrets.list() == []


def test_what_needs_an_engine_fails_at_once(sdk):
    for call in (
        lambda: sdk.sessions.chat("s", messages=[]),
        lambda: sdk.sessions.render("s", messages=[]),
        lambda: sdk.executions.transitions.stream("e"),
    ):
        with pytest.raises(julep.BadRequestError, match="calls no chat model"):
            call()
