"""Every pair of agents on the same seeds, each way round."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.agents import AgentSpec, fill_seats
from longgame.core import AnyPlayable, UsageError, held_out_seeds
from longgame.core.agent import Lost
from longgame.core.errors import LostEpisodeError, require_between
from longgame.core.intervals import estimate_mean, estimate_share
from longgame.core.seeds import read_seed
from longgame.envs import load
from longgame.evaluate.budget import Budget
from longgame.evaluate.jobs import Job
from longgame.evaluate.runner import Runner, distinct_specs
from longgame.evaluate.scores import LEAST_FOR_AN_INTERVAL
from longgame.tournament.ratings import count_results, fit_ratings
from longgame.tournament.results import RESULT_FILE, Lineup, Rating, Result, Tournament

MAX_AGENTS = 32
MAX_EPISODES = 2000


def tournament(
    game: object,
    agents: Sequence[AgentSpec],
    *,
    task: str | None = None,
    episodes: int = 50,
    seed: int | str = 0,
    anchor: AgentSpec | None = None,
    others: Mapping[str, AgentSpec] | None = None,
    out: Path | str | None = None,
    progress: Callable[[int, int], None] | None = None,
    budget: float | None = None,
    token_budget: int | None = None,
    **settings: Any,
) -> Tournament:
    """Rate agents in the first two seats that `others` does not fill.

    The `anchor` plays too, and is rated 1000. The rest are as for `ladder`.
    """
    require_between("The number of episodes", episodes, 2, MAX_EPISODES)
    funds, seeds = Budget(budget, token_budget), held_out_seeds(read_seed(seed), episodes)
    with load(game, **settings) as env:
        table = fill_seats(env, others or {})
        seats = [seat for seat in env.seats if seat not in (others or {})][:2]
        if len(seats) < 2:
            raise UsageError(f"A tournament needs two free seats, and {env.name} has no such pair.")
        first, second = seats
        [task] = env.chosen_tasks([next(iter(env.tasks)) if task is None else task])
        if anchor is None:
            anchor = "reference" if all(map(env.has_reference, seats)) else "random"
        specs = distinct_specs([anchor, *([agents] if isinstance(agents, str) else agents)])
        _require_rivals(env, specs, seats)
        require_between("The number of agents, with the anchor,", len(specs), 2, MAX_AGENTS)
        jobs = {
            (a, b): Job(env, task, first, table | {first: specs[a], second: specs[b]}, seeds)
            for a, b in permutations(range(len(specs)), 2)
        }
        runner = Runner(list(jobs.values()), out, funds, progress)
        if out is not None:
            Tournament.kind().require_writable(Path(out, RESULT_FILE))
        totals = {spec: Counter[str]() for spec in specs}
        objectives = np.full((len(specs), len(specs), 2, episodes), np.nan)
        lineups = []
        # Scripts play first, so that a fault of theirs shows before anything has been paid for.
        for (a, b), job in sorted(jobs.items(), key=lambda pair: runner.is_costly(pair[1])):
            (objectives[a, b, 0], objectives[b, a, 1]), lineup = _play(runner, job, seats, totals)
            lineups.append(lineup)
    counts = count_results(objectives)
    estimate = estimate_share if env.binary_objective else estimate_mean
    ratings = []
    for spec, own, rating in zip(specs, objectives, fit_ratings(counts, 0), strict=True):
        means, total = np.ma.masked_invalid(own).mean(axis=0), totals[spec]
        ratings.append(
            Rating(
                agent=str(spec),
                oracle=bool(total["oracle"]),
                rating=rating,
                objectives={s: estimate(means[at].compressed()) for at, s in enumerate(seats)},
                illegal_rate=total["illegal"] / max(1, total["moves"]),
                override_rate=total["overrides"] / max(1, total["moves"]),
                lost=total["lost"],
            )
        )
    results = []
    for a, b in jobs:
        won, drawn, lost = counts[a, b].sum(axis=1).tolist()
        results.append(Result(agent=specs[a], other=specs[b], wins=won, draws=drawn, losses=lost))
    result = Tournament(
        game=env.name,
        rules_version=env.rules_version,
        options=env.options.model_dump(mode="json"),
        task=task,
        objective=env.objective,
        seats=(first, second),
        seed=str(read_seed(seed)),
        seeds=list(map(str, seeds)),
        anchor=specs[0],
        ratings=sorted(ratings, key=lambda row: -row.rating.mean),
        results=results,
        lineups=lineups,
        spent=funds.spent,
    )
    if out is not None:
        with runner.cache.saves.attempt():
            result.write(Path(out, RESULT_FILE))
    runner.close()
    return runner.cache.saves.finish(result)


def _require_rivals(env: AnyPlayable, specs: Sequence[str], seats: Sequence[str]) -> None:
    if len(specs) == 1:
        raise UsageError(f"Name an agent to meet the anchor, {specs[0]}.")
    for spec in specs:
        own = [seat for seat in seats if spec in {*env.baselines(seat), *env.exploits(seat)}]
        if len(own) == 1 and spec != "random":
            raise UsageError(
                f"{spec} plays only the {own[0]}, and each agent in this tournament must play "
                f"both the {' and the '.join(seats)}."
            )


def _play(
    runner: Runner, job: Job, seats: Sequence[str], totals: Mapping[str, Counter[str]]
) -> tuple[NDArray[np.float64], Lineup]:
    """The pair's objectives by seat and seed, with each agent's moves added to its `totals`."""
    objectives, losses = np.full((2, len(job.seeds)), np.nan), []
    unsettled = np.zeros(objectives.shape, bool)
    for episode in runner.episodes(job):
        if isinstance(episode, Lost):
            losses.append(episode.reason)
            continue
        for at, seat in enumerate(seats):
            tally = episode.tally(seat)
            objectives[at, job.seeds.index(episode.seed)] = tally.objective
            unsettled[at, job.seeds.index(episode.seed)] = tally.is_unsettled and tally.gave_up
            counts = {"moves": tally.moves, "illegal": tally.illegal, "overrides": tally.overrides}
            totals[job.specs[seat]].update(counts, oracle=episode.agents[seat].oracle)
    if len(job.seeds) - len(losses) < LEAST_FOR_AN_INTERVAL:
        raise LostEpisodeError(f"Too many episodes were lost to rate the rest. {losses[0]}")
    # Where nothing can say what giving up would have cost, it gets the seat's worst result.
    objectives = np.where(unsettled, np.nanmin(objectives, axis=1, keepdims=True), objectives)
    for seat in seats:
        totals[job.specs[seat]]["lost"] += len(losses)
    return objectives, Lineup(
        agents=dict(job.specs),
        objectives={
            seat: [None if np.isnan(value) else round(value, 5) for value in values.tolist()]
            for seat, values in zip(seats, objectives, strict=True)
        },
        folder=runner.place(job),
        lost=len(losses),
        first_loss=next(iter(losses), None),
    )
