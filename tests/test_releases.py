"""What each release stored still opens, whole. `python -m tests.freeze` adds this version to `tests/releases/`."""

import gzip
import json
import shutil

import pytest

import memory
from tests.freeze import MADE_UP_KEY, RELEASES, program
from tests.support import contents

each_release = pytest.mark.parametrize("release", sorted(RELEASES.glob("*/")), ids=lambda folder: folder.name)
READ = f"""
import memory
store = memory.connect()
from memory.services import keys
[hit] = store.search("second", user="ana", kinds=["memory"])
assert (hit.content, hit.similarity > 0.5) == ("second amber-otter", True)
assert store.files.read(store.files.list(user="ana")[0].id) == b"amber-otter"
assert store.secrets.reveal("token_0") == "hunter2"
assert keys.authenticate({MADE_UP_KEY!r})
memory.export_data(store, "again.jsonl")
store.remember("third", user="ana", key="k")
assert [memory.content for memory in store.list(user="ana")] == ["third"]
"""


def rows(path):
    return [line for line in map(json.loads, path.read_text().splitlines()) if "row" in line]


def assert_holds_all(new, old):
    """A later version may add columns and models."""
    held = rows(new)
    for line in rows(old):
        assert any(line["model"] == each["model"] and line["row"].items() <= each["row"].items() for each in held), line


@each_release
def test_its_database_and_files_open(site, new_database, release):
    url, dump = new_database(), gzip.decompress((release / "database.sql.gz").read_bytes()).decode()
    site.run(program("psql"), "--quiet", "--set", "ON_ERROR_STOP=1", url, input=dump)
    shutil.copytree(release / "files", site.folder / "data/files")
    site.python(READ, DATABASE_URL=url, DJANGO_SECRET_KEY=MADE_UP_KEY)
    assert_holds_all(site.folder / "again.jsonl", release / "export.jsonl")


@each_release
def test_its_export_imports(store, tmp_path, release):
    assert memory.import_data(store, release / "export.jsonl").problems == []
    assert contents(store.search("second", user="ana", kinds=["memory"])) == ["second amber-otter"]
    memory.export_data(store, tmp_path / "again.jsonl")
    assert_holds_all(tmp_path / "again.jsonl", release / "export.jsonl")
