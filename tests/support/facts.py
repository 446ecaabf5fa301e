"""A fact that changes over the years."""

from datetime import UTC, datetime

from tests.support.helpers import contents


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


def lives(store, city, since=None, **fields):
    return store.remember(
        f"lives in {city}", **{"user": "ana", "key": "home", "occurred_at": since and year(since), **fields}
    )


def holds(store, **options):
    listed = contents(store.list(user="ana", **options))
    assert sorted(listed) == sorted(contents(store.search("lives", user="ana", **options)))
    return [text.removeprefix("lives in ") for text in listed]
