import inspect
import uuid
from dataclasses import FrozenInstanceError
from datetime import UTC, datetime, timedelta

import pytest
from django.db import IntegrityError, transaction

import memory
from memory.models import Doc, Entry, Memory, Passage, Session, User
from tests.support.helpers import contents, expire, in_thread, together

MARCH = datetime(2025, 3, 4, 10, tzinfo=UTC)


def test_a_memory_round_trips(store):
    fields = {"memory_type": "semantic", "category": "food", "metadata": {"a": [1, {"b": None}]}, "occurred_at": MARCH}
    written = store.remember("  Ana is allergic\n", user="ana", agent="chef", session="s1", **fields)
    assert store.get(written.id) == written == store.list(user="ana")[0]
    assert {name: getattr(written, name) for name in fields} == fields
    assert (written.content, written.user, written.agent, written.session) == (
        "  Ana is allergic\n",
        "ana",
        "chef",
        "s1",
    )
    assert uuid.UUID(written.id).version == 7
    assert written.created_at > MARCH
    with pytest.raises(FrozenInstanceError):
        written.content = "changed"


def test_an_integer_or_uuid_owner_means_its_string(store):
    someone = uuid.uuid4()
    store.remember("one", user=17)
    store.remember("two", user=someone)
    store.remember("three", user=0)
    assert [contents(store.list(user=str(user))) for user in (17, someone, 0)] == [["one"], ["two"], ["three"]]


def test_update_changes_only_what_is_given(store):
    written = store.remember("prefers tea", user="ana", category="food", metadata={"a": 1}, ttl=3600)
    changed = store.update(written.id, content="bike needs a chain")
    assert (changed.category, changed.metadata, changed.expires_at) == ("food", {"a": 1}, written.expires_at)
    assert changed.updated_at > written.updated_at == changed.created_at
    assert store.search("tea", user="ana", mode="text") == []
    assert store.search("bike needs a chain", user="ana")[0].similarity == pytest.approx(1)


def test_get_update_and_delete_take_any_kind(store):
    [message] = store.add_messages([{"content": "first wording"}], user="ana")
    doc = store.add_doc("Manual", "first wording", user="ana")
    for record in (message, doc):
        assert store.update(record.id, content="second phrasing") == store.get(record.id)
    assert len(store.search("phrasing", user="ana", mode="text")) == 2
    for record in (message, doc):
        store.delete(record.id)
        for call in (store.get, store.delete, store.update):
            with pytest.raises(memory.NotFound):
                call(record.id)
    assert not Passage.objects.exists()


def test_a_batch_is_stored_whole_or_not_at_all(store):
    good = {"content": "fine", "user": "ana"}
    with pytest.raises(memory.InvalidInput, match=r"items\[1\].content: must not be blank"):
        store.remember_many([good, {"content": " ", "user": "ana"}])
    with pytest.raises(memory.NotFound):
        store.remember_many([good, {"content": "later", "user": "ana", "supersedes": "nothing"}])
    assert (Memory.objects.count(), User.objects.count()) == (0, 0)
    assert store.remember_many([]) == []
    assert contents(store.remember_many({**good, "content": str(n)} for n in range(20))) == list(map(str, range(20)))


class TestRepeats:
    @pytest.mark.parametrize("owners", [{"user": "ana"}, {"agent": "bot"}, {"user": "ana", "session": "s"}])
    def test_an_exact_repeat_returns_the_existing_row(self, store, owners):
        first = store.remember("invoices go out on the 5th", metadata={"a": 1, "b": 2}, **owners)
        assert store.remember("invoices go out on the 5th", metadata={"b": 2, "a": 1}, **owners) == first
        assert Passage.objects.count() == 1

    @pytest.mark.parametrize(
        "difference",
        [
            {"user": "ben"},
            {"agent": "x"},
            {"session": "s"},
            {"key": "k"},
            {"category": "c"},
            {"id": "mine"},
            {"memory_type": "entity"},
            {"metadata": {"a": 1}},
            {"occurred_at": MARCH},
        ],
    )
    def test_any_difference_makes_a_new_row(self, store, difference):
        assert store.remember("same", user="ana").id != store.remember("same", **{"user": "ana", **difference}).id

    def test_within_a_batch(self, store):
        items = [{"content": text, "user": "ana", "ttl": ttl} for text, ttl in [("a", 5), ("b", 5), ("a", None)]]
        first, _, third = store.remember_many(items)
        assert first == third
        assert first.expires_at is None
        assert Passage.objects.count() == 2

    def test_racing_writers_get_one_row(self, store):
        assert len({record.id for record in together(lambda n: store.remember("same", user="ana"), 8)}) == 1
        assert (Memory.objects.count(), User.objects.count(), Passage.objects.count()) == (1, 1, 1)

    def test_an_expired_row_is_not_revived(self, store):
        first = store.remember("same", user="ana", ttl=60)
        expire(Memory.objects)
        assert store.remember("same", user="ana").id != first.id

    def test_a_repeat_lengthens_a_life_but_never_shortens_it(self, store):
        hour = store.remember("same", user="ana", ttl=3600).expires_at
        assert store.remember("same", user="ana", ttl=1).expires_at == hour
        assert store.remember("same", user="ana", ttl=timedelta(days=1)).expires_at > hour
        assert store.remember("same", user="ana").expires_at is None
        assert store.remember("same", user="ana", ttl=1).expires_at is None

    def test_an_edit_counts_and_is_never_refused(self, store):
        first, second = store.remember("a", user="ana"), store.remember("b", user="ana")
        store.update(first.id, content="c")
        assert store.remember("c", user="ana").id == first.id
        assert store.update(second.id, content="c").content == "c"

    def test_the_database_refuses_a_repeat_made_with_the_orm(self, store):
        store.remember("same", user="ana")
        with pytest.raises(IntegrityError):
            Memory.objects.create(content="same", user=User.objects.get())


def test_a_chosen_id_replaces_and_stays_with_its_owner(store):
    store.remember("old words", user="ana", id="m1")
    assert store.remember("new text", user="ana", id="m1").id == "m1"
    assert contents(store.search("old words", user="ana")) == ["new text"]
    with pytest.raises(memory.Conflict, match="another owner"):
        store.remember("stolen", user="ben", id="m1")
    assert memory.connect(developer="other").remember("theirs", user="ana", id="m1").id == "m1"
    assert store.get("m1").content == "new text"


def test_opposite_batches_do_not_deadlock(store):
    items = [{"content": f"fact {n}", "user": f"user {n % 5}", "key": f"k{n}" if n % 2 else None} for n in range(40)]
    together(lambda n: store.remember_many(items if n % 2 else items[::-1]), 6)
    assert Memory.objects.count() == 40


def test_one_users_open_transaction_holds_up_nobody(store):
    for user in ("ana", "ben"):
        store.remember("first", user=user, agent="bot")
    with transaction.atomic():
        store.remember("uncommitted", user="ana", agent="bot")
        for user in ("ana", "ben"):
            in_thread(lambda user=user: store.remember("second", user=user, agent="bot")).result(10)
    assert len(store.search("", user="ana")) == 3


class TestMessages:
    def test_they_keep_their_order_and_are_never_merged(self, store):
        store.add_messages([{"content": "yes"}, {"role": "assistant", "content": "sure?"}], user="ana", session="s")
        store.add_messages([{"content": "yes", "occurred_at": MARCH}], user="ana", session="s")
        listed = store.list("message", user="ana")
        assert [(m.position, m.content) for m in listed] == [(0, "yes"), (1, "sure?"), (2, "yes")]

    def test_an_external_id_deduplicates(self, store):
        message = {"content": "hello", "external_id": "m1"}
        results = together(lambda n: store.add_messages([message, message], user="ana"), 4)
        assert len({entry.id for result in results for entry in result}) == Entry.objects.count() == 1

    def test_racing_batches_stay_whole(self, store):
        together(lambda n: store.add_messages([{"content": f"{n}"}] * 3, user="ana", session="s"), 6)
        listed = store.list("message", user="ana")
        assert [message.position for message in listed] == list(range(18))
        assert all(len(set(contents(listed[i : i + 3]))) == 1 for i in range(0, 18, 3))

    def test_openai_shapes(self, store):
        parts = [{"type": "text", "text": "look at this"}, {"type": "image_url", "image_url": {"url": "x"}}]
        calls = [{"id": "c1", "type": "function", "function": {"name": "f", "arguments": "{}"}}]
        messages = [{"content": parts}, {"role": "assistant", "content": None, "tool_calls": calls, "refusal": None}]
        first, second = store.add_messages(messages, user="ana")
        assert (first.content, first.parts, second.content, second.tool_calls) == ("look at this", parts, "", calls)
        assert contents(store.search("look", user="ana")) == ["look at this", "f({})"]

    def test_a_userless_session_is_never_made_by_accident(self, store):
        with pytest.raises(memory.NotFound, match="first call sessions"):
            store.add_messages([{"content": "hi"}], agent="bot", session="default")
        assert not Session.objects.exists()


class TestDocs:
    def manual(self, word, parts):
        return "\n\n".join(f"Part {n} is about the {word}. " + "Filler sentence here. " * 40 for n in range(parts))

    def test_the_hit_is_the_best_passage(self, store):
        doc = store.add_doc("Manual", self.manual("pump", 5) + "\n\nThe valve is behind the panel.", agent="bot")
        [hit] = store.search("valve panel", agent="bot")
        assert (hit.id, hit.title) == (doc.id, "Manual")
        assert "The valve is behind the panel." in hit.content
        assert len(hit.content) <= 1024

    def test_a_key_replaces_every_old_passage(self, store):
        first = store.add_doc("Manual", self.manual("pump", 5), agent="bot", key="manual")
        assert Passage.objects.count() == 5
        assert store.add_doc("Manual", self.manual("valve", 2), agent="bot", key="manual").id == first.id
        assert Passage.objects.count() == 2
        assert store.search("pump", agent="bot", mode="text") == []

    def test_racing_replacements_leave_one_whole_version(self, store):
        together(lambda n: store.add_doc("Manual", self.manual(f"thing{n}", n + 1), agent="bot", key="k"), 5)
        doc = Doc.objects.get()
        assert "\n\n".join(p.text for p in doc.passages.order_by("chunk")).split() == doc.content.split()

    def test_many_distinct_words_fit(self, store, configure):
        configure(EMBEDDER="none")
        ids = [uuid.uuid5(uuid.NAMESPACE_OID, str(n)).hex for n in range(40_000)]
        store.add_doc("Ids", " ".join(ids), agent="bot")
        assert ids[-1] in store.search(ids[-1], agent="bot")[0].content


def test_lists_page_by_cursor_while_rows_arrive(store):
    store.remember_many([{"content": str(n), "user": "ana"} for n in range(7)])
    seen, cursor = [], None
    while not seen or cursor:
        page = store.list(user="ana", limit=3, cursor=cursor)
        seen, cursor = seen + contents(page), page.next
        store.remember(f"late {len(seen)}", user="ana")
    assert seen == list("6543210")
    assert contents(store.list(user="ana", direction="asc", offset=2, limit=2)) == ["2", "3"]


def test_every_method_has_an_async_twin(store):
    for holder in (store, store.users):
        methods = dict(inspect.getmembers(holder, inspect.ismethod))
        for name, method in methods.items():
            if name[0] != "_" and hasattr(method, "__wrapped__") and not inspect.iscoroutinefunction(method):
                assert inspect.iscoroutinefunction(methods[f"a{name}"])
                assert inspect.signature(methods[f"a{name}"]) == inspect.signature(method)


def test_a_partial_update_keeps_the_rest(store):
    agent = store.agents.create(name="A", canonical_name="a", instructions=["be brief"], model="m", external_id="x")
    project = store.projects.create(name="P", canonical_name="p")
    made = [
        (store.agents, agent),
        (store.projects, project),
        (store.users, store.users.create(external_id="u", about="someone", project="p")),
        (store.sessions, store.sessions.create(external_id="s", user="u", agent="x", situation="at work")),
        (store.secrets, store.secrets.create(name="token", value="v", description="d")),
    ]
    for collection, before in made:
        after = collection.update(before.id, metadata={"n": 1})
        assert vars(after) == vars(before) | {"metadata": {"n": 1}, "updated_at": after.updated_at}
