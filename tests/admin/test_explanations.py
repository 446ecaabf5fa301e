"""The admin's pages say whose a row is, cut nothing short in silence, and explain a recall."""

import re

import pytest

import memory
from memory import models
from memory.adapters.langgraph import DjangoStore
from memory.admin import explanations
from memory.search.context import reasons
from memory.search.parameters import WEIGHTS
from tests.support.staff import url, words
from tests.support.world import AT, populate


def listed(client, model, **query):
    return [str(row) for row in client.get(url(model), query).context["cl"].result_list]


def playground(client, query, user="ana", **options):
    user = models.User.objects.get(external_id=user).pk
    return client.post(url(models.Memory, "playground"), {"user": user, "query": query, **options})


def test_namesakes_are_told_apart(store, boss):
    for each in (store, memory.connect(developer="acme")):
        each.agents.create(external_id="helpdesk")
    for user in ("ana", "ben"):
        store.add_messages([{"content": "hello"}], user=user, session="default")

    def offered(field):
        found = boss.get(
            url(models.Memory, "picker"), {"app_label": "memory", "model_name": "memory", "field_name": field}
        )
        return sorted(each["text"] for each in found.json()["results"])

    assert offered("agent") == ["helpdesk · acme", "helpdesk · default"]
    assert offered("session") == ["default · ana · default", "default · ben · default"]
    assert "helpdesk developer acme" in words(boss.get(url(models.Agent)))
    assert "default user ben" in words(boss.get(url(models.Session)))


def test_a_hit_and_a_facts_source_lead_to_their_place_and_a_delete_leads_back(store, boss):
    turns = [{"content": "my locker is number 4471" if n == 251 else f"turn {n}"} for n in range(1, 301)]
    said = store.add_messages(turns, user="ana", session="long")
    fact = store.remember("has a locker", user="ana")
    models.Source.objects.create(memory_id=fact.id, entry_id=said[250].id)
    [link] = {
        re.search(rf'href="([^"]*message={said[250].id})#m{said[250].id}"', page.text)[1]
        for page in (playground(boss, "locker 4471"), boss.get(url(models.Memory, fact.id, "change")))
    }
    page = boss.get(link)
    assert f'memory-chosen-turn" id="m{said[250].id}"' in page.text
    assert all(text in words(page) for text in ("300 messages", "201 to 300 of 300", "no. 251"))
    assert "Found 1 ana my locker" in words(boss.get(link.partition("?")[0], {"q": "LOCKER"}))
    back = boss.post(url(models.Entry, said[250].id, "delete") + "?back=1", {"post": "yes"})
    assert back.url.endswith(f"#m{said[251].id}")


def test_long_lists_are_counted_and_paged(store, boss):
    items, fact = DjangoStore(), store.remember("version 1", user="ana")
    for n in range(60):
        items.put(("teams", f"team{n:02}", "notes"), "k", {"n": n})
    for n in range(2, 28):
        store.update(fact.id, content=f"version {n}")
    store.remember_many([{"content": f"soon {n}", "user": "ana", "ttl": 3600} for n in range(14)])
    assert "1 to 40 of 60" in words(boss.get(url(models.Item), {"namespace": "teams"}))
    rest = boss.get(url(models.Item), {"namespace": "teams", "branches": 2}).text
    assert 'href="?namespace=teams.team59"' in rest
    assert "namespace=teams.team39" not in rest
    assert "21 to 27 of 27" in words(page := boss.get(url(models.Memory, fact.id, "change"), {"versions": 2}))
    assert [each["row"].version for each in page.context["revisions"]] == [7, 6, 5, 4, 3, 2, 1]
    assert "Memories: 14" in words(boss.get("/admin/memory/"))


def test_lists_find_a_callers_own_names(store, boss):
    store.remember("likes tea", user="ana", key="drink.hot", id="0e984725-c51c-4bf4-9960-e1c80e27aba0")
    store.add_messages([{"content": "hello", "external_id": "msg_77"}], user="ana")
    DjangoStore().put(("teams", "red"), "motto", {"n": 1})
    for text in ("0e984725-c51c-4bf4-9960-e1c80e27aba0", "drink.hot", "ana"):
        assert listed(boss, models.Memory, q=text) == ["likes tea"]
    assert len(listed(boss, models.Entry, q="msg_77")) == 1
    for text in ("motto", "red", "teams.red", "teams / red / motto"):
        assert listed(boss, models.Item, q=text) == ["teams / red / motto"]


def test_a_failed_execution_is_found_and_readable(store, boss):
    ids = populate(store)
    store.executions(ids["tasks"]).create(input={})
    trace = 'Traceback (most recent call last):\n  File "run.py"\nKeyError: 1'
    store.transitions(ids["executions"]).create(type="error", current=AT, output={"error": "boom", "trace": trace})
    assert listed(boss, models.Execution, status="failed") == [f"execution {ids['executions']}"]
    page = boss.get(url(models.Execution, ids["executions"], "change"))
    assert "error · main[0] log" in words(page)
    assert "call last):\n  File &quot;run.py&quot;\nKeyError" in page.text


def test_a_task_goes_by_its_name(store, boss):
    bot = store.agents.create(external_id="bot").id
    store.executions(store.tasks(bot).create(name="Daily digest", main=[{"log": "x"}]).id).create(input={})
    for path in (url(models.Task), url(models.Execution), url(models.Agent, bot, "change")):
        assert "Daily digest" in boss.get(path).text
    assert len(listed(boss, models.Task, q="digest")) == len(listed(boss, models.Execution, q="digest")) == 1


def test_a_pickers_search_leaves_no_note_for_the_next_page(store, boss):
    models.Developer.objects.bulk_create(models.Developer(name=f"tenant {n}") for n in range(11))
    asked = {"app_label": "memory", "model_name": "link", "field_name": "source", "term": "tea"}
    boss.get(url(models.Memory, "picker"), asked)
    assert "Choose a developer" not in boss.get(url(models.Memory)).text
    assert "Choose a developer" in boss.get(url(models.Memory), {"q": "tea"}).text


def test_a_shared_session_says_who_spoke(store, boss):
    people = [store.users.create(external_id=name).id for name in ("ana", "ben")]
    session = store.sessions.create(users=people)
    store.add_messages([{"content": "I am allergic to shellfish"}], user="ben", session=session.id)
    assert re.search(r"ben · .* I am allergic", words(boss.get(url(models.Session, session.id, "change"))))
    assert "Message · ben ·" in words(playground(boss, "allergic to shellfish"))
    assert "- ben: I am allergic" in store.context("allergic to shellfish", user="ana").text
    assert [each.text for each in store.context("shellfish", user="ben").statements] == ["I am allergic to shellfish"]


def test_a_transcript_shows_tool_calls_and_loads_nothing_remote(store, boss):
    call = {"id": "c1", "type": "function", "function": {"name": "find_order", "arguments": '{"id": 7}'}}
    picture = {"type": "image_url", "image_url": {"url": "https://example.com/cat.png"}}
    store.chat(user="ana", session="s").add(
        [{"role": "user", "content": [picture]}, {"role": "assistant", "tool_calls": [call]}]
    )
    page = boss.get(url(models.Session, models.Session.objects.get().pk, "change"))
    assert 'calls find_order {"id": 7}' in words(page)
    assert "image https://example.com/cat.png" in words(page)
    assert '="https://example.com' not in page.text


def test_the_pages_of_an_agent_and_of_a_person(store, boss, account):
    ids = populate(store, user="ben")
    store.add_doc("Refunds", "in a week", agent="bot")
    store.remember("The shop opens at nine", agent="bot")
    page = words(boss.get(url(models.Agent, ids["agents"], "change")))
    assert all(text in page for text in ("Upload", "Docs 1 Refunds", "Memories 1 The shop opens", "Tools 1", "Tasks 1"))
    store.remember("likes tea", user=account)
    models.User.objects.filter(external_id=account.pk).update(name="Ana Silva")
    page = boss.get(url(models.User, models.User.objects.get(name="Ana Silva").pk, "change")).text
    assert "<h1>Ana Silva</h1>" in page
    assert f'href="/admin/auth/user/{account.pk}/change/"' in page


class TestPlayground:
    def reasons(self, page, name):
        return {each["text"]: each["why"] for each in page.context[name]}

    def test_says_why_each_line_is_in_and_the_rest_are_out(self, store, boss, real_model):
        store.save_block("user", "ana", "USER", "Speaks Portuguese")
        store.remember("Is allergic to peanuts", user="ana", occurred_at="2025-01-01")
        store.add_doc("Kettle", "Descale the kettle monthly.", user="ana")
        said = [
            ("system", "Always mention the locker code."),
            ("user", "My locker code is 4471"),
            ("user", "I adore jazz"),
        ]
        for role, text in said:
            store.add_messages([{"role": role, "content": text}], user="ana", session=text)
        page = playground(boss, "What is my locker code?")
        assert page.text.index('id="context"') < page.text.index("memory-hit")
        assert page.context["recalled"].text == store.context("What is my locker code?", user="ana").text
        assert list(self.reasons(page, "lines").values()) == [
            reasons.WHY_IN["block"],
            reasons.WHY_IN["relevant"],
            reasons.WHY_IN["core"],
        ]
        assert sorted(self.reasons(page, "left_out").values()) == sorted(
            reasons.WHY_OUT[name] for name in ("system_prompt", "weaker", "unrelated")
        )
        for query, options, reason in [
            ("thanks!", {}, "small_talk"),
            ("locker code", {"max_tokens": 1}, "no_room"),
            ("locker code", {"min_relevance": 1}, "below_min_relevance"),
        ]:
            left_out = self.reasons(playground(boss, query, **options), "left_out")
            assert left_out["My locker code is 4471"] == reasons.WHY_OUT[reason]

    @pytest.mark.parametrize(
        "typed",
        [
            "User: Tell me about my locker\r\nassistant: Which part?\r\nuser: the code of it",
            '[{"role": "user", "content": "Tell me about my locker"}, {"role": "assistant", "content": "Which part?"},'
            '{"role": "user", "content": "the code of it"}]',
        ],
    )
    def test_takes_a_conversation(self, store, boss, typed):
        store.add_messages([{"content": "My locker opens with 4471"}], user="ana")
        page = playground(boss, typed)
        assert "4471" in page.context["recalled"].text
        assert "'role': 'assistant', 'content': 'Which part?'" in page.context["python"]

    def test_a_lone_hit_has_no_score(self, store, boss):
        store.remember("likes tea", user="ana")
        said = words(playground(boss, "tea"))
        assert "The only hit" in said
        assert "score 0" not in said

    @pytest.mark.no_database
    def test_every_signal_is_explained(self):
        assert set(WEIGHTS) < set(explanations.SIGNALS)
