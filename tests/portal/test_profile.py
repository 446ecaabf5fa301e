"""A person who has only chatted sees what the assistant knows, and changes it."""

import io
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from memory import models
from tests.portal.test_pages import ana, text  # noqa: F401
from tests.support.helpers import chat

pytestmark = pytest.mark.urls("tests.portal.test_pages")
ALLERGY, CELLO = "I'm allergic to peanuts.", "I play the cello."


@pytest.fixture
def ids(store, ana, real_model):  # noqa: F811
    chat(store, f"{ALLERGY} {CELLO} How do tides work?", "The moon pulls at the sea.", user=ana)
    return {each.text: each.id for each in store.profile(user=ana).statements}


def greeting(store):
    return store.context("Hello", user=models.User.objects.order_by("pk").first().external_id).text


def test_it_opens_on_the_profile_with_a_link_to_each_place(client, ids):
    page, said = text(client.get("/me/")), models.Entry.objects.get(role="user")
    assert ("allergic to peanuts" in page, "<h3>Food</h3>" in page, "tides" in page) == (True, True, False)
    assert f"/me/conversations/{said.session_id}/?at=0#m{said.pk}" in page


def test_a_pinned_statement_is_in_every_context_and_goes_with_its_message(client, store, ids):
    page = text(client.post("/me/pin/", {"id": ids[CELLO]}, follow=True))
    assert (page.count(f">{CELLO}</p>"), "Unpin" in page, "Said on" in page, CELLO in greeting(store)) == (
        1,
        True,
        True,
        True,
    )
    models.Entry.objects.all().delete()
    assert greeting(store) == ""


def test_nothing_is_changed_twice_or_for_another_or_to_nothing(client, store, ids):
    theirs = store.remember("Likes tea", user="bo")
    client.post("/me/remove/", {"id": ids[CELLO]})
    for action in ("remove", "pin", "correct", "undo"):
        for id in (ids[CELLO], theirs.id):
            assert "changed or removed already" in text(
                client.post(f"/me/{action}/", {"id": id, "content": "x"}, follow=True)
            )
    assert "Nothing was saved" in text(client.post("/me/correct/", {"id": ids[ALLERGY], "content": " "}, follow=True))
    assert (ALLERGY in greeting(store), store.list(user="bo")) == (True, [theirs])


def test_a_search_covers_what_was_removed(client, ids):
    client.post("/me/remove/", {"id": ids[CELLO]})
    assert "Undo" in text(client.get("/me/search/?q=cello"))


def test_the_download_has_a_page_beside_the_data(client, ids):
    archive = zipfile.ZipFile(io.BytesIO(client.get("/me/download/").getvalue()))
    assert archive.namelist() == ["my-memory.html", "export.jsonl"]
    assert all(each in archive.read("my-memory.html").decode() for each in (CELLO, "The moon", "width=device-width"))


def test_a_long_conversation_opens_at_its_end(client, store, ana):  # noqa: F811
    chat(store, *(f"Turn {n}." for n in range(60)), user=ana)
    assert "Turn 59." in text(client.get(f"/me/conversations/{models.Session.objects.get().pk}/"))


@pytest.mark.system
def test_in_a_browser_on_a_phone(client, store, ids, site_url, settings):
    settings.ALLOWED_HOSTS = ["127.0.0.1"]

    def drive():
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(base_url=site_url, viewport={"width": 375, "height": 700})
            page.context.add_cookies(
                [{"name": name, "value": each.value, "url": site_url} for name, each in client.cookies.items()]
            )
            page.goto("/me/")
            line = page.get_by_role("listitem").filter(has_text="cello")
            line.get_by_text("Correct").click()
            line.get_by_label("Text").fill("I play the viola.")
            line.get_by_role("button", name="Save").click()
            page.get_by_role("listitem").filter(has_text="viola").get_by_role("button", name="Pin").click()
            page.get_by_label("Add something").fill("I live in Leeds.")
            page.get_by_role("button", name="Add").click()
            page.get_by_role("listitem").filter(has_text="peanuts").get_by_role("button", name="Remove").click()
            expect(page.locator(".memory-text")).to_have_text(["I live in Leeds.", "I play the viola."])
            page.get_by_role("link", name="Removed").click()
            page.get_by_role("listitem").filter(has_text="peanuts").get_by_role("button", name="Undo").click()
            for path in ("", "removed/", "search/?q=peanuts"):
                for width, scheme in ((375, "light"), (375, "dark"), (1280, "light"), (1280, "dark")):
                    page.set_viewport_size({"width": width, "height": 700})
                    page.emulate_media(color_scheme=scheme)
                    page.goto(f"/me/{path}")
                    assert page.evaluate("document.documentElement.scrollWidth") <= width
                    assert Axe().run(page).violations_count == 0, Axe().run(page).generate_report()
                    if folder := os.environ.get("SCREENSHOTS"):
                        page.screenshot(path=Path(folder, f"portal-{path[:3]}-{width}-{scheme}.png"), full_page=True)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(drive).result()
    assert all(each in greeting(store) for each in (ALLERGY, "viola"))
