import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.text import tokens

pytestmark = pytest.mark.no_database
TEXTS = st.lists(st.sampled_from(["tea", " ", "\n", "\r\n", ".", "日本語", "😀", "1234"]) | st.text(), max_size=80)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("", 0), ("hello world", 2), ("tiktoken is great!", 6), ("お誕生日おめでとう", 9), ("<|endoftext|>", 7)],
)
def test_counts_are_those_of_cl100k_base(text, expected):
    assert tokens.count(text) == expected


def test_the_counts_of_lines_add_up():
    lines = ["Likes tea.\n", "\n", "\n", "  Lives in Porto\n"]
    assert tokens.count("".join(lines)) == sum(map(tokens.count, lines))


@pytest.mark.parametrize("character", "a =語😀")
def test_a_long_run_of_one_character_is_counted(character):
    assert tokens.count(character * 100_000 + "x") > 100


def test_a_cut_keeps_the_start():
    assert tokens.cut("one two three", 3) == "one two three"
    assert tokens.cut("tea " * 50, 10) == "tea tea tea tea tea tea tea…"
    assert tokens.cut("tea " * 50, 8) == ""


@given(TEXTS.map("".join), st.integers(0, 60))
def test_a_cut_fits_its_budget(text, budget):
    cut = tokens.cut(text, budget)
    assert tokens.count(cut) <= budget
    assert text.startswith(cut.removesuffix("…"))
