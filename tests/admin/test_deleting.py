"""What the admin says that a delete will take is what it takes."""

from collections import Counter

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth import get_user_model

import memory
from memory import models
from memory.db import connections
from memory.services import keys
from tests.support.staff import REGISTERED, act, staff, url, words
from tests.support.world import populate

# Bookkeeping, which holds nobody's data.
UNCOUNTED = (models.Tally, models.Tombstone, models.DiscardedFile)


def rows():
    counted = (model for model in apps.get_app_config("memory").get_models() if model not in UNCOUNTED)
    return {model._meta.verbose_name_plural: set(model.objects.values_list("pk", flat=True)) for model in counted}


@pytest.fixture
def full(boss):
    store = memory.connect(developer="acme")
    ids = populate(store)
    populate(store, "another", "ben")
    drawn = store.remember("drawn from a message", user="ana").id
    models.Source.objects.create(developer_id=ids["developers"], memory_id=drawn, entry_id=ids["messages"])
    models.Memory.objects.filter(pk=drawn).update(extracted=True)
    store.keys.create(user="ana")
    store.add_doc("Manual", "for everyone", agent="bot")
    store.add_messages(
        [{"content": "hello"}], user="ana", session=store.sessions.create(users=[ids["users"]], agent=ids["agents"]).id
    )
    store.projects.create(name="Unused")
    models.StaffLimit.objects.create(staff_id="99", developer_id=ids["developers"])
    return ids


@pytest.mark.system
def test_the_preview_of_each_model_is_what_goes(full, boss):
    tried = []
    for model in REGISTERED:
        if not admin.site.get_model_admin(model).has_delete_permission(boss.get(url(model)).wsgi_request):
            continue
        row = model.objects.order_by("-pk" if model in (models.Project, models.Developer) else "pk").first()
        preview = boss.get(path := url(model, row.pk, "delete")).context["model_count"]
        before = rows()
        with connections.atomic(kept=False):
            assert boss.post(path, {"post": "yes"}).status_code == 302, path
            gone = Counter({name: len(before[name] - left) for name, left in rows().items()})
        assert dict(preview) == +gone, path
        assert gone[model._meta.verbose_name_plural], path
        tried.append(model)
    assert len(tried) == 20


@pytest.mark.parametrize(
    ("model", "id", "lacking"),
    [(models.Agent, "agents", "execution"), (models.Entry, "messages", "memory"), (models.User, "users", "apikey")],
)
def test_the_permissions_must_cover_all_that_goes(full, model, id, lacking):
    client, before = staff("view", f"delete_(?!{lacking}$)"), rows()
    name = apps.get_model("memory", lacking)._meta.verbose_name_plural
    assert f"You may not delete {name}" in words(client.get(path := url(model, full[id], "delete")))
    assert client.post(path, {"post": "yes"}).status_code == 403
    assert act(client, model, "delete_selected", full[id], post="yes").status_code == 403
    assert rows() == before


def test_a_project_in_use_says_by_what(store, boss):
    project = store.projects.create(name="Shop")
    store.agents.create(external_id="bot", project=project.canonical_name)
    for reply in (
        boss.post(url(models.Project, project.id, "delete"), {"post": "yes"}),
        act(boss, models.Project, "delete_selected", project.id, post="yes"),
    ):
        assert "In use by 1 agent." in words(reply)
        assert "uccessfully" not in reply.text


def test_the_last_limit_of_a_member_of_staff_is_named(boss):
    carol = get_user_model().objects.create_user("carol", is_staff=True)
    first, last = (
        models.StaffLimit.objects.create(staff_id=carol.pk, developer_id=keys.developer_id(name)) for name in "ab"
    )
    warning = "With no limit left, carol sees no developer until you grant one, or all."
    assert warning not in words(boss.get(url(models.StaffLimit, first.pk, "delete")))
    assert warning in words(act(boss, models.StaffLimit, "delete_selected", first.pk, last.pk))
    first.delete()
    assert warning in words(boss.get(path := url(models.StaffLimit, last.pk, "delete")))
    assert warning in words(boss.post(path, {"post": "yes"}, follow=True))


@pytest.mark.parametrize("key", [None, "home"])
def test_after_a_wrong_correction_is_deleted_the_old_fact_can_be_made_current(store, boss, key):
    right = store.remember("lives in Porto", user="ana", key=key)
    wrong = store.remember("lives in Paris", user="ana", supersedes=right.id)
    assert "Make current" in words(boss.post(url(models.Memory, wrong.id, "delete"), {"post": "yes"}, follow=True))
    assert store.list(user="ana") == []
    assert "Make current" in boss.get(url(models.Memory, right.id, "change")).text
    for _ in range(2):
        boss.post(url(models.Memory, right.id, "make-current"))
        assert [hit.id for hit in store.search("lives", user="ana")] == [right.id]


def test_making_a_fact_current_ends_the_one_that_stands_in_its_place(store, boss):
    right = store.remember("lives in Porto", user="ana", key="home")
    store.remember("lives in Paris", user="ana", key="home")
    for _ in range(2):
        boss.post(url(models.Memory, right.id, "make-current"))
        assert [hit.content for hit in store.search("lives", user="ana")] == ["lives in Porto"]
    assert models.Memory.objects.count() == 3


def test_the_default_developer_is_said_to_stay(boss):
    path = url(models.Developer, models.Developer.objects.get().pk, "delete")
    for reply in (boss.get(path), boss.post(path, {"post": "yes"}, follow=True)):
        assert "is emptied, and stays" in words(reply)
