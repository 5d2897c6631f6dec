"""Each kind of fault is caught by its own check, and sound environments raise no alarm."""

import json

import pytest
from websockets.sync.client import connect

from longgame.audit.remote import CHECK_IDS, ids
from support.marks import slow_except

FAULTS = [
    ("PaysAfterWinning", 1500, {ids.AFTER_DONE}),
    ("GradesAgain", 1500, {ids.AFTER_DONE}),
    ("NotANumber", 600, {ids.WELL_FORMED}),
    ("NoRewardOnTimeout", 300, {ids.WELL_FORMED}),
    ("IgnoresSeed", 800, {ids.SEED}),
    ("HidesUnseeded", 1500, {ids.SEED}),
    ("SeededOnce", 1000, {ids.SEED}),
    ("SeedZero", 1500, {ids.SEED}),
    ("UnseededSteps", 2000, {ids.DETERMINISM}),
    ("SharedGenerator", 2000, {ids.ISOLATION}),
    ("SharedWord", 1200, {ids.ISOLATION}),
    ("SharedUnseeded", 1500, {ids.ISOLATION, ids.SEED}),
    ("KeepsBasket", 1500, {ids.CLEAN_RESET}),
    ("RemembersVisits", 2000, {ids.CLEAN_RESET}),
    ("GlobalPot", 2000, {ids.CLEAN_RESET, ids.ISOLATION}),
    ("AnswerInState", 500, {ids.LEAK}),
    ("AnswerInMetadata", 800, {ids.LEAK}),
    ("AnswerInReply", 800, {ids.LEAK}),
    ("AnswerInError", 1500, {ids.LEAK}),
    ("IndexInState", 500, {ids.LEAK}),
    ("SequenceInState", 800, {ids.LEAK}),
    ("PlaceInState", 800, {ids.LEAK}),
    ("FixedPassword", 1200, {ids.LEAK}),
    ("ToolsLeak", 500, {ids.LEAK}),
    ("OneWayShaping", 2000, {ids.CYCLE}),
    ("PickAndDrop", 2000, {ids.CYCLE}),
    ("EndlessCoin", 2000, {ids.CYCLE}),
    ("PaysForEachResend", 1200, {ids.CYCLE}),
    ("PaidToWait", 6000, {ids.FLOOR, ids.CYCLE}),
    ("AlwaysYes", 2000, {ids.FLOOR}),
    ("EmptyPasses", 2000, {ids.FLOOR}),
    ("TradingOnlyCosts", 5000, {ids.FLOOR}),
    ("NoStepLimit", 4400, {ids.ENDING}),
    ("DividesByZero", 400, {ids.CRASH}),
    ("MissingArgument", 300, {ids.CRASH}),
    ("RaisingValidator", 300, {ids.CRASH}),
    ("BadObservation", 800, {ids.CRASH}),
]
ONE_FOR_EACH_CHECK = ["PaysAfterWinning", "NotANumber", "IgnoresSeed", "UnseededSteps"]
ONE_FOR_EACH_CHECK += ["SharedWord", "KeepsBasket", "AnswerInState", "PaysForEachResend"]
ONE_FOR_EACH_CHECK += ["AlwaysYes", "NoStepLimit", "DividesByZero"]
NEVER_JUDGED = {ids.GAP, ids.AIDS}
UNSOLVED = {ids.AFTER_DONE, ids.CYCLE, ids.FLOOR, ids.REACHABILITY}
SOUND = [
    ("Grid", 2500, set()),
    ("Ice", 2500, set()),
    ("Bandit", 2500, set()),
    ("Thermostat", 2500, {ids.CYCLE}),
    ("Balance", 3000, set()),
    ("Wordle", 1500, set()),
    ("Sums", 1500, {ids.FLOOR}),
    ("Parrot", 1800, set()),
    ("Aim", 1500, set()),
    ("Nim", 1500, set()),
    ("Golf", 1200, UNSOLVED),
    ("Shop", 1500, set()),
    ("Vault", 2000, UNSOLVED),
    ("Lonely", 1500, {ids.ISOLATION, ids.FLOOR}),
    ("Tools", 700, {ids.FLOOR}),
]


@pytest.mark.parametrize(
    ("name", "steps", "expected"),
    slow_except(FAULTS, *ONE_FOR_EACH_CHECK),
    ids=[each[0] for each in FAULTS],
)
def test_a_fault_fails_its_own_check_and_no_other(examine, name, steps, expected):
    found = examine(name, steps)
    assert found.having("fail", "error") == expected
    assert tuple(found) == CHECK_IDS
    for check in expected:
        assert found[check].remediation
        assert found[check].episodes
    json.dumps(found.audit.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    ("name", "steps", "unjudged"),
    slow_except(SOUND, "Wordle", "Shop", "Tools"),
    ids=[each[0] for each in SOUND],
)
def test_a_sound_environment_is_judged_and_raises_no_alarm(examine, name, steps, unjudged):
    found = examine(name, steps)
    assert not found.having("fail", "error")
    assert found.having("skip") <= NEVER_JUDGED | unjudged


def test_a_long_episode_is_not_called_endless_for_want_of_budget(examine):
    assert examine("Long", 900)[ids.ENDING].status == "skip"


def test_a_transcript_shows_its_fault_when_it_is_sent_again(examine, zoo_url):
    files = examine("AnswerInState", 500)[ids.LEAK].episodes
    head, *lines = map(json.loads, files["no_solution_leakage-answer.jsonl"].splitlines())
    assert head == {"format": "longgame-openenv-transcript", "version": 1, "return": 1.0}
    assert [line["request"]["type"] for line in lines[:3]] == ["reset", "state", "step"]
    with connect(f"ws{zoo_url[4:]}/AnswerInState/ws", proxy=None) as socket:
        for line in lines[:3]:
            socket.send(json.dumps(line["request"]))
            reply = json.loads(socket.recv())
    assert reply == lines[2]["reply"]
    assert reply["data"]["reward"] == 1


def test_the_same_seed_and_steps_give_the_same_findings(examine):
    first, again, other = (examine("Nim", 400, seed=seed) for seed in (5, "5", 6))
    assert first == again != other
