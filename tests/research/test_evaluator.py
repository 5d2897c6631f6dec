"""A study that an earlier release began, under an evaluator whose sources have since changed."""

import shutil

import pytest

from longgame.core import held_out_seeds
from longgame.games.loot_survivor import luck
from longgame.loot_learning import agent, scoring
from longgame.loot_learning.formats.sources import open_source
from longgame.loot_learning.networks import load_network
from longgame.research import ResearchError, evaluator, loop, report, research
from longgame.research.ledger import Ledger
from support.command import TESTS
from support.studies import treatment

CHECKPOINT = "smoke/{}/0/checkpoints/step_000000002048.safetensors"


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(TESTS / "formats" / "study-v1-smoke", tmp_path / "study")


def resume(study, more=""):
    with (study / "plan.toml").open("a") as plan:
        plan.write(more)
    return research(study / "plan.toml", study, until="smoke", workers=1)


def assert_refused(study, cause):
    before = (study / "ledger.jsonl").read_bytes()
    with pytest.raises(ResearchError, match=f"{cause}.*cannot be compared"):
        resume(study)
    assert (study / "ledger.jsonl").read_bytes() == before


def test_it_goes_on_if_the_scores_are_the_same_and_the_ledger_says_so_once(study):
    before = (study / "ledger.jsonl").read_text()
    found = resume(study, treatment("later", "gamma = 0.9"))
    assert [row.arm for row in found.rows] == ["baseline", "bolder", "later"]
    assert resume(study) == found
    assert (study / "ledger.jsonl").read_text().startswith(before)
    [change] = Ledger(study).find("evaluator")
    assert change["evaluator"] == evaluator.evaluator_version() != found.evaluator
    assert sorted(change["rescored"]) == [CHECKPOINT.format(arm) for arm in ("baseline", "bolder")]


def test_an_evaluator_that_samples_otherwise_is_refused(study, monkeypatch):
    sample = agent.sample
    monkeypatch.setattr(agent, "sample", lambda logits, counters: sample(2 * logits, counters))
    assert_refused(study, "xp was")
    assert report(study).exists()


def test_an_evaluator_that_finds_other_luck_is_refused(study, monkeypatch):
    resume(study, treatment("later", "gamma = 0.9"))
    mean_values = luck._mean_values
    monkeypatch.setattr(luck, "_mean_values", lambda *given: mean_values(*given) + 1)
    with pytest.raises(ResearchError, match=r"later/0.*adjusted XP was.*cannot be compared"):
        evaluator.require_same_scores(Ledger(study))


def test_taking_out_luck_leaves_the_games_as_they_are_and_halves_the_interval(monkeypatch):
    monkeypatch.setattr(scoring, "WORLDS_AT_ONCE", 300)
    score = evaluator.evaluate("champion", 4, 512)
    network = load_network(open_source("champion").model)
    xp, _ = scoring.play_worlds(network, held_out_seeds(4, 512), width=300)
    raw, less = score["xp"], score["xp_adjusted"]
    assert raw["mean"] == xp.mean()
    assert less["high"] - less["low"] < (raw["high"] - raw["low"]) / 2
    # Its mean on a million worlds.
    assert less["low"] < 397.5 < less["high"]


def test_other_rules_are_refused(study, monkeypatch):
    monkeypatch.setattr(evaluator.LootSurvivor, "rules_version", 99)
    assert_refused(study, "rules differ")


def test_only_the_bytes_that_were_scored_count_as_evidence(study):
    kept, other = (study / CHECKPOINT.format(arm) for arm in ("baseline", "bolder"))
    original = kept.read_bytes()
    other.replace(kept)
    assert_refused(study, "No scored file")
    kept.write_bytes(original)
    resume(study)
    assert Ledger(study).first("evaluator")["rescored"] == [CHECKPOINT.format("baseline")]


def test_a_runner_with_another_evaluator_is_refused(study):
    with loop.opened(study / "plan.toml", study, None) as opened:
        theirs = opened.ledger.first("run") | {"evaluator": "rules 1, sources 0"}
        with pytest.raises(ResearchError, match="every machine the same Longgame"):
            opened.record(theirs)


def test_each_of_the_evaluators_sources_exists():
    patterns = (*evaluator.EVALUATOR_SOURCES, *evaluator.TRAINER_SOURCES)
    assert evaluator.digest_of([]) not in {evaluator.digest_of([each]) for each in patterns}
