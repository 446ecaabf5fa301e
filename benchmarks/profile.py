"""Whether a context has what a request needs to know of the person: `python -m benchmarks.profile DATA`."""

import argparse
import json
from pathlib import Path
from statistics import mean

from benchmarks.common import CACHED_MODEL, own_store, table
from harness import chats, people
from harness.people import Person, holds
from memory.text import sentences


def needed(store, persons: list[Person], translations: dict[str, str]) -> list:
    """The share of what the requests need that their contexts have, and the mean of their tokens."""

    def translated(query):
        if isinstance(query, str):
            return translations.get(query, query)
        return [each | {"content": translated(each["content"])} for each in query]

    chats.load(store, persons)
    built = [
        (request, store.context(translated(request.query), user=person.name, as_of=person.asked_at))
        for person in persons
        for request in person.requests
    ]
    shares = [mean(holds(each.text, text) for text in request.needs) for request, each in built if request.needs]
    return [len(shares), float(mean(shares)), f"{mean(each.tokens for _, each in built):,.0f}"]


def taken_for_statements(store, person: Person) -> list:
    chats.load(store, [person])
    turns = (turn for turns in person.sessions.values() for turn in turns if turn["role"] == "user")
    said = sum(len(sentences.split(turn["content"])) for turn in turns)
    return [said, len(store.profile(user=person.name).statements) / said]


def fiction_in_the_profile(store, person: Person) -> list:
    text = store.profile(user=person.name, as_of=person.asked_at).text
    return [len(person.not_theirs), float(mean(holds(text, line) for line in person.not_theirs))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the public sets")
    parser.add_argument("--embedder", help="such as `none`, or `benchmarks.languages.Multilingual`")
    parser.add_argument("--translations", type=Path, help="a JSON object from each request to its translation")
    options = parser.parse_args()
    translations = json.loads(options.translations.read_text()) if options.translations else {}
    sets = {
        "iKAT": list(people.ikat(options.data)),
        "PrefEval, stated": list(people.stated(options.data)),
        "PrefEval, in passing": list(people.passing(options.data)),
        **{f"Half a year, {n}": [people.half_year(n)] for n in (1, 2, 3)},
    }
    with own_store(f"profile-{options.embedder or 'default'}", options.embedder or CACHED_MODEL) as (store, _):
        table(
            ["In the context", "Requests", "Share of what is needed", "Mean tokens"],
            ([name, *needed(store, persons, translations)] for name, persons in sets.items()),
        )
        table(
            ["In a profile", "Lines", "Share"],
            [
                ["Sentences of the filler", *taken_for_statements(store, people.filler_alone(options.data))],
                *([f"Not their own, {n}", *fiction_in_the_profile(store, people.half_year(n))] for n in (1, 2, 3)),
            ],
        )


if __name__ == "__main__":
    main()
