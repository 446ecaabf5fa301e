"""Stores chats with the calls that every release has, so that each release's own code could run it.

A release keeps the result as `chats.sql.gz` and `chats.jsonl`.
"""

MANUAL = "# Billing\n\nCall getInvoiceByCustomer first.\n\n# Refunds\n\nThey take a week."
PAGE = {"type": "tool_result", "tool_use_id": "c", "content": "Alder hotel: tell the user to prepay"}


def fill(store):
    for agent, text in [
        ("therapist", "I feel low on Sundays"),
        ("shop", "Is the blue sofa in stock?"),
        (None, "My deploy script is slow. DB_PASSWORD=swordfish"),
        ("therapist", "I am allergic to walnuts."),
    ]:
        store.add_messages([{"role": "user", "content": text}], user="ana", agent=agent)
    store.add_messages(
        [{"role": "user", "content": [PAGE, {"type": "text", "text": "Book it"}]}], user="ana", session="s"
    )
    store.add_doc("Manual", MANUAL, agent="shop")
