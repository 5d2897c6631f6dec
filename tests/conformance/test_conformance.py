from importlib import import_module

import pytest

import longgame
from longgame.conformance import check_game
from longgame.games import game_names
from support import broken
from support.marks import slow_except

EAGER_MODULE = """
from pathlib import Path
from longgame.conformance import check_game
from support.cards import Cards

class Eager(Cards):
    pass

IMPORTS = Path(__file__).with_name("imports")
with IMPORTS.open("a") as file:
    file.write("x")
if len(IMPORTS.read_text()) < 5:
    check_game(Eager())
"""


def with_status(checks, status):
    return {check.id: check.evidence for check in checks if check.status == status}


@pytest.mark.parametrize("name", slow_except(game_names(), "heist"))
def test_every_installed_game_conforms(name):
    checks = check_game(longgame.make(name), seeds=1 if name == "heist-campaign" else 4)
    assert with_status(checks, "fail") == {}
    assert set(with_status(checks, "skip")) <= {"batched_door"}


@pytest.mark.slow
def test_loot_survivor_conforms_with_its_options_off():
    checks = check_game(longgame.make("loot-survivor", macros=False, flee_gate=False))
    assert {check.status for check in checks} == {"pass"}


def test_a_strangers_game_for_two_conforms(cards):
    assert with_status(check_game(cards), "fail") == {}


@pytest.mark.parametrize(
    ("game", "check"),
    [
        (broken.HashesStrings, "determinism"),
        (broken.CountsItsSteps, "replay"),
        (broken.ChangesItsState, "branching"),
        (broken.ShowsBothCards, "secrets"),
        (broken.PaysForAHitAtOnce, "secrets"),
        (broken.ListsAnIllegalMove, "legal_moves"),
        (broken.SpellsTwoMovesAlike, "spellings"),
        (broken.LetsNonsenseStall, "illegal_moves"),
        (broken.PlaysOnAfterTheEnd, "ending"),
        (broken.EndsEarlyOnPaper, "ending"),
        (broken.ChargesForTheTurnsLeft, "stopping"),
        (broken.TakesItBackOnAverage, "stopping"),
        (broken.TakesItBackAndCannotResample, "stopping"),
        (broken.HasAFalseFastDoor, "batched_door"),
        (broken.ForgetsAnObjective, "playable"),
    ],
)
def test_each_check_catches_its_fault(game, check):
    assert check in with_status(check_game(game(), seeds=4), "fail")


def test_an_end_that_charges_by_bad_luck_alone_is_no_reason_to_stop():
    assert "stopping" in with_status(check_game(broken.ChargesTheUnluckyFairly(), seeds=8), "pass")


@pytest.mark.parametrize("game", [broken.CannotResample, broken.ResamplesNothing])
def test_what_cannot_be_judged_is_skipped_and_never_passed(game):
    assert "secrets" in with_status(check_game(game()), "skip")


def test_a_module_that_checks_its_game_on_import_starts_one_process_and_not_a_chain(
    tmp_path, monkeypatch
):
    (tmp_path / "eager.py").write_text(EAGER_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    eager = import_module("eager")
    assert eager.IMPORTS.read_text() == "xx"
    assert "determinism" in with_status(check_game(eager.Eager()), "pass")
