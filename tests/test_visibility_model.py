"""Every way of reading, against a few lines that state who sees what."""

import json
import re
from typing import NamedTuple

import pytest
from hypothesis import settings, strategies
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import memory
from tests.conftest import empty_the_database

USERS, AGENTS = ["ana", "ben"], ["sales", "support"]
users, agents = strategies.sampled_from([*USERS, None]), strategies.sampled_from([*AGENTS, None])
# Each user has a session called "own". Ana and Ben are in "team", and nobody is in "kiosk".
sessions = strategies.sampled_from(["own", "team", "kiosk", None])
kinds = strategies.sampled_from(["memory", "message", "doc"])


class Row(NamedTuple):
    text: str
    id: str
    kind: str
    user: str | None
    agent: str | None
    session: str | None


def sees(row, user, agent, session, members):
    place = (row.user if row.session in ("own", "default") else None, row.session)
    if session and place != (user if session == "own" else None, session):
        return False
    if session and user and session != "own" and not (session == "team" and user in members):
        return False
    is_agents_own = agent and row.agent == agent and not row.user and row.session in (None, "kiosk")
    if user:
        is_theirs = row.user == user or (row.kind == "message" and row.session == "team" and user in members)
        return (is_theirs and (not agent or row.agent in (agent, None))) or (is_agents_own and row.kind != "message")
    if session:
        return not agent or (row.agent == agent and not row.user)
    return is_agents_own


def markers(text):
    return set(re.findall(r"marker\d+x", str(text)))


@pytest.mark.parametrize("paths", ["python", "http"])
def test_every_read_agrees_with_the_rule(client_for, paths, tmp_path):
    class Machine(RuleBasedStateMachine):
        @initialize()
        def start(self):
            empty_the_database()
            self.store, self.rows, self.members, self.count = memory.connect(), [], set(USERS), 0
            self.store.sessions.create(external_id="team", users=USERS)
            self.store.sessions.create(external_id="kiosk")
            memory.connect(developer="other").remember("marker999x", user="ana", agent="support")
            for kind in ("memory", "message", "doc"):
                for owners in [("ana", "support", "team"), (None, "support", "kiosk"), (None, "support", "team")]:
                    self.write(kind, *owners)

        @rule(kind=kinds, user=users, agent=agents, session=sessions)
        def write(self, kind, user, agent, session):
            is_welcome = {"own": user, "team": not user or user in self.members, "kiosk": not user}
            if not is_welcome.get(session, user or (agent and kind != "message")):
                return
            self.count += 1
            text, owners = f"marker{self.count}x", {"user": user, "agent": agent, "session": session}
            if kind == "message":
                [record] = self.store.add_messages([{"content": text}], **owners)
            else:
                record = (
                    self.store.add_doc("A", text, **owners) if kind == "doc" else self.store.remember(text, **owners)
                )
            self.rows.append(Row(text, record.id, kind, user, agent, record.session))

        @rule(pick=strategies.integers(0, 50))
        def delete(self, pick):
            if self.rows:
                self.store.delete(self.rows.pop(pick % len(self.rows)).id)

        @rule()
        def forget_ben(self):
            self.store.forget(user="ben")
            self.rows = [row for row in self.rows if row.user != "ben"]
            self.members.discard("ben")

        def visible(self, *owners, without_messages=False):
            rows = (row for row in self.rows if sees(row, *owners, self.members))
            return {row.text for row in rows if not (without_messages and row.kind == "message")}

        @rule(user=users, agent=agents, session=sessions)
        def read(self, user, agent, session):
            if user or agent or session:
                (self.in_python if paths == "python" else self.over_http)(user, agent, session)

        def in_python(self, user, agent, session):
            owners, expected = {"user": user, "agent": agent, "session": session}, self.visible(user, agent, session)
            for query in ("", " ".join(row.text for row in self.rows)):
                assert markers(self.store.search(query, limit=200, around=2, **owners)) == expected
            assert markers([self.store.list(kind, **owners) for kind in ("memory", "message", "doc")]) == expected
            recalled = self.store.context(max_tokens=20_000, min_relevance=0, **owners)
            assert markers(recalled) == self.visible(user, agent, session, without_messages=not (user or session))
            if user and self.store.users.list(external_id=user):
                memory.export_data(self.store, tmp_path / "export.jsonl", user=user)
                assert markers((tmp_path / "export.jsonl").read_text()) == {r.text for r in self.rows if r.user == user}

        def over_http(self, user, agent, session):
            if user and not self.store.users.list(external_id=user):
                return
            api = client_for(user_id=user and self.store.users.get(user).id)
            owners = {name: value for name, value in {"agent": agent, "session": session}.items() if value}
            found = api.post("/search", json={"query": "", "limit": 200, **owners}).text
            listed = [api.get(f"/{path}", params=owners).text for path in ("memories", "messages", "docs")]
            assert markers(found) == markers(listed) == self.visible(user, agent, session)
            if user or agent:
                call = {"name": "search", "arguments": {"query": "", "limit": 50}}
                reply = api.post(
                    "/mcp",
                    params={"agent": agent} if agent else {},
                    content=json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}),
                    headers={"Accept": "application/json, text/event-stream", "Content-Type": "application/json"},
                )
                assert markers(reply.text) == self.visible(user, agent, None, without_messages=not user)
            for row in self.rows if user else ():
                path = {"memory": "memories", "message": "messages", "doc": "docs"}[row.kind]
                assert api.get(f"/{path}/{row.id}").status_code == (200 if row.user == user else 404)

    size = settings(max_examples=5 if paths == "python" else 3, stateful_step_count=30)
    run_state_machine_as_test(Machine, settings=size)
