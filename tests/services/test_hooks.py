import pytest
from django.core.exceptions import ValidationError
from django.db import transaction

import memory
from memory import models, signals
from memory.adapters.langgraph import DjangoStore
from memory.services.background import upkeep
from tests.conftest import empty_the_database
from tests.support.helpers import expire, tables_holding
from tests.support.world import populate


@pytest.fixture
def heard():
    """Gives what was sent since it was last called."""
    names, sent = {getattr(signals, name): name for name in signals.__all__}, []

    def listen(signal, sender, created=False, **arguments):
        sent.append(f"{'created' if created else names[signal]} {sender.__name__} {arguments['user']}")

    def take():
        taken = sorted(sent)
        sent.clear()
        return taken

    for signal in names:
        signal.connect(listen)
    yield take
    for signal in names:
        signal.disconnect(listen)
    assert not models.PendingSignal.objects.exists()


class TestSignals:
    def test_once_and_after_the_commit(self, store, heard):
        with transaction.atomic():
            store.remember("Lisbon", user="ana", key="city")
            with transaction.atomic():
                store.remember("rolled back", user="ben")
                transaction.set_rollback(True)
            assert heard() == []
        assert heard() == ["created Memory ana"]
        store.remember("Lisbon", user="ana", key="city")
        assert heard() == []
        fact = store.remember("Porto", user="ana", key="city")
        assert heard() == ["created Memory ana", "superseded Memory ana"]
        store.update(fact.id, content="Braga", category="home")
        assert heard() == ["written Memory ana"]
        store.delete(fact.id)
        assert heard() == ["deleted Memory ana"]

    def test_on_the_orms_paths(self, store, heard):
        rows, ana = models.Memory.objects, models.User.objects.create(external_id="ana")
        first = rows.create(content="a", user=ana)
        rows.bulk_create([models.Memory(content="b", user=ana)])
        assert heard() == ["created Memory ana"] * 2
        rows.update(category="x")
        first.content = "c"
        rows.bulk_update([first], ["content"])
        assert heard() == ["written Memory ana"] * 3
        first.delete()
        ana.delete()
        assert heard() == [*["deleted Memory ana"] * 2, "forgotten User ana"]

    def test_on_import_forget_and_sweep(self, store, heard, tmp_path):
        populate(store)
        memory.export_data(store, path := tmp_path / "export.jsonl")
        kinds, _ = ["Block", "Doc", "Entry", "Entry", "Item", "Memory", "Memory"], heard()
        store.forget(user="ana", dry_run=True)
        store.forget(user="ana")
        assert heard() == [*(f"deleted {kind} ana" for kind in kinds), "forgotten User ana"]
        memory.import_data(store, path, dry_run=True)
        memory.import_data(store, path)
        assert heard() == [f"created {kind} ana" for kind in kinds]
        DjangoStore().put(("plain",), "k", {})
        expire(models.Doc.objects.all())
        upkeep.sweep()
        assert heard() == ["created Item None", "deleted Doc ana"]
        store.forget_developer()
        assert [each for each in heard() if "forgotten" in each] == ["forgotten Developer None"]

    def test_a_receiver_that_raises_undoes_nothing(self, store, heard):
        def fail(**arguments):
            raise RuntimeError

        signals.written.connect(fail)
        try:
            assert store.get(store.remember("likes tea", user="ana").id)
        finally:
            signals.written.disconnect(fail)


def redact(text):
    if "forbidden" in text:
        raise ValidationError("That may not be stored.")
    return text.replace("4111", "[card]")


class TestBeforeWrite:
    @pytest.fixture
    def redacting(self, configure):
        return lambda: configure(BEFORE_WRITE="tests.services.test_hooks.redact")

    def test_no_table_and_no_model_gets_the_text(self, store, provider, redacting):
        redacting()
        text, tagged = "card 4111 x", {"metadata": {"deep": ["card 4111 x"]}}
        fact = store.remember(text, user="ana", **tagged)
        store.update(fact.id, content=f"new {text}")
        store.add_messages([{"content": [{"type": "text", "text": text}], "name": text, **tagged}], user="ana")
        doc = store.add_doc(text, [text, "second"], user="ana", **tagged)
        store.edit_block("user", "ana", "USER", "append", content=text)
        store.users.update("ana", about=text)
        DjangoStore(index=True).put(("a",), "k", {"note": text})
        row = models.Memory.objects.create(content=text, user=models.User.objects.get(), category="orm")
        row.content += text
        models.Memory.objects.bulk_update([row], ["content"])
        models.Entry.objects.update(content=f"edited {text}")
        assert store.search(text, user="ana")[0].similarity
        assert tables_holding("card 4111") == []
        assert "4111" not in str(provider.texts)
        assert (fact.content, models.Doc.objects.get(pk=doc.id).snippets()) == (
            "card [card] x",
            ["card [card] x", "second"],
        )

    def test_also_from_an_export(self, store, redacting, tmp_path):
        store.update(store.remember("card 4111", user="ana").id, content="my card 4111")
        memory.export_data(store, tmp_path / "export.jsonl")
        empty_the_database()
        redacting()
        assert memory.import_data(store, tmp_path / "export.jsonl").added
        assert tables_holding("card 4111") == []

    def test_a_refusal_stores_nothing(self, store, redacting, tmp_path):
        redacting()
        with pytest.raises(memory.InvalidInput, match="content: That may not be stored"):
            store.add_messages([{"content": "fine"}, {"content": "forbidden"}], user="ana")
        (tmp_path / "rows.csv").write_text("content\nfine\nforbidden\n")
        assert "line 3" in memory.import_data(store, tmp_path / "rows.csv", user="ana").problems[0]
        assert not models.User.objects.exists()
        store.remember("fine", user="ana")
        assert store.search("forbidden", user="ana").degraded


CARD = 4111111111111111


@pytest.mark.parametrize(
    "item",
    [
        {"role": "user", "content": "Hi", "metadata": {"card": CARD}},
        {"type": "function_call", "call_id": "c", "name": "pay", "arguments": f'{{"card": {CARD}}}'},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "pay", "input": {"card": [CARD]}}]},
        {"type": "function_call_output", "call_id": "c", "output": {"type": "profile", "name": f"{CARD}"}},
        {"type": "function_call_output", "call_id": "c", "output": [{"type": "document", "id": CARD}]},
        {"type": "mcp_approval_response", "approval_request_id": "c", "approve": False, "reason": f"not {CARD}"},
    ],
)
def test_the_hook_sees_every_value_that_people_wrote(store, configure, item):
    configure(BEFORE_WRITE="memory.mask_credentials")
    store.chat(user="ana").add(item)
    store.remember("Paid", user="ana", metadata={"card": CARD, "amount": 12.5, "paid": True})
    assert tables_holding(CARD) == []
    assert store.list(user="ana")[0].metadata == {"card": "[card number]", "amount": 12.5, "paid": True}
