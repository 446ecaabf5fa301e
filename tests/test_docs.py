import re

import pytest

from memory.conf import Settings
from tests.provider import completion
from tests.support import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))


def examples(page):
    """Those that stand alone. A fragment of settings, say, starts with a comment."""
    return re.findall(r"```python\n((?:import|from) .*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, monkeypatch):
    if page.stem == "pyagenity":
        pytest.importorskip("tenxgraph")
    monkeypatch.chdir(tmp_path)
    scope = {}
    for example in examples(page):
        exec(example, scope)
    assert "store" in scope


def test_every_setting_is_documented_and_every_link_leads_somewhere():
    text = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in text] == []
    for page in (ROOT / "README.md", *PAGES):
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page, link)


def test_the_chat_loop(site, loopback, store):
    store.remember("Ana is allergic to peanuts", user="ana")
    loopback.answer = lambda body: completion("No satay, then.")
    variables = {"OPENAI_BASE_URL": loopback.url, "OPENAI_API_KEY": "unused"}
    assert "No satay" in site.run(
        site.bin / "python", ROOT / "examples/chat.py", "ana", "any", input="Dinner?\n", **variables
    )
    assert "allergic to peanuts" in loopback.requests[0]["messages"][0]["content"]
    assert len(store.list("message", user="ana")) == 2
