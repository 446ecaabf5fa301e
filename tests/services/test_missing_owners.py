"""An owner that is missing by accident never makes a call reach further."""

import json

import pytest

import memory
from memory.adapters.langchain import MemoryRetriever
from memory.adapters.tools import MemoryTools
from tests.support.helpers import contents

CALLS = {
    "remember": lambda store, **who: store.remember("Has diabetes", agent="support", **who),
    "remember_many": lambda store, **who: store.remember_many([{"content": "x", "agent": "support", **who}]),
    "add_doc": lambda store, **who: store.add_doc("Lab", "results", agent="support", **who),
    "forget": lambda store, **who: store.forget(agent="support", **who),
    "add_messages": lambda store, **who: store.add_messages([{"content": "x"}], session="kiosk", **who),
    "search": lambda store, **who: store.search("x", agent="support", **who),
    "context": lambda store, **who: store.context("x", agent="support", **who),
    "list": lambda store, **who: store.list(agent="support", **who),
    "chat": lambda store, **who: store.chat(agent="support", session="kiosk", **who).messages(),
    "keys": lambda store, **who: store.keys.create(**who),
    "sessions": lambda store, **who: store.sessions.list(**who),
    "files": lambda store, **who: store.files.create(name="a", content=b"a", agent="support", **who),
    "export": lambda store, **who: memory.export_data(store, "all.jsonl", **who),
    "import": lambda store, **who: memory.import_data(store, __file__, agent="support", **who),
    "retriever": lambda store, **who: MemoryRetriever(store=store, agent="support", **who).invoke("x"),
    "principal": lambda store, **who: memory.Principal(**who),
    "for_user": lambda store, **who: store.for_user(**who),
}


def test_none_is_no_user(any_store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    any_store.sessions.create(external_id="kiosk")
    for name, call in CALLS.items():
        with pytest.raises(memory.InvalidInput, match="user: is None; give a visitor an id"):
            call(any_store, user=None)
        assert not any_store.list(all_users=True), name
    assert not list(tmp_path.glob("*.jsonl"))


@pytest.mark.parametrize("name", ["remember", "remember_many", "add_doc", "forget"])
def test_none_is_no_session_for_a_visitor(any_store, name):
    with pytest.raises(memory.InvalidInput, match="session: is None"):
        CALLS[name](any_store, session=None)


@pytest.mark.parametrize("missing", ["agent", "session"])
def test_none_does_not_widen_what_is_forgotten(any_store, missing):
    any_store.remember("Likes tea", user="ana")
    with pytest.raises(memory.InvalidInput, match=f"{missing}: is None"):
        any_store.forget(user="ana", **{missing: None})
    assert len(any_store.list(user="ana")) == 1


@pytest.mark.parametrize("owners", [{"user": "ana"}, {"session": "kiosk"}])
def test_an_agent_is_not_forgotten_with_peoples_records(any_store, owners):
    any_store.sessions.create(external_id="kiosk")
    any_store.remember("Opens at nine", agent="support", metadata={"a": 1})
    any_store.remember("Has diabetes", agent="support", metadata={"a": 1}, **owners)
    for options in ({}, {"dry_run": True}, {"filter": {"a": 1}}):
        with pytest.raises(memory.InvalidInput, match="all_users=True"):
            any_store.forget(agent="support", **options)
    with pytest.raises(memory.InvalidInput, match="all_users=True"):
        any_store.agents.delete("support")
    with pytest.raises(memory.InvalidInput, match="only with an agent"):
        any_store.forget(user="ana", all_users=True)
    assert any_store.forget(agent="support", all_users=True)["memory"] == 2


def test_an_agent_with_only_its_knowledge_is_forgotten(store):
    store.remember("Opens at nine", agent="support")
    assert store.forget(agent="support")["agent"] == 1


def test_each_agent_has_its_own_default_session(any_store):
    therapist, shop = (any_store.chat(user="ana", agent=agent) for agent in ("therapist", "shop"))
    therapist.add({"role": "user", "content": "I feel low"})
    any_store.add_messages([{"content": "Blue sofa?"}], user="ana", agent="shop")
    assert contents(shop.messages()) == ["Blue sofa?"]
    assert contents(any_store.list("message", user="ana", agent="shop", session="default")) == ["Blue sofa?"]
    assert (shop.clear(), shop.pop(), any_store.chat(user="ana").messages()) == (1, None, [])
    assert contents(therapist.messages()) == ["I feel low"]
    assert therapist.context(min_relevance=0).text == ""
    assert {each.session for each in any_store.chats(user="ana")} == {"default:therapist", "default:shop"}


def test_a_visitors_chat_has_its_own_facts_and_the_agents(any_store):
    any_store.remember("Opens at nine", agent="shop")
    for session in ("v", "w"):
        any_store.sessions.create(external_id=session)
        any_store.remember(f"Card of {session} ends 4242", agent="shop", session=session)
    recalled = any_store.chat(agent="shop", session="v").context()
    assert sorted(contents(recalled.items)) == ["Card of v ends 4242", "Opens at nine"]
    assert contents(any_store.context(user="ana", agent="shop").items) == ["Opens at nine"]


def test_a_link_does_not_lead_into_a_visitors_session(store):
    store.sessions.create(external_id="v")
    known, own = store.remember("Opens at nine", agent="shop"), store.remember("Likes tea", user="ana")
    store.link(store.remember("Card ends 4242", agent="shop", session="v").id, known.id)
    store.link(own.id, known.id)
    assert [step.memory.content for step in store.related(own.id, depth=3)] == ["Opens at nine"]


def test_a_model_cannot_tell_all_users_what_one_has_said(store):
    answer = MemoryTools(store, "ana", "shop").answer(
        "edit_block", key="a", action="append", content="x", scope="agent"
    )
    assert "other users" in answer["error"]


def test_an_imported_run_stays_in_its_session(store, tmp_path):
    (path := tmp_path / "mem0.json").write_text(
        json.dumps([{"memory": "Card ends 4242", "agent_id": "a", "run_id": "v"}])
    )
    assert memory.import_data(store, path).added == 1
    assert (store.list(user="ana", agent="a"), contents(store.list(agent="a", session="v"))) == ([], ["Card ends 4242"])


@pytest.mark.parametrize(
    ("name", "text", "options", "refused"),
    [
        ("a.jsonl", '{"content": "x", "user": null, "agent": "shop"}', {}, 1),
        ("a.csv", "content,user\nx,\ny,ana\n", {"agent": "shop"}, 1),
        ("a.csv", "content,user,agent\nx,,shop\ny,ana,shop\n", {}, 1),
        ("a.jsonl", '{"content": "x", "user_id": null, "agent_id": "shop"}', {}, 1),
        ("a.csv", "content,agent\nx,shop\n", {}, 0),
    ],
)
def test_a_row_that_lacks_its_user_is_not_for_everyone(store, tmp_path, name, text, options, refused):
    (tmp_path / name).write_text(text)
    assert memory.import_data(store, tmp_path / name, **options).refused == refused
    assert len(store.list(agent="shop")) == 1 - refused
