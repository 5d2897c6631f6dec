import json

import numpy as np
import pytest

from longgame.agents import make_agent
from longgame.core import Request, Sitting, UsageError
from longgame.evaluate import ladder
from longgame.games.loot_survivor import Batch
from longgame.games.loot_survivor.batch import load_worlds, world_records
from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.world import COMBAT
from longgame.games.loot_survivor.rules import State
from longgame.loot_learning.specs import source_of
from support.entries import varied_worlds

QUICK = "search:rollouts=8,explores=1,least_chance=0"


def decisions(loot, states):
    sittings = [Sitting.of("dungeon", index, "adventurer") for index in range(len(states))]
    requests = [
        Request(sitting, loot.view(state, "adventurer"), state=state)
        for sitting, state in zip(sittings, states, strict=True)
    ]
    return make_agent(QUICK, loot).decide(requests)


def test_the_worlds_own_seed_and_dice_decide_nothing(loot):
    batch = varied_worlds()
    live = np.flatnonzero(batch.mask.any(1))[:64]
    states = [State(world_records(batch)[i].tobytes(), batch.obs[i].tobytes()) for i in live]
    others = [loot.resample(state, "adventurer", 99 + at) for at, state in enumerate(states)]
    assert all(
        a.world["counter"] != b.world["counter"] for a, b in zip(states, others, strict=True)
    )
    found = decisions(loot, states)
    assert found == decisions(loot, others)
    # The traces hold each choice's mean XP, so any use of the future would show in them.
    searched = [decision for decision in found if decision.trace]
    assert len(searched) > 20
    for decision in searched:
        gains = json.loads(decision.trace.raw)["xp_over_usual"]
        assert gains[loot.spell(decision.move)] >= 0


def test_search_overrules_a_hopeless_fight_but_not_on_too_little_evidence(loot):
    batch = varied_worlds()
    fights = np.flatnonzero((batch.obs[:, 0] == COMBAT) & batch.mask[:, action.FLEE])[:8]
    records = world_records(batch)[fights]
    records["beast_health"] = records["beast_full_health"] = 1000
    records["base"][:, 1], records["swap_locks"] = 31, 0
    doomed, lanes = Batch(fights), np.arange(len(fights))
    load_worlds(doomed, lanes, records)
    logits = np.where(doomed.mask, 0, -1e8).astype(np.float32)
    given = logits, np.full(8, action.FIGHT_MACRO), lanes.astype(np.uint64), np.zeros((8, 0), "f")
    found = make_agent("search", loot).improve(doomed, *given)
    assert (found.gains[:, action.FLEE] > 20).all()
    assert (found.actions != action.FIGHT_MACRO).all()
    cautious = make_agent("search:margin=10000", loot).improve(doomed, *given)
    assert (cautious.actions == action.FIGHT_MACRO).all()


def test_two_choices_that_change_nothing_meet_the_same_luck(loot):
    search, root = make_agent("search:explores=3", loot), Batch([5])
    root.step([action.RAISE_STAT])
    twice = np.zeros(2, np.int64), np.full(2, action.EXPLORE)
    dice = np.tile(search._rollout_seeds(np.uint64(1)), (2, 1))
    totals = search._roll_out(root, *twice, dice, np.zeros((1, 0), np.float32))
    np.testing.assert_allclose(totals[0], totals[1], atol=0.01)
    assert totals[0].std() > 10


def test_search_that_never_overrules_plays_its_networks_games(loot):
    timid = "search:champion,rollouts=4,explores=1,least_chance=0.2,margin=1e9"
    rows = ladder(loot, ["entry:champion", timid], episodes=4).rows
    assert rows[0].objective == rows[1].objective
    assert [(row.oracle, row.illegal_rate) for row in rows] == [(False, 0), (True, 0)]


@pytest.mark.parametrize(
    ("spec", "source"),
    [
        ("search", "champion"),
        ("search:rollouts=8", "champion"),
        ("search:runs/a,b, Rollouts = 8", "runs/a,b"),
        ("entry:x.zip", "x.zip"),
        ("reference", None),
    ],
)
def test_a_spec_names_its_file(spec, source):
    assert source_of(spec) == source


def test_a_wrong_search_is_refused(loot, heist):
    for spec, game, cause in (
        ("search:rolouts=8", loot, "Did you mean 'rollouts'"),
        ("search:rollouts=1", loot, "rollouts"),
        ("search", heist, "plays loot-survivor"),
    ):
        with pytest.raises(UsageError, match=cause):
            make_agent(spec, game)
