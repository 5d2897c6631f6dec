"""A rule change shows here as a diff. If it is meant, raise the game's rules version, and rewrite
the playthrough with the command on its first line."""

import pytest

from longgame.games import game_names
from support.command import TESTS, longgame

RECORDED = [path.stem for path in (TESTS / "playthroughs").glob("*.txt")]


@pytest.mark.parametrize("name", sorted({*game_names(), *RECORDED}))
def test_the_recorded_playthrough_still_happens(name):
    command, _, recorded = (TESTS / "playthroughs" / f"{name}.txt").read_text().partition("\n")
    assert longgame(*command.removeprefix("$ longgame ").split()).stdout == recorded
