"""What each release stored still opens, whole. `python -m tests.releases.freeze` adds this version."""

import gzip
import json
import shutil
import subprocess
import sys

import psycopg
import pytest

import memory
from harness.provider import completion
from harness.release import COMMITS, folder
from harness.site import ROOT, eventually
from tests.releases.freeze import MADE_UP_KEY, RELEASES, program
from tests.support.helpers import contents

SETTINGS = "memory.standalone.settings"
each_release = pytest.mark.parametrize("release", sorted(RELEASES.glob("[0-9]*/")), ids=lambda path: path.name)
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
OF_TEXT = "SELECT passage_id FROM memory_passage WHERE text LIKE %s"
MAKE = """
import memory
store = memory.connect()
assert not hasattr(store, "profile")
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
assert [each.text for each in store.profile(user="ana").statements] == ["I moved to Porto"]
assert (store.files.read(store.files.list()[0].id), store.secrets.reveal("token")) == (b"bytes", "hunter2")
"""
KEEP_SERVING = """
import itertools, pathlib
import memory
store = memory.connect()
assert not hasattr(store, "profile")
for n in itertools.count():
    if pathlib.Path("stop").exists():
        break
    fact = store.remember(f"Owns ticket t{n}x", user="ana", key=f"k{n}")
    store.update(fact.id, content=f"Owns ticket t{n}y")
    store.add_messages([{"role": "user", "content": f"I bought stamp s{n}x"}], user="ana", agent="shop")
    store.delete(store.add_doc("Draft", "Soon gone", user="ana").id)
    assert store.search(f"t{n}y", user="ana")[0].id == fact.id
    assert f"s{n}x" in store.context(f"stamp s{n}x", user="ana", min_relevance=0).text
    with open("done", "a") as done:
        done.write(".")
"""
FIND_ALL = """
import memory
store = memory.connect()
count = len(open("done").read())
assert len(store.chat(user="ana", agent="shop").messages()) == count
for n in range(count):
    for word in (f"t{n}y", f"s{n}x"):
        hit = store.search(word, user="ana")[0]
        assert word in hit.content and hit.similarity > 0, hit
"""


def rows(path):
    return [line for line in map(json.loads, path.read_text().splitlines()) if "row" in line]


def assert_holds_all(new, old):
    """A later version may add columns and models."""
    held = rows(new)
    for line in rows(old):
        assert any(line["model"] == each["model"] and line["row"].items() <= each["row"].items() for each in held), line


def code_of(version):
    if subprocess.run(["git", "cat-file", "-e", COMMITS[version]], cwd=ROOT).returncode:
        pytest.skip("this clone lacks the release's commit")
    return str(folder(version))


def restored(site, url, dump):
    site.run(
        program("psql"), "--quiet", "--set", "ON_ERROR_STOP=1", url, input=gzip.decompress(dump.read_bytes()).decode()
    )
    return url


@each_release
@pytest.mark.system
def test_its_chats_are_brought_forward(site, new_database, release):
    site.python(READ_CHATS, DATABASE_URL=restored(site, new_database(), release / "chats.sql.gz"))


@pytest.mark.system
def test_the_vectors_are_copied_while_others_write(site, new_database):
    url = restored(site, new_database(), RELEASES / "0.2.0/chats.sql.gz")
    with psycopg.connect(url, autocommit=True) as old_server, psycopg.connect(url) as slow_writer:
        [(index, width)] = old_server.execute(
            "UPDATE memory_searchindex SET has_hnsw = true RETURNING search_index_id, width"
        )
        held, changed = (old_server.execute(OF_TEXT, [text]).fetchone()[0] for text in ("%take a week%", "%blue sofa%"))
        site.run(site.bin / "django-admin", "migrate", "memory", "0005", "--settings", SETTINGS, DATABASE_URL=url)
        slow_writer.execute("SELECT FROM memory_passage WHERE passage_id = %s FOR UPDATE", [held])
        upgrade = site.start(site.bin / "django-admin", "migrate", "--settings", SETTINGS, DATABASE_URL=url)
        left = "SELECT count(*) FROM memory_passage WHERE half IS NULL AND embedding IS NOT NULL"
        eventually(lambda: old_server.execute(left).fetchone() == (1,))
        too_long = [1e6] + [0] * (width - 1)
        old_server.execute("UPDATE memory_passage SET embedding = %s WHERE passage_id = %s", [str(too_long), changed])
        slow_writer.commit()
        assert upgrade.wait(120) == 0, upgrade.log.read_text()
        vectors = dict(old_server.execute("SELECT text, embedding::real[] FROM memory_passage").fetchall())
        assert ({len(each) for each in vectors.values()}, vectors["Is the blue sofa in stock?"][0]) == ({width}, 1)
        assert old_server.execute("SELECT to_regclass(%s)", [f"memory_hnsw_{index.hex}"]).fetchone() != (None,)


@pytest.mark.system
def test_the_last_release_serves_until_the_last_step_of_the_upgrade(site, new_database):
    url, done = new_database(), site.folder / "done"
    done.touch()
    old = site.start(site.bin / "python", "-c", KEEP_SERVING, DATABASE_URL=url, PYTHONPATH=code_of("0.2.0"))

    def goes_on():
        before = done.stat().st_size
        eventually(lambda: old.poll() is not None or done.stat().st_size > before + 2)

    goes_on()
    site.run(site.bin / "django-admin", "migrate", "memory", "0006", "--settings", SETTINGS, DATABASE_URL=url)
    goes_on()
    (site.folder / "stop").touch()
    assert old.wait(60) == 0, old.log.read_text()
    site.python(FIND_ALL, DATABASE_URL=url)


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
@pytest.mark.parametrize("version", COMMITS)
def test_its_data_folder_opens_with_its_keys_and_its_model(local_site, version):
    del local_site.env["MEMORY_EMBEDDER"]
    key = local_site.python(MAKE, PYTHONPATH=code_of(version)).strip()
    local_site.ctl("db", "stop")
    local_site.python(OPEN, KEY=key)
    assert_holds_all(local_site.folder / "after.jsonl", local_site.folder / "before.jsonl")
