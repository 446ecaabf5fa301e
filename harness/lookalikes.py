"""Made-up records that differ only in an id or a name."""

import random

NAMES = "Katarzyna Oluwaseun Siobhan Giuseppe Bartholomew Nguyen Priyanka Mohammed Annika John"
TYPOS = "Katarzina Oluwasuen Siobahn Guiseppe Bartolomew Ngyuen Priyanca Mohamed Anika Jonh"
OTHERS = "Katharina Olumide Simone Giovanni Barbara Naledi Priscilla Mahmoud Anneke Joanna"


def ids(seed: int = 0) -> dict[str, list[tuple[str, str]]]:
    """For each kind of id, 50 pairs of a record and the query that should find it."""
    numbers = random.Random(seed).sample(range(20400, 20500), 50)
    people = [
        f"{first}.{last}"
        for first in ("ana", "ben", "eva", "ian", "mia")
        for last in ("ana", "ben", "lee", "li", "ian")
    ]
    return {
        "invoice": [(f"Invoice INV-{n} was paid late", f"what happened with INV-{n}?") for n in numbers],
        "e-mail": [
            (f"Send the report to {who}@example.{ending}", f"who uses {who}@example.{ending}?")
            for who in people
            for ending in ("com", "org")
        ],
        "error code": [(f"The sync failed with error 0x800{n}", f"error 0x800{n}") for n in numbers],
    }


def names() -> tuple[list[str], list[tuple[str, str]]]:
    """All the records, and the pairs whose query has one typo."""
    record = "{} asked to move the review to next week".format
    pairs = [(record(name), f"what did {typo} ask?") for name, typo in zip(NAMES.split(), TYPOS.split(), strict=True)]
    return [*(text for text, _ in pairs), *map(record, OTHERS.split())], pairs
