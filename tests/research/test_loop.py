import json
import shutil
from dataclasses import replace

import pytest

from longgame import entries
from longgame.core import UsageError
from longgame.loot_learning.formats.checkpoint import write_checkpoint
from longgame.research import research
from longgame.research.ledger import Ledger
from longgame.train import RunError
from support.command import longgame, start_longgame
from support.entries import small_model
from support.server import eventually
from support.studies import BASE, SMOKE_ONLY, treatment

LATE = treatment("idler", "optimiser.learning_rate = 0.000001", "<b>Less</b> | is *more*")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """It is killed in its screen, and is given a new treatment while it runs again."""
    folder = tmp_path_factory.mktemp("research")
    plan, out = folder / "plan.toml", folder / "runs" / "plan"
    plan.write_text(SMOKE_ONLY)
    with start_longgame("research", "plan.toml", "--workers", 1, cwd=folder) as run:
        saved = out / "screen/baseline/1/resume.safetensors"
        eventually(lambda: saved.exists() or run.poll() is not None, seconds=240)
        with pytest.raises(RunError, match="Another process is running a study"):
            research(plan, out)
        run.kill()
        assert "Traceback" not in run.stderr.read()
    before, told = (out / "ledger.jsonl").read_text(), []

    def edit(entry):
        told.append(entry)
        plan.write_text(SMOKE_ONLY + (LATE if len(told) > 1 else "[treatments.half-typed"))

    found = research(plan, out, workers=1, progress=edit)
    assert (out / "ledger.jsonl").read_text().startswith(before)
    return plan, out, found


@pytest.mark.slow
def test_a_gain_climbs_every_rung_and_a_late_treatment_without_one_does_not(study):
    rows = {(row.rung, row.arm): row for row in study[2].rows}
    assert rows["screen", "bolder"].effect.low > 0 < rows["scale", "bolder"].effect.low
    assert rows["smoke", "idler"].kept
    assert (rows["screen", "idler"].seeds, rows["screen", "idler"].kept) == (3, False)
    assert [arm for rung, arm in rows if rung == "scale"] == ["baseline", "bolder"]


@pytest.mark.slow
def test_no_trial_is_counted_twice_and_pairs_share_their_seeds_and_worlds(study):
    runs = [*Ledger(study[1]).find("run")]
    assert len({(run["rung"], run["arm"], run["number"]) for run in runs}) == len(runs) == 19
    assert study[2].steps == 3 * 2048 + 9 * 40_000 + 6 * 50_000 + 16_384

    def seed(run):
        folder = study[1] / run["rung"] / run["arm"] / str(run["number"])
        return json.loads((folder / "run.json").read_text())["settings"]["seed"]

    deals = {(run["rung"], run["number"], run["bank"], seed(run)) for run in runs}
    assert len(deals) == len({deal[2] for deal in deals}) == len({deal[3] for deal in deals}) == 8


@pytest.mark.slow
def test_the_winner_becomes_a_legal_archive_that_has_one_look_at_the_public_banks(study):
    plan, out, found = study
    best = max(Ledger(out).find("run", rung="scale"), key=lambda run: run["xp_adjusted"]["mean"])
    student = Ledger(out).first("run", rung="submit")
    teacher = json.loads((out / student["file"]).with_name("run.json").read_text())[
        "teacher_sha256"
    ]
    assert teacher == best["sha256"]
    assert entries.check(found.archive).sha256 == student["sha256"] == found.public["sha256"]
    assert found.public["mean_xp"] == entries.score(found.archive, worlds=32).mean_xp
    ledger = (out / "ledger.jsonl").read_bytes()
    assert research(plan, out) == found
    later = plan.with_name("later.toml")
    later.write_text(plan.read_text() + treatment("third", "gamma = 0.9"))
    with pytest.raises(UsageError, match="third comes too late"):
        research(later, out)
    assert (out / "ledger.jsonl").read_bytes() == ledger


@pytest.mark.slow
def test_the_report_needs_only_the_ledger_and_keeps_text_as_text(study, tmp_path):
    shutil.copy(study[1] / "ledger.jsonl", tmp_path)
    assert longgame("report", tmp_path).returncode == 0
    text = (tmp_path / "report.md").read_text()
    effect = next(
        row.effect for row in study[2].rows if (row.rung, row.arm) == ("screen", "bolder")
    )
    assert f"{effect.low:+.1f} to {effect.high:+.1f}" in text
    assert r"\<b\>Less\</b\> \| is \*more\*" in text
    assert (tmp_path / "report.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.008", "0.009", "In bolder, optimiser.learning_rate was 0.008.*Give it a new name"),
        ("worlds = 256", "worlds = 128", "In baseline, worlds was 256.*new folder"),
        ("40_000", "41_000", "In screen, steps was 40000"),
        ('baseline = "', 'seed = 1\nbaseline = "', "another seed"),
    ],
)
def test_what_has_been_measured_cannot_be_redefined(study, old, new, cause, tmp_path):
    (tmp_path / "plan.toml").write_text(study[0].read_text().replace(old, new))
    with pytest.raises(UsageError, match=cause):
        research(tmp_path / "plan.toml", study[1])


def test_the_budget_bounds_a_study_and_a_broken_treatment_does_not_stop_it(tmp_path):
    model = small_model("lg_features_v1")
    huge = replace(model, tensors={name: 1e30 * each for name, each in model.tensors.items()})
    (tmp_path / "huge").write_bytes(write_checkpoint(huge))
    broken = treatment("broken", "start = 'huge'")
    (tmp_path / "plan.toml").write_text(f"max_steps = 10_000\n{BASE}{broken}")
    run = longgame("research", "plan.toml", "--workers", 1, "--json", cwd=tmp_path)
    assert run.returncode == 1
    assert "max_steps has no room for screen/baseline/0" in run.stderr
    found = json.loads(run.stdout)
    assert found["steps"] == 2 * 2048
    assert [row["reason"][:10] for row in found["rows"]] == ["It learns.", "It failed."]
