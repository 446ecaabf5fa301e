"""What a turn was given, a team's own cases, and spans."""

import io
import json
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import memory
from memory.models import Recall
from tests.support.helpers import contents, expire, tables_holding


@pytest.fixture
def chat(any_store):
    chat = any_store.chat(user="ana", session="now", agent="cook")
    chat.add({"role": "user", "content": "Which soup shall I make?"})
    return chat


def test_a_recall_gives_its_text_again_and_says_what_has_changed(any_store, chat):
    facts = [
        any_store.remember(f"Likes {soup} soup", user="ana", key=soup)
        for soup in ("leek", "pea", "miso", "fish", "oat")
    ]
    any_store.save_block("user", "ana", "USER", "Cooks for two.")
    doc = any_store.add_doc("Soups", "To make soup, boil water.", agent="cook")
    context = chat.context(min_relevance=0)
    assert any_store.recalls.get(context.id).text == context.text
    assert "memory_recall" not in tables_holding("soup") + tables_holding("Cooks")

    any_store.update(facts[0].id, content="Likes onion soup")
    any_store.remember("Hates pea soup", user="ana", key="pea")
    any_store.withdraw(facts[2].id, user="ana")
    any_store.delete(facts[3].id)
    any_store.save_block("user", "ana", "USER", "Cooks for six.")
    any_store.update(doc.id, content="To make soup, open a tin.")
    [recall] = any_store.recalls.list(user="ana", session="now")
    states = ["edited", "edited", "superseded", "withdrawn", "deleted", "unchanged", "edited"]
    assert [line.state for line in recall.lines] == states
    assert all(text in recall.text for text in ("Cooks for two.", "leek", "Likes pea", "oat"))
    assert not any(text in recall.text for text in ("miso", "fish", "boil", "tin", "onion"))


def test_it_is_its_users_alone_and_goes_with_them(any_store, chat):
    any_store.remember("The margin on soup is 40 percent", agent="cook", pinned=True)
    id = chat.context().id
    assert "margin" not in str(any_store.for_user("ana", agents=[]).recalls.get(id))
    with pytest.raises(memory.NotFound):
        any_store.for_user("bo").recalls.get(id)
    assert any_store.for_user("ana", read_only=True).chat(session="now").context().id is None
    expire(Recall.objects.all())
    assert any_store.recalls.list(user="ana") == []
    any_store.forget(user="ana")
    assert not Recall.objects.exists()


def test_as_of_gives_the_versions_of_that_time(any_store):
    fact = any_store.remember("Likes leek soup", user="ana")
    any_store.save_block("user", "ana", "USER", "Cooks for two.")
    then = {"user": "ana", "as_of": datetime.now(UTC)}
    any_store.update(fact.id, content="Likes pea soup")
    any_store.save_block("user", "ana", "USER", "Cooks for six.")
    assert contents(any_store.search("soup", **then)) == contents(any_store.list(**then)) == ["Likes leek soup"]
    assert all(text in any_store.context("Which soup shall I make?", **then).text for text in ("leek", "for two"))
    assert "pea" in any_store.context("Which soup shall I make?", user="ana", as_of=datetime.now(UTC)).text


def test_a_blocks_version_keeps_its_time_when_its_description_changes(store):
    store.save_block("user", "ana", "USER", "Cooks for two.")
    [before] = store.block_history("user", "ana", "USER")
    store.save_block("user", "ana", "USER", "Cooks for two.", description="Habits")
    assert store.block_history("user", "ana", "USER") == [before]
    store.save_block("user", "ana", "USER", "Cooks for six.")
    assert before in store.block_history("user", "ana", "USER")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_eval_explains_each_failure_and_compares(store, tmp_path, encoding):
    def run(*options):
        call_command("memory_eval", str(file), *options, stdout=(out := io.StringIO()))
        return out.getvalue()

    fact, file = store.remember("Is allergic to peanuts", user="ana"), tmp_path / "cases.jsonl"
    cases = [{"user": "ana", "query": "Dinner?", "must": ["PEANUTS"], "must_not": ["walnuts"]}]
    file.write_text("".join(f"{json.dumps(case)}\r\n\r\n" for case in cases), encoding)
    assert run("--save", str(tmp_path / "before.json")) == "1 of 1 cases pass.\n"
    store.update(fact.id, content="Is allergic to walnuts")
    with pytest.raises(CommandError, match="1 failed"):
        call_command("memory_eval", str(file), compare=tmp_path / "before.json", stdout=(out := io.StringIO()))
    assert out.getvalue().splitlines() == [
        "Newly fails: ana: Dinner?",
        "  Missing: 'PEANUTS'. None of the best records that these owners see has it.",
        "  Present: 'walnuts'. It is an instruction or a limit, which every context has.",
        "0 of 1 cases pass. Before, 1 of 1 did.",
    ]
    file.write_text('{"user": "ana", "query": "x", "mst": ["y"]}')
    with pytest.raises(CommandError, match=r"line 1: mst"):
        run()


def test_calls_are_spans_with_counts_and_no_text(store, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer", provider.get_tracer)
    store.remember("Is allergic to peanuts", user="ana")
    store.search("peanuts", user="ana")
    tokens = store.context("peanuts", user="ana").tokens
    with pytest.raises(memory.NotFound):
        store.withdraw("peanuts", user="ana")
    spans = {span.name: span for span in exporter.get_finished_spans()}
    assert list(spans) == [f"memory POST {route}" for route in ("memories", "search", "context", "withdrawals")]
    assert (
        spans["memory POST search"].attributes["memory.items"],
        spans["memory POST context"].attributes["memory.tokens"],
    ) == (1, tokens)
    assert not any(word in span.to_json() for span in spans.values() for word in ("peanuts", '"ana"'))
