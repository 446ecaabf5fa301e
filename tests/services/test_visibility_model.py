"""Every way of reading and deleting, against a few lines that state who sees what."""

import json
import re
from typing import NamedTuple

import pytest
from hypothesis import settings, strategies
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import memory
from tests.conftest import empty_the_database

USERS, AGENTS, KINDS = ["ana", "ben", "cleo"], ["sales", "support"], ["memory", "message", "doc"]
PATHS = {"memory": "memories", "message": "messages", "doc": "docs"}
users, agents = strategies.sampled_from([*USERS, None]), strategies.sampled_from([*AGENTS, None])
# Each user has a session called "own". Ana and Ben are in "team", and nobody is in "kiosk".
sessions = strategies.sampled_from(["own", "team", "kiosk", None])
kinds, grants = strategies.sampled_from(KINDS), strategies.sets(strategies.sampled_from(AGENTS))


class Row(NamedTuple):
    text: str
    id: str
    kind: str
    user: str | None
    agent: str | None
    session: str | None


def is_in(row, user, session, members):
    """Whether it is in the session that this user means by that name."""
    if session == "own":
        return bool(user) and (row.user, row.session) == (user, session)
    return row.session == session and (not user or (session == "team" and user in members))


def sees(row, user, agent, session, members, granted=AGENTS):
    if session and not is_in(row, user, session, members):
        return False
    is_knowledge = agent and (row.user, row.agent, row.session) == (None, agent, None)
    if user:
        is_shared = row.session == "team" and user in members and (row.kind == "message" or not row.user)
        is_theirs = (row.user == user or is_shared) and (not agent or row.agent in (agent, None))
        return is_theirs or (is_knowledge and agent in granted)
    return (not agent or (row.agent == agent and not row.user)) if session else is_knowledge


def named(user, agent, session):
    return {name: owner for name, owner in {"user": user, "agent": agent, "session": session}.items() if owner}


def markers(text):
    return set(re.findall(r"marker\d+x", str(text)))


@pytest.mark.parametrize("paths", ["python", "http"])
@pytest.mark.system
def test_every_call_agrees_with_the_rule(client_for, paths, tmp_path):
    class Machine(RuleBasedStateMachine):
        @initialize()
        def start(self):
            empty_the_database()
            self.store, self.rows, self.members, self.count = memory.connect(), [], {"ana", "ben"}, 0
            self.store.sessions.create(external_id="team", users=sorted(self.members))
            self.store.sessions.create(external_id="kiosk")
            memory.connect(developer="other").remember("marker999x", user="ana", agent="support")
            for kind in KINDS:
                for user, session in [("ana", "team"), (None, "kiosk"), (None, "team"), (None, None), ("cleo", None)]:
                    self.write(kind, user, "support", session)
            self.write("message", "cleo", "sales", None)

        def add(self, kind, text, owners):
            if kind == "message":
                return self.store.add_messages([{"content": text}], **owners)[0]
            return self.store.add_doc("A", text, **owners) if kind == "doc" else self.store.remember(text, **owners)

        @rule(kind=kinds, user=users, agent=agents, session=sessions)
        def write(self, kind, user, agent, session):
            is_welcome = {"own": user, "team": not user or user in self.members, "kiosk": not user}
            if is_welcome.get(session, user or (agent and kind != "message")):
                self.count += 1
                record = self.add(kind, text := f"marker{self.count}x", named(user, agent, session))
                self.rows.append(Row(text, record.id, kind, user, agent, record.session))

        @rule(kind=kinds, agent=agents, session=sessions)
        def call_with_a_null_user(self, kind, agent, session):
            owners = {**named(None, agent, session), "user": None}
            for call in (self.store.list, self.store.forget, lambda **owners: self.add(kind, "marker998x", owners)):
                with pytest.raises(memory.InvalidInput, match="is None"):
                    call(**owners)

        @rule(pick=strategies.integers(0, 50), caller=users)
        def delete(self, pick, caller):
            if not self.rows:
                return
            row, store = self.rows[pick % len(self.rows)], self.store.for_user(caller) if caller else self.store
            if caller in (None, row.user):
                store.delete(row.id)
                self.keep(lambda each: each != row)
            else:
                with pytest.raises(memory.NotFound):
                    store.delete(row.id)

        @rule(user=users, agent=agents, all_users=strategies.booleans())
        def forget(self, user, agent, all_users):
            def carries(row):
                return user in (None, row.user) and agent in (None, row.agent)

            if not (user or agent):
                return
            if not (user or all_users) and any(carries(row) and (row.user or row.session) for row in self.rows):
                with pytest.raises(memory.InvalidInput, match="all_users"):
                    self.store.forget(agent=agent)
                return
            self.store.forget(**named(user, agent, None), all_users=all_users and not user)
            self.keep(lambda row: not carries(row))
            self.members -= set() if agent else {user}

        @rule(user=strategies.sampled_from(USERS), agent=agents)
        def clear_a_default_chat(self, user, agent):
            def is_in_it(row):
                return (row.user, row.agent, row.kind) == (user, agent, "message") and "default" in row.session

            chat = self.store.chat(user=user, agent=agent)
            assert markers(chat.messages()) == {row.text for row in self.rows if is_in_it(row)}
            chat.clear()
            self.keep(lambda row: not is_in_it(row))

        @rule(order=strategies.permutations(USERS))
        def merge(self, order):
            old, new, _ = order
            self.store.users.merge(old, into=new)
            self.rows = [row._replace(user=new) if row.user == old else row for row in self.rows]
            self.members = {new if member == old else member for member in self.members}
            self.read(new, None, None, set())

        def keep(self, stays):
            self.rows = list(filter(stays, self.rows))
            assert markers([self.store.list(kind, all_users=True) for kind in KINDS]) == {r.text for r in self.rows}

        def visible(self, *owners, **rights):
            return {row.text for row in self.rows if sees(row, *owners, self.members, **rights)}

        @rule(user=users, agent=agents, session=sessions, granted=grants)
        def read(self, user, agent, session, granted):
            if user or agent or session:
                (self.in_python if paths == "python" else self.over_http)(user, agent, session, granted)

        def in_python(self, user, agent, session, granted):
            store = self.store.for_user(user, agents=granted) if user and granted else self.store
            owners, expected = (
                named(user, agent, session),
                self.visible(user, agent, session, granted=granted or AGENTS),
            )
            for query in ("", " ".join(row.text for row in self.rows)):
                assert markers(store.search(query, limit=200, around=2, **owners)) == expected
            assert markers([store.list(kind, **owners) for kind in KINDS]) == expected
            assert markers(store.context(max_tokens=20_000, min_relevance=0, **owners)) == expected
            if user and self.store.users.list(external_id=user):
                memory.export_data(store, tmp_path / "export.jsonl", user=user)
                assert markers((tmp_path / "export.jsonl").read_text()) == {r.text for r in self.rows if r.user == user}

        def over_http(self, user, agent, session, granted):
            if user and not self.store.users.list(external_id=user):
                return
            api = client_for(user_id=user and self.store.users.get(user).id, agents=sorted(granted))
            owners = named(None, agent, session)
            found = api.post("/search", json={"query": "", "limit": 200, **owners}).text
            listed = [api.get(f"/{path}", params=owners).text for path in PATHS.values()]
            assert markers(found) == markers(listed) == self.visible(user, agent, session, granted=granted)
            if user or agent:
                call = {"name": "search", "arguments": {"query": "", "limit": 50}}
                reply = api.post(
                    "/mcp",
                    params=named(None, agent, None),
                    content=json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}),
                    headers={"Accept": "application/json, text/event-stream", "Content-Type": "application/json"},
                )
                assert markers(reply.text) == self.visible(user, agent, None, granted=granted)
            for row in self.rows if user else ():
                assert api.get(f"/{PATHS[row.kind]}/{row.id}").status_code == (200 if row.user == user else 404)

    size = settings(max_examples=5 if paths == "python" else 3, stateful_step_count=30)
    run_state_machine_as_test(Machine, settings=size)
