"""A statement follows its message wherever that goes."""

import io
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command

from harness.provider import embeddings, refusal
from memory.classifiers import fitted
from memory.embedding import gates
from memory.embedding.base import Space
from memory.embedding.local import DEFAULT_MODEL, MINILM_REVISION
from memory.models import Entry, FittedClassifiers, Passage
from memory.services.background import upkeep
from tests.support.helpers import chat, expire, tables_holding

ALLERGY = "I'm allergic to peanuts."


def stated(store, user="ana", **options):
    return [each.text for each in store.profile(user=user, **options).statements]


def command(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()), stderr=out, verbosity=0)
    return out.getvalue()


@pytest.fixture
def message(store):
    return store.add_messages([{"content": f"{ALLERGY} What is the capital of Peru?"}], user="ana", agent="cook")[0]


def test_a_profile_has_statements_and_facts_and_the_list_has_only_facts(any_store, message, real_model):
    fact = any_store.remember("Plays the oboe", user="ana", pinned=True)
    profile = any_store.profile(user="ana")
    [statement] = profile.statements
    assert (statement.text, statement.kind, statement.message_id) == (ALLERGY, "limit", message.id)
    assert statement.topic in ("food", "health")
    assert statement.day
    assert [each.id for each in profile.facts] == [each.id for each in any_store.list(user="ana")] == [fact.id]
    assert ALLERGY in profile.text
    assert "oboe" in profile.text
    assert any_store.profile(user="ana", max_tokens=45).tokens <= 45
    assert ALLERGY in command("memory_profile", "--user", "ana")


def test_a_search_gives_the_message_once(store, message):
    assert [hit.content for hit in store.search("peanuts", user="ana")] == [message.content]


def test_nobody_else_gets_it(store, message):
    store.sessions.create(external_id="both", users=["ana", "bo"])
    store.add_messages([{"content": "I'm allergic to shellfish."}], user="bo", session="both")
    store.add_messages([{"content": "Hello"}], user="ana", session="both")
    assert stated(store) == stated(store, agent="cook") == [ALLERGY]
    assert stated(store, agent="doctor") == []
    assert stated(store, "bo") == ["I'm allergic to shellfish."]
    for owners in ({"user": "ana", "agent": "doctor"}, {"agent": "cook"}, {"user": "bo", "agent": "cook"}):
        assert "peanuts" not in store.context("What may I eat?", **owners).text
    assert "shellfish" not in store.context("Hello", user="ana").text


def test_only_a_user_makes_statements(store):
    store.add_messages([{"role": role, "content": ALLERGY} for role in ("assistant", "system", "tool")], user="ana")
    assert stated(store) == []


def test_it_goes_with_its_message(store, message):
    assert stated(store) == [ALLERGY]
    store.delete(message.id)
    assert stated(store) == []
    assert not tables_holding("peanuts")


def test_it_expires_with_its_message(store, message):
    assert stated(store) == [ALLERGY]
    expire(Entry.objects.all())
    assert stated(store) == []
    assert not store.context("Hello", user="ana").text


def test_it_follows_an_edit(store, message):
    assert stated(store) == [ALLERGY]
    store.update(message.id, content="I'm allergic to sesame.")
    assert stated(store) == ["I'm allergic to sesame."]


def test_a_credential_in_it_is_masked(store):
    store.add_messages([{"content": "I always pay with my card 4111 1111 1111 1111, I live in Leeds."}], user="ana")
    assert "4111" not in store.context("Where do I live?", user="ana").text + store.profile(user="ana").text


def test_it_survives_a_merge_a_reindex_and_an_export(store, message, tmp_path):
    store.remember("Plays the oboe", user="ana", pinned=True)
    store.users.merge("ana", into="bo")
    assert (stated(store), stated(store, "bo")) == ([], [ALLERGY])
    command("memory_reindex", "--force")
    assert stated(store, "bo") == [ALLERGY]
    command("memory_export", str(path := tmp_path / "all.jsonl"))
    store.forget(user="bo")
    command("memory_import", str(path))
    assert all(each in store.context("Hello", user="bo").text for each in (ALLERGY, "oboe"))


def test_a_message_written_while_the_model_is_down_gets_its_statements_later(store, provider):
    provider.answer = lambda body: refusal(503)
    store.add_messages([{"content": ALLERGY}], user="ana")
    provider.answer = embeddings
    Passage.objects.update(retry_at=Passage.objects.get().occurred_at - timedelta(1))
    gates.clear()
    upkeep.embed_backlog()
    assert stated(store) == [ALLERGY]


@pytest.mark.system
def test_a_host_adds_examples_of_its_own(store, configure, tmp_path):
    configure(EMBEDDER="none")
    store.add_messages([{"content": "Zorblat quenby frimple."}], user="ana")
    assert stated(store) == []
    (tmp_path / "sentences").mkdir()
    lines = [f"limit health\tZorblat quenby frimple {n}." for n in range(20)]
    (tmp_path / "sentences/ours.tsv").write_text("\r\n".join(lines), "utf-8-sig")
    configure(EXAMPLES_DIR=tmp_path)
    command("memory_fit")
    assert stated(store) == ["Zorblat quenby frimple."]
    assert FittedClassifiers.objects.count() == 1


def test_a_wrong_label_is_named(configure, tmp_path):
    (tmp_path / "turns").mkdir()
    (tmp_path / "turns/ours.tsv").write_text("plain\tHello\nplian\tHello\n")
    configure(EXAMPLES_DIR=tmp_path)
    with pytest.raises(ImproperlyConfigured, match=r"ours.tsv, line 2: 'plian' is no label.*plain"):
        fitted.labels.read("turns")


@pytest.mark.no_database
def test_the_packaged_weights_are_of_the_packaged_examples():
    spaces = [fitted.WORDS_ONLY, Space("local", DEFAULT_MODEL, revision=MINILM_REVISION)]
    assert {path.stem for path in fitted.PACKAGED.glob("*.npz")} == set(map(fitted.key_of, spaces)), (
        "run `python manage.py memory_fit --package`"
    )


def test_a_fragment_that_answers_a_question_comes_with_it(store):
    chat(store, "Book a table for my brother", "Is there anything that he doesn't eat?", "No meat.")
    assert "he doesn't eat" in store.profile(user="ana").text


@pytest.mark.parametrize(
    ("said", "is_one"),
    [
        ("What should I order for my brother?", False),
        ("Which soup should I make for my uncle?", False),
        ("And again, when is my birthday?", False),
        ("thanks for that I'm allergic to shellfish", True),
        ("any ideas for dinner, I'm allergic to shellfish?", True),
    ],
)
def test_the_end_of_a_question_is_no_statement_but_that_of_a_run_on_sentence_is(store, real_model, said, is_one):
    chat(store, said)
    assert [each.text for each in store.profile(user="ana").statements] == [said] * is_one
