"""A multilingual model on XQuAD: `python -m benchmarks.languages DATA`. It needs the extra `sentence-transformers`."""

import argparse
from pathlib import Path
from statistics import mean

from benchmarks.common import own_store, table
from benchmarks.vectors import CachedModel
from harness import datasets
from memory.embedding.providers import configured_space, embedder_for
from memory.embedding.sentence_transformers import SentenceTransformersEmbedder

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ACROSS = ("de", "ru", "zh")
UNRELATED = 100  # questions, each asked of the paragraphs of other articles


class Multilingual(CachedModel):
    def __init__(self) -> None:
        super().__init__(SentenceTransformersEmbedder(MODEL))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds xquad/")
    parser.add_argument("--only", choices=datasets.XQUAD_LANGUAGES, help="one language's own row")
    options = parser.parse_args()
    folder, codes = options.data / "xquad", [options.only] if options.only else datasets.XQUAD_LANGUAGES
    with own_store("languages", "benchmarks.languages.Multilingual") as (store, _):
        sets = {code: datasets.xquad(folder, code) for code in codes}
        for code, (paragraphs, questions) in sets.items():
            embedder_for(configured_space()).embed(
                [question.text.strip() for question in questions]
            )  # in batches, for speed
            for number, paragraph in enumerate(paragraphs):
                fields = {"key": number, "language": datasets.XQUAD_LANGUAGES[code], "metadata": {"n": number}}
                store.add_doc("-", paragraph, agent=code, **fields)

        def row(asked_in: str, stored_in: str) -> list:
            questions, own = sets[asked_in][1], []
            for question in questions:
                hits = store.search(question.text, agent=stored_in, limit=5)
                own.append(next((hit.relevance for hit in hits if hit.key in question.evidence), None))
            # The first and the last third of the paragraphs are from different articles.
            elsewhere = {"n": {"$gte": len(sets[stored_in][0]) * 2 // 3}}
            others = [
                max(hit.relevance for hit in store.search(question.text, agent=stored_in, filter=elsewhere, limit=5))
                for question in questions[: 3 * UNRELATED : 3]
            ]
            found = [relevance for relevance in own if relevance is not None]
            shares = (float(mean(relevance >= 0.5 for relevance in each)) for each in (found, others))
            return [asked_in, stored_in, len(found) / len(questions), *shares]

        header = ["Questions", "Paragraphs", "hit@5", "Its paragraph at relevance 0.5", "An unrelated one at 0.5"]
        table(
            header,
            [
                *(row(code, "en") for code in ACROSS if code in sets and "en" in sets),
                *(row(code, code) for code in sets),
            ],
        )


if __name__ == "__main__":
    main()
