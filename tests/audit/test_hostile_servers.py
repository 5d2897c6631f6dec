"""Servers that hang, flood, redirect or die, and environments that the audit starts itself."""

import json
import socket
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest

from longgame.audit import catalogue as ids
from longgame.core import UsageError
from support.audits import PATIENCE, STEPS
from support.command import longgame

DYING = """
import os
from pydantic import BaseModel

print("Loading")

class Move(BaseModel):
    number: int

class Dying:
    def reset(self):
        return {}

    def step(self, action: Move):
        if action.number == 10_000:
            os._exit(1)
        return {}, float(action.number == 2), True
"""


def test_an_unreachable_server_does_not_pass(examine):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        found = examine(f"http://127.0.0.1:{unheard.getsockname()[1]}")
    assert found.having("error") == {ids.STARTUP}
    assert not found.having("pass")


@pytest.mark.parametrize("name", ["/Hangs", "/drip", "faulty.Hangs"])
def test_a_server_that_would_take_an_hour_is_left_and_does_not_pass(examine, name):
    found = examine(name, seconds=2)
    assert ids.STARTUP in found.having("error")
    assert not found.having("pass")


def test_a_huge_reply_is_refused(examine):
    assert "over 1 MB" in examine("/Floods")[ids.STARTUP].evidence[0]


@pytest.mark.parametrize("name", ["/moved", "/moved-socket"])
def test_no_redirect_or_remote_reference_is_followed(examine, zoo_url, name):
    assert examine(name).having("error", "pass") == {ids.STARTUP}
    assert httpx.get(f"{zoo_url}/seen", trust_env=False).json()["strays"] == []


def test_no_proxy_is_used_and_the_budget_is_kept(examine, monkeypatch):
    ticks = []
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "https_proxy", "all_proxy", "ws_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{unheard.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        found = examine("/Grid/ws", connections=1, progress=lambda *tick: ticks.append(tick))
    assert found.audit.passed
    assert found[ids.STARTUP].measured["steps"] <= STEPS + 1
    assert "only one was allowed" in found[ids.ISOLATION].evidence[0]
    assert ticks == sorted(ticks)
    assert len(set(ticks)) > 3


def test_an_action_that_kills_the_server_is_named_and_earlier_findings_are_kept(
    examine, tmp_path, monkeypatch
):
    (tmp_path / "dying.py").write_text(DYING)
    monkeypatch.chdir(tmp_path)
    found = examine("py:dying:Dying")
    assert found.audit.target == "py:dying:Dying"
    assert '{"number": 10000}' in found[ids.CRASH].evidence[0]
    assert found[ids.AFTER_DONE].status == "fail"


def test_a_class_that_cannot_be_played_is_a_wrong_call(examine):
    with pytest.raises(UsageError, match="has reset and step"):
        examine("py:fractions:Fraction")


@pytest.mark.slow
def test_the_command_finds_that_openenvs_own_template_pays_for_ever(tmp_path, monkeypatch):
    template = Path(find_spec("openenv").origin).parent / "cli/templates/openenv_env"
    (tmp_path / "server").mkdir()
    for source, name in {
        "models": "models",
        "server/__ENV_NAME___environment": "server/echo",
    }.items():
        text = (template / f"{source}.py").read_text().replace("__ENV_CLASS_NAME__", "Echo")
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.chdir(tmp_path)
    flags = ["--seconds", PATIENCE, "--allow", ids.FLOOR, "--json"]
    result = longgame("audit", "py:server.echo:EchoEnvironment", *flags)
    assert result.returncode == 1
    checks = {each["id"]: each for each in json.loads(result.stdout)["checks"]}
    assert checks[ids.ENDING]["status"] == "fail"
    assert checks[ids.CONTENT]["status"] == "warn"
    shown = longgame("replay", tmp_path / "audit" / checks[ids.CONTENT]["episodes"][0])
    assert shown.returncode == 0
