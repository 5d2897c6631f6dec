"""Every command that a page prints works as it stands, one after another, in a fresh clone."""

import re
import shlex
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from longgame.games import game_names
from support.browser import visiting
from support.clone import fresh_clone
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
PAGES = ("serve/arena/templates", "serve/arena/static/js", "games/**/ui")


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
        done = longgame(
            *shlex.split(f"{line} {more}")[1:], cwd=folder, path=[folder, folder / "src"]
        )
        # An audit that has found a fault has worked.
        has_failed = " audit " in line and "The report is" in done.stdout
        assert done.returncode == 0 or has_failed, (line, done.stderr)
        if " issue " in line:
            self.blanks["TOKEN"] = done.stdout.split()[0]
        return done.stdout


def written_in(package):
    """The fixed words and the flags of each command in the pages' sources."""
    for file in (f for pages in PAGES for f in package.glob(f"{pages}/**/*")):
        if file.suffix in (".html", ".js"):
            text = file.read_text()
            for words, rest in re.findall(r"(longgame (?:board |entry )?[a-z]+)(.*)", text):
                yield {*words.split(), *re.findall(r"--[a-z]+", rest)}


@pytest.mark.parametrize("has_git", [True, False])
def test_a_clone_has_the_edits_and_none_of_the_run_data(tmp_path, has_git):
    root = tmp_path / "tree"
    for name in ("runs/a.json", "src/runs/b.json", "src/dist/c", "gone"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("old")
    (root / ".gitignore").write_text("/runs/\ndist/\n")
    if has_git and shutil.which("git"):
        for command in (["init", "-q"], ["add", "."]):
            subprocess.run(["git", *command], cwd=root, check=True)
        (root / "untracked").touch()
    (root / "gone").unlink()
    (root / "src/runs/b.json").write_text("new")
    clone = fresh_clone(tmp_path / "clone", root)
    assert {file.name for file in clone.rglob("*") if file.is_file()} == {".gitignore", "b.json"}
    assert (clone / "src/runs/b.json").read_text() == "new"


@pytest.mark.slow
def test_every_printed_command_works(browser, tmp_path, monkeypatch):
    clone = fresh_clone(tmp_path)
    assert not (clone / "runs").exists()
    (clone / "src/longgame/serve/arena/static/here.txt").write_text("the clone")
    monkeypatch.setenv("XDG_DATA_HOME", str(clone / "data"))
    with (
        serving(clone, "limits.review_seconds = 0.01", path=[clone / "src"]) as server,
        visiting(browser, server.url) as visit,
        mock_model(QUITS) as mock,
    ):
        assert server.http.get("/static/here.txt").text == "the clone"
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
            terminal.run_all_on(visit.open(f"/games/{name}/ladder"))
            assert f"own/ladder-{name}-" in server.http.get(f"/games/{name}/ladder").text
        terminal.run_all_on(visit.open("/games/cards/audit"))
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

    written, run = list(written_in(clone / "src/longgame")), [set(x.split()) for x in terminal.run]
    assert len(written) > 10
    assert [words for words in written if not any(words <= line for line in run)] == []
