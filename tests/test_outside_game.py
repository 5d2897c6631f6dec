"""The example's package, installed by pip, gets the whole loop with no change to Longgame."""

import json
import subprocess
import sys

import pytest

from longgame import make
from longgame.audit.catalogue import EXPLOITS, FLOOR
from longgame.conformance import check_game
from support.command import TESTS, longgame
from support.server import serving


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    install += ["--no-build-isolation", "--target", folder, TESTS.parent / "examples/house_sale"]
    subprocess.run(install, check=True, capture_output=True)
    return folder


def test_it_conforms(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    statuses = {check.id: check.status for check in check_game(make("house-sale"))}
    assert {name for name, status in statuses.items() if status != "pass"} == {"batched_door"}


def test_its_ladder_finds_the_known_worth_of_best_play(site):
    run = longgame(
        "ladder", "house-sale", "--task", "quick", "--episodes", 2000, "--json", path=[site]
    )
    price = {row["agent"]: row["objective"] for row in json.loads(run.stdout)["rows"]}
    # With four uniform offers, backward induction gives 0.742 of the range.
    assert price["random"]["high"] < price["reference"]["low"] < 74.4 < price["reference"]["high"]


@pytest.mark.slow
def test_its_audit_passes(site, tmp_path):
    call = ["audit", "house-sale", "--steps", 5000, "--workers", 1, "--out", tmp_path, "--json"]
    run = longgame(*call, path=[site])
    statuses = {check["id"]: check["status"] for check in json.loads(run.stdout)["checks"]}
    assert run.returncode == 0, run.stdout
    assert statuses[FLOOR] == statuses[EXPLOITS] == "pass"


def test_it_is_served_over_openenv(site):
    with serving(site) as server, server.env("house-sale") as env:
        offer = env.reset(seed=3).observation["view"]["offer"]
        result = env.step({"move": "sell"})
    assert (result.done, result.reward) == (True, offer / 100)
