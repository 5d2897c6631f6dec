"""The ladder: agents compared on the same held-out seeds."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from longgame.agents import AgentSpec, baseline_names, spec_of
from longgame.core import Agent, AnyGame, UsageError, held_out_seeds
from longgame.core.agent import Costly
from longgame.core.episode import Json
from longgame.core.errors import require_between, require_known
from longgame.core.game import require_game
from longgame.core.intervals import (
    Estimate,
    estimate_mean,
    estimate_share,
    estimate_share_difference,
)
from longgame.core.seeds import read_seed
from longgame.core.workers import MAX_WORKERS
from longgame.evaluate.costly import ModelUse, Results, run_costly
from longgame.evaluate.jobs import Job, Tallies, run_jobs
from longgame.evaluate.seating import fill_seats, make_agents
from longgame.evaluate.shelf import Shelf

REFERENCE = "reference"
MAX_EPISODES = 1_000_000
EPISODES_PER_JOB = 250
"""Fixed, so that even an agent whose choices vary with its batch is the same on any workers."""


@dataclass(frozen=True)
class Row:
    task: str
    seat: str
    agent: str
    oracle: bool
    episode_return: Estimate
    objective: Estimate
    return_vs_reference: Estimate
    """The agent's return less that of the ladder's `reference`, seed by seed."""
    objective_vs_reference: Estimate
    illegal_rate: float
    """A share of the agent's moves, as is `override_rate`."""
    override_rate: float
    truncation_rate: float
    """A share of episodes."""
    first_error: str | None
    """Why the agent's first illegal move was refused."""
    metrics: dict[str, Estimate]
    """The game's own further figures."""
    lost: int = 0
    """Episodes that a model's server cut short. No figure here includes them."""
    first_loss: str | None = None
    models: dict[str, ModelUse] = field(default_factory=dict)
    """For each seat in which a language model sat, the ranked one or not."""
    give_up_rate: float = 0.0
    """The share of episodes in which the agent gave up."""


@dataclass(frozen=True)
class Ladder:
    game: str
    rules_version: int
    options: Json
    opponents: dict[str, str]
    episodes: int
    seed: int
    rows: list[Row]
    """By task, and then in the order in which the agents were given."""
    resumed: int = 0
    """How many episodes an earlier call had played."""
    folder: str | None = None
    """Where the models' episodes are, if they are kept."""
    reference: str = REFERENCE
    """The agent that the differences are taken from."""

    def to_json(self) -> Json:
        data: Json = asdict(self) | {"seed": str(self.seed)}
        data["rows"] = [
            {key.removeprefix("episode_"): value for key, value in row.items()}
            for row in data["rows"]
        ]
        return data


def ladder(
    game: AnyGame,
    agents: Sequence[AgentSpec] | None = None,
    *,
    tasks: Sequence[str] | None = None,
    episodes: int = 200,
    seed: int | str = 0,
    seat: str | None = None,
    opponents: Mapping[str, AgentSpec] | None = None,
    reference: AgentSpec = REFERENCE,
    workers: int = 1,
    ray: str | None = None,
    out: Path | str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Ladder:
    """Play each agent on each task, on the first `episodes` held-out seeds of the bank `seed`.

    By default that is the game's baselines on all of its tasks. `progress` is called with the
    number of episodes played and their total. Episodes in which a language model plays are saved
    in `out` as they finish, and are never played twice.
    """
    require_game(game)
    require_between("The number of episodes", episodes, 2, MAX_EPISODES)
    require_between("The number of workers", workers, 1, MAX_WORKERS)
    seat = game.seats[0] if seat is None else seat
    require_known(f"{game.name} seat", seat, game.seats)
    if opponents and seat in opponents:
        raise UsageError(f"The seat '{seat}' is the one being ranked, so it takes no opponent.")
    task_ids = game.chosen_tasks(tasks)
    given = agents or baseline_names(game, seat)
    ranked = list(
        dict.fromkeys(map(spec_of, [given] if isinstance(given, str) or callable(given) else given))
    )
    others = fill_seats(game, opponents or {})
    base = spec_of(reference)
    tables = {spec: others | {seat: spec} for spec in (*ranked, base)}
    seatings = {spec: _try_seating(game, table, seat) for spec, table in tables.items()}
    # Episodes that are paid for can be lost, which must show.
    if base not in ranked and (base != REFERENCE or seatings[base].costs):
        ranked.append(base)
    shelf = Shelf(out, is_needed=any(seating.costs for seating in seatings.values()))

    seeds = held_out_seeds(read_seed(seed), episodes)
    jobs = [Job(game, task, seat, table, seeds) for task in task_ids for table in tables.values()]
    results = _gather(jobs, seatings, shelf, partial(run_jobs, workers=workers, ray=ray), progress)
    rows = [
        _row(game, task, seat, spec, seatings[spec], results[task, spec], results[task, base])
        for task in task_ids
        for spec in ranked
    ]
    del others[seat]
    options = game.options.model_dump(mode="json")
    is_whole = not any(result.losses for result in results.values())
    heading = game.name, game.rules_version, options, others, int(episodes), read_seed(seed)
    result = Ladder(*heading, rows, shelf.resumed, shelf.place(is_whole=is_whole), base)
    shelf.close(result.to_json(), is_whole=is_whole)
    return shelf.saves.finish(replace(result, folder=None) if shelf.saves.failure else result)


@dataclass(frozen=True)
class _Seating:
    oracle: bool
    """Whether the ranked seat has one."""
    costs: dict[str, Costly]
    served: list[Agent]
    """Held so that a server is tried only once. Local models are let go, to free their memory."""


def _try_seating(game: AnyGame, table: Mapping[str, str], seat: str) -> _Seating:
    """Refuse a bad spec before any work starts."""
    agents = make_agents(game, table)
    if any(agent.interactive for agent in agents.values()):
        raise UsageError("A person cannot play a ladder's episodes side by side. Use `play`.")
    costs = {at: agent.costly for at, agent in agents.items() if agent.costly}
    served = [agents[at] for at, cost in costs.items() if cost.is_remote]
    return _Seating(agents[seat].oracle, costs, served)


def _gather(
    jobs: Sequence[Job],
    seatings: Mapping[str, _Seating],
    shelf: Shelf,
    run: Callable[[Sequence[Job]], Iterator[Tallies]],
    progress: Callable[[int, int], None] | None,
) -> dict[tuple[str, str], Results]:
    """Scripts play first, so that a fault of theirs shows before anything has been paid for."""
    played, total = 0, sum(len(job.seeds) for job in jobs)

    def advance(count: int) -> None:
        nonlocal played
        played += count
        if progress:
            progress(played, total)

    scripted = [
        replace(job, seeds=job.seeds[start : start + EPISODES_PER_JOB])
        for job in jobs
        if not seatings[job.spec].costs
        for start in range(0, len(job.seeds), EPISODES_PER_JOB)
    ]
    parts = defaultdict(list)
    for job, tallies in zip(scripted, run(scripted), strict=True):
        parts[job.task, job.spec].append(tallies)
        advance(len(tallies))
    results = {key: Results.of(np.concatenate(tallies)) for key, tallies in parts.items()}
    for job in jobs:
        if costs := seatings[job.spec].costs:
            results[job.task, job.spec] = run_costly(job, costs, shelf, advance)
    return results


def _row(
    game: AnyGame, task: str, seat: str, spec: str, seating: _Seating, its: Results, base: Results
) -> Row:
    own, (paired, reference) = its.tallies, its.paired_with(base)
    objective_gaps = paired["objective"] - reference["objective"]
    # The reference differs from itself by exactly nothing, which no interval should blur.
    is_share = game.binary_objective and its is not base
    moves = max(1.0, own["moves"].sum())
    return Row(
        task=task,
        seat=seat,
        agent=spec,
        oracle=seating.oracle,
        episode_return=estimate_mean(own["episode_return"]),
        objective=(estimate_share if game.binary_objective else estimate_mean)(own["objective"]),
        return_vs_reference=estimate_mean(paired["episode_return"] - reference["episode_return"]),
        objective_vs_reference=(estimate_share_difference if is_share else estimate_mean)(
            objective_gaps
        ),
        illegal_rate=float(own["illegal"].sum() / moves),
        override_rate=float(own["overrides"].sum() / moves),
        truncation_rate=float(own["truncated"].mean()),
        first_error=next(filter(None, own["first_error"]), None),
        metrics={
            name: estimate_mean(own["metrics"][name]) for name in own["metrics"].dtype.names or ()
        },
        lost=len(its.losses),
        first_loss=next(iter(its.losses), None),
        models=its.models,
        give_up_rate=float(own["gave_up"].mean()),
    )
