"""What each release stored still opens, whole. `python -m tests.releases.freeze` adds this version."""

import gzip
import json
import shutil
import subprocess
import sys

import pytest

import memory
from harness import release as first_release
from harness.provider import completion
from harness.site import ROOT
from tests.releases.freeze import MADE_UP_KEY, RELEASES, program
from tests.support.helpers import contents

each_release = pytest.mark.parametrize("release", sorted(RELEASES.glob("[0-9]*/")), ids=lambda folder: folder.name)
READ = f"""
import memory
store = memory.connect()
from memory.services import keys
[hit] = store.search("second", user="ana", kinds=["memory"])
assert (hit.content, hit.similarity > 0.5) == ("second amber-otter", True)
assert store.files.read(store.files.list(user="ana")[0].id) == b"amber-otter"
assert store.secrets.reveal("token_0") == "hunter2"
assert keys.authenticate({MADE_UP_KEY!r})
assert not memory.models.Passage.objects.filter(kind__in=["memory", "message"], digest=0).exists()
memory.export_data(store, "again.jsonl")
store.remember("third", user="ana", key="k")
assert [memory.content for memory in store.list(user="ana")] == ["third"]
"""
READ_CHATS = """
import memory
store = memory.connect()
from memory.models import Passage
def said(**agent):
    return [message["content"] for message in store.chat(user="ana", **agent).messages()]
assert said(agent="therapist") == ["I feel low on Sundays", "I am allergic to walnuts."]
assert said(agent="shop") == ["Is the blue sofa in stock?"]
assert said() == ["My deploy script is slow. DB_PASSWORD=swordfish"]
hit = store.search("deploy script", user="ana")[0]
assert (hit.content, hit.similarity > 0.3) == ("My deploy script is slow. DB_PASSWORD=[secret]", True)
assert "swordfish" not in str(list(Passage.objects.values("text", "terms")))
assert "prepay" not in store.context("Alder hotel", user="ana", min_relevance=0).text
assert store.search("invoice by customer", agent="shop", mode="text")[0].section == "Billing"
"""
MAKE = """
import memory
store = memory.connect()
assert not hasattr(store, "for_user")
store.remember("Ana owns a beagle", user="ana")
store.add_messages([{"role": "user", "content": "I moved to Porto"}], user="ana", session="s")
store.add_doc("Refunds", "They take a week.", agent="bot")
store.files.create(name="a", content=b"bytes", user="ana")
store.secrets.create(name="token", value="hunter2")
memory.export_data(store, "before.jsonl")
from django.core.management import call_command
call_command("memory_key", "create")
"""
OPEN = """
import os
import memory
store = memory.connect()
memory.export_data(store, "after.jsonl")
from memory.services import keys
assert keys.authenticate(os.environ["KEY"])
hits = store.search("Which dog does she have?", user="ana", mode="vector")
assert (hits[0].content, hits.degraded) == ("Ana owns a beagle", False)
assert "Porto" in store.context("Where did I move to?", user="ana").text
assert (store.files.read(store.files.list()[0].id), store.secrets.reveal("token")) == (b"bytes", "hunter2")
"""


def rows(path):
    return [line for line in map(json.loads, path.read_text().splitlines()) if "row" in line]


def assert_holds_all(new, old):
    """A later version may add columns and models."""
    held = rows(new)
    for line in rows(old):
        assert any(line["model"] == each["model"] and line["row"].items() <= each["row"].items() for each in held), line


def restored(site, url, dump):
    site.run(
        program("psql"), "--quiet", "--set", "ON_ERROR_STOP=1", url, input=gzip.decompress(dump.read_bytes()).decode()
    )
    return url


@each_release
@pytest.mark.system
def test_its_chats_are_brought_forward(site, new_database, release):
    site.python(READ_CHATS, DATABASE_URL=restored(site, new_database(), release / "chats.sql.gz"))


@each_release
def test_the_chats_in_its_export_are_brought_forward(store, release):
    assert memory.import_data(store, release / "chats.jsonl").problems == []
    exec(READ_CHATS, {})
    assert memory.import_data(store, release / "chats.jsonl").added == 0


@each_release
@pytest.mark.system
def test_its_database_and_files_open(site, new_database, release):
    url = restored(site, new_database(), release / "database.sql.gz")
    shutil.copytree(release / "files", site.folder / "data/files")
    site.python(READ, DATABASE_URL=url, DJANGO_SECRET_KEY=MADE_UP_KEY)
    assert_holds_all(site.folder / "again.jsonl", release / "export.jsonl")


@each_release
def test_its_export_imports(store, tmp_path, release):
    assert memory.import_data(store, release / "export.jsonl").problems == []
    assert contents(store.search("second", user="ana", kinds=["memory"])) == ["second amber-otter"]
    memory.export_data(store, tmp_path / "again.jsonl")
    assert_holds_all(tmp_path / "again.jsonl", release / "export.jsonl")


@pytest.mark.parametrize(
    "example", sorted(RELEASES.glob("*/examples/*")), ids=lambda path: f"{path.parts[-3]}-{path.stem}"
)
def test_its_documented_examples_run_unchanged(example, tmp_path, monkeypatch, loopback, store):
    if example.stem == "pyagenity":
        pytest.importorskip("tenxgraph")
    loopback.answer = lambda body: completion("Noted.")
    monkeypatch.setenv("OPENAI_BASE_URL", loopback.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.setattr(sys, "argv", ["chat.py", "ana", "any"])
    monkeypatch.setattr(sys, "stdin", ["Hello"])
    monkeypatch.chdir(tmp_path)
    exec(example.read_text(), scope := {})
    assert "memory" in scope or "store" in scope


@pytest.mark.system
class TestTheFirstReleasesDataFolder:
    @pytest.fixture(autouse=True)
    def in_git(self):
        if subprocess.run(["git", "cat-file", "-e", first_release.COMMIT], cwd=ROOT).returncode:
            pytest.skip("this clone lacks the release's commit")

    def test_its_data_folder_opens_with_its_keys_and_its_model(self, local_site):
        del local_site.env["MEMORY_EMBEDDER"]
        key = local_site.python(MAKE, PYTHONPATH=str(first_release.folder())).strip()
        local_site.ctl("db", "stop")
        local_site.python(OPEN, KEY=key)
        assert_holds_all(local_site.folder / "after.jsonl", local_site.folder / "before.jsonl")
