"""The manual's table of limits, held to the code."""

import json
import os
import re
import subprocess
import sys

import pytest

from longgame.agents.language.transport import MAX_REPLY_BYTES
from longgame.serve.arena import result_index
from longgame.serve.batch_writer import MAX_WAITING_BYTES
from longgame.serve.schemas import MAX_LANES
from longgame.serve.settings import ServerSettings
from support.command import TESTS, python_path
from support.overstepping import CASES

PAGE = (TESTS.parent / "docs/limits.md").read_text().partition("## Typed input")[0]
ROWS = dict(re.findall(r"^\| ([^*|][^|]*) \| ([^|]+) \|", PAGE, re.M)[1:])
SETTINGS = ServerSettings().limits.model_dump() | ServerSettings().worker.model_dump()
NEED_A_SERVER = {
    "A reply from a model's server": MAX_REPLY_BYTES >> 20,
    "Agents in a race": MAX_LANES,
    "Finished episodes that wait for the database": MAX_WAITING_BYTES >> 20,
    "A ladder or an audit that the arena shows": result_index.MOST_BYTES >> 20,
}
"""These and the settings are overstepped where their servers are tested."""


def number_in(what):
    return ROWS[what].split()[0].replace(",", "")


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    command = [sys.executable, "-m", "support.overstepping", tmp_path_factory.mktemp("limits")]
    environment = os.environ | {"PYTHONPATH": python_path(), "OMP_NUM_THREADS": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.parametrize("what", CASES)
def test_input_past_a_limit_is_refused_with_it_under_a_cap_on_memory_and_time(what, refusals):
    limit = number_in(what) if ROWS[what][0].isdecimal() else "this machine has"
    assert re.search(rf"\b{limit}\b", refusals[what].replace(",", "")), refusals[what]
    assert len(refusals[what]) < 600


@pytest.mark.parametrize("what", sorted(ROWS.keys() - CASES.keys()))
def test_a_servers_limit_is_as_the_table_says(what):
    setting = re.search(r"`(\w+)`", what)
    assert int(number_in(what)) == (SETTINGS[setting[1]] if setting else NEED_A_SERVER[what])


def test_every_limit_that_can_be_set_is_in_the_table():
    assert {
        name for name in ServerSettings().limits.model_dump() if f"`{name}`" not in PAGE
    } == set()
