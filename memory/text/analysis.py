"""Turns text into terms. Stored text and queries take the same path, so they always agree."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain

from memory.db import sql

# Raise it when the passages of a record change. `migrate` then brings the stored indexes forward.
ANALYSER_VERSION = 3
MAX_TERM_CHARS = 120
MAX_REMEMBERED_STEMS = 100_000

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
KANA_HANGUL = "\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af"
THAI_LAO_KHMER_MYANMAR = "\u0e01-\u0e4e\u0e81-\u0ece\u1780-\u17d3\u1000-\u103f"
UNSPACED = re.compile(f"[{HAN}{KANA_HANGUL}{THAI_LAO_KHMER_MYANMAR}]+")
UNSPACED_LETTER = re.compile(f"[{THAI_LAO_KHMER_MYANMAR}]")
IDEOGRAPH = re.compile(f"[{HAN}]")
# Python does not count the vowel signs of Indic scripts as part of a word.
WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")
ASCII_WORD = re.compile(r"[a-z0-9]+")
COMPOUND = re.compile(r"(?<![^\W_])[^\W_]++(?:[-_./:@+#][^\W_]++)+")
LOOKS_LIKE_AN_ID = re.compile(r"[\d@_]|\w\w\.\w\w")
# Accents are kept after Cyrillic, where й is a letter of its own. The other ranges are Hebrew and Arabic vowel marks.
ACCENTS = re.compile("(?<![\u0400-\u04ff])[\u0300-\u036f]+|[\u0591-\u05bd\u0640\u064b-\u065f\u0670\u00ad]")
LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ё": "е", "‐": "-", "–": "-"})
# Marks that people type or leave out, and letters that keyboards of one script type differently.
OPTIONAL_MARKS = re.compile(
    "(?<=[\u0400-\u04ff])[\u0300\u0301]|[\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u06d6-\u06ed\u093c"
    "\u200d-\u200f\u202a-\u202e\u2060\ufe00-\ufe0f\ufeff]|(?<=[\u0900-\u0dff])\u200c"
)
SAME_LETTERS = str.maketrans(
    {
        "ى": "ي",
        "ی": "ي",
        "ک": "ك",
        "ٱ": "ا",
        "ہ": "ه",
        "ە": "ه",
        "\u0901": "\u0902",
        "ð": "d",
        "þ": "th",
        "ħ": "h",
        "ʼ": "'",
    }
    | {"װ": "וו", "ױ": "וי", "ײ": "יי"}
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0x966) for digit in range(10)}
)
# Names from code. `parseHTTPReply` has three parts, and `C++` is not `C#`.
CAMEL_CASE = re.compile(r"(?<![^\W_])[A-Za-z0-9]*?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2})[A-Za-z0-9]*")
INNER_CAPITAL = re.compile("[a-zA-Z][A-Z]")
CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
SIGNED = re.compile(r"(?<![^\W_])(?:[a-z]{1,12}(?:\+\+|#)(?![\w#+])|(?<!\.)\.(?:net|env)\b)")
SCRIPTS = {
    "russian": re.compile("[\u0400-\u04ff]"),
    "arabic": re.compile("[\u0600-\u06ff]"),
    "greek": re.compile("[\u0370-\u03ff]"),
    "hindi": re.compile("[\u0900-\u097f]"),
}
STEMS = """
    SELECT array_to_string(tsvector_to_array(to_tsvector(%s::text::regconfig, word)), ' ')
    FROM unnest(%s::text[]) word
"""

_stems: dict[str, dict[str, str]] = {}


def fold(text: str) -> str:
    """Without case, accents or compatibility forms."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    decomposed = OPTIONAL_MARKS.sub("", decomposed).translate(SAME_LETTERS)
    return unicodedata.normalize("NFC", ACCENTS.sub("", decomposed)).translate(LETTERS)


def plain(text: str) -> str:
    """Folded, and with one kind of apostrophe."""
    return fold(text).replace("’", "'")


def parts_of_names(text: str) -> list[str]:
    """The words inside names such as `getInvoice`, which count besides the whole."""
    names = CAMEL_CASE.findall(text) if INNER_CAPITAL.search(text) else ()
    parts = (CAMEL_PART.findall(name) for name in names if len(name) <= MAX_TERM_CHARS)
    # A random id has capitals inside it too, so names whose parts are very short are skipped.
    return [part.lower() for each in parts if len("".join(each)) >= 3 * len(each) for part in each if len(part) > 1]


def signed_names(folded: str) -> list[str]:
    return SIGNED.findall(folded) if any(sign in folded for sign in ("++", "#", ".net", ".env")) else []


def words(folded: str) -> list[str]:
    if folded.isascii():
        return ASCII_WORD.findall(folded)
    return WORD.findall(UNSPACED.sub(" ", folded))


def identifiers(folded: str) -> list[str]:
    """Such as `inv-20417` or an e-mail address: matched whole, besides word by word."""
    spaced = folded if folded.isascii() else UNSPACED.sub(" ", folded)
    return [found[:MAX_TERM_CHARS] for found in COMPOUND.findall(spaced) if LOOKS_LIKE_AN_ID.search(found)]


def grams(folded: str) -> list[str]:
    """Scripts without spaces are matched by pairs of characters. An ideograph can be a word alone."""
    if folded.isascii():
        return []
    runs = UNSPACED.findall(folded)
    pairs = [run[i : i + 2] for run in runs for i in range(len(run) - 1)]
    # An alphabet's pairs say little, so its triples are added.
    triples = [run[i : i + 3] for run in runs if run[0] < "\u3000" for i in range(len(run) - 2)]
    return (
        pairs + triples + [character for run in runs for character in (IDEOGRAPH.findall(run) or run[: len(run) == 1])]
    )


def share_of_a_word(gram: str) -> float:
    """How much of a word a gram counts as.

    In an unspaced alphabet words have about four letters, so pairs say little.
    """
    return {2: 0.05, 3: 0.2}.get(len(gram), 1) if UNSPACED_LETTER.match(gram) else 1


def language_of(text: str, default: str) -> str:
    """English stems do nothing for another script, so such text gets that script's usual stemmer."""
    if default != "english" or text.isascii():
        return default
    start = text[:1000]
    return next((name for name, script in SCRIPTS.items() if len(script.findall(start)) > len(start) / 3), default)


def stems(found: Iterable[str], language: str) -> dict[str, str]:
    """PostgreSQL's stem of each word; empty for a stop word. Words with digits stay as they are."""
    known = _stems.get(language, {})
    wanted = {word: known.get(word) if word.isalpha() or not re.search(r"\d", word) else word for word in set(found)}
    if missing := [word for word, stem in wanted.items() if stem is None]:
        clipped = [word[:MAX_TERM_CHARS] for word in missing]
        learned = {
            word: stem
            for word, (stem,) in zip(missing, sql.rows(STEMS, [language, clipped], prepare=True), strict=True)
        }
        wanted |= learned
        if len(known) > MAX_REMEMBERED_STEMS:
            known = {}
        known |= learned
        _stems[language] = known
    return {word: (stem or "")[:MAX_TERM_CHARS] for word, stem in wanted.items()}


def analyse(texts: list[str], language: str) -> list[list[str]]:
    """The terms of each text, repeats included."""
    folded = [fold(text) for text in texts]
    split = [words(each) + parts_of_names(text) for text, each in zip(texts, folded, strict=True)]
    stem = stems(chain.from_iterable(split), language)
    return [
        [*filter(None, map(stem.get, found)), *identifiers(text), *signed_names(text), *grams(text)]
        for text, found in zip(folded, split, strict=True)
    ]


def phrase_form(text: str) -> str:
    """The text's words, unstemmed, in a form where a phrase is a substring."""
    separated = UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", fold(text))
    return f" {' '.join(re.findall(f'{WORD.pattern}|{UNSPACED.pattern}', separated))} "


def clear() -> None:
    _stems.clear()
