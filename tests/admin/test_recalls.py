"""From a reply to what it was based on, and the small truths of the admin's pages."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

import memory
from memory import models
from memory.admin import markup
from tests.support.staff import staff, url, words


@pytest.fixture
def recall_url(store, boss):
    store.remember("Likes leek soup", user="ana", pinned=True)
    store.add_messages([{"content": "I'm allergic to celery."}], user="ana", session="before")
    chat = store.chat(user="ana", session="now")
    for text in ("Which soup shall I make?", "And tomorrow?"):
        chat.add({"role": "user", "content": text})
        chat.prompt()
        chat.add({"role": "assistant", "content": "Leek."})
    transcript = boss.get(url(models.Session, models.Session.objects.get(external_id="now").pk, "change"))
    return re.findall(r'href="([^"]*)">What it was given', transcript.content.decode())[-1]


def test_a_reply_opens_its_recall_where_a_line_can_be_withdrawn(store, boss, recall_url):
    store.update(store.list(user="ana")[0].id, content="Likes pea soup")
    page = boss.get(recall_url)
    assert all(
        text in words(page) for text in ("And tomorrow?", "Likes leek soup", "Edited since", "It is pinned", "celery")
    )
    [id] = re.findall(r'name="id" value="([^"]*)"', page.content.decode())
    assert "Withdrawn since" in words(boss.post(recall_url, {"id": id}, follow=True))
    person = boss.get(url(models.User, models.User.objects.get().pk, "change"))
    assert "celery" not in store.profile(user="ana").text
    boss.post(re.search(r'action="([^"]*/undo/[^"]*)"', person.content.decode())[1])
    assert "celery" in store.profile(user="ana").text


def test_a_record_shows_its_replies_and_a_person_their_profile(boss, recall_url):
    assert "To “Which soup shall I make?”" in words(
        boss.get(url(models.Memory, models.Memory.objects.get().pk, "change"))
    )
    assert "allergic to celery" in words(boss.get(url(models.User, models.User.objects.get().pk, "change")))


def test_a_recall_takes_the_permission_to_view_what_it_quotes(recall_url):
    assert staff("view_session", "view_entry").get(recall_url).status_code == 404


def test_a_case_is_saved_from_a_recall(boss, recall_url):
    asked = boss.get(recall_url).context["case"]["asked"].value()
    saved = boss.post(url(models.Session, "case"), {"asked": asked, "must": "celery\r\n\r\nleek", "must_not": ""})
    wanted = {
        "user": "ana",
        "query": "And tomorrow?",
        "exclude_session": "now",
        "must": ["celery", "leek"],
        "must_not": [],
    }
    assert json.loads(saved.content) == wanted


def test_the_playground_reads_as_of_in_its_zone_and_refuses_an_unknown_session(store, boss):
    store.remember("Likes leek soup", user="ana", pinned=True, occurred_at=(at := datetime(2025, 3, 4, 12, tzinfo=UTC)))
    asked = {"user": models.User.objects.get().pk, "query": "soup", "timezone": "Asia/Tokyo"}
    for seconds, is_known in ((-1, False), (1, True)):
        as_of = f"{at + timedelta(hours=9, seconds=seconds):%Y-%m-%dT%H:%M:%S}"
        page = boss.get(url(models.Memory, "playground"), asked | {"as_of": as_of})
        assert ("leek" in page.context["recalled"].text) == is_known
    assert "no session of that name" in words(
        boss.get(url(models.Memory, "playground"), asked | {"exclude_session": "x"})
    )


def test_a_person_is_searched_as_each_of_their_agents(store, boss):
    store.remember("Likes tea", user="ana", agent="cook")
    assert "Search as this person, with cook" in words(
        boss.get(url(models.User, models.User.objects.get().pk, "change"))
    )


def test_a_typed_id_is_trimmed(store, boss, tmp_path):
    store.remember("Likes tea", user="ana")
    boss.post(url(models.User, "add"), {"external_id": "ana ", "developer": models.Developer.objects.get().pk})
    boss.post(url(models.Developer, "add"), {"name": " default", "active": "on"})
    (tmp_path / "rows.jsonl").write_text('{"content": "Likes rain", "user": " ana "}')
    memory.import_data(store, tmp_path / "rows.jsonl")
    assert (models.User.objects.count(), models.Developer.objects.count(), len(store.list(user="ana"))) == (1, 1, 2)


def test_a_key_of_an_inactive_developer_is_not_live(store, boss):
    store.keys.create(name="ours")
    models.Developer.objects.update(active=False)
    assert "Its developer is inactive" in words(boss.get(url(models.ApiKey)))


def test_a_shared_session_is_listed_under_its_participants(store, boss):
    store.sessions.create(external_id="team", users=["ana", "bo"])
    assert (
        boss.get(url(models.Session), {"user": models.User.objects.get(external_id="bo").pk}).context["cl"].result_count
        == 1
    )


@pytest.mark.no_database
def test_a_rewritten_text_is_shown_whole():
    assert (
        markup.diff("Lives in Lisbon", "Has two old cats") == "<del>Lives in Lisbon</del> → <ins>Has two old cats</ins>"
    )
