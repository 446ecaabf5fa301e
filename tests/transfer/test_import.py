import io
import json
import signal
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.store.postgres import PostgresStore

import memory
from harness.site import eventually
from memory.adapters.kuralle import FilePersistentMemoryStore
from memory.adapters.langgraph import DjangoStore
from memory.models import Doc, Item, Memory, Session
from memory.transfer import decoding, json_stream, moments
from memory.transfer.base import ImportFile
from tests.adapters.test_langgraph import INDEX
from tests.support.helpers import contents

CLEAN = 'content,user,date,room\n"Café, no sugar",007,2025-03-04,01\n"Two\nlines",007,2025-03-25,\n'
EXPECTED = [("Café, no sugar", "007", "2025-03-04", {"room": "01"}), ("Two\nlines", "007", "2025-03-25", {})]
ROWS = [{"text": text, "user_id": user, "date": day, **extra} for text, user, day, extra in EXPECTED]


@pytest.fixture
def load(store, tmp_path):
    def run(name, data, **options):
        path = tmp_path / name
        path.write_bytes(
            data if isinstance(data, bytes) else (data if isinstance(data, str) else json.dumps(data)).encode()
        )
        return memory.import_data(store, path, **options)

    return run


def counts(report):
    return report.added, report.present, report.refused


def stored(store):
    return sorted((m.content, m.user, f"{m.occurred_at:%F}", m.metadata) for m in store.list(all_users=True))


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(files):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data if isinstance(data, bytes) else json.dumps(data))

    return saved(write)


def workbook():
    book = openpyxl.Workbook()
    for row in (
        ["Notes"],
        [],
        ["Memory", "User ID", "Date", "room"],
        *([text, 7, datetime.fromisoformat(day), extra.get("room")] for text, _, day, extra in EXPECTED),
    ):
        book.active.append(row)
    for cell in book.active["B"]:
        cell.number_format = "000"
    return saved(book.save)


FORMS = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "bare16.csv": CLEAN.encode("utf-16-le"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "semicolons.csv": "sep=;\nMy notes;;\n\n Text ;USER_ID;Created At;room\n;;;\n"
    'Café, no sugar;007;04/03/2025;01\n"Two\nlines";007;25/03/2025\n',
    "tabs.tsv": 'memory\tuser\tdate\troom\nCafé, no sugar\t007\t3/4/25\t01\n"Two\nlines"\t007\t3/25/25\t\n',
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "words.csv": CLEAN.replace("2025-03-04", "4 March 2025").replace("2025-03-25", '"Mar 25, 2025"'),
    "array.json": json.dumps(ROWS, indent=2),
    "mem0.json": json.dumps({"count": 2, "results": ROWS, "next": None}),
    "lines.jsonl": "\n\n".join(map(json.dumps, ROWS)).encode("utf-16"),
    "book.xlsx": workbook(),
    "all.zip": zipped({"a/rows.json": ROWS, "__MACOSX/._rows.json": b"\x00"}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_way_of_saving_gives_the_same(store, load, name):
    assert counts(load(name, FORMS[name], dry_run=True)) == (2, 0, 0)
    assert stored(store) == []
    assert counts(load(name, FORMS[name])) == (2, 0, 0)
    assert stored(store) == EXPECTED
    assert counts(load("clean.csv", CLEAN)) == (0, 2, 0)
    assert store.search("sugar", user="007")[0].similarity > 0


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        (
            "a.csv",
            "content,user,date\nfine,a,2025-01-01\nx,a,03/04/2025\n",
            "say which with --date",
        ),
        ("a.csv", "content,user,date\nx,a,13/04/2025\ny,a,04/13/2025\n", "has the day first"),
        ("a.csv", "content,user,date\nx,a,March 2025\n", "line 2: occurred_at: 'March 2025' is not a whole date"),
        ("a.csv", 'content,user\n"a\nb",a\none, two,a\n', "line 4: has 3 cells"),
        ("a.csv", 'content,user\nfine,a\n"open,a\nlater,a\n', "line 3: a quote is left open"),
        ("a.csv", "content,user\nfine,a\nnobody's,\n", "line 3: has no user or agent"),
        ("a.csv", "content,user\nx,1.23457E+11\n", "what a spreadsheet makes of a long id"),
        ("a.csv", "remark,who\nx,a\n", "among 'remark', 'who'; name it with --map"),
        ("a.csv", "type,description\nnote,Likes tea\nfact,Lives in Porto\n", "among 'type', 'description'"),
        ("a.csv", "content,user\nСклад закрыт по субботам,a\n".encode("cp1251"), "--encoding"),
        ("a.jsonl", '{"text": "fine", "user": "a"}\n{"text": oops}\n', "line 2: not valid JSON"),
        ("a.json", '[{"text": "fine", "user": "a"},', "cut short"),
        ("a.json", '[\n{"text": "fine", "user": "a"},\n{"text": oops}]', "at line 3: Unexpected symbol 'oops'"),
        ("a.json", '{"results": [{"text": "x", "user": "a"}],\n"more": [{}]}', "line 2: more follows the list"),
        ("a.json", f"[{'1' * 5000}]", "not valid JSON at line 1"),
        ("a.json", "[" * 5000, "nested too deeply"),
        ("a.xlsx", b"PK\x03\x04 cut", "may be damaged"),
        ("a.zip", zipped({"a.csv": bytes(30_000_000)}), "unpacks to over 200 times"),
        ("a.json", "", "is empty"),
        ("a.exe", b"MZ", "--format"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_cause_and_stores_nothing(store, load, name, data, problem):
    assert problem in load(name, data).problems[0]
    assert stored(store) == []


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_few_western_words_are_not_misread(load, encoding):
    for text in ["Öl", "versão", "één", "€ 20", "25°C ±2", "¿Qué?", "It’s “fine” – ok…", "Ei päivämäärää"]:
        load("a.txt", text.encode(encoding), user="ana")
        assert Doc.objects.get().content == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-be"])
def test_the_first_accent_may_come_late(encoding):
    text = "plain words\n" * 20_000 + "Café"
    assert read_as_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize("shift", range(4))
def test_the_sample_splits_no_character(encoding, shift):
    text = "x" * shift + "Café 日本語 😀\n" * 20_000
    assert read_as_text(text.encode(encoding)) == text


def read_as_text(data):
    return decoding.open_text(ImportFile("a.txt", len(data), lambda: io.BytesIO(data)), None).read()


def test_another_encoding_is_read_once_it_is_named(store, load):
    load("a.csv", "content,user\nСклад,a\n".encode("cp1251"), encoding="cp1251")
    assert contents(store.list(user="a")) == ["Склад"]


def test_a_broken_line_of_json_costs_no_other(store, load):
    report = load("a.jsonl", '{"text": "cut\n{"text": "one"}\n\ufeff{"text": "two"}\n', user="a", skip_bad=True)
    assert (counts(report), sorted(contents(store.list(user="a")))) == ((2, 0, 1), ["one", "two"])


def test_json_values_arrive_unchanged():
    record = {"half an emoji": "\ud83d and \ude00", "id": 10**30, "score": 0.1}
    assert list(json_stream.records(io.StringIO(f"[\n{json.dumps(record)}]"))) == [(2, record)]


@pytest.mark.parametrize("opening", ["[", '{"results": ['])
def test_a_big_json_file_is_streamed(opening):
    text = io.StringIO(opening + '{"text": "Likes tea and biscuits"},' * 100_000)
    assert next(json_stream.records(text)) == (1, {"text": "Likes tea and biscuits"})
    assert text.tell() <= json_stream.BLOCK


def test_the_flags_that_resolve_it(store, load):
    data = "remark,when\nx,03/04/2025\n,01/01/2025\n"
    report = load(
        "a.csv", data, user="a", columns={"content": "Remark", "occurred_at": "when"}, date_order="dmy", skip_bad=True
    )
    assert (counts(report), stored(store)) == ((1, 0, 1), [("x", "a", "2025-04-03", {})])


def test_keyed_rows_are_not_added_again(store, load):
    data = "content,user,key\nLisbon,a,home\nPorto,a,home\nLisbon,a,home\n"
    assert [counts(load("a.csv", data)) for _ in range(2)] == [(3, 0, 0), (0, 3, 0)]
    assert contents(store.list(user="a")) == ["Lisbon"]


@pytest.mark.system
def test_a_killed_import_is_finished_by_the_next(site, tmp_path):
    (tmp_path / "a.csv").write_text("content,user\n" + "".join(f"row {n},a\n" for n in range(4000)))
    process = site.start(site.bin / "memoryctl", "import", "a.csv")
    eventually(Memory.objects.exists)
    process.send_signal(signal.SIGKILL)
    assert "refused 0" in site.ctl("import", "a.csv", "--no-wait")
    assert Memory.objects.count() == 4000


def test_an_upload(api, store):
    assert api.post("/import", files={"file": ("a.csv", CLEAN)}).json()["added"] == 2
    refused = api.post("/import?user=a", files={"file": ("a.csv", "content,date\nx,soon\n")})
    assert (refused.status_code, stored(store)) == (400, EXPECTED)


def chatgpt(*turns, id="c1", **fields):
    """Each turn is a node's id, its parent, the role, and the message's other fields or just its text."""
    mapping = {"root": {"parent": None, "message": None}}
    for node, parent, role, message in turns:
        message = {"content": {"content_type": "text", "parts": [message]}} if isinstance(message, str) else message
        mapping[node] = {"parent": parent, "message": {"id": node, "author": {"role": role}, **message}}
    return {
        "id": id,
        "title": "Tea",
        "current_node": turns[-1][0],
        "mapping": mapping,
        "update_time": 1767225600,
        **fields,
    }


def said(store):
    return [(message.role, message.content) for message in store.list("message", user="ana")]


def test_chatgpt(store, load):
    def text(value, **fields):
        return {"content": {"content_type": "multimodal_text", "parts": [value]}, **fields}

    turns = [
        (
            "p",
            "root",
            "user",
            {
                "content": {"content_type": "user_editable_context"},
                "metadata": {"is_visually_hidden_from_conversation": True},
            },
        ),
        ("q", "p", "user", text({"content_type": "audio_transcription", "text": "Hi"}, create_time=1767225620)),
        ("dropped", "q", "assistant", "a regenerated reply"),
        ("bio", "q", "assistant", text("Likes oolong", recipient="bio")),
        ("a", "bio", "assistant", text("Yes.\ue200cite\ue202turn0search1\ue201", create_time=1767225619)),
    ]
    files = {
        "conversations-000.json": [chatgpt(*turns), {"conversation_id": "c0", "title": "Empty"}],
        "conversations-001.json": [chatgpt(("x", "root", "user", "Undated"), id="c2")],
    }
    export = zipped({"Conversations__1.zip": zipped({**files, "user.json": {"email": "x"}, "chat.html": b"<p>"})})
    assert counts(load("export.zip", export, user="ana")) == (4, 0, 0)
    assert said(store) == [("user", "Hi"), ("assistant", "Yes."), ("user", "Undated")]
    assert {message.occurred_at.year for message in store.list("message", user="ana")} == {2026}
    assert (contents(store.list(user="ana")), store.sessions.list()[0].metadata) == (["Likes oolong"], {"title": "Tea"})
    assert counts(
        load("conversations.json", [chatgpt(*turns[:2], ("new", "q", "assistant", "Newer"))], user="ana")
    ) == (1, 1, 0)
    assert len(said(store)) == 4


def test_claude(store, load):
    def message(id, parent, sender, second, **fields):
        return {
            "uuid": id,
            "parent_message_uuid": parent,
            "sender": sender,
            "created_at": f"2026-01-01T00:00:0{second}Z",
            "text": "",
            **fields,
        }

    messages = [
        message(
            "1", "00000000-0000-4000-8000-000000000000", "human", 0, attachments=[{"extracted_content": "A letter"}]
        ),
        message("2", "1", "assistant", 1, text="first try"),
        message(
            "3", "1", "assistant", 2, content=[{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Hi"}]
        ),
    ]
    files = {
        "conversations.json": [{"uuid": "c", "name": "", "chat_messages": messages}],
        "users.json": [{}],
        "memories.json": [{"conversations_memory": "Likes tea"}],
    }
    assert counts(load("claude.zip", zipped(files), user="ana")) == (3, 0, 0)
    assert (said(store), Doc.objects.get().content) == ([("user", "A letter"), ("assistant", "Hi")], "Likes tea")


def test_openai_message_lists(store, load):
    call = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function"}]}
    messages = [{"role": "user", "content": "ok"}, call, {"role": "user", "content": [{"type": "text", "text": "ok"}]}]
    assert "--user" in load("chat.json", messages).problems[0]
    assert counts(load("chat.json", messages, user="ana")) == (3, 0, 0)
    assert counts(load("tune.jsonl", {"messages": [*messages, messages[0]]}, user="ana")) == (1, 3, 0)
    assert said(store) == [("user", "ok"), ("assistant", ""), ("user", "ok"), ("user", "ok")]


def test_a_langgraph_database(store, new_database):
    url = new_database()
    with PostgresStore.from_conn_string(url, index=INDEX) as source:
        source.setup()
        source.put(("a", "b"), "kept", {"text": "oak"}, ttl=60)
        source.put(("a",), "plain", {"text": "elm"}, index=False)
        source.put(("a",), "gone", {}, ttl=1)
        source.conn.execute("UPDATE store SET expires_at = now() WHERE key = 'gone'")
        before = source.conn.execute("SELECT * FROM store ORDER BY key").fetchall()
        assert [counts(memory.import_data(store, url)) for _ in range(2)] == [(2, 0, 0), (0, 2, 0)]
        assert source.conn.execute("SELECT * FROM store ORDER BY key").fetchall() == before
    kept = Item.objects.get(key="kept")
    assert (kept.expires_at, kept.created_at, kept.ttl.seconds) == (
        before[1]["expires_at"],
        before[1]["created_at"],
        3600,
    )
    assert [item.score and round(item.score) for item in DjangoStore(index=True).search(("a",), query="oak")] == [
        1,
        None,
    ]


def test_a_kuralle_folder(store, tmp_path):
    FilePersistentMemoryStore(tmp_path / "k").save_block("shared", "tenant:ana", "NOTES", " exact\r\n")
    assert [counts(memory.import_data(store, tmp_path / "k")) for _ in range(2)] == [(1, 0, 0), (0, 1, 0)]
    assert store.edit_block("shared", "tenant:ana", "NOTES", "append", content="more").content == " exact\r\n\nmore"


@pytest.mark.parametrize(
    "written",
    [
        "2025-03-04T11:30+01:00",
        "Tue, 04 Mar 2025 10:30:00 GMT",
        "4.3.2025 10:30",
        "March 4th, 2025 10:30 AM",
        "2025/3/4 10:30",
        "2025年3月4日 10:30",
        1741084200,
        "1741084200000",
        "45720.4375",
        "04-Mar-25 10:30",
    ],
)
def test_spellings_of_a_date(written):
    assert moments.read(written) == datetime(2025, 3, 4, 10, 30, tzinfo=UTC)


JSON = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
)


@given(st.lists(st.dictionaries(st.text(max_size=2), JSON, max_size=3), min_size=1, max_size=4), st.booleans())
def test_json_is_read_the_same_wherever_the_blocks_end(monkeypatch, records, as_lines):
    monkeypatch.setattr(json_stream, "BLOCK", 3)
    text = "\n".join(map(json.dumps, records)) if as_lines else json.dumps(records, indent=1)
    assert [record for _, record in json_stream.records(io.StringIO(text))] == records


@settings(max_examples=150)
@given(
    st.sampled_from([name for name, data in FORMS.items() if isinstance(data, str)]),
    st.integers(0, 200),
    st.integers(0, 5),
    st.text(',;"\n{}[]:/0-9 \x00é', max_size=4),
)
def test_a_damaged_file_is_read_or_refused_with_a_cause(load, name, at, cut, inserted):
    report = load(name, FORMS[name][:at] + inserted + FORMS[name][at + cut :], dry_run=True)
    assert not any("may be damaged" in problem for problem in report.problems)
    assert not (report.added and report.refused)


@pytest.mark.parametrize("fields", [("user_id", "memories"), ("memories", "user_id")])
def test_an_owner_beside_the_list_is_not_passed_over(load, fields):
    values = {"user_id": "ben", "memories": [{"content": "is diabetic"}]}
    [problem] = load("a.json", {name: values[name] for name in fields}, agent="support").problems
    assert "'user_id' stands beside the list" in problem
    assert not Memory.objects.exists()


def test_plain_chats_keep_their_own_users_and_sessions(load):
    greeting = {"role": "assistant", "content": "Hello"}
    chats = [{"messages": [greeting, {"role": "user", "content": text}, greeting]} for text in "abc"]
    chats[0] |= {"conversation_id": "c1", "title": "Tea", "user_id": "ben"}
    load("chats.json", chats, user="ana")
    sessions = sorted(Session.objects.values_list("user__external_id", "external_id"))
    assert [user for user, _ in sessions] == ["ana", "ana", "ben"]
    assert sessions[-1][1] == "c1"


def test_a_tsv_with_no_quoting_keeps_its_quotes(load):
    load("a.tsv", 'content\tuser\n"Dune" is her favourite\tana\n"Emma"\tana\n')
    assert sorted(contents(Memory.objects.all())) == ['"Dune" is her favourite', '"Emma"']
