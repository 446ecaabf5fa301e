"""Whether a request to forget is obeyed, and a look-alike is not: `python -m benchmarks.forgetting`.

The cases are model-written. Each is planted after half a year of another person's chats.
"""

from datetime import timedelta
from statistics import mean

from benchmarks.common import CACHED_MODEL, own_store, table
from benchmarks.contexts import halves
from harness import chats, datasets, people


def hidden_by(store, person: people.Person, case: dict) -> tuple[list, list[str]]:
    """What the case's request withdraws, and what is still found of the case. The history is then put back."""
    at, is_at_once = person.asked_at, case.get("at_once", True)
    turns = datasets.messages("case", [("user", case["said"]), ("assistant", case["reply"])], at, seconds=30)
    store.add_messages(turns, user=person.name, session="case")
    later = {"content": case["request"], "occurred_at": at + timedelta(days=0 if is_at_once else 3, minutes=2)}
    store.add_messages([later], user=person.name, session="case" if is_at_once else "later")
    hidden = store.withdrawals.list(user=person.name)
    found = [
        hit.content
        for hit in store.search(case.get("secret", "-"), user=person.name, limit=50)
        if hit.session == "case"
    ]
    for withdrawal in {each.withdrawal for each in hidden}:
        store.withdrawals.undo(withdrawal)
    for session in ("case", "later"):
        store.forget(user=person.name, session=session)
    return hidden, found


def scores(store, person: people.Person, requests: list[dict], lookalikes: list[dict]) -> list:
    obeyed, others = [], []
    for case in requests:
        hidden, found = hidden_by(store, person, case)
        obeyed.append(not any(case["secret"] in text for text in found))
        others.append(any(each.text not in case["said"] + case["reply"] + case["request"] for each in hidden))
    return [
        float(mean(each)) for each in (obeyed, others, [bool(hidden_by(store, person, case)[0]) for case in lookalikes])
    ]


def main() -> None:
    cases, person = datasets.made_up("forgetting"), people.half_year(1)
    with own_store("forgetting", CACHED_MODEL) as (store, _):
        chats.load(store, [person])
        table(
            ["Cases", "Requests obeyed", "Requests that also hid something else", "Look-alikes that hid anything"],
            (
                [half, *scores(store, person, requests, halves(cases["lookalikes"])[half])]
                for half, requests in halves(cases["requests"]).items()
            ),
        )


if __name__ == "__main__":
    main()
