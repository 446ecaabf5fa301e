import pytest

from tests.support.helpers import contents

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
