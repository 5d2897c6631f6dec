import json
import subprocess
import sys

import pytest

from support.command import longgame


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from longgame.cli import app; app(['--help'], standalone_mode=False); "
        "print({'numba', 'numpy', 'pydantic', 'scipy', 'torch'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "ladder" in output
    assert output.endswith("set()\n")


def test_games_lists_tasks_seats_and_agents():
    games = {game["name"]: game for game in json.loads(longgame("games", "--json").stdout)["games"]}
    assert len(games["heist"]["tasks"]) == 11
    assert games["loot-survivor"]["seats"] == ["adventurer"]
    assert all({"random", "reference"} <= set(game["agents"]) for game in games.values())
    assert "keyword_stuffing" in longgame("games").stdout


def test_a_ladder_prints_one_object_with_the_promised_fields():
    specs = ["random", "py:support.agents:chatty"]
    run = longgame(
        "ladder",
        "heist",
        "--task",
        "level_1",
        "--agent",
        *specs,
        "--episodes",
        5,
        "--workers",
        2,
        "--json",
    )
    rows = json.loads(run.stdout)["rows"]
    assert [(row["task"], row["seat"], row["agent"]) for row in rows] == [
        ("level_1", "crew", spec) for spec in specs
    ]
    assert set(rows[0]["return"]) == set(rows[0]["objective"]) == {"mean", "low", "high"}
    assert rows[0]["illegal_rate"] == rows[0]["override_rate"] == rows[0]["truncation_rate"] == 0


def test_a_ladder_table_leads_with_the_win_rate_and_puts_the_best_first():
    lines = longgame("ladder", "heist", "--task", "level_3", "--episodes", 20).stdout.splitlines()
    assert lines[3].split()[:3] == ["crew", "win", "rate"]
    assert [line.split()[0] for line in lines[5:9]] == [
        "oracle",
        "reference",
        "heuristic",
        "random",
    ]


def test_a_person_can_win_by_typing_and_slips_are_explained(tmp_path):
    call = ("play", "heist", "--task", "level_2", "--seed", 9)
    moves = json.loads(longgame(*call, "--agent", "reference", "--json").stdout)["moves"]
    typed = ["scuot", "", "moves", "look", "help", "run op-x", *(move.upper() for move in moves)]
    run = longgame(*call, "--record", tmp_path / "won.jsonl", typed="\r\n".join(typed))
    assert "Did you mean 'scout'?" in run.stderr
    assert "Illegal move. The operation needs an asset" in run.stderr
    assert f"Ended (extracted) after {len(moves) + 1} moves" in run.stdout
    assert "Verified" in longgame("replay", tmp_path / "won.jsonl").stdout


def test_a_game_left_unfinished_is_saved_and_a_false_start_replaces_nothing(tmp_path):
    path = tmp_path / "left.jsonl"
    longgame("play", "loot-survivor", "--record", path, typed="raise dex\n")
    longgame("play", "heist", "--record", path, typed="quit\n")
    result = json.loads(longgame("replay", path, "--json").stdout)
    assert (result["moves"], result["outcome"]) == (["raise dexterity"], None)
    assert result["verified"]


def test_an_agents_text_stays_text_in_a_transcript():
    shown = longgame("play", "heist", "--agent", "py:support.agents:babbler").stdout
    assert "[bold]\\x1b[2J" in shown
    assert "\x1b" not in shown
    assert "\n9. crew: win" not in shown


def test_an_agent_is_found_in_the_current_folder(tmp_path):
    (tmp_path / "mine.py").write_text("def idle(view, stream):\n    return 'noop'\n")
    run = longgame("play", "heist", "--agent", "py:mine:idle", "--json", cwd=tmp_path)
    assert json.loads(run.stdout)["outcome"]["reason"] == "out_of_time"


def test_a_strangers_package_is_found_by_entry_point_and_a_broken_one_is_reported(tmp_path):
    info = tmp_path / "cards-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: cards\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[longgame.games]\ncards = support.cards:Cards\nlost = no_such_module:Game\n"
    )
    listing = longgame("games", path=[tmp_path])
    assert "cards: Guess" in listing.stdout
    assert "'lost' (no_such_module:Game) failed to load" in listing.stderr
    call = ("ladder", "cards", "--seat", "south", "--agent", "north=random", "--json")
    assert json.loads(longgame(*call, path=[tmp_path]).stdout)["opponents"] == {"north": "random"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("ladder hiest", 2, "Did you mean 'heist'?"),
        ("ladder heist --task levl_1", 2, "Did you mean 'level_1'?"),
        ("ladder heist --agent refrence", 2, "Did you mean 'reference'?"),
        ("ladder heist --episodes many", 2, "--episodes"),
        ("play heist --seed 1.5", 2, "A seed is"),
        ("play heist --option fast", 2, "KEY=VALUE"),
        ("play heist --agent random --agent oracle", 2, "given twice"),
        ("play heist --agent pilot=random", 2, "Unknown heist seat"),
        ("play heist --agent random --record .", 2, "it is a folder"),
        ("play heist --agent random --record new-folder/", 2, "it is a folder"),
        ("play heist --agent py:support.agents:crasher", 1, "ZeroDivisionError"),
        ("replay no-such-file", 1, "Cannot read no-such-file"),
        ("replay pyproject.toml", 1, "line 1: this is not valid JSON"),
        ("bench --seconds nan", 2, "seconds must be"),
        ("bench --worlds 99999999999", 2, "this machine has"),
    ],
)
def test_bad_input_gets_its_cause_and_status_and_no_traceback(
    arguments, status, message, pytestconfig
):
    run = longgame(*arguments.split(), cwd=pytestconfig.rootpath)
    assert (run.returncode, run.stdout) == (status, "")
    assert message in run.stderr
    assert "Traceback" not in run.stderr
