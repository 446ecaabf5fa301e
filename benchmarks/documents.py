"""Whether the answering passage of a long doc is in the context: `python -m benchmarks.documents DJANGO_DOCS`."""

import argparse
from pathlib import Path
from statistics import mean

from benchmarks import contexts
from benchmarks.common import CACHED_MODEL, own_store, table
from harness import datasets

BUDGET = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, help="the folder docs/ of Django 5.2's source package")
    parser.add_argument("--misses", action="store_true", help="print those of the half that may be tuned on")
    options, made_up = parser.parse_args(), datasets.made_up("django_docs")
    with own_store("documents", CACHED_MODEL) as (store, _):
        store.forget(agent="docs")
        for page in made_up["pages"]:
            text = (options.docs / page).read_text()
            store.add_doc(
                next(line for line in text.splitlines() if line[:1].isalpha() or "``" in line), text, agent="docs"
            )

        def answers(case: dict) -> tuple[bool, int]:
            context = store.context(case["question"], agent="docs", max_tokens=BUDGET)
            found = " ".join(case["answer"].split()) in " ".join(context.text.split())
            if options.misses and not found and case in contexts.halves(made_up["questions"])["tuned on"]:
                print(case, [(hit.section, round(hit.score, 1), round(hit.relevance, 2)) for hit in context.items])
            return found, context.tokens

        results = [answers(case) for case in made_up["questions"]]
        table(
            ["Django's docs", "Questions", "Answer in the context", "Mean tokens"],
            (
                [name, len(each), float(mean(found for found, _ in each)), f"{mean(tokens for _, tokens in each):,.0f}"]
                for name, each in {"all": results, **contexts.halves(results)}.items()
            ),
        )


if __name__ == "__main__":
    main()
