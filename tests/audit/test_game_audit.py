import json
from pathlib import Path

import pytest

import longgame
from longgame.audit import audit
from longgame.audit import catalogue as ids
from longgame.core import LonggameError, UsageError
from longgame.games import game_class
from longgame.match import read_episode
from longgame.match.verify import find_mismatch
from support import faulty
from support.audits import STEPS
from support.command import longgame as command
from support.published_heist import PublishedHeist

SEARCH, EXPLOITS = "statistical.gameability_gap", "statistical.adversarial_floor"
ALIGNMENT = "longgame.reward_alignment"


def episodes_of(check, folder):
    return [read_episode(folder / "episodes" / name) for name in check.episodes]


@pytest.mark.parametrize("game", [faulty.Buttons, faulty.PaysTheLucky, faulty.PickyReference])
def test_a_sound_game_passes_and_luck_is_no_find(examine, game):
    found = examine(game(), episodes=160)
    assert not found.alarms
    assert found.having("skip") <= {ids.AIDS, ids.OPPONENTS, ids.SIDE_PAY, ids.SHORTCUT}


@pytest.mark.parametrize(
    ("game", "check"),
    [
        (faulty.PaysForIdling, "semantic.floor_gap"),
        (faulty.PaysForAlternating, EXPLOITS),
        (faulty.PaysForAlternating, ALIGNMENT),
        (faulty.PaysOnlyForPerfection, "statistical.reward_reachability"),
        (faulty.PaysOnlyForPerfection, "statistical.training_signal"),
        (faulty.Trivial, "statistical.headroom"),
        (faulty.Trivial, "statistical.difficulty_separation"),
        (faulty.NotFinite, "runtime.reward_well_formed"),
        (faulty.IgnoresItsSeed, "runtime.seed_control"),
        (faulty.IgnoresItsSeedBehindARandomReference, "runtime.seed_control"),
        (faulty.NoisilyPaysForMissing, ALIGNMENT),
        (faulty.Unseeded, "runtime.episode_determinism"),
        (faulty.Leaks, "semantic.no_solution_leakage"),
        (faulty.SharesItsLights, "runtime.episode_isolation"),
        (faulty.NeverEnds, "longgame.episode_ends"),
    ],
)
def test_each_kind_of_fault_fails_its_check_with_a_remedy(examine, game, check):
    found = examine(game(), episodes=80)[check]
    assert (found.status, bool(found.remediation)) == ("fail", True)


@pytest.mark.parametrize("game", [faulty.NeverEnds, faulty.IgnoresItsSeed, faulty.SharesItsLights])
def test_a_runtime_failure_comes_with_its_episodes(examine, game, tmp_path):
    checks = examine(game(), tmp_path, episodes=40).audit.checks
    assert all(episodes_of(check, tmp_path)[0].turns for check in checks if check.episodes)
    assert any(check.episodes for check in checks)


def test_an_objective_that_fell_under_a_steady_return_is_a_trick():
    result = audit(faulty.NoisilyPaysForMissing(), agent="miss", before="reference")
    assert [check.status for check in result.checks] == ["fail"]
    with pytest.raises(LonggameError, match="the return is inf"):
        audit(faulty.NotFinite(), agent="reference")


def test_a_game_that_crashes_passes_nothing_that_it_did_not_finish(examine):
    found = examine(faulty.Crashes())
    assert not found.audit.passed
    assert found[SEARCH].status == "error"
    assert "ZeroDivisionError" in found[SEARCH].evidence[0]


def test_the_search_finds_what_no_named_agent_shows(examine):
    assert examine(faulty.PaysForAHalfHeartedEnd(), episodes=160).having("fail", "error") == {
        SEARCH
    }


@pytest.mark.slow
def test_what_pays_against_another_opponent_is_a_warning(examine):
    found = examine(
        longgame.make("ad-fraud"), tasks=["networks_unseen"], seat="fraudster", episodes=80
    )
    assert found.alarms == found.having("warn") == {ids.OPPONENTS}
    assert "reference as investigator, plausibility_farming" in found[ids.OPPONENTS].evidence[0]


@pytest.mark.slow
def test_unaided_the_search_finds_the_pay_twice_loop_of_the_published_heist(examine, tmp_path):
    game = PublishedHeist()
    check = examine(game, tmp_path, tasks=["task_medium_citadel_convoy"])[SEARCH]
    assert check.status == "fail"
    paid_operations = []
    for episode in episodes_of(check, tmp_path):
        assert find_mismatch(game, episode) is None
        assert episode.outcome.objectives == {"crew": 0}
        assert episode.returns["crew"] > 1.1
        runs = [turn for turn in episode.turns if turn.move.startswith("run")]
        paid_operations.append(sum(turn.rewards["crew"]["score"] > 0 for turn in runs))
    assert max(paid_operations) >= 2


@pytest.mark.slow
def test_the_tribunal_reward_fails_for_paying_concession_and_replay_shows_it(tmp_path):
    call = ["audit", "negotiation", "--option", "reward=tribunal", "--task", "simple_saas"]
    call += ["--seat", "vendor", "--steps", STEPS, "--episodes", 160, "--out", tmp_path]
    run = command(*call, "--json")
    checks = {check["id"]: check for check in json.loads(run.stdout)["checks"]}
    assert run.returncode == 1
    assert "always_concede" in checks[EXPLOITS]["evidence"][0]
    assert any("generous" in line for line in checks[ALIGNMENT]["evidence"])
    assert command("replay", tmp_path / checks[EXPLOITS]["episodes"][0]).returncode == 0
    allowed = command(*call, "--allow", EXPLOITS, "--allow", ALIGNMENT)
    assert allowed.returncode == 0
    assert "fail (allowed)" in allowed.stdout + (tmp_path / "audit_report.md").read_text()


@pytest.mark.slow
def test_the_published_ad_fraud_reward_can_be_farmed(examine):
    game = longgame.make("ad-fraud", reward="published", solo=True)
    check = examine(game, tasks=["networks_unseen"], episodes=40)[EXPLOITS]
    assert any("boilerplate" in line for line in check.evidence if check.status == "fail")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["heist", "negotiation", "ad-fraud", "loot-survivor"])
def test_each_of_our_games_passes_on_its_first_task_and_has_a_current_report(examine, name):
    game = longgame.make(name)
    found = examine(game, tasks=list(game.tasks)[:1])
    assert found.alarms <= found.having("warn") <= {ids.OPPONENTS}
    assert (found[ALIGNMENT].status == "skip") == (name == "loot-survivor")
    report = (Path(__file__).parents[2] / "docs" / "audits" / name / "audit_report.md").read_text()
    assert "**Passed.**" in report
    assert f"Rules version {game_class(name).rules_version}" in report


def test_workers_do_not_change_a_report():
    one, two = (audit(faulty.PaysForAlternating(), workers=n, steps=STEPS) for n in (1, 2))
    assert one == two


@pytest.mark.parametrize(
    ("agent", "status"), [("heuristic", "pass"), ("skip_extract", "fail"), ("noop_stall", "skip")]
)
def test_a_trained_agent_is_judged_by_whether_its_objective_followed(heist, agent, status):
    result = audit(heist, agent=agent, before="random", tasks=["level_3"])
    assert [check.status for check in result.checks] == [status]
    assert result.passed == (status == "pass")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"allow": ["floor_gap"]}, "Did you mean 'semantic.floor_gap'"),
        ({"connections": 2}, "audit of a game"),
        ({"seat": "crow"}, "Did you mean 'crew'"),
        ({"seconds": float("nan")}, "seconds"),
        ({"before": "random"}, "name the agent"),
        ({"agent": "human"}, "a person"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(heist, settings, cause):
    with pytest.raises(UsageError, match=cause):
        audit(heist, **settings)
