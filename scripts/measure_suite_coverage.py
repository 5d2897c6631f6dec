"""How often the intervals of `quick` cover the true scores of mocks.

Each mock plays a large pool of seeds once, which gives its true score. Suites of the real size are
then drawn from the pool, and adjusted and scored as real ones are.
"""

import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from longgame.core import held_out_seeds
from longgame.core.errors import LostEpisodeError
from longgame.evaluate.jobs import run_job
from longgame.evaluate.scores import ADJUSTED, Scores
from longgame.suite import Suite, read_suite
from longgame.suite.results import SHIPPED, Played
from longgame.suite.scoring import scored
from longgame.suite.sizes import Size

sys.path.append("tests")
MOCKS = ["random", *(f"py:support.skills:{name}" for name in ("Poor", "Good", "Sharp"))]
POOL, SUITES = 200, 500

size, shipped = Size.named("quick", 0), read_suite(SHIPPED / "quick.json")
specs, seeds = ["floor", "reference", *MOCKS], held_out_seeds(1, POOL)
pools = {
    (spec, key): run_job(replace(size.job(key, spec), seeds=seeds, adjust=True))
    for spec in specs
    for key in size.tasks
}


def suite_on(rows: dict[str, Any]) -> Suite:
    def played(spec: str) -> Played:
        episodes = {}
        for key, chosen in rows.items():
            part = Scores(pools[spec, key].tallies[chosen], np.ones(len(chosen), bool), [])
            values = {"objectives": part["objective"], "adjusted": part[ADJUSTED]}
            episodes[key] = shipped.anchors[0].episodes[key].model_copy(update=values)
        return shipped.anchors[0].model_copy(update={"agent": spec, "episodes": episodes})

    floor, reference, *mocks = map(played, specs)
    return scored(shipped.model_copy(update={"anchors": (floor, reference)}), mocks)


def figures(result: Suite) -> dict[tuple[str, str], Any]:
    found: dict[tuple[str, str], Any] = {}
    for row in result.agents:
        parts = {"score": row.score, "raw": row.score_raw, **row.games}
        found |= {(row.agent, name): figure for name, figure in parts.items()}
    return found | {(d.agent, f"less {d.other}"): d.difference for d in result.differences}


truths = figures(suite_on(dict.fromkeys(size.tasks, np.arange(POOL))))
random, draws = np.random.default_rng(0), []
for _ in range(SUITES):
    # Seeds on which `reference` does not beat the floor are refused.
    with suppress(LostEpisodeError):
        rows = {
            key: random.integers(POOL, size=len(task.seeds)) for key, task in size.tasks.items()
        }
        draws.append(figures(suite_on(rows)))
print(f"{len(draws)} of {SUITES} suites were scored.")
for name, truth in truths.items():
    covered = np.mean([draw[name].low <= truth.mean <= draw[name].high for draw in draws])
    reach = np.median([draw[name].high - draw[name].mean for draw in draws])
    error = np.mean([(draw[name].mean - truth.mean) ** 2 for draw in draws]) ** 0.5
    print(*name, f"{truth.mean:.1f} ±{reach:.1f}, covered {covered:.1%}, RMS error {error:.1f}")
