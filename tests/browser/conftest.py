import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[2] / ".venv/node/node_modules/axe-core/axe.min.js"
DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 375, "height": 720}
expect.set_options(timeout=30_000)


class Visitor:
    """A browser window. Script errors and breaches of the content policy fail the test."""

    def __init__(self, browser, site):
        self.site, self.faults = site, []
        self.page = browser.new_context(
            viewport=DESKTOP, timezone_id="Asia/Tokyo", base_url=site.url
        ).new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on(
            "console",
            lambda line: "Content Security" in line.text and self.faults.append(line.text),
        )
        self.page.on(
            "request",
            lambda sent: sent.url.startswith((site.url, "data:")) or self.faults.append(sent.url),
        )
        self.page.on("dialog", lambda dialog: dialog.accept())

    def click(self, name):
        named = {"name": name, "exact": True}
        self.page.get_by_role("button", **named).or_(
            self.page.get_by_role("link", **named)
        ).last.click()
        self.page.wait_for_load_state()

    def fill(self, **fields):
        for name, value in fields.items():
            self.page.locator(f"body [name='{name}']").first.fill(value)

    def attach(self, data, name="run.csv", field="[type=file]"):
        self.page.locator(field).last.set_input_files(
            {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        )

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text)

    def sign_in(self, email, password):
        self.page.goto("/accounts/login/")
        self.fill(login=email, password=password)
        self.click("Sign In")

    def inspect(self, name=None):
        """axe-core on the page as it stands: light at desktop width, dark at a phone's.

        SCREENSHOTS names a folder.
        """
        page = self.page
        name = (
            name
            or re.sub(r"\W+", "-", self.page.url.removeprefix(self.site.url)).strip("-")
            or "home"
        )
        page.evaluate(AXE.read_text())
        for scheme, size in (("dark", PHONE), ("light", DESKTOP)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size(size)
            audit = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
            for finding in audit["violations"]:
                if finding["impact"] in ("serious", "critical"):
                    self.faults.append(
                        f"{name}, {scheme}: {finding['id']} at {finding['nodes'][0]['html'][:200]}"
                    )
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                self.faults.append(f"{name} is wider than a window of {size['width']} pixels")
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=f"{folder}/{name}-{scheme}.png", full_page=True)


@pytest.fixture
def visitor(require):
    require(AXE.exists(), "axe-core (npm install --prefix .venv/node axe-core)")
    chromium = require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    visitors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield lambda site: visitors.append(Visitor(browser, site)) or visitors[-1]
        browser.close()
    assert [fault for one in visitors for fault in one.faults] == []
