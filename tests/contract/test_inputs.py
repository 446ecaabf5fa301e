from datetime import UTC, date, datetime

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

import memory
from memory.models import Memory, User
from memory.types import UNSET
from tests.support.helpers import contents


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"content": ""}, "content: must not be blank"),
        ({"content": 5}, "content: must be a string"),
        ({"content": "x" * 200_001}, "content: .*200,000 .MAX_CONTENT_CHARS"),
        ({"user": None}, "user: is None"),
        ({"user": UNSET}, "name a user"),
        ({"user": ""}, "user: must not be blank"),
        ({"user": True}, "user: must be a string"),
        ({"user": "a\x00b"}, "user: must not contain NUL"),
        ({"key": "\ud83d"}, "key: must not contain"),
        ({"user": "x" * 256}, "user: .*MAX_ID_CHARS"),
        ({"metadata": [1]}, "metadata: must be an object"),
        ({"metadata": {"a": "x" * 66_000}}, "metadata: .*MAX_METADATA_BYTES"),
        ({"metadata": nested(33)}, "metadata: .*MAX_JSON_DEPTH"),
        ({"metadata": {"a": float("nan")}}, "metadata: nan is not a JSON number"),
        ({"metadata": {"a": object()}}, "metadata: object cannot be stored"),
        ({"metadata": {"a\x00": 1, "a\ufffd": 2}}, "metadata: two keys"),
        ({"ttl": 0}, "ttl: must be positive"),
        ({"ttl": 1e30}, "ttl: must be positive"),
        ({"ttl": "soon"}, "ttl: must be a number"),
        ({"occurred_at": "03/04/2025"}, "occurred_at"),
        ({"occurred_at": "2025"}, "occurred_at: must be an ISO 8601"),
        ({"memory_type": "dream"}, "memory_type: .*'episodic'"),
        ({"language": "germn"}, "language: .*did you mean 'german'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_field_and_cause(store, fields, message):
    with pytest.raises(memory.InvalidInput, match=message):
        store.remember(**{"content": "fine", "user": "ana", **fields})
    assert not Memory.objects.exists()


def test_other_limits(store):
    for setting, call in {
        "MAX_BATCH": lambda: store.remember_many([{"content": "x", "user": "ana"}] * 1001),
        "MAX_DOC_BYTES": lambda: store.add_doc("t", "é" * 6_000_000, user="ana"),
        "MAX_QUERY_CHARS": lambda: store.search("x" * 20_001, user="ana"),
        "MAX_LIMIT": lambda: store.search("x", user="ana", limit=1001),
    }.items():
        with pytest.raises(memory.LimitExceeded, match=setting):
            call()


def test_what_is_just_within_the_limits_is_stored(store):
    long_id = "😀" * 255
    owners = {"user": long_id, "agent": long_id, "session": long_id, "key": long_id}
    written = store.remember("word " * 40_000, metadata=nested(32), **owners)
    assert [hit.id for hit in store.search("word " * 4000, user=long_id)] == [written.id]


def test_unknown_fields_are_named(store):
    with pytest.raises(memory.InvalidInput, match=r"items\[0\].agent_id: unknown field"):
        store.remember_many([{"content": "x", "user": "ana", "agent_id": "bot"}])
    with pytest.raises(memory.InvalidInput, match="user: unknown field"):
        store.update(store.remember("x", user="ana").id, user="ben")


def test_dates_are_read_as_utc_unless_they_say_otherwise(store):
    for value in ("2025-03-04", date(2025, 3, 4), datetime(2025, 3, 4), "2025-03-04T02:00:00+02:00"):
        assert store.remember("x", user="ana", occurred_at=value).occurred_at == datetime(2025, 3, 4, tzinfo=UTC)


def test_nul_and_half_an_emoji_are_replaced(store):
    family = "👨‍👩‍👧"
    written = store.remember(f"page\x00two \ud83d {family}", user="ana", metadata={"k\x00": ["\udc00"]})
    assert (written.content, written.metadata) == (f"page\ufffdtwo \ufffd {family}", {"k\ufffd": ["\ufffd"]})
    assert store.search("page\x00\ud83d", user="ana", filter={"k\x00": ["\udc00"]})[0].id == written.id


def test_the_orm_follows_the_same_rules():
    ana = User.objects.create(external_id="ana")
    Memory.objects.create(content="a\x00b", user=ana, metadata={"k": "\ud83d"})
    assert Memory.objects.values_list("content", "metadata").get() == ("a\ufffdb", {"k": "\ufffd"})
    with pytest.raises(memory.LimitExceeded, match="content"):
        Memory.objects.update(content="x" * 200_001)
    with pytest.raises(ValidationError, match="MAX_CONTENT_CHARS"):
        Memory(content="x" * 200_001, user=ana).full_clean()
    with pytest.raises(memory.InvalidInput, match="external_id"):
        User.objects.create(external_id="a\x00")


NASTY = st.sampled_from(
    ["'", '"', "\\", "%", "%s", "%(a)s", "{", "}", "{column}", ":*", "&|!", "$$", "--", "\n", "棚", "é", "a"]
)
TEXT = st.one_of(st.text(), st.lists(NASTY).map("".join)).filter(lambda text: text.strip() and "\x00" not in text)


@settings(max_examples=60)
@given(TEXT.filter(lambda text: len(text) < 200))
@pytest.mark.system
def test_any_text_is_text(store, text):
    store.remember(text, user=text, metadata={"k" + text: text})
    assert contents(store.search(text, user=text, filter={"k" + text: text})) == [text]
    assert store.forget(user=text)["memory"] == 1
