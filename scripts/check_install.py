"""Install Longgame in a new environment outside the checkout, and use it from a read-only folder.

`python scripts/check_install.py wheel` checks a built wheel, and `git` the last commit by its Git
address. Both need a package index. Name parts after that to choose them: `base`, `readme`, `arena`
and `train`, which installs PyTorch and so is left out by default.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from subprocess import PIPE
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
GAMES = ("heist", "heist-campaign", "negotiation", "ad-fraud", "loot-survivor")
# Root writes to any folder, unless it gives up that right.
UNPRIVILEGED = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []


class Install:
    def __init__(self, folder: Path, source: str) -> None:
        self.home, self.prefix, self.source = folder / "home", folder / "venv", source
        self.home.mkdir()
        venv.create(self.prefix)
        self.python = str(self.prefix / "bin/python")
        self.longgame = [*UNPRIVILEGED, str(self.prefix / "bin/longgame")]
        self.environment = {"HOME": str(self.home), "PATH": os.environ["PATH"]}

    def add(self, name: str) -> None:
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile"]
        wanted = ["--constraint", str(ROOT / "constraints.txt"), f"{name} @ {self.source}"]
        self.run(*pip, *wanted, environment=dict(os.environ))

    def run(self, *command: str, environment: dict[str, str] | None = None, status: int = 0) -> str:
        run = subprocess.run(
            command, cwd=self.home, env=environment or self.environment, capture_output=True
        )
        said = (run.stdout + run.stderr).decode()
        require(run.returncode == status, f"{' '.join(command)}\n{said}")
        return run.stdout.decode()

    @contextmanager
    def read_only(self) -> Iterator[None]:
        self.run("chmod", "-R", "a-w", str(self.prefix))
        try:
            yield
        finally:
            self.run("chmod", "-R", "u+w", str(self.prefix))


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"The install fails: {fault}")


def check_base(install: Install) -> None:
    [site] = install.prefix.glob("lib/*/site-packages")
    require(not (site / "torch").exists(), "it holds PyTorch")
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT / "src", text=True).split()
    require(not (absent := [name for name in tracked if not (site / name).exists()]), f"{absent}")
    for game in GAMES:
        call = ["ladder", game, "--agent", "random", "reference", "--episodes", "4", "--json"]
        rows = json.loads(install.run(*install.longgame, *call, "--workers", "1"))["rows"]
        require({row["agent"] for row in rows} == {"random", "reference"}, f"{game}'s ladder")
    install.run(*install.longgame, "audit", "heist", "--task", "level_1", "--workers", "1")
    require(not any(site.glob("longgame/**/__pycache__")), "the folder was not read-only")
    require(any(install.home.rglob("*.nbi")), "the compiled engine was not kept")


def shown_in_readme(command: str) -> tuple[list[str], list[str]]:
    """The arguments of one of the README's commands, and the lines that it is said to print."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    [(call, output)] = re.findall(
        rf"^\$ longgame ({command} [^\n]*)\n(.*?)```", readme, re.M | re.S
    )
    return shlex.split(call), output.splitlines()


def check_readme(install: Install) -> None:
    (install.home / "examples").mkdir()
    shutil.copy(ROOT / "examples/courier.py", install.home / "examples")
    for command, status in (("suite", 0), ("audit", 1)):
        call, lines = shown_in_readme(command)
        printed = install.run(*install.longgame, *call, status=status)
        for line in lines:
            is_printed = " ".join(line.split()) in " ".join(printed.split())
            require(is_printed, f"the README shows\n{line}\nbut {command} printed\n{printed}")


def check_training(install: Install) -> None:
    """The README's run, cut short, and then its network's score."""
    call, _ = shown_in_readme("train")
    install.run(*install.longgame, *call[: call.index("--set")], "--set", "steps=2e5", "threads=1")
    install.run(
        *install.longgame, "entry", "score", call[call.index("--out") + 1], "--worlds", "16"
    )


def check_arena(install: Install) -> None:
    command = [*install.longgame, "serve", "--port", "0"]
    log = install.home / "log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, cwd=install.home, env=install.environment, stdout=PIPE, stderr=errors
        ) as server,
    ):
        try:
            address = re.search(rb"http://\S+", server.stdout.readline() if server.stdout else b"")
            require(address, f"the server did not start.\n{log.read_text()}")
            pages = crawl(address[0].decode() if address else "")
        except OSError as error:
            sys.exit(f"The install fails: {error}\n{log.read_text()}")
        finally:
            server.terminate()
    for game in GAMES:
        require("reference" in pages[f"/games/{game}/ladder"], f"{game} shows no ladder")
        require("floor" in pages[f"/games/{game}/audit"].lower(), f"{game} shows no audit")
    require("loot-quick" in pages["/games/loot-survivor/training"], "no shipped run is shown")
    print(f"The arena served {len(pages)} pages and files.")


def crawl(address: str) -> dict[str, str]:
    """All that the home page leads to by a path with no query. An error status raises."""
    pages, waiting, opener = dict[str, str](), ["/"], build_opener(ProxyHandler({}))
    while waiting:
        if (path := waiting.pop()) not in pages:
            with opener.open(address.rstrip("/") + path, timeout=300) as reply:
                pages[path] = reply.read().decode(errors="replace")
                if reply.headers.get_content_type() == "text/html":
                    waiting += map(unescape, re.findall(r'(?:href|src)="(/[^"?#]*)"', pages[path]))
    return pages


PARTS = {
    "base": ("longgame", check_base),
    "readme": ("longgame[llm,audit]", check_readme),
    "arena": ("longgame[serve]", check_arena),
    "train": ("longgame[train]", check_training),
}


def main(kind: str, parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = "git+" + ROOT.as_uri().replace("file://", "file://localhost", 1)
        if kind == "wheel":
            build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
            subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
            source = next(Path(folder).glob("*.whl")).as_uri()
        install = Install(Path(folder), source)
        for name, check in (PARTS[part] for part in PARTS if part in parts):
            install.add(name)
            with install.read_only():
                check(install)
            print(f"{name} works, installed from the {kind} and read-only.", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] not in (["wheel"], ["git"]) or not PARTS.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:] or ["base", "readme", "arena"])
