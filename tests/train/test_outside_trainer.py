"""The manual's trainer, installed by pip, trains with no change to Longgame."""

import json
import re
import subprocess
import sys

import pytest

from support.command import TESTS, longgame

PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "picker"
version = "1"
"""
FAULTY = 'broken = "picker:Missing"\nno-trainer = "picker:PickSettings"\n'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    page = (TESTS.parent / "docs/training.md").read_text().partition("## Your own trainer")[2]
    (source / "picker/recipes").mkdir(parents=True)
    for name, code in re.findall(r"```py\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (source / name).write_text(code)
    entry_points = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    (source / "pyproject.toml").write_text(PROJECT + entry_points + FAULTY)
    for name in ("pick", "loot-tune"):
        (source / f"picker/recipes/{name}.toml").write_text('trainer = "pick-best"')
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    install += ["--no-build-isolation", "--target", site, source]
    subprocess.run(install, check=True, capture_output=True)
    return site


def test_it_trains_by_its_own_recipe_after_a_first_stage(site, tmp_path):
    changes = "first.recipe=pick", "first.agents=reference", "seed=7"
    run = longgame("train", "pick", "--out", tmp_path, "--set", *changes, path=[site])
    assert run.stdout.endswith(f"report {tmp_path}, or play with --agent reference\n"), run.stderr
    first = json.loads((tmp_path / "first/run.json").read_text())["settings"]
    assert (first["agents"], first["seed"]) == ("reference", "7")
    assert longgame("report", tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pick", "--set", "agent=random"], "Did you mean 'agents'"),
        (["pick", "--set", "trainer=broken"], "failed to load"),
        (["pick", "--set", "trainer=no-trainer"], "is not a Trainer"),
        (["loot-tune"], "could be"),
        (["loot-quick", "--set", "first.recipe=pick"], "trains no Loot Survivor network"),
    ],
)
def test_a_refusal_names_its_cause(site, arguments, cause):
    run = longgame("train", *arguments, "--show", path=[site])
    assert run.returncode == 2
    assert cause in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("recipe", ["pick", "loot-entry", "heist-ppo"])
def test_showing_a_recipe_imports_no_training_code(site, recipe, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    run = longgame("train", recipe, "--show", path=[site])
    imported = set(re.findall(r"\| +(\S+)$", run.stderr, re.MULTILINE))
    assert "trainer = " in run.stdout
    assert "pydantic" in imported
    assert not imported & {"torch", "numba", "longgame.evaluate"}
