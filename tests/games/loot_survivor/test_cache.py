import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import longgame

# The smallest kernel that calls a rule in another file.
PROBE = """
import numpy as np
from longgame.games.loot_survivor.engine.sampling import sample_legal
actions = np.zeros(8, np.int64)
sample_legal(np.ones((8, 57), bool), np.arange(8, dtype=np.uint64), actions)
print("cached" if sample_legal.stats.cache_hits else "compiled", actions)
"""
# How many compiled versions of the engine's long kernels are in use.
KERNELS = """
import longgame
from longgame.games.loot_survivor import Batch
from longgame.games.loot_survivor.engine import jit
kernels, game = list(jit._slow_to_compile), longgame.make("loot-survivor")
game.penalize(game.start("dungeon", 1), "adventurer")
print(sum(len(kernel.signatures) for kernel in kernels))
for threads in (1, 2, 3):
    Batch([1, 2], threads=threads).step([0, 0])
    print(sum(len(kernel.signatures) for kernel in kernels))
"""


@pytest.mark.slow
def test_compiled_code_is_cached_until_any_rule_or_table_changes(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(longgame.__file__).parent, tmp_path / "longgame", ignore=ignored)
    game = tmp_path / "longgame" / "games" / "loot_survivor"

    def probe():
        output = subprocess.check_output(
            [sys.executable, "-B", "-c", PROBE], cwd=tmp_path, text=True
        )
        return output.split(maxsplit=1)

    def edit(path, old, new):
        path.write_text(path.read_text().replace(old, new))

    how, actions = probe()
    assert (how, probe()) == ("compiled", ["cached", actions])
    edit(game / "data" / "items.csv", "Katana,1", "Katana,2")
    assert probe() == ["compiled", actions]
    edit(game / "engine" / "rng.py", "0xBF58476D1CE4E5B9", "0xBF58476D1CE4E5BB")
    how, new_actions = probe()
    assert how == "compiled"
    assert new_actions != actions


@pytest.mark.slow
def test_one_compiled_step_serves_a_game_and_any_number_of_threads():
    game, *batches = subprocess.check_output([sys.executable, "-c", KERNELS], text=True).split()
    assert int(game) > 0
    assert batches == [game] * 3
