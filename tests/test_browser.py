"""The admin in Chromium. With SCREENSHOTS set to a folder, each page's picture is kept there."""

import io
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.auth import get_user_model
from django.core.management import call_command
from playwright.sync_api import expect, sync_playwright

from memory import models

pytestmark = pytest.mark.system
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture
def browse(api, site_url):
    """Runs on another thread, because Playwright keeps an event loop, where Django refuses to query."""
    call_command("memory_demo", stdout=io.StringIO())
    get_user_model().objects.create_superuser("boss", password="secret")

    def drive(flow):
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page(
                base_url=site_url
            )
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
        best.get_by_role("link").click()
        page.get_by_role("button", name="Restore version 1").click()
        expect(page.get_by_label("Content:")).to_have_value("Ana is allergic to peanuts")
        page.locator(".field-user a").click()
        expect(page.locator("#superseded")).to_contain_text("Lisbon")
        with page.expect_download():
            page.get_by_role("link", name="Export").click()
        page.get_by_role("link", name="Forget…").click()
        page.get_by_role("button", name="Yes, I’m sure").click()
        page.goto("/api/v1/reference")
        expect(page.get_by_text("/memories/batch")).to_be_visible()

    browse(flow)
    assert not models.Memory.objects.exists()


def test_every_page_in_both_themes_and_on_a_phone(browse):
    def change(model, **filters):
        return f"{model._meta.model_name}/{model.objects.filter(**filters).first().pk}/change/"

    pages = {
        "overview": "",
        "playground": f"memory/playground/?user={models.User.objects.get().pk}&query=what+does+her+brother+not+eat%3F",
        "person": change(models.User),
        "session": change(models.Session, external_id="birthday-dinner"),
        "memory": change(models.Memory, version=2),
        "block": change(models.Block),
        "doc": change(models.Doc),
        "task": change(models.Task),
        "execution": change(models.Execution),
        "memories": "memory/",
        "items": "item/?namespace=demo",
        "upload": "doc/upload/",
        "forget": change(models.User).replace("change", "delete"),
    }

    faults = []

    def flow(page):
        for look, (scheme, width) in {
            "light": ("light", 1360),
            "dark": ("dark", 1360),
            "phone": ("light", 390),
        }.items():
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 850})
            for name, path in pages.items():
                page.goto(f"/admin/memory/{path}")
                page.wait_for_timeout(150)  # for Select2, and for the theme to fade in
                if folder := os.environ.get("SCREENSHOTS"):
                    page.screenshot(path=Path(folder, f"{name}-{look}.png"))
                if page.evaluate("document.documentElement.scrollWidth") > width:
                    faults.append((name, look, "too wide"))
                if look != "phone":
                    violations = (
                        Axe()
                        .run(page, context=".memory, .memory-nav, .memory-filter, .memory-tree")
                        .response["violations"]
                    )
                    serious = (found for found in violations if found["impact"] in ("serious", "critical"))
                    faults.extend((name, look, found["id"], found["nodes"][0]["html"][:90]) for found in serious)

    browse(flow)
    assert not faults, "\n".join(map(str, faults))
