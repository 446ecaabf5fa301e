"""The admin's forms refuse what the API refuses, change only what was edited, and do it once."""

import json
import shlex
from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from memory import models
from memory.services import keys
from tests.support.helpers import contents, tables_holding, together
from tests.support.staff import act, errors, form_data, staff, submit, url, words
from tests.support.world import populate

PIXEL = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJg"


@pytest.fixture
def ana(store):
    return store.users.create(external_id="ana").id


def test_mending_a_message_keeps_its_image_and_says_what_goes(store, boss):
    parts = [{"type": "text", "text": "my dgo"}, {"type": "image_url", "image_url": {"url": PIXEL}}]
    [said] = store.add_messages([{"role": "user", "content": parts}], user="ana", session="s")
    models.Source.objects.create(memory_id=store.remember("has a dog", user="ana").id, entry_id=said.id)
    models.Memory.objects.update(extracted=True)
    page = boss.get(path := url(models.Entry, said.id, "change"))
    assert "It deletes the facts that were drawn from this message alone: 1." in words(page)
    assert "may not delete memories" in errors(submit(staff("view", "change"), path, content="my dog"))["content"]
    submit(boss, path, name="Ana")
    assert contents(store.list(user="ana")) == ["has a dog"]
    submit(boss, path, content="my dog")
    assert store.get(said.id).content == "my dog"
    assert f'src="{PIXEL}"' in boss.get(path).text


def test_a_save_keeps_what_changed_elsewhere_in_other_fields(store, boss):
    fact = store.remember("likes tea", user="ana", ttl=3600)
    opened = form_data(boss, path := url(models.Memory, fact.id, "change"))
    act(boss, models.Memory, "extend", fact.id)
    assert boss.post(path, {**opened, "content": "likes mate"}).status_code == 302
    assert (store.get(fact.id).content, (store.get(fact.id).expires_at - fact.expires_at).days) == ("likes mate", 30)
    assert LogEntry.objects.latest("pk").get_change_message() == "Changed Content."


@pytest.mark.parametrize("model", [models.Memory, models.Item])
def test_a_lifetime_has_a_unit(store, boss, ana, model):
    given = {"content": "tea", "user": ana} if model is models.Memory else {"namespace": "a", "key": "k", "value": "{}"}
    path = url(model, "add")
    assert "1,000 years" in errors(submit(boss, path, **given, ttl_0="999999999"))["ttl"]
    assert (
        "has passed"
        in errors(submit(boss, path, **given, expires_at_0="2020-01-01", expires_at_1="00:00"))["expires_at"]
    )
    too_late = {"expires_at_0": "9999-12-31", "expires_at_1": "00:00"}  # extended, Python could not read it back
    assert "1,000 years" in errors(submit(boss, path, **given, **too_late))["expires_at"]
    submit(boss, path, **given, ttl_0="90")
    path = url(model, model.objects.get().pk, "change")
    assert round((model.objects.get().expires_at - timezone.now()) / timedelta(days=1)) == 90
    submit(boss, path, ttl_0="2", ttl_1="hours")
    assert round((model.objects.get().expires_at - timezone.now()) / timedelta(hours=1)) == 2
    submit(boss, path, expires_at_0="2099-01-01", expires_at_1="12:00")
    assert model.objects.get().expires_at.year == 2099
    submit(boss, path, expires_at_0="", expires_at_1="")
    assert model.objects.get().expires_at is None


def test_forms_refuse_what_the_api_refuses(store, boss):
    ids, ben, other = populate(store), store.users.create(external_id="ben").id, store.agents.create(external_id="x").id
    item, tool = {"namespace": "a,b", "key": "k", "value": "{}"}, {"name": "t", "type": "function", "agent": other}
    for model, fields, field in [
        (models.Memory, {"content": "x", "user": ben, "session": ids["sessions"]}, "session"),
        (models.Memory, {"content": " \r\n", "user": ben}, "content"),
        (models.Memory, {"content": "x", "user": ben, "metadata": "[1]"}, "metadata"),
        (models.Memory, {"content": "x", "user": ben, "language": "Klingon"}, "language"),
        (models.Item, item | {"value": "[1]"}, "value"),
        (models.Item, item | {"value": "[]"}, "value"),
        (models.Item, item | {"value": "0"}, "value"),
        (models.Item, item | {"fields": "5"}, "fields"),
        (models.Item, item | {"namespace": "a.b"}, "namespace"),
        (models.Tool, tool | {"task": models.Task.objects.get().pk}, "task"),
        (models.Tool, tool | {"name": "no spaces"}, "name"),
        (models.Tool, tool | {"spec": "7"}, "spec"),
        (models.Secret, {"name": "no spaces", "value": "x"}, "name"),
        (models.ApiKey, {"expires_at_0": "2020-01-01", "expires_at_1": "00:00"}, "expires_at"),
    ]:
        before = model.objects.count()
        assert list(errors(submit(boss, url(model, "add"), **fields))) == [field], fields
        assert model.objects.count() == before


def test_a_broken_rule_is_told_in_words(store, boss):
    ids = populate(store)
    store.add_doc("Manual", "text", user="ana", key="manual")
    store.agents.create(canonical_name="helpdesk")
    for model, fields, text in [
        (models.Agent, {"canonical_name": "HelpDesk"}, "Another agent has"),
        (models.Doc, {"title": "t", "content": "c", "user": ids["users"], "key": "manual"}, "a doc with that key"),
        (models.Link, {"source": ids["memories"], "target": ids["memories"], "relation": "r"}, "linked to itself"),
        (models.Entry, {"role": "user", "user": ids["users"], "session": ids["sessions"]}, "needs a text"),
    ]:
        assert text in words(submit(boss, url(model, "add"), **fields))


def test_adding_a_memory_again_leaves_the_first_as_it_is(store, boss, ana):
    fact, expiry = store.remember("likes tea", user="ana"), {"expires_at_0": "2099-01-01", "expires_at_1": "00:00"}
    reply = submit(boss, url(models.Memory, "add"), content="likes tea", user=ana, **expiry)
    assert "remembered already" in errors(reply)["content"]
    assert store.list(user="ana") == [fact]


def test_an_emptied_external_id_stays(store, boss, ana):
    submit(boss, url(models.User, ana, "change"), external_id="", name="Ana")
    assert (store.users.get(ana).external_id, store.users.get(ana).name) == ("ana", "Ana")


def test_sharing_a_session_and_joining_snippets_are_announced(store, boss):
    ids, ben = populate(store), store.users.create(external_id="ben").id
    assert "becomes shared" in words(boss.get(path := url(models.Participant, "add")))
    assert "It is now shared with ben." in words(submit(boss, path, session=ids["sessions"], user=ben))
    assert "stored as 2 snippets" in words(boss.get(url(models.Doc, ids["docs"], "change")))


def test_instructions_are_paragraphs(store, boss):
    bot = store.agents.create(external_id="bot", instructions=["Be brief.", "Be kind."])
    path = url(models.Agent, bot.id, "change")
    assert form_data(boss, path)["instructions"] == "Be brief.\n\nBe kind."
    submit(boss, path, instructions="Be brief.\r\n\r\nSay hello,\r\nthen help.")
    assert store.agents.get(bot.id).instructions == ["Be brief.", "Say hello,\nthen help."]


def test_a_double_click_adds_once(store, boss, ana):
    said = {"content": "hello", "role": "user", "user": ana, "session": store.sessions.create(user=ana).id}
    sent = form_data(boss, path := url(models.Entry, "add")) | said
    assert {reply.status_code for reply in together(lambda n: boss.post(path, sent), 3)} == {302}
    assert models.Entry.objects.count() == 1


def test_a_key_is_made_once_and_its_revocation_is_confirmed_shown_and_logged(boss, api):
    sent = form_data(boss, path := url(models.ApiKey, "add")) | {"name": "reports"}
    page = boss.post(path, sent).context
    secret, (_, address, _, header, _, body) = page["secret"], shlex.split(page["curl"])
    assert (address, header) == ("http://testserver/api/v1/search", f"Authorization: Bearer {secret}")
    assert api.post("/search", content=body, headers={"Authorization": f"Bearer {secret}"}).status_code == 200
    reloaded = boss.post(path, sent, follow=True)
    assert "made already" in words(reloaded)
    assert secret not in reloaded.text
    key = models.ApiKey.objects.get(name="reports")
    assert "Revoke these keys?" in words(act(boss, models.ApiKey, "revoke", key.pk))
    assert keys.authenticate(secret)
    assert "Revoked" in words(act(boss, models.ApiKey, "revoke", key.pk, post="yes"))
    assert "by staff0. It no longer works." in words(boss.get(url(models.ApiKey, key.pk, "change")))
    assert (keys.authenticate(secret), tables_holding(secret)) == (None, [])


def test_expiring_is_confirmed_and_logged_and_extending_happens_once(store, boss):
    fact = store.remember("likes tea", user="ana", ttl=3600)
    for _ in range(2):
        act(boss, models.Memory, "extend", fact.id, csrfmiddlewaretoken="same")
    assert (store.get(fact.id).expires_at - fact.expires_at).days == 30
    assert "cannot be undone" in words(act(boss, models.Memory, "expire", fact.id))
    assert store.list(user="ana")
    act(boss, models.Memory, "expire", fact.id, post="yes")
    assert store.list(user="ana") == []
    assert [each.change_message for each in LogEntry.objects.order_by("pk")] == ["Extended by 30 days.", "Expired."]


def test_a_secret_keeps_its_value_unless_a_new_one_is_typed(store, boss):
    path = url(models.Secret, store.secrets.create(name="token", value="first").id, "change")
    submit(boss, path, description="for the CRM")
    assert store.secrets.reveal("token") == "first"
    submit(boss, path, value="second")
    assert (store.secrets.reveal("token"), tables_holding("second")) == ("second", [])


class TestUploads:
    @pytest.fixture
    def upload(self, store, boss):
        bot = store.agents.create(external_id="bot").id

        def send(name, content, **fields):
            data = {"agent": bot, "file": SimpleUploadedFile(name, content), **fields}
            return words(boss.post(url(models.Doc, "upload"), data))

        return send

    def test_says_what_went_where(self, upload):
        said = upload("a.csv", b"content,agent\none,\ntwo,sales\nthree,sales")
        assert "1 memory for the agent bot." in said
        assert "2 memories for the agent sales, as the file says, and not for the one that you chose." in said
        assert LogEntry.objects.get().change_message == "Uploaded a file, and stored 3 from it."

    def test_a_changed_doc_is_replaced(self, upload):
        assert "1 doc for the agent bot." in upload("a.md", b"# Refunds\nin a week")
        assert "Added 0, already present 1" in upload("a.md", b"# Refunds\nin a week")
        said = upload("a.md", b"# Refunds\nin a day")
        assert "Added 0, replaced 1" in said
        assert "Replaced the text of the doc “Refunds” for the agent bot." in said

    @pytest.mark.parametrize(
        ("name", "content", "advice", "option"),
        [
            ("a.csv", b"Remarks,Size\ntea,1", "“Columns” below (content = its name)", {"columns": "content = Remarks"}),
            ("a.dat", b"content\ntea", "name it with “Format”", {"format": "csv"}),
            ("a.csv", b"content,date\ntea,03/04/2025", "“Dates such as 03/04/2025”", {"date_order": "dmy"}),
            ("a.csv", b"content,date\ntea,\nmate,never ever", "“Skip bad rows” stores them", {"skip_bad": "on"}),
        ],
    )
    def test_advice_names_a_field_of_the_form(self, store, upload, name, content, advice, option):
        said = upload(name, content)
        assert advice in said
        assert "--" not in said
        upload(name, content, **option)
        assert contents(store.list(agent="bot")) == ["tea"]

    def test_a_table_may_name_all_its_owners(self, upload):
        assert "1 memory for the user ana." in upload(
            "a.json", json.dumps([{"content": "x", "user": "ana"}]).encode(), agent=""
        )

    def test_a_kept_file_has_its_name_and_type(self, store, boss):
        submit(boss, url(models.File, "add"), upload=SimpleUploadedFile("Terms.pdf", b"%PDF", "application/pdf"))
        assert [(file.name, file.mime_type) for file in store.files.list()] == [("Terms.pdf", "application/pdf")]
