"""Every command that a page prints works as it stands, in a folder that holds nothing yet."""

import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

import longgame as package
from longgame.games import game_names
from support.browser import visiting
from support.command import longgame
from support.models import mock_model
from support.server import serving

TINY_RUN = "steps=512 worlds=32 group_size=32 minibatch=128 evaluation_worlds=4"
SMALLER = {
    "ladder": "--episodes 2",
    "audit py:": "--steps 100",
    "audit": "--episodes 10 --steps 200 --workers 1",
    "tournament": "--episodes 2",
    "train": f"--set {TINY_RUN}",
    "entry score": "--worlds 4",
    "board open": "--worlds 4",
}
"""What is added to a command, so that it does less of the same work."""
QUITS = "Move: give up"
SOURCES = Path(package.__file__).parent


class Terminal:
    def __init__(self, server, blanks):
        self.server, self.blanks, self.run = server, blanks, {}

    def run_all_on(self, page):
        expect(page.locator(".command").first).to_be_visible()
        for text in page.locator(".command:visible").all_inner_texts():
            for line in text.splitlines():
                if line not in self.run:
                    self.run[line] = self._run(line)

    def _run(self, line):
        line = re.sub("|".join(self.blanks), lambda blank: self.blanks[blank[0]], line)
        more = next((v for k, v in SMALLER.items() if line.startswith(f"longgame {k}")), "")
        folder = self.server.folder
        done = longgame(*shlex.split(f"{line} {more}")[1:], cwd=folder, path=[folder])
        # An audit that has found a fault has worked.
        assert done.returncode == 0 or "The report is" in done.stdout, (line, done.stderr)
        if " issue " in line:
            self.blanks["TOKEN"] = done.stdout.split()[0]
        return done.stdout


@pytest.mark.slow
def test_every_printed_command_works(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    with (
        serving(tmp_path, "limits.review_seconds = 0.01") as server,
        visiting(browser, server.url) as visit,
        mock_model(QUITS) as mock,
    ):
        blanks = {
            "llm:MODEL@URL": mock.spec(),
            "MODULE:CLASS": "support.stranger_servers:Doors",
            "RECIPE": "loot-quick",
        }
        terminal = Terminal(server, blanks)
        terminal.run_all_on(visit.open("/"))
        expect(visit.open("/").get_by_role("link", name="Audit: py:support")).to_be_visible()
        terminal.run_all_on(visit.open("/leaderboard"))
        expect(visit.open("/leaderboard").get_by_role("rowheader", name="llm:")).to_have_count(3)

        page = visit.sit("heist-campaign")
        visit.play("hide")
        visit.answer(True)
        visit.press("Give up")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the record").click()
        blanks |= {"FILE": str(download.value.path()), "--seconds 60": "--seconds 0.1"}
        visit.press("Review the moves")
        terminal.run_all_on(page)

        for name in (*game_names(), "cards"):
            (tmp_path / "runs/mine/ladder.json").unlink(missing_ok=True)
            terminal.run_all_on(visit.open(f"/games/{name}/ladder"))
            assert "mine/ladder" in server.http.get(f"/games/{name}/ladder").text
        terminal.run_all_on(visit.open("/games/cards/audit"))
        (tmp_path / "runs/mine").rename(tmp_path / "runs/ladder")
        terminal.run_all_on(visit.open("/games/cards/training"))

        page = visit.open("/games/loot-survivor/competition")
        expect(page.locator(".empty")).to_be_visible()
        terminal.run_all_on(page)
        expect(page.locator("#submit .command")).to_be_visible()
        terminal.run_all_on(page)
        blanks["HEX"] = server.get("/api/competitions/spring-cup")["commitment"]
        longgame("board", "close", "spring-cup", "--early").check_returncode()
        expect(page.get_by_text("longgame board verify")).to_be_visible()
        terminal.run_all_on(page)

    written = [
        found
        for pattern in (
            "serve/arena/**/*.html",
            "serve/arena/static/js/**/*.js",
            "games/*/ui/**/*.[hj]*",
        )
        for file in SOURCES.glob(pattern)
        for found in re.findall(r"longgame (?:board |entry )?[a-z]+", file.read_text())
    ]
    assert len(written) > 10
    assert [each for each in written if not any(each in line for line in terminal.run)] == []
