from itertools import pairwise

import numpy as np
import pytest

import longgame
from longgame.agents.uniform import make_random
from longgame.core import held_out_seeds
from longgame.evaluate import ladder, play
from longgame.games.loot_survivor.actions import ALL_ACTIONS
from longgame.games.loot_survivor.engine.world import WORLD
from longgame.match import Match, play_matches

SEAT = "adventurer"


def altered(state, **fields):
    """A state that play would take too long to reach."""
    worlds = np.frombuffer(bytearray(state.record), WORLD)
    for name, value in fields.items():
        worlds[name] = value
    return state._replace(record=worlds.tobytes())


def tallies(game, agent, seeds):
    matches = [Match(game, "dungeon", seed) for seed in seeds]
    play_matches(matches, {SEAT: agent})
    return [match.tally(SEAT) for match in matches]


@pytest.mark.parametrize("name", ["random", "reference"])
def test_both_doors_give_the_same_episodes(loot, name):
    seeds, agent = held_out_seeds(0, 40), loot.baselines(SEAT)[name]
    assert loot.play_batched("dungeon", seeds, agent) == tallies(loot, agent, seeds)


def test_the_compiled_random_agent_is_the_general_one(loot):
    seeds, compiled = held_out_seeds(0, 40), loot.baselines(SEAT)["random"]
    general = make_random(loot, SEAT, "")
    assert loot.play_batched("dungeon", seeds, general) is None
    assert tallies(loot, general, seeds) == loot.play_batched("dungeon", seeds, compiled)


@pytest.mark.parametrize("options", [{}, {"macros": False, "flee_gate": False}])
def test_reference_scores_240_on_held_out_seeds_with_no_illegal_move_or_stall(options):
    game = longgame.make("loot-survivor", **options)
    (row,) = ladder(game, ["reference"], episodes=4000, seed=1).rows
    assert row.objective.low >= 240
    assert row.episode_return.mean == pytest.approx(row.objective.mean - 4)
    assert row.illegal_rate == row.truncation_rate == 0


def test_all_57_actions_have_spellings_that_come_back(loot):
    assert [loot.read(loot.spell(action).upper()) for action in ALL_ACTIONS] == list(ALL_ACTIONS)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("attack", "this is the upgrade phase. Legal now: raise strength,"),
        ("auto equip", "never legal"),
        ("atack", "Did you mean 'attack'?"),
        ("buy 25", "from 0 to 24"),
        ("buy -3", "from 0 to 24"),
        ({"index": 57}, "index"),
    ],
)
def test_a_wrong_move_is_explained_and_only_spends_a_step(loot, move, reason):
    state = loot.start("dungeon", 0)
    step = loot.step(state, SEAT, move)
    assert reason in step.error
    assert (step.state.obs, step.rewards, loot.view(step.state, SEAT).step_count) == (
        state.obs,
        {},
        1,
    )


def test_the_text_tells_kills_from_escapes(loot):
    turns = play(loot, "reference", seed=3).turns
    told = {
        (a.move, b.saw.text.split()[1])
        for a, b in pairwise(turns)
        if b.saw.text.startswith(("You killed", "You escaped"))
    }
    assert told == {("attack", "killed"), ("flee", "escaped")}


def test_with_every_stat_at_its_limit_spare_points_lead_to_the_market(loot):
    state = altered(loot.start("dungeon", 0), base=[30, 31, 31, 31, 31, 31], points=20)
    view = loot.view(loot.step(state, SEAT, "raise strength").state, SEAT)
    assert (view.phase, view.points) == ("market", 19)
    assert np.frombuffer(view.obs, np.float32)[5] == 1


def test_maximum_health_stops_at_1023(loot):
    state = altered(loot.start("dungeon", 0), bonus=[0, 0, 70, 0, 0, 0], health=1020)
    view = loot.view(loot.step(state, SEAT, "raise vitality").state, SEAT)
    assert (view.health, view.max_health) == (1023, 1023)


def test_xp_stops_at_its_cap_where_a_kill_can_restock_with_no_new_level(loot):
    state = loot.step(loot.start("dungeon", 0), SEAT, "raise strength").state
    beast = {"beast_rank": 5, "beast_type": 1, "beast_level": 600, "beast_health": 1}
    state = altered(state, xp=32765, level=181, phase=4, legal=0b10, **beast)
    step = loot.step(state, SEAT, "attack")
    view = loot.view(step.state, SEAT)
    assert (view.xp, view.level, step.rewards) == (32767, 181, {SEAT: {"xp": 2}})
    assert not np.array_equal(step.state.world["market"], state.world["market"])


def test_an_index_is_a_move(loot):
    by_index, random = ladder(loot, ["py:support.agents:by_index", "random"], episodes=20).rows
    assert (by_index.objective, by_index.illegal_rate) == (random.objective, 0)
    assert loot.read({"index": np.uint8(3)}) == loot.read(3) == loot.read("equip")
