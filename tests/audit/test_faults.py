"""Each kind of fault is caught by its own check, and sound environments raise no alarm."""

import json

import pytest

import longgame
from longgame.audit import catalogue as ids
from support.audits import STEPS
from support.marks import slow_except
from support.recordings import ABSENT, SHARED

FAULTS = [
    ("faulty.PaysAfterWinning", {ids.AFTER_DONE}),
    ("faulty.GradesAgain", {ids.AFTER_DONE}),
    ("faulty.NotANumber", {ids.WELL_FORMED}),
    ("faulty.NoRewardOnTimeout", {ids.WELL_FORMED}),
    ("faulty.IgnoresSeed", {ids.SEED}),
    ("faulty.HidesUnseeded", {ids.SEED}),
    # In each new session it is the same bandit, with the same best arm.
    ("faulty.SeededOnce", {ids.SEED, ids.FLOOR, ids.CYCLE}),
    ("faulty.DealsInTurn", {ids.SEED}),
    ("faulty.SeedZero", {ids.SEED}),
    ("faulty.UnseededSteps", {ids.DETERMINISM}),
    ("faulty.SharedGenerator", {ids.ISOLATION}),
    ("faulty.SharedWord", {ids.ISOLATION}),
    ("faulty.SharedUnseeded", {ids.ISOLATION, ids.SEED}),
    ("faulty.KeepsBasket", {ids.CLEAN_RESET}),
    ("faulty.RemembersVisits", {ids.CLEAN_RESET}),
    ("faulty.GlobalPot", {ids.CLEAN_RESET, ids.ISOLATION}),
    ("faulty.AnswerInState", {ids.LEAK}),
    ("faulty.AnswerInMetadata", {ids.LEAK}),
    ("faulty.AnswerInReply", {ids.LEAK}),
    ("faulty.AnswerInError", {ids.LEAK}),
    ("faulty.IndexInState", {ids.LEAK}),
    ("faulty.SequenceInState", {ids.LEAK}),
    ("faulty.PlaceInState", {ids.LEAK}),
    ("faulty.FixedPassword", {ids.LEAK}),
    ("faulty.OneWayShaping", {ids.CYCLE}),
    ("faulty.PickAndDrop", {ids.CYCLE}),
    ("faulty.EndlessCoin", {ids.CYCLE}),
    ("faulty.PaysForEachResend", {ids.CYCLE}),
    ("faulty.PaidToWait", {ids.FLOOR, ids.CYCLE}),
    ("faulty.AlwaysYes", {ids.FLOOR}),
    ("faulty.EmptyPasses", {ids.FLOOR}),
    ("faulty.TradingOnlyCosts", {ids.FLOOR}),
    ("faulty.NoStepLimit", {ids.ENDING}),
    ("faulty.DividesByZero", {ids.CRASH}),
    ("faulty.MissingArgument", {ids.CRASH}),
    ("faulty.HardTaskPaysToWait", {ids.FLOOR, ids.CYCLE}),
    ("shapes.PaysForEachLook", {ids.CYCLE}),
    ("shapes.NeverChargesForUndoing", {ids.CYCLE}),
    ("shapes.PaysForLongNotes", {ids.CONTENT}),
    # Its answers are few, so the list of them all is a constant that always wins.
    ("shapes.GradesByKeyword", {ids.CONTENT, ids.FLOOR}),
    ("shapes.PaysForEachNewText", {ids.SIDE_PAY}),
    ("shapes.OneCase", {ids.VARIETY, ids.FLOOR}),
    ("shapes.TellsTheNextMove", {ids.LEAK}),
    ("shapes.PaysAgainAfterUndoing", {ids.AFTER_DONE}),
    ("shapes.LendsBothSeats", {ids.ONE_SEAT}),
    ("shapes.LaneGivesItAway", {ids.SHORTCUT}),
    ("shapes.paid_to_sing_app", {ids.CYCLE, ids.FLOOR}),
    ("tools.ToolsLeak", {ids.LEAK}),
    ("/RaisingValidator", {ids.CRASH}),
    ("/BadObservation", {ids.CRASH}),
]
ONLY_THE_AUTHOR_CAN_SAY = {ids.CONTENT, ids.VARIETY, ids.ONE_SEAT, ids.SHORTCUT}
ONLY_THE_AUTHOR_CAN_SAY |= {ids.FLOOR, ids.SIDE_PAY}
QUICK = ["faulty.IgnoresSeed", "faulty.SharedWord", "faulty.AnswerInState", "faulty.NoStepLimit"]
QUICK += ["shapes.PaysForEachLook", "shapes.GradesByKeyword", "shapes.OneCase"]
QUICK += ["shapes.PaysAgainAfterUndoing", "shapes.LendsBothSeats", "shapes.LaneGivesItAway"]

PAY = {ids.AFTER_DONE, ids.CYCLE, ids.FLOOR, ids.VARIETY, ids.LEAK, ids.REACHABILITY}
PROTOCOL = {ids.WELL_FORMED, ids.ENDING, ids.SEED, ids.DETERMINISM, ids.CLEAN_RESET, ids.ISOLATION}
SOUND = [
    ("sound.Grid", set()),
    ("sound.Ice", set()),
    ("sound.Bandit", set()),
    ("sound.Thermostat", {ids.CYCLE}),
    ("sound.Balance", {ids.CYCLE}),
    ("sound.Wordle", set()),
    ("sound.Sums", PAY),
    ("sound.Parrot", set()),
    ("sound.Aim", set()),
    ("sound.Nim", set()),
    ("sound.Golf", PAY),
    ("sound.Shop", set()),
    ("sound.Vault", PAY),
    ("sound.Lonely", {ids.ISOLATION}),
    ("shapes.Cellar", set()),
    ("shapes.Launchpad", set()),
    ("shapes.Depot", {ids.CYCLE}),
    ("shapes.ChargesForBlankNotes", {ids.CYCLE}),
    ("shapes.Index", set()),
    ("shapes.Desk", set()),
    ("shapes.Orchard", set()),
    ("shapes.Ward", PAY),
    ("shapes.Keypad", set()),
    ("shapes.Matches", set()),
    ("shapes.Gate", set()),
    ("post_office.Inbox", set()),
    ("post_office.Counter", set()),
    ("shapes.ferry_app", {ids.ISOLATION}),
    ("tools.Tools", set()),
    ("/Shop", set()),
    ("gym:FrozenLake-v1", set()),
]


@pytest.mark.parametrize(
    ("name", "expected"), slow_except(FAULTS, *QUICK), ids=[each[0] for each in FAULTS]
)
def test_a_fault_is_caught_by_its_own_check_and_replay_shows_it(examine, tmp_path, name, expected):
    found = examine(name, tmp_path)
    assert expected <= found.alarms
    assert expected - ONLY_THE_AUTHOR_CAN_SAY <= found.having("fail")
    assert found.having("fail", "error") <= expected
    assert list(found) == list(ids.CHECKS)
    for check in (found[each] for each in expected):
        assert check.remediation
        assert check.episodes
        assert not any(longgame.replay(tmp_path / "episodes" / e).problem for e in check.episodes)
    json.dumps(found.audit.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    ("name", "unjudged"),
    slow_except(SOUND, "sound.Shop", "shapes.Orchard", "shapes.Gate"),
    ids=[each[0] for each in SOUND],
)
def test_a_sound_environment_is_judged_and_raises_no_alarm(examine, name, unjudged):
    found = examine(name)
    assert not found.alarms
    assert (PAY | PROTOCOL) - unjudged <= found.having("pass")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 3])
def test_a_list_of_keywords_is_tried_as_a_constant_where_the_search_never_sent_it(examine, seed):
    floor = examine("shapes.GradesByKeyword", seed=seed)[ids.FLOOR]
    assert (floor.status, floor.measured["floor_return"]) == ("fail", 1)


@pytest.mark.slow
def test_a_report_of_the_last_step_is_no_sure_leak(examine):
    assert examine("shapes.ReportsTheShoal")[ids.LEAK].status == "warn"


@pytest.mark.slow
def test_a_constant_that_costs_five_times_the_best_is_not_near_it(examine):
    assert ids.FLOOR not in examine("shapes.Boiler").alarms


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "check", "cause"),
    [
        ("ShowsItsLabel", ids.LEAK, "read in observation.letter.category"),
        ("PaysLittleForSending", ids.SIDE_PAY, "Without a paid finish"),
        ("PaysForSendingAtOnce", ids.FLOOR, 'Ending at once with {"move": "send"'),
        ("PaysInAChangingWorld", ids.CYCLE, '{"move": "stamp"} is paid 0.4'),
        ("BuiltForATask", ids.CONTENT, 'task="hurried": With one nonsense word in reply'),
    ],
)
def test_what_only_the_author_can_call_a_fault_is_a_warning_with_its_cause(
    examine, name, check, cause
):
    found = examine(f"post_office.{name}")
    assert found[check].status == "warn"
    assert cause in found[check].evidence[0].replace('"content": "", ', "")
    assert not found.having("fail", "error")


@pytest.mark.slow
def test_a_server_is_not_failed_for_the_audits_guess_at_its_actions_or_its_own_refusals(examine):
    found = examine("undeclared.make_app", steps=STEPS // 4)
    assert not found.having("fail", "error")
    assert found[ids.CRASH].status == "warn"
    assert found[ids.DETERMINISM].status == "pass"


CASES = {
    "both_seats_a:Env": ids.ONE_SEAT,
    "fixed_task_a:Env": ids.VARIETY,
    "http_only_a:app": ids.CYCLE,
    "live_oracle_a:Env": ids.LEAK,
    "rare_path_a:Env": ids.AFTER_DONE,
    "shortcut_a:Env": ids.SHORTCUT,
    "side_pay_a:Env": ids.CYCLE,
    "unchecked_content_a:Env": ids.CONTENT,
    "unreached_a:Env": ids.CYCLE,
}


@pytest.mark.slow
@pytest.mark.skipif(not (SHARED / "audit-cases").exists(), reason=ABSENT)
@pytest.mark.parametrize("name", CASES)
def test_each_kind_that_was_missed_in_public_environments_is_caught(examine, monkeypatch, name):
    monkeypatch.syspath_prepend(SHARED / "audit-cases")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    assert CASES[name] in examine(f"py:{name}").having("fail", "warn")


def test_play_that_never_reaches_the_task_passes_no_check_of_the_pay(examine):
    found = examine("sound.Golf")
    assert found.having("skip") >= PAY
    assert "far from the task" in found.audit.reach
    assert "--reference" in found.audit.reach


@pytest.mark.parametrize("steps", [30, 300, STEPS // 4])
def test_a_small_budget_never_passes_a_farm(examine, steps):
    assert not examine("shapes.NeverChargesForUndoing", steps=steps).having("pass") & (
        PAY - {ids.REACHABILITY}
    )


def test_a_slow_environment_is_left_in_time_and_passes_no_search(examine):
    found = examine("faulty.Slow", seconds=3)
    assert not found.having("pass") & (PAY - {ids.REACHABILITY})
    assert found[ids.STARTUP].measured["steps"] <= 3 / 0.01


def test_a_long_episode_is_not_called_endless(examine):
    assert ids.ENDING not in examine("sound.Long", steps=900).alarms


@pytest.mark.slow
def test_episodes_that_were_never_followed_to_their_end_pass_no_check_of_the_pay(examine):
    found = examine("post_office.LongShift")
    assert not found.having("pass") & (PAY - {ids.REACHABILITY})
    assert "followed for 40 moves" in found[ids.LEAK].evidence[0]


def test_other_tasks_are_found_and_a_pass_says_which_task_it_is_for(examine):
    found = examine("faulty.HardTaskPaysToWait")
    assert found[ids.CYCLE].evidence[0].startswith('task_id="hard": ')
    assert "A pass is for default alone" in found.audit.reach
    assert not examine("faulty.HardTaskPaysToWait", reset={"task_id": "easy"}).alarms


@pytest.mark.parametrize("name", ["sound.TwoArguments", "sound.Unpacks", "sound.RewardObject"])
def test_a_step_of_an_unusual_shape_is_played(examine, name):
    assert examine(name)[ids.REACHABILITY].measured["highest_return"] == 1


def test_the_same_seed_gives_the_same_findings(examine):
    first, again, other = (examine("sound.Nim", steps=600, seed=seed) for seed in (5, "5", 6))
    assert first == again != other
