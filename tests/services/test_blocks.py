import shutil

import pytest
from django.db import IntegrityError

import memory
from harness.site import ROOT
from memory.adapters.kuralle import FilePersistentMemoryStore
from memory.models import Block
from tests.support.helpers import contents, together

AT = ("user", "ana", "USER")
NAMES = [
    "alice/bob",
    "alice_bob",
    "alice%2Fbob",
    "..",
    ".",
    "100%",
    "a+b",
    "a b",
    "Alice",
    "alice",
    "CON",
    "__index",
    "../../x",
]


@pytest.fixture(params=["database", "files"])
def blocks(request, store, tmp_path):
    return store if request.param == "database" else FilePersistentMemoryStore(tmp_path / "root")


class TestContract:
    def test_absence_is_never_an_error(self, blocks):
        assert (blocks.load_block(*AT), blocks.list_blocks("user", "ana"), blocks.delete_block(*AT)) == (None, [], None)

    @pytest.mark.parametrize("text", ["", "  padded \n", "a\r\nb\n§\nc", "\ufeff倉庫 👨‍👩‍👧"])
    def test_text_round_trips_exactly(self, blocks, text):
        blocks.save_block(*AT, "earlier")
        blocks.save_block(*AT, text)
        assert blocks.load_block(*AT).content == text

    def test_names_never_collide(self, blocks):
        places = [("user", name, "k") for name in NAMES] + [
            (scope, "o", name) for name in NAMES for scope in ("agent", "shared")
        ]
        for place in places:
            blocks.save_block(*place, repr(place))
        assert [blocks.load_block(*place).content for place in places] == list(map(repr, places))
        blocks.delete_block("agent", "o", "..")
        assert blocks.list_blocks("agent", "o") == sorted(set(NAMES) - {".."})

    @pytest.mark.parametrize(
        "arguments", [("global", "a", "k", ""), ("user", "", "k", ""), (*AT, "a\x00"), (*AT, "\ud83d")]
    )
    def test_what_cannot_round_trip_is_refused(self, blocks, arguments):
        with pytest.raises(memory.InvalidInput):
            blocks.save_block(*arguments)

    def test_racing_saves_leave_one_whole_text(self, blocks):
        together(lambda n: blocks.save_block(*AT, str(n) * 5000), 6)
        assert len(set(blocks.load_block(*AT).content)) == 1


def test_the_folder_format_byte_for_byte(tmp_path):
    files = FilePersistentMemoryStore(tmp_path / "root")
    for owner, key in [("tenant:user", "a@b+c~"), ("..", "nul"), ("é", "a b")]:
        files.save_block("user", owner, key, "text\r\n")
    found = {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    expected = ["tenant%3Auser/a@b+c~.md", "%2E%2E/%6Eul.md", "%C3%A9/a%20b.md"]
    assert found == {f"root/user/{name}": b"text\r\n" for name in expected}
    (tmp_path / "root/user/link").symlink_to(tmp_path)
    with pytest.raises(memory.InvalidInput, match="leads out"):
        files.save_block("user", "link", "k", "x")


def test_concurrent_appends_lose_nothing(store):
    together(lambda n: store.edit_block(*AT, "append", content=f"line {n}"), 6)
    block = store.load_block(*AT)
    assert (sorted(block.content.split("\n")), block.version) == ([f"line {n}" for n in range(6)], 6)


def test_edits_versions_and_history(store, api):
    store.save_block(*AT, "likes tea\nlikes rain", version=0)
    with pytest.raises(memory.InvalidInput, match="occurs 2 times"):
        store.edit_block(*AT, "replace", match="likes", content="loves")
    store.edit_block(*AT, "replace", match="tea", content="coffee")
    path = "/block?scope=user&owner=ana&key=USER"
    assert api.patch(path, json={"action": "remove", "match": "rain"}).json()["content"] == "likes coffee"
    assert api.put(path, json={"content": "stale", "version": 2}).status_code == 409
    history = store.block_history(*AT)
    assert contents(history) == ["likes tea\nlikes rain", "likes coffee\nlikes rain", "likes coffee"]
    assert [version.via for version in history] == ["python", "python", "rest"]
    store.save_block(*AT, "fixed", read_only=True)
    with pytest.raises(memory.Conflict, match="read-only"):
        store.edit_block(*AT, "append", content="more")
    assert api.delete(path).status_code == 200
    assert api.get(path).json() is None


def test_the_limit_holds_on_every_path(store, api):
    store.save_block(*AT, "😀" * 95, char_limit=200)
    with pytest.raises(memory.LimitExceeded, match="room for 10 more"):
        store.edit_block(*AT, "append", content="x" * 30)
    assert "room for 10" in api.put("/block?scope=user&owner=ana&key=USER", json={"content": "x" * 201}).text
    block = Block.objects.get()
    block.content += "x" * 30
    with pytest.raises(memory.LimitExceeded):
        block.save()
    with pytest.raises(IntegrityError, match="memory_block_fits"):
        Block.objects.update(content="😀" * 101)


@pytest.mark.system
def test_the_typescript_client(api, site, tmp_path):
    folder = shutil.copytree(
        ROOT / "clients/typescript", tmp_path / "client", ignore=shutil.ignore_patterns("node_modules")
    )
    site.run("npm", "install", "--no-package-lock", "--no-audit", "--no-fund", cwd=folder)
    assert "fail 0" in site.run("npm", "test", cwd=folder, MEMORY_URL=str(api.base_url), MEMORY_KEY=api.key)
