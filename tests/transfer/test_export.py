import csv
import json

import pytest
from django.apps import apps
from django.contrib.auth import get_user_model
from hypothesis import given, settings
from hypothesis import strategies as st

import memory
from memory.models import Entry, Memory
from memory.transfer import export_format
from tests.conftest import empty_the_database
from tests.support.helpers import contents, expire
from tests.support.world import populate

TEXT = st.text(st.characters(exclude_characters="\x00", exclude_categories=["Cs"]), min_size=1, max_size=20).filter(
    str.strip
)
NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False)


def exported(store, path, **options):
    memory.export_data(store, path, **options)
    return path.read_text().split("\n")[:-1]


def test_no_model_is_left_out_unnoticed():
    known = {*export_format.EXPORTED, *export_format.CREDENTIALS, *export_format.DERIVED}
    assert known == set(apps.get_app_config("memory").get_models())


@settings(max_examples=6)
@given(TEXT, st.dictionaries(TEXT, NUMBERS | TEXT, max_size=3))
def test_an_export_imports_to_the_same_export(store, tmp_path, text, metadata):
    empty_the_database()
    ids = populate(store, text)
    store.remember("linked", user=get_user_model().objects.create())
    store.remember("numbers", agent="bot", metadata=metadata)
    (tmp_path / "table.csv").write_text("content\nrow")
    memory.import_data(store, tmp_path / "table.csv", agent="bot")
    first = exported(store, tmp_path / "first.jsonl")
    assert {json.loads(line).get("model") for line in first} == {None, *export_format.BY_NAME}
    empty_the_database()
    assert memory.import_data(store, tmp_path / "first.jsonl").problems == []
    assert exported(store, tmp_path / "second.jsonl") == first
    assert store.files.read(ids["files"]) == text.encode()
    assert store.search("numbers", agent="bot")[0].similarity == pytest.approx(1)
    assert memory.import_data(store, tmp_path / "first.jsonl").added == 0
    assert store.secrets.list() == []


@pytest.mark.parametrize(
    "cut",
    [
        lambda text: text[:-30],
        lambda text: text.rpartition('{"end"')[0],
        lambda text: text.replace('"version": 3}', '"version": 4}', 1),
    ],
)
def test_a_truncated_or_newer_export_is_refused(store, tmp_path, cut):
    populate(store)
    path = tmp_path / "export.jsonl"
    memory.export_data(store, path)
    path.write_text(cut(path.read_text()))
    empty_the_database()
    [problem] = memory.import_data(store, path).problems
    assert "truncated" in problem or "newer release" in problem
    assert store.users.list() == []


def test_one_users_export_holds_nobody_elses_data(store, tmp_path):
    populate(store)
    populate(store, "teal-heron", "benedict")
    store.sessions.create(external_id="team", users=["ana", "benedict"], metadata={"about": "teal-heron"})
    for user, text in (("benedict", "teal-heron"), ("ana", "said in the team")):
        store.add_messages([{"content": text}], user=user, session="team")
    store.link(store.list(user="ana")[0].id, store.remember("teal-heron", agent="bot").id)
    store.remember("teal-heron", user="ana", ttl=60)
    expire(Memory.objects.filter(content="teal-heron", user__isnull=False))
    text = "".join(exported(store, tmp_path / "ana.jsonl", user="ana"))
    assert "teal-heron" not in text
    assert "benedict" not in text
    store.forget(user="ana")
    store.remember("since then", user="ana")
    assert memory.import_data(store, tmp_path / "ana.jsonl").problems == []
    assert contents(store.list(user="ana")) == ["since then", "second amber-otter"]
    assert "said in the team" in contents(store.list("message", user="ana"))
    assert (len(store.block_history("user", "ana", "USER")), len(store.files.list(user="ana"))) == (2, 1)


def test_no_csv_cell_can_run_as_a_formula(store, tmp_path):
    texts = ["=1+1", "+a", "-a", "@a", "＝1+1", "＠a", "plain"]
    store.remember_many([{"content": text, "user": "=ana", "metadata": {"a": 1}} for text in texts])
    memory.export_data(store, tmp_path / "a.csv")
    cells = [cell for row in csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()) for cell in row]
    assert not any(cell.startswith(tuple("=+-@＝＠")) for cell in cells)
    store.forget(user="=ana")
    memory.import_data(store, tmp_path / "a.csv")
    assert [(m.content, m.metadata) for m in store.list(user="=ana", direction="asc")] == [
        (text, {"a": 1}) for text in texts
    ]


def test_messages_come_back_when_others_have_taken_their_places(store, tmp_path):
    said = store.add_messages([{"content": text} for text in "abcd"], user="ana", session="s")
    memory.export_data(store, tmp_path / "all.jsonl")
    Entry.objects.filter(pk__in=[message.id for message in said[1:]]).delete()
    store.add_messages([{"content": "e"}], user="ana", session="s")
    assert memory.import_data(store, tmp_path / "all.jsonl").added == 3
    assert contents(Entry.objects.order_by("position")) == list("aebcd")


def test_a_successor_that_is_here_under_another_id(store, tmp_path):
    for city in ("Lisbon", "Porto"):
        store.remember(city, user="ana", key="home")
    memory.export_data(store, tmp_path / "all.jsonl")
    Memory.objects.all().delete()
    store.remember("Porto", user="ana", key="home")
    assert memory.import_data(store, tmp_path / "all.jsonl").added == 1
    assert contents(store.list(user="ana")) == ["Porto"]


def test_an_export_with_a_bad_row_is_refused_whole(store, api, tmp_path):
    store.remember("likes tea", user="ana", language="french")
    memory.export_data(store, path := tmp_path / "export.jsonl")
    store.forget(user="ana")
    reply = api.post("/import", files={"file": ("export.jsonl", path.read_text().replace('"french"', '"klingon"'))})
    assert (reply.status_code, reply.json()["error"]["code"], store.users.list()) == (400, "invalid_input", [])
    assert "language" in reply.json()["error"]["message"]
