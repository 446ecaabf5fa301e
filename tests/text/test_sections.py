"""Docs are cut along their structure."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.models import Passage, SearchIndex
from memory.text import sections
from memory.text.chunking import ChunkSize

FILLER = "\n\n".join(f"Paragraph {n} tells how to clean part {n} with a damp cloth and mild soap." for n in range(40))
MANUAL = "\n\n".join(
    f"## Model {name}\n\n{FILLER}\n\nThe warranty lasts {years} years."
    for name, years in (("Aster", "two"), ("Birch", "five"))
)


def cut(text, tokens=256):
    return list(sections.passages(text, "Manual", ChunkSize(tokens)))


def test_a_passage_carries_its_headings(store):
    store.add_doc("Manual", f"# Manual\n\n{MANUAL}", agent="bot")
    [hit] = store.search("How long is the warranty of the Birch?", agent="bot")
    assert (hit.section, "five years" in hit.content) == ("Model Birch", True)
    context = store.context("What is the warranty of the Aster, and of the Birch?", agent="bot")
    lines = [(hit.section, hit.content.split()[-2]) for hit in context.items if "warranty" in hit.content]
    assert lines == [("Model Aster", "two"), ("Model Birch", "five")]
    assert "Manual › Model Birch) " in context.text


@pytest.mark.no_database
class TestCutting:
    def test_rows_keep_their_header_and_code_its_fence(self):
        header = "| Part | Price |\n| --- | --- |\n"
        table = cut(header + "".join(f"| part number {n} | {n} euros |\n" for n in range(80)))
        code = cut("```python\n" + "".join(f"# no heading\nprint({n})\n" for n in range(200)) + "```")
        assert min(len(table), len(code)) > 1
        assert all(text.startswith(header) for _, text in table)
        assert sum(text.count("euros") for _, text in table) == 80
        assert {(heading, text[:9], text[-3:]) for heading, text in code} == {("Manual\n", "```python", "```")}

    def test_underlined_headings(self):
        text = "======\nManual\n======\n\nOvens\n=====\n\nAster\n~~~~~\n\nsmall\n\nBirch\n~~~~~\n\nlarge"
        assert cut(text) == [("Manual › Ovens › Aster\n", "small"), ("Manual › Ovens › Birch\n", "large")]

    @given(
        st.lists(
            st.sampled_from(
                ["# ", "## ", "\n", "\n\n", "```", "~~~", "---", "|", "> ", "- ", "    ", "[a]: ", None, None]
            )
        )
    )
    def test_no_word_is_lost(self, pieces):
        text = "".join(piece or f" word{n}x " for n, piece in enumerate(pieces))
        kept = str(cut(text, 32))
        assert [word for word in re.findall(r"word\d+x", text) if word not in kept] == []


def test_inline_data_is_not_text(store):
    image = "iVBORw0KGgo" * 500
    store.add_doc("Logo", f"Our logo ![a fox](data:image/png;base64,{image}) is red.\n\n{image}", agent="bot")
    assert list(Passage.objects.values_list("text", flat=True)) == ["Our logo ![a fox]() is red."]


def test_passages_are_measured_with_the_models_tokenizer(store, real_model):
    store.add_doc("Коды", "Склад закрыт в пятницу. " * 100, agent="bot", wait=False)
    count = SearchIndex.objects.get().chunk_size().count
    sizes = [count(heading + text) for heading, text in Passage.objects.values_list("heading", "text")]
    assert 200 < max(sizes) <= 256
