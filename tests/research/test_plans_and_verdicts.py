from pathlib import Path

import pytest

from longgame.core import UsageError
from longgame.research import ResearchError, research
from longgame.research.ledger import Ledger
from longgame.research.plan import RUNGS, SHIPPED, read_plan
from longgame.research.rungs import compare, distillation, missing_trials, new_verdicts, winning_run
from longgame.train import train
from support.studies import BASE, SMOKE_ONLY, treatment

STUDENT = 'baseline = "loot-distil"\n[settings]\n'


def runs(*means, truncated=0):
    return [{"xp": {"mean": mean, "low": mean - 1}, "truncated": truncated} for mean in means]


@pytest.mark.parametrize(
    ("treated", "kept", "reason"),
    [
        (runs(305, 354, 406), True, "It gains."),
        (runs(390, 349, 401), False, "No clear effect."),
        (runs(295, 346, 394), False, "It loses."),
        (runs(305, 354, 406, truncated=1), False, "3 of its games were truncated."),
    ],
)
def test_a_small_gain_on_every_seed_is_kept_and_a_large_one_on_a_lucky_seed_is_not(
    treated, kept, reason
):
    verdict = compare(treated, runs(300, 350, 400))
    assert (verdict["kept"], verdict["reason"]) == (kept, reason)


def test_an_effects_interval_is_students_over_the_seeds():
    effect = compare(runs(305, 354, 406), runs(300, 350, 400))["effect"]
    assert [*effect.values()] == pytest.approx([5, 5 - 4.3027 / 3**0.5, 5 + 4.3027 / 3**0.5], 1e-4)


def test_a_gain_is_judged_without_the_luck_of_the_worlds():
    def less_luck(raw, means):
        return [run | {"xp_adjusted": {"mean": x}} for run, x in zip(raw, means, strict=True)]

    raw, baseline = runs(310, 345, 404), runs(300, 350, 400)
    assert compare(raw, baseline)["reason"] == "No clear effect."
    verdict = compare(less_luck(raw, [304, 355, 403]), less_luck(baseline, [301, 351, 400]))
    assert (verdict["reason"], verdict["effect"]["mean"]) == ("It gains.", pytest.approx(10 / 3))


def test_only_the_top_two_are_scaled_and_a_gain_that_fails_there_does_not_win(tmp_path):
    gains = {"baseline": 0, "small": 5, "first": 30, "second": 20, "broken": None, "dull": -295}
    added = (treatment(name, f"clip = 0.{3 + at}") for at, name in enumerate([*gains][1:]))
    (tmp_path / "plan.toml").write_text(BASE + "".join(added))
    plan, ledger = read_plan(tmp_path / "plan.toml"), Ledger(tmp_path)
    ledger.add("opening", {"format_version": 1})
    while due := missing_trials(plan, ledger, RUNGS):
        trial = due[-1]
        gain = -1 if (trial.rung, trial.arm) == ("scale", "first") else gains[trial.arm]
        result = {"failure": "Diverged."} if gain is None else runs(300 + trial.number + gain)[0]
        ledger.add("run", trial.key | result)
        for verdict in [*new_verdicts(plan, ledger)]:
            ledger.add("verdict", verdict)
    arms = {rung: {run["arm"] for run in ledger.find("run", rung=rung)} for rung in RUNGS}
    assert arms["screen"] == {"baseline", "small", "first", "second"}
    assert arms["scale"] == {"baseline", "first", "second"}
    assert ledger.first("verdict", arm="broken")["reason"] == "It failed. Diverged."
    winner = winning_run(plan, ledger)
    assert (winner["rung"], winner["arm"], winner["number"]) == ("scale", "second", 2)


def test_an_edited_ledger_is_refused_and_one_saved_on_windows_is_not(tmp_path):
    ledger = Ledger(tmp_path)
    for fields in ({"format_version": 1}, {"xp": 300.5}, {"xp": 310}):
        ledger.add("run", fields)
    text = ledger.path.read_text()
    ledger.path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Ledger(tmp_path).entries == ledger.entries
    lines = text.splitlines(keepends=True)
    for edited, cause in (
        (text.replace("300.5", "400.5"), "line 2: This line was changed"),
        (lines[0] + lines[2], "line 2"),
        (text.replace('"format_version": 1', '"format_version": 2'), "format version 2"),
    ):
        ledger.path.write_text(edited)
        with pytest.raises(ResearchError, match=cause):
            Ledger(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMOKE_ONLY.replace("[screen]", "[Screen]"), "Did you mean 'screen'"),
        (SMOKE_ONLY.replace("least_xp", "leastxp"), "Did you mean 'smoke.least_xp'"),
        (SMOKE_ONLY.replace("hypothesis", "hypotesis"), "treatments.bolder.hypothesis"),
        (BASE + treatment("a", "gama = 0.9"), "In a: .*Did you mean 'gamma'"),
        (BASE + treatment("a", "steps = 5"), "In a: The loop sets steps"),
        (BASE + treatment("a", "gamma = 1"), "a has the same settings as baseline"),
        (BASE + treatment("a", "start = 'gone.zip'"), "In a: gone.zip: There is no such file"),
        (BASE + treatment('"../up"', "gamma = 0.9"), "cannot name a treatment"),
        (BASE + treatment("gamma-0.99", "gamma = 0.99"), "'gamma-0.99' cannot name .* a dot"),
        (BASE + treatment("a", "sharpness = 4"), "In a: Only .* can be sharpened"),
        (STUDENT + "teacher = 'refrence'", "In baseline: .*Did you mean 'reference'"),
        (STUDENT + "teacher = 'search:rolouts=4'", "Did you mean 'rollouts'"),
        (STUDENT + "teacher = 'human'", "A person cannot teach"),
        (STUDENT + "first.recipe = 'loot-quick'", "The loop sets first.recipe"),
        ('baseline = "loot-entry"', "set first.recipe = false"),
        (BASE + "recipe = 'loot-quick'", "In submit.recipe: loot-quick does not distil"),
        (BASE.replace("[screen]", "[screen]\nseeds = 1"), "screen.seeds"),
        ('baseline = "heist-ppo"', "trains no Loot Survivor network"),
        ("", "baseline: Field required"),
    ],
)
def test_a_bad_plan_is_refused_before_a_folder_is_made(text, cause, tmp_path):
    (tmp_path / "plan.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        research(tmp_path / "plan.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_recipe_of_two_stages_serves_with_another_teacher(tmp_path):
    text = 'baseline = "loot-entry"\nsubmit.recipe = "loot-student"\n'
    (tmp_path / "plan.toml").write_text(text + "settings.first.recipe = false")
    plan = read_plan(tmp_path / "plan.toml")
    assert plan.arms["baseline"].settings.first == {}
    student = distillation(plan, tmp_path / "winner", "0" * 64).settings
    assert (student.first, student.teacher) == ({}, f"entry:{tmp_path / 'winner'}")
    assert (student.network.wired, student.sharpness) == (True, 4)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_saved_on_windows_is_the_same_plan(encoding, tmp_path):
    (tmp_path / "clean.toml").write_text(SMOKE_ONLY)
    (tmp_path / "rough.toml").write_bytes(SMOKE_ONLY.replace("\n", "\r\n").encode(encoding))
    assert read_plan(tmp_path / "rough.toml") == read_plan(tmp_path / "clean.toml")


@pytest.mark.parametrize("name", [path.stem for path in SHIPPED.glob("*.toml")])
def test_each_shipped_plan_has_treatments(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # One plan's teacher is a run of another's.
    tiny = {"steps": 64, "worlds": 8, "group_size": 8, "minibatch": 8, "evaluation_worlds": 8}
    train("loot-quick", "runs/teacher-ideas/screen/baseline/0", tiny)
    assert len(read_plan(name).arms) > 1


def test_the_arms_of_the_example_share_a_start_and_differ_by_the_build(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    baseline, forced = (
        arm.settings for arm in read_plan("examples/second_weapon.toml").arms.values()
    )
    assert baseline.start == forced.start == "checkpoints/loot-teacher"
    assert baseline.build.gear != forced.build.gear == "second-weapon"
