"""Install Longgame in a new environment outside the checkout, and use it from a read-only folder.

`python scripts/check_install.py wheel` checks a built wheel, and `git` the last commit by its Git
address. Both need a package index.
"""

import json
import os
import re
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

    def run(self, *command: str, environment: dict[str, str] | None = None) -> str:
        run = subprocess.run(
            command, cwd=self.home, env=environment or self.environment, capture_output=True
        )
        require(run.returncode == 0, f"{' '.join(command)}\n{(run.stdout + run.stderr).decode()}")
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


def main(kind: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = "git+" + ROOT.as_uri().replace("file://", "file://localhost", 1)
        if kind == "wheel":
            build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
            subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
            source = next(Path(folder).glob("*.whl")).as_uri()
        install = Install(Path(folder), source)
        for name, check in (("longgame", check_base), ("longgame[serve]", check_arena)):
            install.add(name)
            with install.read_only():
                check(install)
            print(f"{name} works, installed from the {kind} and read-only.")


if __name__ == "__main__":
    if sys.argv[1:] not in (["wheel"], ["git"]):
        sys.exit(__doc__)
    main(sys.argv[1])
