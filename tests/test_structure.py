"""Docs are cut along their structure, and words are found however they are typed."""

import re

import pytest
from django.core import checks
from hypothesis import given
from hypothesis import strategies as st

from memory.models import Passage, SearchIndex
from memory.services import status
from memory.services.indexing import reindex
from memory.text import sections
from memory.text.chunking import ChunkSize
from tests.support import contents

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


SPELLINGS = [
    ("call getInvoiceByCustomer first", "invoice by customer"),
    ("the parseHTTPReply method", "http reply"),
    ("call get_invoice first", "getInvoice"),
    ("שָׁלוֹם עֲלֵיכֶם", "שלום"),
    ("کتاب ایران", "كتاب"),
    ("الغرفة ٤٢٧", "427"),
    ("большо́й за́мок", "замок"),
    ("ज़रूरी काम", "जरूरी"),
]


@pytest.mark.parametrize(("text", "query"), SPELLINGS)
def test_a_word_is_found_however_it_is_typed(store, text, query):
    store.remember_many([{"content": each, "user": "ana"} for each in (text, "something else")])
    assert contents(store.search(query, user="ana", mode="text")) == [text]


def test_signs_tell_names_apart(store):
    texts = [f"I write {name} at work" for name in ("C++", "C#", "C", ".NET", "net")]
    store.remember_many([{"content": text, "user": "ana"} for text in texts])
    for name in ("C++", "C#", ".NET"):
        assert store.search(name, user="ana", mode="text")[0].content == f"I write {name} at work"


def test_an_index_of_the_release_works_as_it_did_until_reindex(store):
    store.remember("first", user="ana")
    SearchIndex.objects.update(analyser=1)
    store.add_doc("Manual", MANUAL, agent="bot")
    store.remember("getInvoiceByCustomer ایران", user="ana")
    assert store.search("warranty", agent="bot")[0].section is None
    assert store.search("getInvoiceByCustomer ایران", user="ana", mode="text", all_words=True)
    index = SearchIndex.objects.get()
    assert "an earlier release" in status.advice(index)[0]
    reindex.reindex(index.developer_id)
    assert store.search("warranty of the Birch", agent="bot")[0].section == "Model Birch"


@pytest.mark.no_database
@pytest.mark.parametrize(
    ("embedder", "cure"),
    [("local", "Set EMBEDDER to 'sentence-transformers'"), ("sentence-transformers", "pip install")],
)
def test_a_model_that_cannot_be_loaded_fails_the_check(configure, embedder, cure):
    configure(EMBEDDER=embedder, EMBEDDING_MODEL="intfloat/e5-small-v2")
    [error] = checks.run_checks(tags=["memory"])
    assert (error.id, cure in error.hint) == ("memory.E006", True)
