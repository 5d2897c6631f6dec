"""Playing a suite, and adding to one that is stored."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from longgame.agents import AgentSpec
from longgame.core import UsageError
from longgame.core.episode import Json
from longgame.core.errors import require_flag
from longgame.core.seeds import read_seed
from longgame.evaluate.budget import Budget
from longgame.evaluate.runner import Runner, distinct_specs
from longgame.evaluate.scores import ADJUSTED, Scores
from longgame.match.usage import ModelUse
from longgame.suite import reports
from longgame.suite.results import (
    FLOOR,
    REFERENCE,
    RESULT_FILE,
    SHIPPED,
    Episodes,
    Played,
    Suite,
    read_suite,
)
from longgame.suite.scoring import scored
from longgame.suite.sizes import HISTORIES, Size

SCRIPTS = "scripts"
ANCHORS = (FLOOR, REFERENCE)

_log = logging.getLogger(__name__)


def suite(
    agents: Sequence[AgentSpec] | AgentSpec = (),
    *,
    size: str = "quick",
    without: Sequence[str] | str = (),
    out: Path | str | None = None,
    include: Sequence[Path | str] = (),
    seed: int | str = 0,
    adjust: bool = True,
    progress: Callable[[int, int], None] | None = None,
    budget: float | None = None,
    token_budget: int | None = None,
) -> Suite:
    """Score each agent on a size's tasks, beside those already in `out` and in `include`.

    `without` names games to leave out. `include` holds other results' folders, or `scripts` for
    the shipped one. The rest are as for `ladder`.
    """
    require_flag("adjust", adjust)
    funds, specs = Budget(budget, token_budget), distinct_specs(agents)
    left_out = sorted({without} if isinstance(without, str) else set(without))
    plan = Size.named(size, read_seed(seed)).without(left_out)
    setting: Json = {
        "size": size,
        "without": left_out,
        "suite_version": plan.version,
        "seed": str(read_seed(seed)),
        "adjusted": adjust,
    }
    earlier = _earlier(include, out, setting)
    due = [spec for spec in specs if spec not in ANCHORS]
    jobs = [plan.job(key, spec) for spec in [*ANCHORS * (not earlier), *due] for key in plan.tasks]
    runner = Runner(jobs, out, funds, progress)
    if out is not None:
        reports.require_writable(Path(out))
    if earlier:
        anchors = earlier[0].anchors
    else:
        anchors = _play(plan, FLOOR, runner, adjust), _play(plan, REFERENCE, runner, adjust)
    empty = Suite(**setting, tasks=plan.tasks, anchors=anchors, agents=[], differences=[])
    scored(empty, anchors)  # It raises if these seeds give no scale, before anything is paid.
    rows: dict[str, Played] = {row.agent: row for each in earlier for row in each.agents}
    rows |= {anchor.agent: anchor for anchor in anchors if anchor.agent in specs}
    if due or not specs:
        _log.warning("%s", _needs(plan, anchors[1]))

    def saved() -> Suite:
        result = scored(empty, list(rows.values()))
        if out is not None:
            with runner.cache.saves.attempt():
                result.write(Path(out, RESULT_FILE))
        return result

    # Saved first, so that no episode lies in the folder without the version that it belongs to.
    result = saved()
    try:
        for spec in due:
            rows[spec] = _play(plan, spec, runner, adjust)
            result = saved()
    finally:
        if out is not None and result.agents:
            reports.write(result, Path(out), runner.cache.saves)
    runner.close()
    return runner.cache.saves.finish(result)


def _earlier(include: Sequence[Path | str], out: Path | str | None, setting: Json) -> list[Suite]:
    """The results to go on from, with their episodes' folders as seen from `out`."""
    named = [include] if isinstance(include, Path | str) else include
    paths = [SHIPPED / f"{setting['size']}.json" if p == SCRIPTS else Path(p) for p in named]
    found = []
    for path in [*paths, *[Path(out or "")] * bool(out and Path(out, RESULT_FILE).exists())]:
        result = read_suite(path)
        for name, value in setting.items():
            if (theirs := getattr(result, name)) != value:
                raise UsageError(
                    f"{path} has {name}={theirs} and this call has {name}={value}, so their "
                    "scores cannot be compared. Keep them in separate folders."
                )
        data, home = result.to_json(), path if path.is_dir() else path.parent
        for episodes in (each for row in data["agents"] for each in row["episodes"].values()):
            if episodes["folder"]:
                episodes["folder"] = os.path.relpath(home / episodes["folder"], out or ".")
        found.append(Suite.model_validate(data))
    return found


def _play(plan: Size, spec: str, runner: Runner, adjust: bool) -> Played:
    jobs = {key: replace(plan.job(key, spec), adjust=adjust) for key in plan.tasks}
    results = {}
    for key, job in jobs.items():
        results[key] = runner.play(job)
        results[key].mean("objective")  # It raises if too many were lost to score the rest.
    every = results.values()
    use = sum((use for scores in every for use in scores.models.values()), ModelUse())
    losses = [loss for scores in every for loss in scores.losses]
    moves, illegal, overrides = (
        sum(scores[name].sum() for scores in every) for name in ("moves", "illegal", "overrides")
    )
    return Played(
        agent=str(spec),
        oracle=any(map(runner.is_oracle, jobs.values())),
        episodes={
            key: Episodes(
                objectives=_by_seed(scores, "objective"),
                adjusted=_by_seed(scores, ADJUSTED),
                folder=runner.place(jobs[key]),
                moves=int(scores["moves"].sum()),
            )
            for key, scores in results.items()
        },
        illegal_rate=illegal / moves,
        override_rate=overrides / moves,
        lost=len(losses),
        first_loss=next(iter(losses), None),
        calls=use.replies,
        prompt_tokens=use.prompt_tokens,
        completion_tokens=use.completion_tokens,
        cost=use.cost,
    )


def _by_seed(scores: Scores, name: str) -> list[float | None]:
    values = iter(np.round(scores[name], 5).tolist())
    return [next(values) if is_scored else None for is_scored in scores.is_scored]


def _needs(plan: Size, reference: Played) -> str:
    calls = {key: episodes.moves for key, episodes in reference.episodes.items()}
    least, most = (
        sum(count * plan.tokens_read(key, history) for key, count in calls.items()) / 1e6
        for history in HISTORIES
    )
    return (
        f"A model that plays as long as reference needs about {round(sum(calls.values()), -2):,} "
        f"calls in all. It reads about {least:.0f} million tokens with a history of "
        f"{HISTORIES[0]:,}, or {most:.0f} million with {HISTORIES[1]:,}, and writes its replies."
    )
