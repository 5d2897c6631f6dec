import json

import pytest

from longgame.core import UsageError
from longgame.loot_learning.formats.sources import open_source
from longgame.research import ResearchError, research
from longgame.research.ledger import Ledger
from longgame.research.plan import read_plan
from support.studies import SMOKE_ONLY, treatment

FORKED = SMOKE_ONLY + "\n[fork]\nsteps = 4096\nworlds = 32\n"


def weights(file):
    return {name: array.tobytes() for name, array in open_source(file).model.tensors.items()}


@pytest.mark.slow
def test_every_arm_starts_from_the_one_checkpoint_that_was_scored(tmp_path):
    plan, out = tmp_path / "plan.toml", tmp_path / "study"
    plan.write_text(FORKED)
    found = research(plan, out, until="smoke", workers=1)
    assert [(row.rung, row.arm) for row in found.rows] == [
        ("fork", "baseline"),
        ("smoke", "baseline"),
        ("smoke", "bolder"),
    ]
    assert found.steps == 4096 + 2 * 2048
    assert "## Fork: 4,096 steps" in (out / "report.md").read_text()
    fork, *runs = Ledger(out).find("run")
    for run in runs:
        folder = out / "smoke" / run["arm"] / "0"
        start = json.loads((folder / "run.json").read_text())["settings"]["start"]
        assert start == str((out / fork["file"]).resolve())
        assert weights(min(folder.glob("checkpoints/step_*"))) == weights(start)
        assert weights(out / run["file"]) != weights(start)
    assert research(plan, out, until="smoke", workers=1) == found

    (out / fork["file"]).write_bytes((out / runs[1]["file"]).read_bytes())
    with pytest.raises(ResearchError, match="not the file that was scored"):
        research(plan, out, until="screen", workers=1)
    plan.write_text(SMOKE_ONLY)
    with pytest.raises(UsageError, match=r"In fork, steps was 4096.*new folder"):
        research(plan, out)


def test_a_study_that_began_without_a_fork_cannot_gain_one(tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text("max_steps = 1\n" + SMOKE_ONLY)
    research(plan, tmp_path / "study", workers=1)
    plan.write_text(FORKED)
    with pytest.raises(UsageError, match=r"In baseline, fork.steps was the default"):
        research(plan, tmp_path / "study")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FORKED + treatment("wider", "network.hidden_dim = 128"), "In wider: a forked arm"),
        (FORKED + treatment("other", "start = 'champion'"), "In other: a forked arm"),
        (FORKED + "step = 1", "fork.step.*fork.steps"),
    ],
)
def test_an_arm_that_cannot_be_forked_is_refused(tmp_path, text, cause):
    (tmp_path / "plan.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_plan(tmp_path / "plan.toml")
