"""The end user's page. With SCREENSHOTS set to a folder, the browser test keeps each page's picture there."""

import gettext
import io
import os
import re
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.test import Client
from django.urls import include, path

import memory
from harness.site import ROOT
from memory import models
from memory.standalone import urls
from tests.support.helpers import chat, contents, expire, tables_holding

urlpatterns = [path("me/", include("memory.portal.urls")), *urls.urlpatterns]
pytestmark = pytest.mark.urls(__name__)
LISTS = ["/me/", "/me/conversations/", "/me/documents/", "/me/search/?q=tea"]
MODELS = {"memory": models.Memory, "message": models.Entry, "block": models.Block, "doc": models.Doc}


def read_only(request):
    return memory.Principal(user=request.user, read_only=True)


def whole_developer(request):
    return memory.Principal()


def with_an_agent(request):
    return memory.Principal(user=request.user, agents="__all__")


def other_developer(request):
    return memory.Principal(developer="acme", user=request.user)


def nobody(request):
    return None


def refuse_secrets(text):
    if "secret" in text:
        raise ValidationError("No secrets, please")
    return text


@pytest.fixture
def ana(database, client):
    account = get_user_model().objects.create(username="ana")
    client.force_login(account)
    return account


def fill(store, user, mark):
    """One record of each kind, whose texts all hold the mark. Gives their addresses."""
    store.remember(f"{mark} likes tea", user=user)
    chat(store, f"{mark} asks for tea", user=user)
    store.save_block("user", user, "USER", f"{mark} notes tea")
    store.add_doc(f"{mark} title", f"{mark} writes of tea", user=user)
    rows = {kind: model.objects.get(content__startswith=mark) for kind, model in MODELS.items()}
    found = {kind: f"/me/{kind}/{row.pk}/" for kind, row in rows.items()}
    return found | {"conversation": f"/me/conversations/{rows['message'].session_id}/"}


def changes(found):
    corrections = [f"{found[kind]}correct/" for kind in ("memory", "message", "block")]
    return corrections + [f"{url}delete/" for url in found.values()]


def text(response, status=200):
    assert response.status_code == status
    if response["Content-Type"] != "application/zip":
        return response.getvalue().decode()
    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    return "".join(archive.read(name).decode() for name in archive.namelist())


def is_unknown(response):
    return response.status_code == 404 or "deleted already" in text(response)


@pytest.fixture
def mine(store, ana):
    return fill(store, ana, "Mine")


@pytest.fixture
def theirs(store):
    return fill(store, "ben", "Theirs")


@pytest.fixture
def templates(settings):
    def use(given):
        loaders = [("django.template.loaders.locmem.Loader", given), "django.template.loaders.app_directories.Loader"]
        [engine] = settings.TEMPLATES
        settings.TEMPLATES = [{**engine, "APP_DIRS": False, "OPTIONS": {**engine["OPTIONS"], "loaders": loaders}}]

    return use


def test_a_visitor_is_sent_to_sign_in(mine, settings):
    for url in [*LISTS, *changes(mine), "/me/download/", "/me/erase/"]:
        assert Client().get(url).url.startswith(settings.LOGIN_URL)


def test_a_newcomer_sees_empty_pages_and_leaves_no_trace(client, ana):
    for url in [*LISTS, "/me/search/", "/me/search/?q=%00", "/me/erase/"]:
        text(client.get(url))
    assert "We remember nothing" in text(client.get("/me/download/", follow=True))
    assert "has been erased" in text(client.post("/me/erase/", {"understood": "on"}, follow=True))
    assert not models.User.objects.exists()


@pytest.mark.parametrize("principal", [None, "whole_developer", "with_an_agent"])
def test_only_their_own_is_shown(client, store, mine, theirs, configure, principal):
    store.remember("Theirs, the agent's tea", agent="support")
    if principal:
        configure(PRINCIPAL=f"{__name__}.{principal}")
    for url in [*LISTS, mine["conversation"], "/me/download/"]:
        response = client.get(url)
        page = text(response)
        assert "Mine" in page
        assert "Theirs" not in page
        assert "no-store" in response["Cache-Control"]


def test_the_principal_picks_the_developer_or_refuses(client, mine, configure):
    configure(PRINCIPAL=f"{__name__}.other_developer")
    assert not any("Mine" in text(client.get(url)) for url in LISTS)
    assert all(is_unknown(client.get(url, follow=True)) for url in changes(mine))
    configure(PRINCIPAL=f"{__name__}.nobody")
    assert {client.get(url).status_code for url in LISTS} == {403}


def test_a_search_finds_facts_messages_and_documents(client, mine):
    page = text(client.get("/me/search/?q=tea"))
    assert set(re.findall(r"Mine (\w+)", page)) == {"likes", "asks", "title", "writes", "notes"}


def test_other_peoples_ids_are_not_found(client, mine, theirs):
    for url in changes(theirs):
        assert is_unknown(client.get(url, follow=True)), url
        assert is_unknown(client.post(url, {"content": "x"}, follow=True)), url
    odd = [theirs["conversation"], mine["doc"] + "correct/", mine["memory"].replace("memory", "user") + "delete/"]
    assert all(is_unknown(client.get(url, follow=True)) for url in odd)
    assert all(model.objects.filter(content__startswith="Theirs").exists() for model in MODELS.values())


def test_what_expired_is_hidden_and_what_was_replaced_is_marked(client, store, ana, mine):
    store.remember("Lives in Lisbon", user=ana, key="home", occurred_at="2020-01-01")
    store.remember("Lives in Porto", user=ana, key="home")
    expire(models.Memory.objects.filter(content__startswith="Mine"))
    page = text(client.get("/me/"))
    assert "likes tea" not in page
    assert page.index("Porto") < page.index("Not in use") < page.index("Lisbon")


@pytest.mark.parametrize("kind", ["memory", "message", "block"])
def test_correcting(client, mine, kind):
    url = f"{mine[kind]}correct/"
    assert "Mine" in text(client.get(url))
    assert "required" in text(client.post(url, {"content": " "}))
    page = text(client.post(url, {"content": "Coffee\r\nnow"}, follow=True))
    assert "has been corrected" in page
    assert "Coffee\nnow" in page
    assert MODELS[kind].objects.get().content == "Coffee\nnow"


def test_a_refused_correction_says_why(client, store, ana, mine, configure):
    configure(BEFORE_WRITE=f"{__name__}.refuse_secrets")
    for kind in ("memory", "message", "block"):
        assert "No secrets, please" in text(client.post(f"{mine[kind]}correct/", {"content": "a secret"}))
    store.save_block("user", ana, "USER", "Short", char_limit=10)
    assert "errorlist" in text(client.post(f"{mine['block']}correct/", {"content": "Far too long for it"}))


def test_the_assistants_words_and_fixed_notes_cannot_be_corrected(client, store, ana):
    chat(store, "Hello", "No refund", user=ana)
    store.save_block("user", ana, "PLAN", "Basic", read_only=True)
    for kind, content in {"message": "No refund", "block": "Basic"}.items():
        row = MODELS[kind].objects.get(content=content)
        assert client.post(f"/me/{kind}/{row.pk}/correct/", {"content": "x"}).status_code == 404


@pytest.mark.parametrize("kind", [*MODELS, "conversation"])
def test_deleting_asks_first(client, mine, kind):
    rows = MODELS.get(kind, models.Entry).objects
    assert "for good?" in text(client.get(f"{mine[kind]}delete/"))
    assert rows.exists()
    assert "has been deleted" in text(client.post(f"{mine[kind]}delete/", follow=True))
    assert sum(model.objects.count() for model in MODELS.values()) == 3
    assert not rows.exists()


def test_records_with_ids_of_the_hosts_own(client, store, ana):
    store.remember("Likes tea", user=ana, id="fact/1")
    chat(store, "Hello", user=ana, external_id="turn-1")
    for kind in ("memory", "message"):
        url = f"/me/{kind}/{MODELS[kind].objects.get().pk}/"
        assert "Coffee" in text(client.post(f"{url}correct/", {"content": "Coffee"}, follow=True))
        assert "Coffee" in text(client.get("/me/search/?q=coffee"))
        client.post(f"{url}delete/")
        assert not MODELS[kind].objects.exists()


def test_in_a_shared_conversation_only_their_part_can_change(client, store, ana):
    store.sessions.create(external_id="team", users=[ana, "ben"])
    chat(store, "Ana speaks", user=ana, session="team")
    chat(store, "Ben speaks", user="ben", session="team")
    bens = models.Entry.objects.get(content="Ben speaks")
    url = f"/me/conversations/{bens.session_id}/"
    assert "With other people" in text(client.get("/me/conversations/"))
    page = text(client.get(url))
    assert re.search("Ana speaks.*You.*Ben speaks.*Someone else", page, re.DOTALL)
    for action in ("correct", "delete"):
        assert f"{bens.pk}/{action}" not in page
        assert is_unknown(client.post(f"/me/message/{bens.pk}/{action}/", {"content": "x"}, follow=True))
    client.post(f"{url}delete/")
    assert contents(models.Entry.objects.all()) == ["Ben speaks"]


def test_system_prompts_and_tool_results_are_not_shown(client, store, ana):
    turns = [{"role": role, "content": f"tea by {role}", "tool_call_id": "1"} for role in ("system", "tool", "user")]
    store.add_messages(turns, user=ana)
    for url in [*LISTS[1::2], f"/me/conversations/{models.Session.objects.get().pk}/"]:
        assert set(re.findall(r"tea by (\w+)", text(client.get(url)))) == {"user"}
    for row in models.Entry.objects.exclude(role="user"):
        assert is_unknown(client.get(f"/me/message/{row.pk}/delete/", follow=True))


def test_a_hit_opens_its_page_of_a_long_conversation(client, store, ana):
    chat(store, *[f"Turn {n}" for n in range(60)], "Zebra", user=ana)
    [link] = re.findall(r'Zebra.*?href="([^"]+)#', text(client.get("/me/search/?q=zebra")), re.DOTALL)
    page = text(client.get(link))
    assert "Zebra" in page
    assert "Page 2 of 2" in page


def test_erasing_needs_the_tick(client, ana, mine, theirs):
    assert "required" in text(client.post("/me/erase/"))
    assert tables_holding("Mine")
    client.post("/me/erase/", {"understood": "on"})
    assert not tables_holding("Mine ")
    assert all(model.objects.count() == 1 for model in MODELS.values())
    ana.refresh_from_db()


def test_changes_need_the_csrf_token_even_without_the_middleware(ana, mine, settings):
    settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if "Csrf" not in name]
    strict, form = Client(enforce_csrf_checks=True), {"content": "x", "understood": "on"}
    strict.force_login(ana)
    assert {strict.post(url, form).status_code for url in [*changes(mine), "/me/erase/"]} == {403}
    token = strict.get("/me/erase/").cookies["csrftoken"].value
    assert strict.post("/me/erase/", form | {"csrfmiddlewaretoken": token}).status_code == 302


def test_texts_are_escaped(client, store, ana):
    found = fill(store, ana, "</textarea><script>")
    models.Session.objects.update(metadata={"title": "<script>"})
    for url in [*LISTS, found["conversation"], *changes(found), '/me/search/?q="><script>']:
        assert "<script>" not in text(client.get(url)), url


def test_a_read_only_principal_only_reads(client, mine, configure):
    configure(PRINCIPAL=f"{__name__}.read_only")
    for url in [*LISTS, mine["conversation"]]:
        assert not re.search("/(correct|delete|erase)/", text(client.get(url)))
    assert "Mine" in text(client.get("/me/download/"))
    for url in [*changes(mine), "/me/erase/"]:
        assert client.post(url, {"content": "x", "understood": "on"}).status_code == 403, url
        assert client.get(url).status_code == 403, url


def test_the_hosts_base_and_overrides(client, mine, templates):
    assert "memory-plain" in text(client.get("/me/"))
    templates({"base.html": "Shop: {% block title %}{% endblock %} {% block content %}{% endblock %}"})
    page = text(client.get("/me/"))
    assert page.startswith("Shop: What we remember about you")
    assert "Mine likes tea" in page
    templates({"memory/portal/base.html": "Other: {% block portal %}{% endblock %}", "memory/portal/erase.html": "No"})
    assert re.match("Other: .*Mine likes tea", text(client.get("/me/")), re.DOTALL)
    assert text(client.get("/me/erase/")) == "No"


def test_german(client, mine, settings):
    settings.LANGUAGE_CODE = "de"
    page = text(client.post(f"{mine['memory']}delete/", follow=True))
    assert 'lang="de"' in page
    assert "Was wir über Sie wissen" in page
    assert "Der Eintrag wurde gelöscht." in page


@pytest.mark.no_database
def test_every_string_has_its_german():
    files = [*(ROOT / "memory/portal").glob("*.py"), *(ROOT / "memory/templates/memory/portal").iterdir()]
    marked = re.findall(r"""(?:\b_\(|_lazy\(|translate )(["'])(.+?)\1""", "".join(file.read_text() for file in files))
    german = gettext.translation("django", ROOT / "memory/locale", ["de"])
    assert {string for _, string in marked if german.gettext(string) == string} == {"Text", "Fitness"}


@pytest.mark.system
@pytest.mark.parametrize(("width", "scheme", "language"), [(1280, "light", "en"), (360, "dark", "de")])
def test_in_a_browser(client, store, ana, mine, site_url, settings, width, scheme, language):
    from axe_playwright_python.sync_playwright import Axe
    from playwright.sync_api import expect, sync_playwright

    from tests.system.test_admin_in_browser import QUIET

    settings.ALLOWED_HOSTS, settings.LANGUAGE_CODE = ["127.0.0.1"], language
    _ = gettext.translation("django", ROOT / "memory/locale", [language], fallback=True).gettext
    store.remember("Lives in Lisbon", user=ana, key="home", occurred_at="2020-01-01")
    store.remember("Lives in Porto", user=ana, key="home")
    store.remember("Orders from https://example.com/" + "tea" * 40, user=ana)
    store.remember("تحب الشاي بالنعناع", user=ana)
    session = models.Session.objects.get().external_id
    chat(store, "Which tea is best?", "Sencha.\n\nBrew it for a minute.", user=ana, session=session)
    pages = dict(zip(["facts", "conversations", "documents", "search"], LISTS, strict=True))
    pages |= {"conversation": mine["conversation"], "erase": "/me/erase/"}
    pages |= {action: f"{mine['memory']}{action}/" for action in ("correct", "delete")}

    def look_at(page, name):
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"portal-{name}-{width}.png"), full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        assert [(found["id"], found["nodes"][0]["html"]) for found in Axe().run(page).response["violations"]] == []

    def drive():
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            page = browser.new_page(base_url=site_url, viewport={"width": width, "height": 700}, color_scheme=scheme)
            login = client.cookies[settings.SESSION_COOKIE_NAME]
            page.context.add_cookies([{"name": login.key, "value": login.value, "url": site_url}])
            for name, url in pages.items():
                page.goto(url)
                look_at(page, name)
            expect(page.get_by_role("navigation")).to_have_css("display", "flex")  # so the stylesheet was served
            page.get_by_role("searchbox").fill("Porto")
            page.keyboard.press("Enter")
            page.wait_for_url("**/search/?q=Porto")
            line = page.get_by_role("listitem").filter(has_text="Lives in Porto").first
            line.locator("summary").click()
            line.get_by_label("Text").fill("Lives in Braga")
            line.get_by_role("button", name=_("Save")).click()
            expect(page.locator(".memory-text", has_text="Lives in Braga")).to_be_visible()
            look_at(page, "corrected")
            with page.expect_download() as download:
                page.get_by_role("link", name=_("Download everything")).click()
            assert b"Braga" in zipfile.ZipFile(download.value.path()).read("export.jsonl")
            page.get_by_role("link", name=_("Erase everything")).click()
            page.get_by_role("checkbox").check()
            page.get_by_role("button", name=_("Erase everything")).click()
            expect(page.get_by_role("status")).to_have_text(_("Everything has been erased."))

    with ThreadPoolExecutor(1) as thread:  # Playwright keeps an event loop, where Django refuses to query
        thread.submit(drive).result()
    assert not models.User.objects.exists()
