"""Record the scripts' results that ship with the suite: for the sizes named, or for all.

It fails if one of a game's constant policies clearly beats a task's floor.
"""

import sys
import tomllib
from dataclasses import replace

from longgame.core import training_seeds
from longgame.evaluate.jobs import run_job
from longgame.suite import suite
from longgame.suite.results import FLOOR, SHIPPED
from longgame.suite.sizes import SIZES, Size

SEEDS = training_seeds(0, 100)

checked = set()
for name in sys.argv[1:] or tomllib.loads(SIZES.read_text())["sizes"]:
    size = Size.named(name, 0)
    for key, task in size.tasks.items():
        rivals = set(size.games[task.game].constant_policies(task.seat)) - {task.floor}
        if (key, task.floor) not in checked and rivals:
            checked.add((key, task.floor))
            floor = run_job(replace(size.job(key, FLOOR), seeds=SEEDS))
            for rival in sorted(rivals):
                gain = run_job(replace(size.job(key, rival), seeds=SEEDS)).less(floor, "objective")
                if gain.low > 0:
                    sys.exit(f"On {key}, {rival} beats the floor by {gain}. Mend {SIZES}.")
    suite(["reference", FLOOR, "random"], size=name).write(SHIPPED / f"{name}.json")
