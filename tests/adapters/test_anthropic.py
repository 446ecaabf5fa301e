import asyncio
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import memory
from harness.site import ROOT
from memory.contract.errors import InvalidInput, Unavailable

anthropic = pytest.importorskip("anthropic")

from anthropic.tools import ToolError  # noqa: E402
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool  # noqa: E402

from memory.adapters.anthropic import AsyncMemoryTool, MemoryTool  # noqa: E402

NOTE = "/memories/diet.md"
CREATE = {"command": "create", "path": NOTE, "file_text": "Allergic to peanuts\n"}
VIEW = {"command": "view", "path": NOTE}
LIST = {"command": "view", "path": "/memories"}
TEXTS = ["", " ", "\n", "tea", "aaa", "aa", " one\r\ntwo\n\n", "1\n2\n3\ntea\n5\n6\n7\n", "茶 " * 400]
ODD_PATHS = ["/memories", "/memories/", "/memories/..", "/etc/a", "/memories//a/./", "/memories/b/../a", "/memories/\t"]


def outcome(tool, command):
    try:
        reply = tool.call(command)
    except ToolError as error:
        return "error", str(error)
    if reply.startswith("Here're"):  # a folder's size is the file system's
        heading, itself, *entries = reply.split("\n")
        return [heading, itself.split("\t")[1], *(re.sub(r".*\t(?=.*/$)", "", entry) for entry in entries)]
    return reply


def random_command(rng, folder):
    def path():
        there = sorted(f"/{each.relative_to(folder)}" for each in (folder / "memories").rglob("*"))
        if (draw := rng.random()) < 0.1:
            return rng.choice(ODD_PATHS)
        if there and draw < 0.6:
            return rng.choice(there)
        return "/".join(["/memories", *rng.choices(["a", "b", "a.md", ".h", "é %_"], k=rng.randint(1, 3))])

    command = rng.choice(
        [
            {"command": "view", "path": path()},
            {"command": "view", "path": path(), "view_range": [rng.randint(-1, 4), rng.randint(-2, 9)]},
            *[{"command": "create", "path": path(), "file_text": rng.choice(TEXTS)}] * 2,
            {"command": "str_replace", "path": path(), "old_str": rng.choice(TEXTS), "new_str": rng.choice(TEXTS)},
            {"command": "insert", "path": path(), "insert_line": rng.randint(-1, 2), "insert_text": rng.choice(TEXTS)},
            {"command": "delete", "path": path()},
            {"command": "rename", "old_path": path(), "new_path": path()},
        ]
    )
    # The reference makes the target's folders before it refuses to move a folder into itself.
    into_itself = re.fullmatch(
        re.escape(command.get("old_path", "?").rstrip("/")) + "/.+/.+", command.get("new_path", "")
    )
    return LIST if into_itself else command


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.system
def test_the_replies_are_those_of_the_reference(any_store, tmp_path, seed):
    rng = random.Random(seed)
    ours, reference = MemoryTool(any_store, user="ana"), BetaLocalFilesystemMemoryTool(str(tmp_path))
    for command in (random_command(rng, tmp_path) for _ in range(150)):
        assert outcome(ours, command) == outcome(reference, command), command
    for each in (tmp_path / "memories").rglob("*"):
        view = {"command": "view", "path": f"/{each.relative_to(tmp_path)}"}
        assert outcome(ours, view) == outcome(reference, view)
    assert ours.clear_all_memory() == reference.clear_all_memory()
    assert outcome(ours, LIST) == outcome(reference, LIST)


def test_concurrent_edits_are_all_kept(any_store):
    tool = MemoryTool(any_store, user="ana")
    inserts = [{"command": "insert", "path": NOTE, "insert_line": 0, "insert_text": f"line {n}"} for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert sum(reply[0] != "error" for reply in pool.map(outcome, [tool] * 4, [CREATE] * 4)) == 1
        list(pool.map(tool.call, inserts))
    assert tool.call(VIEW).count("\tline ") == 12


def test_files_are_found_and_forgotten(any_store):
    tool = MemoryTool(any_store.for_user("ana"), agent="cook")
    tool.call(CREATE | {"user": "ben"})
    tool.call({"command": "str_replace", "path": NOTE, "old_str": "peanuts", "new_str": "celery"})
    for other in ({"user": "ben", "agent": "cook"}, {"user": "ana"}):
        assert outcome(MemoryTool(any_store, **other), VIEW)[0] == "error"
    tool.call({"command": "rename", "old_path": NOTE, "new_path": "/memories/food/diet.md"})
    [hit] = any_store.search("celery", user="ana")
    doc = any_store.get(hit.id)
    assert (doc.title, doc.content) == ("/memories/food/diet.md", "Allergic to celery\n")
    assert not any_store.search("celery", agent="cook")
    any_store.forget(user="ana")
    assert "food" not in tool.call(LIST)


def test_an_empty_folder_is_no_search_hit(store):
    tool = MemoryTool(store, user="ana")
    tool.call(CREATE | {"path": "/memories/food/diet.md"})
    tool.call({"command": "delete", "path": "/memories/food/diet.md"})
    assert tool.call(LIST).endswith("0B\t/memories/food/")
    assert not store.search("food", user="ana")


def test_bad_commands_are_tool_errors(any_store):
    tool = MemoryTool(any_store, user="ana")
    for command, message in [
        ({"command": "clear"}, "command: "),
        ({"command": "create", "path": NOTE}, "file_text: is required"),
        (CREATE | {"file_text": 3}, "file_text: must be a string"),
        (CREATE | {"path": "/memoriesX"}, "Path must start"),
        (CREATE | {"path": "/memories/" + "x" * 300}, "MAX_ID_CHARS"),
        (VIEW | {"view_range": "all"}, "view_range: "),
    ]:
        with pytest.raises(ToolError, match=message):
            tool.call(command)
    with pytest.raises(InvalidInput, match="user"):
        MemoryTool(any_store, agent="cook")


def test_a_read_only_key_can_only_view(store, client_for, site_url):
    MemoryTool(store, user="ana").call(CREATE)
    tool = MemoryTool(memory.connect(f"{site_url}/api/v1", api_key=client_for(read_only=True).key), user="ana")
    assert "peanuts" in tool.call(VIEW)
    with pytest.raises(ToolError, match="read-only"):
        tool.call({"command": "delete", "path": NOTE})


def test_an_accounts_files_go_with_it(store, account):
    MemoryTool(store, user=account).call(CREATE)
    assert "peanuts" in MemoryTool(store.for_user(account)).call(VIEW)
    user = str(account.pk)
    account.delete()
    assert not store.list("doc", user=user)


def test_a_store_that_is_away(store, monkeypatch, caplog):
    def away(*args):
        raise Unavailable("no route to db.internal")

    monkeypatch.setattr("memory.services.memory_files.view", away)
    assert outcome(MemoryTool(store, user="ana"), VIEW) == ("error", "Memory is unavailable for now. Go on without it.")
    assert "db.internal" in caplog.text


def claude(body):
    """Saves what it is told to remember, else reads its notes. Then it repeats the tool's reply."""
    said = body["messages"][-1]["content"]
    if isinstance(said, str):
        block = {"type": "tool_use", "id": "t1", "name": "memory", "input": CREATE if "Remember" in said else VIEW}
        stop, delta = "tool_use", {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        block = {"type": "text", "text": said[0]["content"]}
        stop, delta = "end_turn", {"type": "text_delta", "text": block["text"]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m1", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
    if not body.get("stream"):
        return message | {"content": [block], "stop_reason": stop}
    opening = block | ({"input": {}} if stop == "tool_use" else {"text": ""})
    events = [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return 200, stream.encode(), {"Content-Type": "text/event-stream"}


@pytest.fixture
def model(loopback, monkeypatch):
    loopback.answer = claude
    monkeypatch.setenv("ANTHROPIC_BASE_URL", loopback.url.removesuffix("/v1"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    return loopback


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_an_agent_remembers_across_sessions(any_store, model, stream):
    def asking(text):
        return {
            "model": "scripted",
            "max_tokens": 99,
            "stream": stream,
            "messages": [{"role": "user", "content": text}],
        }

    def session(text):
        with anthropic.Anthropic() as client:
            runner = client.beta.messages.tool_runner(tools=[MemoryTool(any_store, user="ana")], **asking(text))
            return runner.until_done().content[0].text

    async def async_session(text):
        async with anthropic.AsyncAnthropic() as client:
            runner = client.beta.messages.tool_runner(tools=[AsyncMemoryTool(any_store, user="ana")], **asking(text))
            return (await runner.until_done()).content[0].text

    assert "does not exist" in asyncio.run(async_session("Dinner?"))
    assert model.requests[-1]["messages"][-1]["content"][0]["is_error"]
    assert "created" in session("Remember my allergy")
    assert "Allergic to peanuts" in session("Dinner?")
    assert "Allergic to peanuts" in asyncio.run(async_session("Dinner?"))


def test_the_example_runs(store, model):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/anthropic.md").read_text(), re.DOTALL)
    exec(example, {})
    assert "created" in str(store.chat(user="ana", session="monday").messages()[-1])
    assert "Allergic to peanuts" in store.context("Am I allergic to peanuts?", user="ana").text
