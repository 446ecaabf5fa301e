from datetime import UTC, datetime, timedelta
from typing import Any

from memory.client.store import MemoryStore
from memory.contract.inputs.items import ItemPut
from memory.db import connections
from memory.management.base import MemoryCommand
from memory.models.base import DEFAULT_DEVELOPER
from memory.services import items

USER, AGENT = "demo-ana", "demo-concierge"
MADE_UP = {"demo": "made up"}
# Days ago, the fact, its category and its key.
FACTS = [
    (400, "Ana lives in Lisbon", "home", "home_city"),
    (40, "Ana lives in Porto", "home", "home_city"),
    (300, "Ana is allergic to peanuts", "food", None),
    (120, "Ana prefers a table outside, away from the kitchen", "food", None),
    (90, "Ana cycles to work", "travel", None),
    (12, "Ana's brother Rui is vegetarian", "family", None),
]
CHATS = {
    (40, "Moving house"): [
        "We finally moved to Porto last weekend!",
        "Congratulations! Which part of town?",
        "Cedofeita, ten minutes from the office by bike.",
        "That is a lovely area, with plenty of places to eat.",
        "I don't eat pork, which is hard here. From now on, please keep your answers short.",
    ],
    (3, "Birthday dinner"): [
        "Can you find somewhere for my brother's birthday dinner on Friday?",
        "Of course. Is there anything that he doesn't eat?",
        "No meat. And nothing with satay, you know why.",
        "I booked a terrace table for four at 20:00. The reference is BK-20417.",
        "Perfect, thanks!",
    ],
}
POLICY = """A booking can be cancelled free of charge until noon on the day before.

Always tell the restaurant about a guest's allergies, and ask it to confirm them in writing."""


class Command(MemoryCommand):
    help = "Load a small made-up sample to explore."

    def run(self, **options: Any) -> None:
        store = MemoryStore(DEFAULT_DEVELOPER, connections.alias(), "demo")
        for owners, name, label in ((store.users, USER, "Ana (made up)"), (store.agents, AGENT, "Concierge (made up)")):
            for old in owners.list(external_id=name, filter=MADE_UP):
                owners.delete(old.id)
            made = owners.create(external_id=name, name=label, metadata=MADE_UP)
        self._memories(store)
        self._a_turn_with_its_recall(store)
        self._run_of_a_task(store, made.id)
        self.stdout.write(f'Loaded a made-up sample. Try: memoryctl search "what can\'t Ana eat?" --user {USER}')

    def _memories(self, store: MemoryStore) -> None:
        now = datetime.now(UTC)
        facts = [
            store.remember(
                text, user=USER, category=category, key=key, metadata=MADE_UP, occurred_at=now - timedelta(days)
            )
            for days, text, category, key in FACTS
        ]
        store.update(facts[2].id, content="Ana is severely allergic to peanuts and sesame")
        store.link(facts[4].id, facts[1].id, "because")
        store.remember("Ana has a dinner booking on Friday", user=USER, metadata=MADE_UP, ttl=timedelta(days=4))
        for (days, title), turns in CHATS.items():
            session = store.sessions.create(
                user=USER, external_id=title.lower().replace(" ", "-"), metadata={"title": title, **MADE_UP}
            )
            speakers = [{"role": "user", "name": "Ana"}, {"role": "assistant", "name": "Concierge"}]
            said = [
                {**speakers[n % 2], "content": text, "occurred_at": now - timedelta(days, minutes=-n)}
                for n, text in enumerate(turns)
            ]
            store.add_messages(said, user=USER, agent=AGENT, session=session.external_id)
        store.add_doc("Booking policy (made up)", POLICY, agent=AGENT, metadata=MADE_UP)
        store.save_block("user", USER, "USER", "Likes short answers.")
        store.edit_block("user", USER, "USER", "append", content="Speaks Portuguese and English.")
        put = ItemPut(namespace=["demo", USER, "settings"], key="reminders", value={"channel": "e-mail", **MADE_UP})
        items.write_many(DEFAULT_DEVELOPER, [put], items.Indexing(["$"]))

    def _a_turn_with_its_recall(self, store: MemoryStore) -> None:
        chat = store.chat(user=USER, agent=AGENT, session="tonight")
        chat.add({"role": "user", "name": "Ana", "content": "What should I cook tonight?"})
        chat.prompt()
        chat.add({"role": "assistant", "name": "Concierge", "content": "Baked cod, with no peanuts or sesame."})

    def _run_of_a_task(self, store: MemoryStore, agent_id: str) -> None:
        steps = [{"tool": "find_tables"}, {"prompt": "Choose one"}, {"return": {"reference": "_"}}]
        task = store.tasks(agent_id).create(
            name="Book a table (made up)", canonical_name="demo_book_a_table", main=steps
        )
        transitions = store.transitions(store.executions(task.id).create(input={"guests": 4}).id)
        at = [{"workflow": "main", "step": n} for n in range(3)]
        transitions.create(type="init", current=at[0], next=at[0])
        transitions.create(type="step", current=at[0], next=at[1], step_label="find tables", output={"found": 3})
        transitions.create(type="finish", current=at[2], output={"reference": "BK-20417"})
