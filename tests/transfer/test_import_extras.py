"""What chat products and spreadsheets put in their files besides the data."""

import io
import json
import zipfile

import openpyxl
import pytest

import memory
from memory.transfer import chats, formats
from memory.transfer.base import ImportFile, Options, Skipped


def read(name, data, **options):
    """What would be stored, and the reasons for what is left out."""
    data = data if isinstance(data, bytes) else (data if isinstance(data, str) else json.dumps(data)).encode()
    file = ImportFile(name, len(data), lambda: io.BytesIO(data))
    rows = [row for _, row in formats.reader(file, formats.detect(file), Options(user="ana", **options))()]
    return [row for row in rows if not isinstance(row, Skipped)], [r.reason for r in rows if isinstance(r, Skipped)]


def claude(*blocks, **more):
    message = {"uuid": "m", "sender": "assistant", "content": blocks, **more}
    [chat], skipped = read("c.json", [{"uuid": "c", "chat_messages": [message]}])
    return chat.messages[0].content, skipped


def chatgpt(*parts, role="assistant", **more):
    message = {"author": {"role": role}, "content": {"content_type": "text", "parts": parts}, **more}
    [chat], skipped = read("c.json", [{"id": "c", "mapping": {"m": {"message": message}}}])
    return chat.messages[0].content, skipped


def workbook(*rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.no_database
class TestChats:
    @pytest.mark.parametrize(
        "block",
        [
            {"type": "tool_use", "name": "artifacts", "input": {"title": "Soup", "content": "Boil."}},
            {"type": "tool_use", "name": "create_file", "input": {"path": "/out/Soup", "file_text": "Boil."}},
            {"type": "tool_use", "name": "str_replace", "input": {"path": "Soup", "new_str": "Boil."}},
            {"type": "text", "text": '<antThinking>Hm</antThinking><antArtifact title="Soup">\nBoil.</antArtifact>'},
        ],
    )
    def test_an_artifact_is_kept(self, block):
        assert claude({"type": "text", "text": "Here."}, block) == ("Here.\n\nSoup\n\nBoil.", [])

    def test_a_canvas_is_kept(self):
        call = json.dumps({"name": "Soup", "content": "Boil."})
        assert chatgpt(call, recipient="canmore.create_textdoc") == ("Soup\n\nBoil.", [])

    def test_other_parts_are_counted(self):
        blocks = {"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Hi"}
        assert claude(*blocks, files=[{"file_name": "a.png"}]) == ("Hi", [chats.WORKINGS.reason, chats.NOT_TEXT.reason])
        assert chatgpt({"asset_pointer": "a"}, "Hi", role="user") == ("Hi", [chats.NOT_TEXT.reason])

    @pytest.mark.parametrize(
        "mark",
        [
            "【11†source】",
            " 【3:0†menu.pdf】【4†L1-L9】",
            "&#8203;``【oaicite:0】``&#8203;",
            ":contentReference[oaicite:2]{index=2}",
            "citeturn0search1turn0news2",
        ],
    )
    def test_citations_are_removed(self, mark):
        assert chatgpt(f"【注意】 Yes{mark}.")[0] == "【注意】 Yes."

    @pytest.mark.parametrize(
        ("name", "export"),
        [
            ("of Gemini", [{"header": "Gemini Apps", "title": "Prompted hi", "time": "2025-01-01T00:00:00Z"}]),
            ("of Gemini", {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}),
            ("of Telegram", {"name": "A", "messages": [{"from": "A", "text": "Hi", "date_unixtime": "1"}]}),
            ("of Telegram", {"chats": {"list": [{"messages": [{"text": "Hi", "text_entities": []}]}]}}),
            ("of Slack", [{"type": "message", "user": "U1", "text": "Hi", "ts": "1.2"}]),
            ("of WhatsApp", [{"key": {"remoteJid": "1"}, "message": {"conversation": "Hi"}}]),
            ("of Discord", {"guild": {}, "channel": {}, "messages": [{"author": {}, "content": "Hi"}]}),
            ("of DeepSeek", [{"mapping": {"1": {"message": {"fragments": [], "inserted_at": "2025"}}}}]),
            ("in a format", [{"title": "A", "turns": [{"speaker": "A", "text": "Hi"}]}]),
        ],
    )
    def test_an_unknown_export_is_named(self, name, export):
        with pytest.raises(memory.InvalidInput, match=f"a chat export {name}") as raised:
            read("a.json", export)
        assert "--map" not in str(raised.value)

    def test_rows_are_still_rows(self):
        assert read("a.json", [{"text": "Hi", "source": {"role": "user", "parts": []}}])[0][0].content == "Hi"
        slack = [{"type": "message", "text": "Hi", "ts": "1.2"}]
        assert read("a.json", slack, columns={"content": "text"})[0][0].content == "Hi"


@pytest.mark.no_database
class TestTables:
    @pytest.mark.parametrize("row", ["Total,,3", "Summe:,,3 €", ",Grand Total,3", ",ben Total,3", "合计,,", "(1 row)"])
    def test_totals_are_counted(self, row):
        rows, skipped = read("a.csv", f"content,user,n\nTea,ben,3\n{row}\n")
        assert ([each.content for each in rows], skipped) == (["Tea"], ["a row of totals"])

    @pytest.mark.parametrize("row", ["Total,ben,", "Total recall,,", "42,,total", "Total is 3,,"])
    def test_a_memory_is_no_total(self, row):
        assert read("a.csv", f"content,user,key\n{row}\n")[1] == []

    def test_a_failed_formula_is_read_as_in_csv(self):
        cells = [("content", "ratio"), ("Tea", "#DIV/0!"), ("#REF!", "1")]
        for name, data in (("a.xlsx", workbook(*cells)), ("a.csv", "\n".join(map(",".join, cells)))):
            (tea, broken), _ = read(name, data)
            assert tea.metadata == {"ratio": "#DIV/0!"}
            assert "'content' has no value" in str(broken)

    def test_formulas_that_were_never_calculated(self):
        [tea], skipped = read("a.xlsx", workbook(("content", "n"), ("Tea", "=1+1"), ("Total", "=SUM(B2:B2)")))
        assert (tea.metadata, len(skipped)) == ({}, 2)


def test_files_that_hold_nothing_to_import(store, tmp_path):
    slack = io.BytesIO()
    with zipfile.ZipFile(slack, "w") as archive:
        for name in ("users.json", "channels.json", "general/2025-01-01.json"):
            archive.writestr(name, '[{"id": "1"}]')
    for name, data, message in (
        *((f"a.{suffix}", b"", "the file is empty") for suffix in ("xlsx", "csv", "zip", "docx")),
        ("a.xlsx", workbook(), "the file is empty"),
        ("a.xlsx", b"content\nTea\n", "--format csv"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0", "password"),
        ("a.xlsx", workbook()[:200], "cut short"),
        ("a.zip", slack.getvalue(), "a chat export of Slack"),
    ):
        (tmp_path / name).write_bytes(data)
        [problem] = memory.import_data(store, tmp_path / name, user="ana").problems
        assert message in problem


def test_a_message_that_was_stored_with_other_text_is_not_added_again(store, tmp_path):
    path, reports = tmp_path / "c.json", []
    for text in ("Here.", "Here. Boil."):
        path.write_text(json.dumps([{"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "text": text}]}]))
        reports.append(memory.import_data(store, path, user="ana"))
    assert [(report.added, report.refused) for report in reports] == [(1, 0), (0, 0)]
