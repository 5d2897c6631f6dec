import numpy as np
import pytest

from longgame.core import training_seeds
from longgame.games.loot_survivor import Batch, luck
from longgame.games.loot_survivor.batch import world_records
from longgame.games.loot_survivor.players import Reference, Uniform
from longgame.games.loot_survivor.value import values


@pytest.mark.parametrize("player", [Reference(), Uniform()], ids=["reference", "random"])
def test_a_quick_roll_has_the_value_of_a_whole_step_with_the_same_dice(player):
    batch, rng = Batch(training_seeds(0, 256), autoreset=True), np.random.default_rng(0)
    for _ in range(200):
        dice = rng.integers(2**64, size=len(batch), dtype=np.uint64)
        moves = player.choose(batch.obs, batch.mask, dice.copy())
        quick, whole = world_records(batch).copy(), luck._loaded(world_records(batch))
        luck._roll(quick, moves.astype(np.int8), dice)
        whole.reseed(np.arange(len(batch)), dice)
        whole.step(moves)
        assert np.array_equal(values(quick), values(world_records(whole)))
        batch.step(moves)
