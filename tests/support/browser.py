"""Real Chromium on the arena. A visit fails on a console error, or a request to another host."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from longgame.games import game_names
from support.server import PATIENCE, eventually

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 700}
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
TABLES = [*game_names(), "cards", "negotiation task=key_account", "ad-fraud task=dossiers"]
"""What `Visit.sit` takes, for each game and each task that has controls of its own."""

expect.set_options(timeout=1000 * PATIENCE)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        found = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        if not found and not any(
            Path(playwright.chromium.executable_path).parents[2].glob("chromium*")
        ):
            pytest.skip("No Chromium: run `.ci/need-chromium`, or install it yourself.")
        browser = playwright.chromium.launch(executable_path=found, args=QUIET)
        yield browser
        browser.close()


class Visit:
    def __init__(self, context, url):
        self.context, self.url = context, url
        self.problems, self.allowed, self._posted, self._questions = [], [], [], None
        context.set_default_timeout(1000 * PATIENCE)
        context.on("console", self._hear)
        context.on("weberror", lambda error: self.problems.append(error.error.stack))
        context.on("request", self._check)
        self.page = context.new_page()

    def _hear(self, message):
        if message.type in ("error", "warning"):
            self.problems.append(message.text)

    def _check(self, request):
        if request.method == "POST":
            self._posted.append(request.url)
        if not request.url.startswith(f"{self.url}/"):
            self.problems.append(f"A request to {request.url}")

    def allow(self, text):
        """Chromium logs every refused request as an error, even one that a test asks for."""
        self.allowed.append(text)

    def unexpected(self):
        return [p for p in self.problems if not any(text in p for text in self.allowed)]

    def open(self, path):
        self.page.goto(path)
        return self.page

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def sit(self, game, query=""):
        """Start a game with no adviser, and wait for its first turn."""
        self.open(f"/games/{game}/play?start&adviser=&{query}")
        expect(self.page.locator("#app .toolbar, #app .theatre").first).to_be_attached()
        if self.page.get_by_role("button", name="Start the job").count():
            self.press("Start the job")
        expect(self.page.get_by_role("button", name="Give up", exact=True)).to_be_visible()
        return self.page

    def answer(self, is_yes):
        """Answer every question so, until told otherwise. It gives those that are asked."""
        if not self._questions:
            self.page.on("dialog", self._answer)
        self._questions = is_yes, []
        return self._questions[1]

    def _answer(self, dialog):
        is_yes, asked = self._questions
        asked.append(dialog.message)
        dialog.accept() if is_yes else dialog.dismiss()

    @contextmanager
    def holding(self, pattern):
        """Hold the next such request until the block ends. The block can wait until it is made."""
        held = []

        def until_asked():
            # Playwright hears of a request only while it is being called.
            eventually(lambda: self.page.evaluate("0") or held)

        self.page.route(pattern, lambda route: held.append(route), times=1)
        yield until_asked
        until_asked()
        held[0].continue_()

    def posts(self, ending):
        """How many requests the pages have sent to an address that ends so."""
        self.page.evaluate("fetch('/health').then(() => null)")
        return sum(url.endswith(ending) for url in self._posted)

    def scrub_to_the_end(self):
        expect(self.page.locator(".transport output")).not_to_contain_text("+")
        self.page.get_by_role("slider", name="Move").press("End")

    def figure(self, name):
        """The number that stands over a caption."""
        caption = self.page.locator("dt").get_by_text(name, exact=True)
        return number(self.page.locator(".counters div").filter(has=caption).locator("dd").first)

    def play(self, button):
        """Press a button, given by its key or as it is, and wait until it has made one move."""
        page, made = self.page, self.page.locator(".log li").count()
        (
            page.locator(f"button[data-key='{button}']") if isinstance(button, str) else button
        ).click()
        expect(page.locator(".log li")).to_have_count(made + 1)

    def check_access(self):
        """Axe's rules hold, and a phone needs no sideways scrolling."""
        page = self.page
        page.wait_for_load_state()
        expect(page.locator(".busy")).to_have_count(0)
        result = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert result.violations_count == 0, result.generate_report()
        page.set_viewport_size(PHONE)
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
        self.check_tables()
        page.set_viewport_size(DESKTOP)

    def check_tables(self):
        """No figure of a table lies beyond its edge. A timeline is meant to be scrolled."""
        self.page.wait_for_function(
            """() => [...document.querySelectorAll(".scrolls:not(:has(.timeline))")]
                .every((table) => table.scrollWidth <= table.clientWidth + 1)"""
        )


def number(locator):
    return float(locator.inner_text().replace("\N{MINUS SIGN}", "-").replace(",", ""))


@contextmanager
def visiting(browser, url, **settings):
    usual = {"viewport": DESKTOP, "reduced_motion": "reduce"}
    with browser.new_context(base_url=url, **(usual | settings)) as context:
        visit = Visit(context, url)
        yield visit
        assert not visit.unexpected(), visit.unexpected()
