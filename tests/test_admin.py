import html
import re
import shlex

import pytest
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

import memory
from memory import models
from memory.admin import overview
from memory.services import keys
from tests.support import contents, tables_holding
from tests.world import populate

REGISTERED = [model for model in admin.site._registry if model._meta.app_label == "memory"]
HOSTILE = "<img src=x onerror=alert(1)>'\""


def staff(*verbs, developer=None):
    user = get_user_model().objects.create_user(f"staff{len(verbs)}{developer}", is_staff=True, is_superuser=not verbs)
    user.user_permissions.set(
        Permission.objects.filter(content_type__app_label="memory", codename__regex=f"^({'|'.join(verbs)})")
    )
    if developer:
        models.StaffLimit.objects.create(staff_id=user.pk, developer_id=keys.developer_id(developer))
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def boss():
    return staff()


def url(model, *parts):
    return "/".join(["/admin/memory", model._meta.model_name, *map(str, parts), ""])


def pages(ids):
    yield from ("/admin/", "/admin/memory/", f"/admin/memory/memory/playground/?user={ids['users']}&query=img+onerror")
    for model in REGISTERED:
        yield from (url(model), url(model) + "?q=onerror")
        if row := model.objects.order_by("-pk").first():
            yield url(model, row.pk, "change")


def form_data(client, path):
    form = client.get(path).context["adminform"].form
    data = {}
    for field in form:
        widgets = getattr(field.field.widget, "widgets", None)
        parts = enumerate(field.field.widget.decompress(field.value())) if widgets else ()
        data |= {f"{field.name}_{n}": widgets[n].format_value(part) or "" for n, part in parts} or {
            field.name: field.value()
        }
    return {name: value for name, value in data.items() if value not in (None, False)}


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
        assert len(queries) < 30, path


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
    assert "<del>tea</del><ins>coffee</ins>" in boss.get(path).text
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

    def act(action, **more):
        return boss.post(url(models.Memory), {"action": action, "_selected_action": tea.id, **more})

    act("extend")
    assert (store.get(tea.id).expires_at - tea.expires_at).days == 30
    assert b"drinking tea" in act("export").getvalue()
    act("expire")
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


def test_a_key_is_shown_once_and_can_be_revoked(boss):
    path = url(models.ApiKey, "add")
    secret = boss.post(path, form_data(boss, path)).context["secret"]
    key = keys.authenticate(secret)
    assert secret not in boss.get(url(models.ApiKey, key.pk, "change")).text
    boss.post(url(models.ApiKey), {"action": "revoke", "_selected_action": key.pk})
    assert (keys.authenticate(secret), tables_holding(secret)) == (None, [])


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
        f"/admin/autocomplete/?app_label=memory&model_name=memory&field_name={name}"
        for name in ("user", "session", "developer")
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


def test_logins_are_throttled():
    get_user_model().objects.create_superuser("boss", password="right")
    statuses = [
        Client().post("/admin/login/", {"username": "boss", "password": word}).status_code
        for word in ["wrong"] * 10 + ["right"]
    ]
    assert statuses == [200] * 10 + [429]
