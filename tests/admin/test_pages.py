import html
import re
import shlex

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

import memory
from memory import models
from memory.admin import overview
from tests.support.helpers import contents, tables_holding
from tests.support.staff import REGISTERED, act, form_data, staff, url, words
from tests.support.world import populate

HOSTILE = "<img src=x onerror=alert(1)>'\""


def pages(ids):
    yield from ("/admin/", "/admin/memory/", f"/admin/memory/memory/playground/?user={ids['users']}&query=img+onerror")
    for model in REGISTERED:
        yield from (url(model), url(model) + "?q=onerror")
        if row := model.objects.order_by("-pk").first():
            yield url(model, row.pk, "change")


def test_every_page_opens_with_few_queries_and_keeps_text_as_text(store, boss):
    assert "Nothing is remembered yet" in boss.get("/admin/memory/").text
    ids = populate(store, HOSTILE)
    store.remember_many([{"content": f"note {n}", "user": f"user {n}", "agent": f"agent {n}"} for n in range(60)])
    store.add_messages([{"content": f"{n}"} for n in range(60)], user="ana", session=HOSTILE)
    extra = [url(models.Memory, ids["memories"], "change"), url(models.User, ids["users"], "change")]
    for path in [*pages(ids), *extra, *(url(model, "add") for model in REGISTERED)]:
        with CaptureQueriesContext(connection) as queries:
            reply = boss.get(path)
        assert reply.status_code == 200 or (path.endswith("add/") and reply.status_code == 403), path
        assert "<img src=x" not in reply.text, path
        assert "hunter2" not in reply.text
        assert len(queries) < 40, path


def test_every_editable_row_saves_unchanged(store, boss):
    populate(store)
    store.remember("not embedded", user="ana", wait=False)
    for model in REGISTERED:
        row = model.objects.order_by("-pk").first()
        if row and "_save" in boss.get(path := url(model, row.pk, "change")).text:
            reply = boss.post(path, form_data(boss, path))
            assert reply.status_code == 302, (path, reply.context["errors"])
            assert getattr(model.objects.get(pk=row.pk), "updated_at", None) == getattr(row, "updated_at", None), path
    assert tables_holding("amber-otter").count("django_admin_log") == 0 < LogEntry.objects.count()


def test_adding_and_editing_reindex_and_a_concurrent_edit_is_caught(store, boss):
    ana = store.users.create(external_id="ana")
    add = url(models.Memory, "add")
    assert boss.post(add, {**form_data(boss, add), "content": "likes tea", "user": ana.id}).status_code == 302
    assert "Choose a user" in boss.post(add, {**form_data(boss, add), "content": "x"}).text
    [hit] = store.search("likes tea", user="ana", min_similarity=0.99)
    path = url(models.Memory, hit.id, "change")
    opened = form_data(boss, path)
    store.update(hit.id, content="likes coffee")
    assert "Someone else changed this" in boss.post(path, {**opened, "content": "likes mate"}).text
    boss.post(path, {**form_data(boss, path), "content": "likes\r\nmate"})
    assert contents(store.search("mate", user="ana", mode="text")) == ["likes\nmate"]
    assert "<del>tea</del> → <ins>coffee</ins>" in boss.get(path).text
    boss.post(url(models.Memory, hit.id, "restore", 1))
    assert [(each.content, each.via) for each in store.history(hit.id)][-1] == ("likes tea", "admin")


def test_a_block_over_its_limit_is_refused(store, boss):
    store.save_block("user", "ana", "USER", "x" * 190, char_limit=200)
    path = url(models.Block, models.Block.objects.get().pk, "change")
    assert "room for 10 more" in boss.post(path, {**form_data(boss, path), "content": "x" * 220}).text


def test_lists_search_filter_and_act(store, boss):
    tea, _, _ = store.remember_many(
        [
            {"content": text, "user": user, "ttl": 60}
            for text, user in [("drinking tea", "ana"), ("jazz", "ana"), ("drinks", "ben")]
        ]
    )
    ana = store.users.list(external_id="ana")[0].id
    assert contents(
        boss.get(url(models.Memory), {"q": "drink", "user": ana, "expiry": "1"}).context["cl"].result_list
    ) == ["drinking tea"]
    act(boss, models.Memory, "extend", tea.id)
    assert (store.get(tea.id).expires_at - tea.expires_at).days == 30
    assert b"drinking tea" in act(boss, models.Memory, "export", tea.id).getvalue()
    act(boss, models.Memory, "expire", tea.id, post="yes")
    assert contents(store.list(user="ana")) == ["jazz"]
    boss.post(
        url(models.Memory) + "?q=jazz",
        {"action": "delete_selected", "_selected_action": store.list(user="ana")[0].id, "post": "yes"},
    )
    assert store.list(user="ana") == []


def test_the_playgrounds_snippets_are_the_same_search(store, boss):
    ids = populate(store, HOSTILE)
    page = boss.get(url(models.Memory, "playground"), {"user": ids["users"], "query": HOSTILE, "alpha": 0.2})
    curl, python, context = (
        html.unescape(re.search(f'id="{name}"[^>]*>(.*?)</pre>', page.text, re.S)[1])
        for name in ("curl", "python", "context")
    )
    scope = {"memory": memory}
    exec(python, scope)
    assert [found["hit"].id for found in page.context["columns"][0]["hits"]] == [hit.id for hit in scope["hits"]]
    assert HOSTILE.replace('"', '\\"') in shlex.split(curl)[-1]
    assert context == store.context(HOSTILE, user="ana").text
    assert "<mark>onerror</mark>" in page.text


def test_uploads(store, boss):
    bot = store.agents.create(external_id="bot")
    boss.post(url(models.Doc, "upload"), {"agent": bot.id, "file": SimpleUploadedFile("a.md", b"# Refunds\nin a week")})
    assert store.search("refunds", agent="bot", mode="text")[0].title == "Refunds"
    for model, fields in (
        (models.File, {"upload": SimpleUploadedFile("a", b"bytes")}),
        (models.Secret, {"value": "hunter2"}),
    ):
        boss.post(url(model, "add"), {**form_data(boss, url(model, "add")), "name": "one", **fields})
    assert boss.get(url(models.File, store.files.list()[0].id, "download")).getvalue() == b"bytes"
    assert store.secrets.reveal("one") == "hunter2"


def test_forgetting_shows_a_preview_and_needs_every_permission(store, boss):
    path = url(models.User, populate(store)["users"], "delete")
    assert "Memories: 2" in boss.get(path).text
    assert staff("view", "delete_user").post(path, {"post": "yes"}).status_code == 403
    boss.post(path, {"post": "yes"})
    assert tables_holding("amber-otter") == []


@pytest.mark.system
def test_view_only_staff_change_nothing(store, tmp_path):
    ids, viewer = populate(store), staff("view")
    memory.export_data(store, tmp_path / "before")
    assert {viewer.get(path).status_code for path in pages(ids)} == {200}
    posts = [
        url(models.Memory, ids["memories"], "restore", 1),
        url(models.Doc, "upload"),
        url(models.Job, "retry"),
        url(models.Passage, "retry"),
    ]
    for model in REGISTERED:
        if row := model.objects.first():
            posts += [url(model, "add"), url(model, row.pk, "change"), url(model, row.pk, "delete")]
            for action in ("expire", "extend", "delete_selected", "retry", "revoke"):
                viewer.post(url(model), {"action": action, "_selected_action": row.pk, "post": "yes"})
    assert {viewer.post(path, {"post": "yes"}).status_code for path in posts} == {403}
    memory.export_data(store, tmp_path / "after")
    assert (tmp_path / "before").read_text() == (tmp_path / "after").read_text()


def test_a_page_shows_only_the_models_that_one_may_view(store):
    ids = populate(store)
    models.User.objects.update(about="", metadata={})
    narrow = staff("view_user")
    assert (
        "amber-otter"
        not in narrow.get(url(models.User, ids["users"], "change")).text + narrow.get("/admin/memory/").text
    )
    assert {
        narrow.get(path).status_code
        for path in (url(models.User, ids["users"], "export"), url(models.Memory, "playground"))
    } == {403}


def test_limited_staff_see_no_other_developer(store):
    own = memory.connect(developer="own").users.create(external_id="own")
    ids = populate(memory.connect(developer="hidden-tenant"), user="hidden-user")
    limited = staff("view", "add", "change", "delete", developer="own")
    completions = [
        f"/admin/{view}/?app_label=memory&model_name=memory&field_name={name}"
        for name in ("user", "session", "developer")
        for view in ("autocomplete", "memory/memory/picker")
    ]
    for path in [
        *pages(ids),
        *completions,
        url(models.Memory, "add"),
        url(models.Memory) + f"?user={ids['users']}",
        url(models.User, ids["users"], "export"),
    ]:
        reply = limited.get(path, follow=True)
        assert not re.search("amber-otter|hidden-", reply.text), path
    assert [chart["total"] for chart in overview.facts(limited.get("/admin/").wsgi_request, "admin")["charts"]] == [
        0,
        0,
        0,
        1,
    ]
    add = url(models.Memory, "add")
    for foreign in ({"user": ids["users"]}, {"user": own.id, "developer": ids["developers"]}):
        assert "Select a valid choice" in limited.post(add, {**form_data(limited, add), "content": "x", **foreign}).text
    limited.post(url(models.StaffLimit, models.StaffLimit.objects.get().pk, "delete"), {"post": "yes"})
    assert models.StaffLimit.objects.exists()


@pytest.mark.parametrize(("name", "status"), [("Memory viewers", 403), ("Memory editors", 302)])
def test_the_ready_made_groups(store, name, status):
    ids, member = populate(store), staff("none")
    get_user_model().objects.get().groups.add(Group.objects.get(name=name))
    for path in (url(models.User, ids["users"], "change"), url(models.Memory, "playground"), url(models.Execution)):
        assert member.get(path).status_code == 200
    assert {member.get(url(model)).status_code for model in (models.ApiKey, models.Secret, models.StaffLimit)} == {403}
    for model, pk in ((models.User, ids["users"]), (models.Agent, ids["agents"])):
        assert member.post(url(model, pk, "delete"), {"post": "yes"}).status_code == status


def test_getting_started(boss):
    page = boss.get("/admin/memory/").text
    for path in (url(models.Memory, "add"), url(models.Doc, "upload"), "/api/v1/reference"):
        assert f'href="{path}"' in page
    assert boss.get("/admin/").text.count(">Users<") == 1


def test_logins_are_throttled():
    get_user_model().objects.create_superuser("boss", password="right")
    statuses = [
        Client().post("/admin/login/", {"username": "boss", "password": word}).status_code
        for word in ["wrong"] * 10 + ["right"]
    ]
    assert statuses == [200] * 9 + [429] * 2


def test_an_odd_address_is_no_server_error(store, boss):
    populate(store)
    for path in [
        url(models.Memory) + "?memory_type__exact=%00",
        url(models.Memory) + "?occurred_at__gte=0001-01-01+00:00:00%2B23:00",
        url(models.Memory, "add") + "?user=zz&ttl=5&expires_at=x",
        url(models.Memory, "playground") + "?user=zz&query=x",
        url(models.Memory, "picker") + "?app_label=memory&model_name=memory&field_name=user&term=%00",
        url(models.Doc, "upload") + "?agent=zz",
    ]:
        assert boss.get(path, follow=True).status_code == 200, path
    assert act(boss, models.Memory, "export", "zz").status_code == 400


@pytest.mark.parametrize(
    ("model", "quoted"), [(models.Link, "memory"), (models.Relation, "entry"), (models.Passage, "doc")]
)
def test_a_row_that_quotes_a_record_takes_the_permission_to_view_it(store, model, quoted):
    populate(store)
    own, row = f"(view|add|change)_{model._meta.model_name}$", model.objects.order_by("pk").last()
    narrow = staff(own)
    for path in (url(model), url(model, row.pk, "change"), url(model, "add")):
        assert "amber-otter" not in narrow.get(path, follow=True).text
    assert "amber-otter" in staff(own, f"view_{quoted}$").get(url(model)).text


def test_what_one_may_not_view_is_not_said_to_be_missing(store):
    ids, narrow = populate(store), staff("view_(user|session|execution)$")
    for model, id, hidden in [
        (models.User, "users", "memories"),
        (models.Session, "sessions", "messages"),
        (models.Execution, "executions", "transitions"),
    ]:
        said = words(narrow.get(url(model, ids[id], "change")))
        assert f"You may not view {hidden}." in said
        assert "Seen:" not in said
