import json
import re
import shlex

import pytest

from harness.provider import completion
from harness.site import ROOT
from memory.contract.conf import Settings
from tests.support.manual import PAGES, blocks, examples, finish_the_tutorial, follow_the_tutorial, undated


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, monkeypatch):
    if page.stem == "pyagenity":
        pytest.importorskip("tenxgraph")
    monkeypatch.chdir(tmp_path)
    scope = {}
    for example in examples(page):
        exec(example, scope)
    assert "memory" in scope or "store" in scope


def test_every_setting_is_documented_and_every_link_leads_somewhere():
    text = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in text] == []
    for page in (ROOT / "CHANGELOG.md", *PAGES):
        for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (page.parent / link).exists(), (page, link)
            assert not anchor or anchor in anchors(page.parent / link if link else page), (page, link, anchor)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", ["README.md", "docs/context.md", "docs/profile.md"])
def test_the_context_is_as_printed(name, real_model, capsys):
    exec(examples(ROOT / name)[0], {})
    assert undated(capsys.readouterr().out) == undated(blocks(ROOT / name, "text")[0])


@pytest.mark.system
def test_the_tutorial(site, loopback):
    del site.env["MEMORY_EMBEDDER"]
    follow_the_tutorial(site, loopback)
    finish_the_tutorial(site, loopback)


def test_the_rest_replies_are_as_shown(api):
    page = ROOT / "docs/rest.md"
    for command in re.findall(r"^curl .*", blocks(page, "sh")[0], re.MULTILINE):
        _, address, *_, body = shlex.split(command)
        found = api.post(address.removeprefix("$API"), content=body).json()
    hits, error = map(json.loads, blocks(page, "json"))
    assert hits.keys() == found.keys()
    assert hits["items"][0].keys() <= found["items"][0].keys()
    assert api.post("/search", json={"query": "x", "user": "ana", "limit": 0}).json() == error


def test_the_chat_loop(site, loopback, store):
    store.remember("Ana is allergic to peanuts", user="ana")
    loopback.answer = lambda body: completion("No satay, then.")
    variables = {"OPENAI_BASE_URL": loopback.url, "OPENAI_API_KEY": "unused"}
    assert "No satay" in site.run(
        site.bin / "python", ROOT / "examples/chat.py", "ana", "any", input="Dinner?\n", **variables
    )
    assert "allergic to peanuts" in loopback.requests[0]["messages"][1]["content"]
    assert len(store.list("message", user="ana")) == 2
