"""`memoryctl hook`, with the events that the agents' makers document."""

import json
import socket
import subprocess

import pytest

import memory
from harness.site import eventually
from memory.standalone.hook import events

ALLERGY, ASKS = "I'm allergic to peanuts.", "Which snacks should I order for the team?"
NAMES = {
    "claude-code": ("UserPromptSubmit", "Stop", "last_assistant_message", "prompt_id"),
    "codex": ("UserPromptSubmit", "Stop", "last_assistant_message", "turn_id"),
    "gemini-cli": ("BeforeAgent", "AfterAgent", "prompt_response", "timestamp"),
}


def send(site, *arguments, name="UserPromptSubmit", session="one", **fields):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(site.folder)} | fields
    output = json.loads(site.ctl("hook", *arguments, input=json.dumps(event)))
    assert not output or output["hookSpecificOutput"]["hookEventName"] == name
    return output and output["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def served(site, api, store):
    site.env |= {"MEMORY_URL": str(api.base_url), "MEMORY_API_KEY": store.keys.create(user="ana").secret}
    store.context("Is it warm?", user="ana")
    return site


@pytest.mark.parametrize("tool", NAMES)
def test_it_stores_turns_and_gives_each_line_once(served, store, tool):
    prompt, stop, reply, turn = NAMES[tool]
    for _ in range(2):
        send(served, name=prompt, prompt=f"{ALLERGY}<system-reminder>Be brief</system-reminder>", **{turn: "1"})
    assert not send(served, name=stop, **{reply: "Noted.", turn: "1"})
    assert [each.content for each in store.list("message", user="ana")] == [ALLERGY, "Noted."]
    assert ALLERGY in send(served, name=prompt, session="two", prompt=ASKS)
    assert not send(served, name=prompt, session="two", prompt=ASKS)
    send(served, name="SessionStart", session="two", source="compact")
    assert ALLERGY in send(served, name=prompt, session="two", prompt=ASKS)


def test_a_project_keeps_its_own_unless_the_profile_is_to_follow(served, tmp_path_factory):
    send(served, prompt=ALLERGY)
    send(served, prompt="Why does the snacks order page crash?")
    elsewhere = {"cwd": str(tmp_path_factory.mktemp("other")), "prompt": ASKS, "session": "two"}
    assert not send(served, **elsewhere)
    recalled = send(served, "--everywhere", **elsewhere)
    assert (ALLERGY in recalled, "crash" in recalled) == (True, False)


@pytest.mark.no_database
def test_a_project_is_named_by_its_remote_without_credentials(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (inner := tmp_path / "src").mkdir()
    assert events.project(str(inner)) == str(tmp_path)
    for remote in (
        "https://ana:s3cret@Example.org:8443/acme/shop.git/",
        "git@example.org:acme/shop.git",
        "ssh://git@example.org/acme/shop",
        "ana:s3cret@example.org:acme/shop",
        "https://example.org/acme/shop?token=s3cret",
    ):
        subprocess.run(["git", "config", "remote.origin.url", remote], cwd=tmp_path, check=True)
        assert events.project(str(inner)) == "example.org/acme/shop"


def test_whatever_goes_wrong_the_prompt_goes_on_and_no_local_store_is_made(served):
    for text in ("", "{", "[]", '{"hook_event_name": "UserPromptSubmit", "prompt": 1}'):
        assert served.ctl("hook", input=text) == "{}\n"
    assert not send(served, "--no-such-flag", prompt="Hello")
    assert not send(served, "--user", "ben", prompt="Hello")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        served.env["MEMORY_URL"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert not send(served, prompt="Hello")
    assert not send(served, prompt="Hello")
    assert not (served.folder / "data").exists()


@pytest.mark.system
def test_with_no_server_named_it_starts_one_and_loses_nothing(local_site):
    site = local_site
    site.env["DATABASE_URL"] = "postgresql:///the_projects_own?host=/nowhere"
    try:
        for text in (ALLERGY, "Fix the build"):
            send(site, "--user", "ana", prompt=text)
        eventually(lambda: not list(site.folder.glob("data/hook/*.event")), 200)
        assert ALLERGY in send(site, "--user", "ana", session="two", prompt=ASKS)
    finally:
        assert "has stopped" in site.ctl("hook", "stop")
        del site.env["DATABASE_URL"]
    listed = "import memory; print([m.content for m in memory.connect().list('message', user='ana')])"
    assert site.python(listed).strip() == str([ALLERGY, "Fix the build", ASKS])


@pytest.mark.parametrize(
    ("tool", "file"),
    [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json"), ("gemini-cli", ".gemini/settings.json")],
)
def test_installing_keeps_all_else_and_can_be_undone(site, tool, file):
    site.env |= {"HOME": str(site.folder / "home"), "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}
    theirs = {"theme": "dünkel", "hooks": {NAMES[tool][1]: [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    (path := site.folder / "home" / file).parent.mkdir(parents=True)
    path.write_text(before := json.dumps(theirs, indent=4, ensure_ascii=False) + "\n")

    def run(action, *more, **options):
        return site.ctl("hook", action, tool, *more, input="", **options)

    assert "memoryctl hook" in run("install", "--dry-run")
    assert path.read_text() == before
    run("install")
    run("install", "--user", "ana; rm")
    assert (path.read_text().count("memoryctl hook '--user=ana; rm'"), "say done" in path.read_text()) == (3, True)
    assert "no change" in run("install", "--user", "ana; rm")
    run("uninstall")
    assert path.read_text() == before
    run("install", "--project")
    assert len(list(site.folder.glob(f"{file.split('/')[0]}/*.json"))) == 1
    path.write_text("// mine\n{}")
    assert "left alone" in run("install", ok=False)
    assert path.read_text() == "// mine\n{}"


def test_a_transcript_imports_as_what_was_said(store, tmp_path):
    def line(id, type, content, **more):
        fields = {"sessionId": "s", "uuid": id, "type": type, "timestamp": "2026-03-04T10:00:00.000Z"}
        return json.dumps(fields | {"message": {"role": type, "content": content}} | more)

    ours = "<memory>\n<today>Monday</today>\n<facts>\n- old\n</facts>\n</memory>"
    lines = [
        json.dumps({"type": "summary", "summary": "A fix"}),
        line("1", "user", f"Fix the build <system-reminder>Be brief</system-reminder>\n{ours}"),
        line("2", "assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "tool_use", "name": "Bash"}]),
        line("3", "user", [{"type": "tool_result", "content": "ok"}]),
        line("4", "user", "<command-name>/clear</command-name>"),
        *(
            line(flag, "user", "Not the user's", **{flag: True})
            for flag in ("isMeta", "isSidechain", "isCompactSummary")
        ),
        line("5", "assistant", [{"type": "text", "text": "Fixed."}]),
        '{"sessionId": "s", "uuid',
    ]
    (tmp_path / "s.jsonl").write_text("\n".join(lines))
    for added in (2, 0):
        assert memory.import_data(store, tmp_path / "s.jsonl", user="ana").added == added
    assert [(each.content, each.session) for each in store.list("message", user="ana")] == [
        ("Fix the build", "s"),
        ("Fixed.", "s"),
    ]
