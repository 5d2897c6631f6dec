"""What a fresh clone of this tree would hold, uncommitted edits included. It needs no Git."""

import shutil
import subprocess
from fnmatch import fnmatch
from pathlib import Path

from support.command import TESTS

CACHES = (".pyc", ".nbi", ".nbc")


def _not_ignored(root):
    """It knows the forms that our `.gitignore` uses: a name, anywhere or only at the top."""
    rules = [line.removesuffix("/") for line in (root / ".gitignore").read_text().split()]

    def walk(folder):
        for path in folder.iterdir():
            names = [path.name, f"/{path.name}"][: 1 + (folder == root)]
            if not any(fnmatch(name, rule) for name in names for rule in (*rules, ".git")):
                yield from walk(path) if path.is_dir() else [path.relative_to(root)]

    return list(walk(root))


def tracked(root):
    if shutil.which("git") and (root / ".git").exists():
        listed = subprocess.run(["git", "ls-files", "-z"], cwd=root, capture_output=True, text=True)
        if listed.returncode == 0 and listed.stdout:
            return [Path(name) for name in listed.stdout.split("\0") if (root / name).is_file()]
    return _not_ignored(root)


def fresh_clone(folder, root=TESTS.parent):
    """Compiled code comes too, only to save a minute: it counts only if it matches its source."""
    for file in tracked(root):
        compiled = (root / file).parent.glob(f"__pycache__/{file.stem}.*")
        for each in (root / file, *(cache for cache in compiled if cache.suffix in CACHES)):
            copy = folder / each.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(each, copy)
    return folder
