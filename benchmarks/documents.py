"""Whether the answering sentence of a long doc is in the context: `python -m benchmarks.documents DJANGO CELERY`."""

import argparse
from pathlib import Path
from statistics import mean

from benchmarks.common import CACHED_MODEL, own_store, table
from harness import datasets

BUDGET = 1000


def load(store, name: str, folder: Path) -> None:
    store.forget(agent=name)
    for page in datasets.made_up(name)["pages"]:
        text = (folder / page).read_text()
        title = next(line for line in text.splitlines() if line.strip()[:1].isalpha() or "``" in line)
        store.add_doc(title.strip(), text, agent=name)


def scores(store, name: str, cases: list[dict]) -> list:
    built = [store.context(case["question"], agent=name, max_tokens=BUDGET) for case in cases]
    found = (
        " ".join(case["answer"].split()) in " ".join(each.text.split()) for case, each in zip(cases, built, strict=True)
    )
    return [len(cases), float(mean(found)), f"{mean(each.tokens for each in built):,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("django", type=Path, help="the folder docs/ of Django 5.2's source package")
    parser.add_argument("celery", type=Path, help="the folder docs/ of Celery's repository")
    options = parser.parse_args()
    with own_store("documents", CACHED_MODEL) as (store, _):
        load(store, "django_docs", options.django)
        load(store, "celery_docs", options.celery)
        table(
            ["Docs", "Questions", "Answer in the context", "Mean tokens"],
            (
                [name, *scores(store, name, datasets.made_up(name)["questions"])]
                for name in ("django_docs", "celery_docs")
            ),
        )


if __name__ == "__main__":
    main()
