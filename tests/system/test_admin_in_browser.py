"""The admin in Chromium. With SCREENSHOTS set to a folder, each page's picture is kept there."""

import io
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.auth import get_user_model
from django.core.management import call_command
from playwright.sync_api import expect, sync_playwright

from memory import models
from tests.support.staff import REGISTERED

pytestmark = pytest.mark.system
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
HIDES_COLUMNS = "[...document.querySelectorAll('.results')].some(list => list.scrollWidth > list.clientWidth)"


@pytest.fixture
def browse(api, site_url):
    """Runs on another thread, because Playwright keeps an event loop, where Django refuses to query."""
    call_command("memory_demo", stdout=io.StringIO())
    get_user_model().objects.create_superuser("boss", password="secret")

    def drive(flow):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            page = browser.new_page(base_url=site_url, permissions=["clipboard-read", "clipboard-write"])
            faults = []
            page.on("pageerror", faults.append)
            page.on(
                "request", lambda request: request.url.startswith((site_url, "data:")) or faults.append(request.url)
            )
            page.set_default_timeout(15_000)
            page.goto("/")
            page.get_by_label("Username").fill("boss")
            page.get_by_label("Password").fill("secret")
            page.keyboard.press("Enter")
            page.get_by_role("heading", name="Overview").wait_for()
            flow(page)
            assert faults == []

    with ThreadPoolExecutor(1) as thread:
        yield lambda flow: thread.submit(drive, flow).result()


def scrolled_to(page, wanted):
    """The API reference draws only the routes that are near the screen."""
    page.locator(".opblock").first.wait_for()
    for _ in range(100):
        if wanted.count():
            break
        page.mouse.wheel(0, 500)
        page.wait_for_timeout(100)
    return wanted


def test_from_a_question_to_a_correction_to_forgetting(browse):
    def flow(page):
        page.get_by_role("link", name="Search playground").click()
        page.get_by_label("Query").fill("allergic to peanuts")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.keyboard.type("ana")
        page.locator(".select2-results__option--highlighted", has_text="demo-ana").wait_for()
        page.keyboard.press("Enter")
        page.get_by_label("Query").press("Enter")
        best = page.locator(".memory-hit").first
        expect(best.locator("mark")).to_have_text(["allergic", "peanuts"])
        expect(page.locator("#why-in")).to_contain_text("It bears on the query.")
        best.get_by_role("link", name="Memory").click()
        page.get_by_role("button", name="Restore version 1").click()
        expect(page.get_by_label("Content:")).to_have_value("Ana is allergic to peanuts")
        page.locator(".field-user a").click()
        expect(page.locator("#superseded")).to_contain_text("Lisbon")
        with page.expect_download():
            page.get_by_role("link", name="Export").click()
        page.get_by_role("link", name="Forget…").click()
        page.get_by_role("button", name="Yes, I’m sure").click()
        page.get_by_role("link", name="API reference").click()
        expect(scrolled_to(page, page.get_by_text("/memories/batch"))).to_be_visible()

    browse(flow)
    assert not models.Memory.objects.exists()


def test_from_a_long_conversation_to_a_message_and_back_after_deleting_it(browse, store):
    turns = [{"content": "my locker is number 4471" if n == 251 else f"turn {n}"} for n in range(1, 301)]
    store.add_messages(turns, user="ben", session="long")
    ben = store.users.list(external_id="ben")[0].id

    def flow(page):
        page.goto(f"/admin/memory/user/{ben}/change/")
        page.get_by_role("link", name="Search as this person").click()
        page.get_by_label("Query").fill(f"user: hello\nassistant: {'so ' * 3000}\nuser: What number is my locker?")
        page.get_by_label("Query").press("Enter")
        page.locator("#why-in li", has_text="4471").get_by_role("link", name="Statement").click()
        chosen = page.locator(".memory-chosen-turn")
        expect(chosen).to_contain_text("4471")
        expect(chosen).to_be_in_viewport()
        chosen.get_by_role("link", name="Delete").click()
        page.get_by_role("button", name="Yes, I’m sure").click()
        expect(chosen).to_contain_text("turn 252")
        expect(chosen).to_be_in_viewport()
        page.get_by_role("searchbox", name="Words to find").fill("turn 17")
        page.keyboard.press("Enter")
        page.locator("#found").get_by_role("link", name="turn 17", exact=True).click()
        expect(chosen).to_contain_text("no. 17")
        page.get_by_role("link", name="Jump to the latest").click()
        expect(chosen).to_contain_text("turn 300")

    browse(flow)


def test_from_a_reply_to_what_it_was_given_to_a_withdrawal_and_a_case(browse, store):
    session = models.Session.objects.get(external_id="tonight")

    def flow(page):
        page.goto(f"/admin/memory/session/{session.pk}/change/")
        page.get_by_role("link", name="What it was given").last.click()
        line = page.locator("li", has_text="I don't eat pork")
        line.get_by_role("button", name="Withdraw").click()
        expect(page.get_by_text("Withdrawn since").first).to_be_visible()
        page.get_by_text("Save as a case").first.click()
        page.get_by_label("It must not have").fill("pork")
        with page.expect_download():
            page.get_by_role("button", name="Save the case").click()

    browse(flow)
    assert "pork" not in store.profile(user="demo-ana").text


def test_a_key_from_its_making_to_its_revocation_and_the_reference(browse):
    def flow(page):
        page.goto("/admin/memory/apikey/add/")
        page.get_by_label("Name:").fill("reports")
        page.get_by_role("button", name="Save", exact=True).dblclick()
        page.get_by_role("button", name="Copy the key").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        secret = page.evaluate("navigator.clipboard.readText()")
        page.reload()
        expect(page.get_by_text("This key was made already")).to_be_visible()
        key_page = page.url

        page.get_by_role("link", name="API reference").click()
        page.get_by_role("button", name="Authorize").click()
        page.get_by_label("auth-bearer-value").fill(secret)
        page.keyboard.press("Enter")
        page.locator(".close-modal").click()
        search = page.locator(".opblock-post", has=page.locator('[data-path="/search"]'))
        scrolled_to(page, search).locator(".opblock-summary-control").click()
        for name in ("Try it out", "Execute"):
            search.get_by_role("button", name=name).click()
        expect(search.locator(".live-responses-table .response .response-col_status")).to_have_text("200")

        page.goto(key_page)
        page.get_by_role("button", name="Revoke…").click()
        page.get_by_role("button", name="Yes, I’m sure").click()
        page.goto(key_page)
        expect(page.locator("#state")).to_contain_text("by boss")

    browse(flow)
    assert models.ApiKey.objects.get(name="reports").revoked_at


def test_from_an_agents_page_to_an_upload_and_its_expiry(browse, store):
    bot = store.agents.create(external_id="bot").id

    def flow(page):
        page.goto(f"/admin/memory/agent/{bot}/change/")
        page.get_by_role("link", name="Upload").click()
        page.get_by_label("File").set_input_files({"name": "a.md", "mimeType": "", "buffer": b"# Warranty\nTwo years"})
        page.get_by_role("button", name="Upload").click()
        expect(page.locator("#stored")).to_have_text("1 doc for the agent bot.")
        page.goto(f"/admin/memory/doc/?agent={bot}")
        page.locator(".action-select").check()
        page.get_by_label("Action:").select_option("expire")
        page.get_by_role("button", name=re.compile("^(Go|Run)$")).click()
        expect(page.locator(".memory-chosen")).to_contain_text("Warranty · bot")
        page.get_by_role("button", name="Yes, I’m sure").click()
        expect(page.get_by_text("Expired 1.")).to_be_visible()

    browse(flow)
    assert store.list("doc", agent="bot") == []


def test_every_page_in_both_themes_and_on_a_phone(browse, store):
    store.remember("x" * 200, user="u" * 200, agent="a" * 200, key="k" * 200, ttl=3600)
    store.keys.create(user="u" * 200, ttl=3600)

    def change(model, **filters):
        return f"{model._meta.model_name}/{model.objects.filter(**filters).first().pk}/change/"

    ana, recall = models.User.objects.get(external_id="demo-ana"), models.Recall.objects.latest("pk")
    pages = {
        "overview": "",
        "playground": f"memory/playground/?user={ana.pk}&query=what+does+her+brother+not+eat%3F",
        "person": change(models.User, pk=ana.pk),
        "long-id": change(models.User, external_id="u" * 200),
        "long-memory": change(models.Memory, key="k" * 200),
        "agent": change(models.Agent),
        "message": change(models.Entry),
        "key": change(models.ApiKey),
        "add-memory": "memory/add/",
        "session": change(models.Session, external_id="birthday-dinner"),
        "recall": f"session/{recall.session_id}/recall/{recall.pk}/",
        "memory": change(models.Memory, version=2),
        "block": change(models.Block),
        "doc": change(models.Doc),
        "task": change(models.Task),
        "execution": change(models.Execution),
        **{f"{model._meta.model_name}-list": f"{model._meta.model_name}/" for model in REGISTERED},
        "items": "item/?namespace=demo",
        "upload": "doc/upload/",
        "forget": change(models.User, pk=ana.pk).replace("change", "delete"),
    }

    faults = []

    def flow(page):
        for look, (scheme, width) in {
            "light": ("light", 1280),
            "dark": ("dark", 1280),
            "phone": ("light", 390),
        }.items():
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 850})
            for name, path in pages.items():
                page.goto(f"/admin/memory/{path}")
                page.wait_for_timeout(150)  # for Select2, and for the theme to fade in
                if folder := os.environ.get("SCREENSHOTS"):
                    page.screenshot(path=Path(folder, f"{name}-{look}.png"), full_page=True)
                if page.evaluate("document.documentElement.scrollWidth") > width:
                    faults.append((name, look, "too wide"))
                if look != "phone" and page.evaluate(HIDES_COLUMNS):
                    faults.append((name, look, "columns off the screen"))
                if look != "phone" and not name.endswith("-list"):
                    violations = (
                        Axe()
                        .run(page, context=".memory, .memory-nav, .memory-filter, .memory-tree")
                        .response["violations"]
                    )
                    serious = (found for found in violations if found["impact"] in ("serious", "critical"))
                    faults.extend((name, look, found["id"], found["nodes"][0]["html"][:90]) for found in serious)

    browse(flow)
    assert not faults, "\n".join(map(str, faults))
