"""At least one row of every model, with a marker in each text that belongs to Ana."""

from django.conf import settings
from django.test import override_settings

from memory.contract.inputs.items import ItemPut
from memory.models import Source
from memory.services import items

AT = {"workflow": "main", "step": 0}


def populate(store, marker="amber-otter", user="ana"):
    """Gives the id of one row for each collection of the REST API."""
    tagged = {"note": marker}
    project = store.projects.create(name="Project")
    ana = store.users.create(external_id=user, about=marker, metadata=tagged, project=project.canonical_name)
    bot = (store.agents.list(external_id="bot") or [store.agents.create(external_id="bot", about="helps")])[0]
    with override_settings(MEMORY={**settings.MEMORY, "LLM_MODEL": "any", "NAMESPACE_USERS": [("memories", "{user}")]}):
        turns = [{"content": f"{marker} {n}", "name": marker, "metadata": tagged} for n in range(2)]
        first, second = store.add_messages(turns, user=user, agent="bot", session=marker)
        items.write_many(
            store._transport.developer_id,
            [ItemPut(namespace=["memories", user], key=marker, value=tagged)],
            items.Indexing(["$"]),
        )
    session = store.sessions.list(user=user)[0]
    old = store.remember(f"old {marker}", user=user, key="k", ttl=86_400)
    fact = store.remember(f"first {marker}", user=user, key="k", metadata=tagged)
    store.update(fact.id, content=f"second {marker}")
    store.link(fact.id, old.id, marker)
    Source.objects.create(developer_id=store._transport.developer_id, memory_id=fact.id, entry_id=first.id)
    store.save_block("user", user, "USER", marker)
    store.edit_block("user", user, "USER", "append", content="more")
    task = store.tasks(bot.id).create(name="Task", main=[{"log": "x"}], tools=[{"name": "tool", "type": "function"}])
    execution = store.executions(task.id).create(input={})
    return {
        "developers": str(store._transport.developer_id),
        "users": ana.id,
        "agents": bot.id,
        "sessions": session.id,
        "memories": fact.id,
        "messages": first.id,
        "docs": store.add_doc(marker, [marker, "second snippet"], user=user).id,
        "relations": store.relations(session.id).create(head=first.id, relation=marker, tail=second.id).id,
        "tools": task.tools[0].id,
        "tasks": task.id,
        "executions": execution.id,
        "transitions": store.transitions(execution.id).create(type="init", current=AT, next=AT, output=1.5).id,
        "files": store.files.create(name=marker, content=marker.encode(), user=user).id,
        "secrets": store.secrets.create(name=f"token_{len(store.secrets.list())}", value="hunter2").id,
        "usage": store.usage.create(model="m", cost=0.000001).id,
        "jobs": store.jobs.list()[0].id,
    }


def recall_and_withdrawal(store, marker="amber-otter", user="ana"):
    """The ids of one of each, for a user whom `populate` has made."""
    [taken_back] = store.withdraw([store.remember(f"taken back {marker}", user=user).id], user=user)
    return {
        "recalls": store.chat(user=user, agent="bot", session=marker).context().id,
        "withdrawals": taken_back.withdrawal,
    }
