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


def fiction_in_the_profile(store, persons: list[Person]) -> list:
    profiles = [store.profile(user=person.name, as_of=person.asked_at).text for person in persons]
    held = [holds(text, line) for person, text in zip(persons, profiles, strict=True) for line in person.not_theirs]
    return [len(held), float(mean(held))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the public sets")
    parser.add_argument("--embedder", help="such as `none`, or `benchmarks.languages.Multilingual`")
    parser.add_argument("--translations", type=Path, help="a JSON object from each request to its translation")
    options = parser.parse_args()
    translations = json.loads(options.translations.read_text()) if options.translations else {}
    sets = people.sets(options.data)
    with own_store(
        f"recall-{options.embedder}" if options.embedder else "recall", options.embedder or CACHED_MODEL
    ) as (store, _):
        table(
            ["In the context", "Requests", "Share of what is needed", "Mean tokens"],
            ([name, *needed(store, persons, translations)] for name, persons in sets.items()),
        )
        table(
            ["In a profile", "Lines", "Share"],
            [
                ["Sentences of the filler", *taken_for_statements(store, people.filler_alone(options.data))],
                *(
                    [f"Not their own: {name}", *fiction_in_the_profile(store, persons)]
                    for name, persons in sets.items()
                    if persons[0].not_theirs
                ),
            ],
        )


if __name__ == "__main__":
    main()
