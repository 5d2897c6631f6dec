"""The ladder: agents compared on the same held-out seeds."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from longgame.agents import (
    AgentSpec,
    baseline_names,
    fill_seats,
    guarding_shared_key,
    make_agents,
    require_portable,
    spec_of,
)
from longgame.core import Agent, AnyPlayable, UsageError, held_out_seeds
from longgame.core.agent import Costly
from longgame.core.episode import Json
from longgame.core.errors import LostEpisodeError, require_between, require_flag
from longgame.core.intervals import Estimate, estimate_mean
from longgame.core.seeds import read_seed
from longgame.core.workers import MAX_WORKERS, run_in_workers
from longgame.envs import load
from longgame.evaluate.budget import Budget, BudgetError, Spent
from longgame.evaluate.cache import FRESH_HOURS, EpisodeCache
from longgame.evaluate.jobs import Job, run_job
from longgame.evaluate.luck import why_unadjusted
from longgame.evaluate.models import Run
from longgame.evaluate.scores import ADJUSTED, Scores
from longgame.match.usage import ModelUse

REFERENCE = "reference"
MAX_EPISODES = 1_000_000
HOW_TO_RESUME = "What was played is saved, so the same call will go on from here"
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
    """The agent's return less that of the ladder's `reference`."""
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
    """Episodes that a model's server or the environment cut short. No figure here includes them."""
    first_loss: str | None = None
    models: dict[str, ModelUse] = field(default_factory=dict)
    """For each seat in which a language model sat, the ranked one or not."""
    give_up_rate: float = 0.0
    """The share of episodes in which the agent gave up."""
    cut_off_rate: float = 0.0
    """The share of the agent's moves whose reply ran out of tokens, and so was not played."""
    refusal_rate: float = 0.0
    """The share that its model declined to make."""
    endings: dict[str, int] = field(default_factory=dict)
    """How many episodes ended in each way, the commonest first."""
    errors: dict[str, int] = field(default_factory=dict)
    """How many illegal moves were `unreadable`, `cut_off` and `against_rules`."""
    objective_adjusted: Estimate | None = None
    """The objective less its luck, if that was asked for."""
    objective_adjusted_vs_reference: Estimate | None = None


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
    objective: str = ""
    """What the objective measures. It is `return` where an environment has no success test."""
    paired: bool = True
    """Whether differences are taken seed by seed: only if seeds are seen to fix the episodes."""
    spent: Spent = field(default_factory=Spent)
    """On models by this call alone, in lost episodes too."""
    unadjusted: str | None = None
    """Why the adjusted figures are the raw ones, if they were asked for and are."""

    def to_json(self) -> Json:
        data: Json = asdict(self) | {"seed": str(self.seed)}
        data["rows"] = [
            {key.removeprefix("episode_"): value for key, value in row.items()}
            for row in data["rows"]
        ]
        return data


def ladder(
    game: object,
    agents: Sequence[AgentSpec] | None = None,
    *,
    tasks: Sequence[str] | None = None,
    episodes: int = 200,
    seed: int | str = 0,
    seat: str | None = None,
    opponents: Mapping[str, AgentSpec] | None = None,
    reference: AgentSpec | None = None,
    workers: int = 1,
    ray: str | None = None,
    out: Path | str | None = None,
    progress: Callable[[int, int], None] | None = None,
    budget: float | None = None,
    token_budget: int | None = None,
    adjust: bool = False,
    **settings: Any,
) -> Ladder:
    """Play each agent on each task, on the first `episodes` held-out seeds of the bank `seed`.

    `game` and any `settings` are as for `envs.load`. By default, the game's baselines play all of
    its tasks. `progress` is called with the number of episodes played and their total. Episodes in
    which a language model plays are saved in `out` move by move, and are never played twice. Once
    it has spent `budget` US dollars or `token_budget` tokens, the call raises `BudgetError`.
    With `adjust`, each row also has its objective less the luck of its episodes.
    """
    require_between("The number of episodes", episodes, 2, MAX_EPISODES)
    require_between("The number of workers", workers, 1, MAX_WORKERS)
    require_flag("adjust", adjust)
    run = Run(Budget(budget, token_budget))
    with load(game, **settings) as env:
        seat = env.chosen_seat(seat)
        if opponents and seat in opponents:
            raise UsageError(f"The seat '{seat}' is the one being ranked, so it takes no opponent.")
        task_ids = env.chosen_tasks(tasks)
        ranked, base = _names(env, seat, agents, reference)
        others = fill_seats(env, opponents or {})
        tables = {spec: others | {seat: spec} for spec in (*ranked, base)}
        with guarding_shared_key(env, tables.values()):
            seatings = {spec: _try_seating(env, table, seat) for spec, table in tables.items()}
        # Episodes that are paid for can be lost, which must show.
        if base not in ranked and (base != REFERENCE or seatings[base].is_costly):
            ranked.append(base)
        if workers > 1 or ray is not None:
            require_portable([*tables, *others.values()])
            if env.max_sessions:
                raise UsageError(f"{env.name} has a limit of sessions, so one worker must play it.")
        cache = EpisodeCache(out, is_needed=any(each.is_costly for each in seatings.values()))

        seeds = held_out_seeds(read_seed(seed), episodes)
        jobs = [
            Job(env, task, seat, table, seeds, adjust)
            for task in task_ids
            for table in tables.values()
        ]
        with _saying_how_to_resume(cache):
            scores = _gather(jobs, seatings, cache, run, workers, ray, progress)
            for task in task_ids:
                worst = min(scores[task, spec].worst_return for spec in tables)
                for spec in tables:
                    scores[task, spec] = scores[task, spec].settled_at(worst, env.binary_objective)
            examples = zip_longest(*(each.examples for each in scores.values()))
            paired = env.follows_seeds(
                [episode for each in examples for episode in each if episode]
            )
            rows = [
                _row(
                    job,
                    seatings[job.spec],
                    scores[job.task, job.spec],
                    scores[job.task, base],
                    paired,
                )
                for job in jobs
                if job.spec in ranked
            ]
    others = {at: str(spec) for at, spec in others.items() if at != seat}
    options = env.options.model_dump(mode="json")
    is_whole = not any(each.losses for each in scores.values())
    heading = env.name, env.rules_version, options, others, int(episodes), read_seed(seed)
    place = cache.place(is_whole=is_whole)
    resumed, spent = sum(each.resumed for each in scores.values()), run.budget.spent
    result = Ladder(*heading, rows, resumed, place, str(base), env.objective, paired, spent)
    result = replace(result, unadjusted=why_unadjusted(env, seat) if adjust else None)
    cache.close(result.to_json(), is_whole=is_whole)
    return cache.saves.finish(replace(result, folder=None) if cache.saves.failure else result)


def _names(
    game: AnyPlayable, seat: str, agents: Any, reference: AgentSpec | None
) -> tuple[list[str], str]:
    """The ranked agents' specs, and that of the one from which differences are taken."""
    given = agents or baseline_names(game, seat)
    given = [given] if isinstance(given, str | Agent) or callable(given) else list(given)
    specs: dict[int, str] = {}
    for agent in [*given, reference] if reference is not None else given:
        specs.setdefault(id(agent), spec_of(agent, specs.values()))
    ranked = list(dict.fromkeys(specs[id(agent)] for agent in given))
    usual = REFERENCE if game.has_reference(seat) else ranked[0]
    return ranked, usual if reference is None else specs[id(reference)]


@dataclass(frozen=True)
class _Seating:
    oracle: bool
    """Whether the ranked seat has one."""
    costs: dict[str, Costly]
    served: list[Agent]
    """Held so that a server is tried only once. Local models are let go, to free their memory."""

    @property
    def is_costly(self) -> bool:
        return bool(self.costs)


def _try_seating(game: AnyPlayable, table: Mapping[str, str], seat: str) -> _Seating:
    """Refuse a bad spec before any work starts."""
    agents = make_agents(game, table)
    if any(agent.interactive for agent in agents.values()):
        raise UsageError("A person cannot play a ladder's episodes side by side. Use `play`.")
    served = [agent for agent in agents.values() if agent.costly and agent.costly.is_remote]
    costs = {at: agent.costly for at, agent in agents.items() if agent.costly}
    return _Seating(agents[seat].oracle, costs, served)


@contextmanager
def _saying_how_to_resume(cache: EpisodeCache) -> Iterator[None]:
    try:
        yield
    except (LostEpisodeError, BudgetError) as error:
        is_cached = cache.place(is_whole=False) and not cache.saves.failure
        how = HOW_TO_RESUME + ("." if cache.is_kept else f", within {FRESH_HOURS} hours.")
        raise type(error)(f"{error} {how}" if is_cached else str(error)) from None


def _gather(
    jobs: Sequence[Job],
    seatings: Mapping[str, _Seating],
    cache: EpisodeCache,
    run: Run,
    workers: int,
    ray: str | None,
    progress: Callable[[int, int], None] | None,
) -> dict[tuple[str, str], Scores]:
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
        if not seatings[job.spec].is_costly
        for start in range(0, len(job.seeds), EPISODES_PER_JOB)
    ]
    parts = defaultdict(list)
    runs = run_in_workers([partial(run_job, job) for job in scripted], workers, ray)
    for job, part in zip(scripted, runs, strict=True):
        parts[job.task, job.spec].append(part)
        advance(len(job.seeds))
    scores = {key: Scores.joined(each) for key, each in parts.items()}
    paid = [job for job in jobs if seatings[job.spec].is_costly]
    folders = {
        (job.task, job.spec): cache.folder_for(
            job.game, job.task, job.seat, job.specs, seatings[job.spec].costs
        )
        for job in paid
    }
    for spec in seatings:
        cache.drop_if_stale([folder for (_, each), folder in folders.items() if each == spec])
    for job in paid:
        scores[job.task, job.spec] = run_job(job, folders[job.task, job.spec], advance, run)
    return scores


def _row(job: Job, seating: _Seating, own: Scores, base: Scores, paired: bool) -> Row:
    is_share, use = job.game.binary_objective, own.models.get(job.seat, ModelUse())
    return Row(
        task=job.task,
        seat=job.seat,
        agent=str(job.spec),
        oracle=seating.oracle,
        episode_return=own.mean("episode_return"),
        objective=own.mean("objective", is_share),
        return_vs_reference=own.less(base, "episode_return", paired=paired),
        objective_vs_reference=own.less(base, "objective", is_share, paired),
        illegal_rate=own.rate("illegal"),
        override_rate=own.rate("overrides"),
        truncation_rate=float(own["truncated"].mean()),
        first_error=next(filter(None, own["first_error"]), None),
        metrics={
            name: estimate_mean(own["metrics"][name]) for name in own["metrics"].dtype.names or ()
        },
        lost=len(own.losses),
        first_loss=next(iter(own.losses), None),
        models=dict(own.models),
        give_up_rate=float(own["gave_up"].mean()),
        cut_off_rate=use.cut_off / max(1, use.moves),
        refusal_rate=use.refused / max(1, use.moves),
        endings=own.endings,
        errors=own.errors,
        objective_adjusted=own.mean(ADJUSTED, is_share) if job.adjust else None,
        objective_adjusted_vs_reference=(
            own.less(base, ADJUSTED, is_share, paired) if job.adjust else None
        ),
    )
