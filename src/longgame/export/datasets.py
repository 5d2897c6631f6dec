"""Choosing episodes, and writing their examples as JSON Lines."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longgame.agents import AgentSpec, fill_seats, spec_of
from longgame.core import AnyPlayable, Episode, RecordError, UsageError, training_seeds
from longgame.core.agent import Lost
from longgame.core.episode import Json
from longgame.core.errors import (
    IllegalMoveError,
    LostEpisodeError,
    quote,
    require_between,
    require_flag,
    require_known,
)
from longgame.core.files import FileKind
from longgame.core.seeds import HELD_OUT_RANGE, read_seed
from longgame.envs import load
from longgame.evaluate.budget import Budget
from longgame.evaluate.jobs import Job
from longgame.evaluate.runner import Runner
from longgame.export.examples import Format, Seated
from longgame.export.sources import is_stored, stored_episodes

MAX_EPISODES = 20_000
DATASET = FileKind.starting_with(
    "a data set that Longgame wrote", rb'\{"game": "[^"]*", "task": "[^"]*", "seed": "\d+", "seat"'
)
HELD_OUT = "The seed is held out for evaluation. To train on it anyway, give --allow-held-out."

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Exported:
    out: str
    count: int
    """Of lines."""
    episodes: int
    """That gave those lines. One counts once for each seat that was exported."""
    left_out: dict[str, int]
    """How many gave none, by the reason."""
    lost: int = 0
    """Those of them that were lost to a model's server or to an environment."""


def write_dataset(
    kind: Format,
    source: object,
    out: Path | str,
    *,
    agent: AgentSpec | None = None,
    seat: str | None = None,
    tasks: Sequence[str] | None = None,
    best: float = 1.0,
    style: str | None = None,
    history: int | None = None,
    allow_held_out: bool = False,
    progress: Progress | None = None,
    **fresh: Any,
) -> Exported:
    """`agent`, `seat` and `tasks` say who plays a game afresh, or choose among stored episodes.

    `best` is the share to keep of each task's, by objective and then return. For a game, there are
    also `episodes`, `seed`, `opponents`, `budget`, `token_budget` and the settings of `envs.load`.
    """
    if isinstance(best, bool) or not (isinstance(best, int | float) and 0 < best <= 1):
        raise UsageError(f"best is a share above 0 and up to 1, such as 0.25, not {quote(best)}.")
    require_flag("allow_held_out", allow_held_out)
    require_known("style", "full" if style is None else style, ("full", "compact"))
    require_between("The history", history or 0, 0, 10_000_000)
    prompts = {k: v for k, v in {"style": style, "history": history}.items() if v is not None}
    DATASET.require_writable(out)
    with ExitStack() as stack:
        if not is_stored(source, has_agent=agent is not None):
            found = _fresh(stack, source, kind, agent, seat, tasks, progress, prompts, **fresh)
        elif fresh:
            raise UsageError(f"The source holds stored episodes, so leave out {', '.join(fresh)}.")
        else:
            wanted = [tasks] if isinstance(tasks, str) else tasks
            found = (
                Seated(episode, at, None, prompts)
                for episode in stored_episodes(str(source))
                if not wanted or episode.task in wanted
                for at in _seats(episode, spec_of(agent) if agent else None, seat)
            )
        kept, left_out, lost = _choose(found, kind, best, allow_held_out)
        if not kept:
            reasons = [f"{count:,} left out: {why}" for why, count in left_out.most_common(3)]
            refusal = LostEpisodeError if lost else UsageError
            raise refusal(" ".join(["There is no episode to export.", *reasons]))
        DATASET.write(Path(out), b"".join(line for lines in kept for line in lines))
    return Exported(str(out), sum(map(len, kept)), len(kept), dict(left_out), lost)


def _fresh(
    stack: ExitStack,
    source: object,
    kind: Format,
    agent: AgentSpec | None,
    seat: str | None,
    tasks: Sequence[str] | None,
    progress: Progress | None,
    prompts: Json,
    *,
    episodes: int | None = None,
    seed: int | str = 0,
    opponents: Mapping[str, AgentSpec] | None = None,
    budget: float | None = None,
    token_budget: int | None = None,
    **settings: Any,
) -> Iterator[Seated | Lost]:
    episodes = kind.episodes if episodes is None else episodes
    require_between("The number of episodes", episodes, 1, MAX_EPISODES)
    game: AnyPlayable = stack.enter_context(load(source, **settings))
    seat, seeds = game.chosen_seat(seat), training_seeds(read_seed(seed), episodes)
    opponents, jobs = opponents or {}, []
    for task in game.chosen_tasks(tasks):
        own = kind.player(game, task, seat, opponents.get(seat, agent))
        jobs.append(Job(game, task, seat, fill_seats(game, {**opponents, seat: own}), seeds))
    runner = Runner(jobs, None, Budget(budget, token_budget), progress)
    # A model's episodes are deleted only once the file has been written.
    stack.push(lambda failure, *_: None if failure else runner.close())
    for job in jobs:
        for episode in runner.episodes(job):
            yield episode if isinstance(episode, Lost) else Seated(episode, seat, game, prompts)


def _seats(episode: Episode, spec: str | None, seat: str | None) -> list[str]:
    """Unless some are named: those of language models or, if there are none, the first."""
    if spec or seat:
        named = [at for at, player in episode.agents.items() if spec in (None, player.spec)]
        return [at for at in named if seat in (None, at)]
    models = [turn.seat for turn in episode.turns if turn.trace and turn.trace.prompt is not None]
    return list(dict.fromkeys(models)) or list(episode.agents)[:1]


def _choose(
    found: Iterable[Seated | Lost], kind: Format, best: float, allow_held_out: bool
) -> tuple[list[list[bytes]], Counter[str], int]:
    """The lines of each episode that is kept, the reasons for the rest, and how many were lost."""
    groups: dict[str, list[tuple[float, float, list[bytes]]]] = defaultdict(list)
    kept, left_out, lost = [], Counter[str](), 0
    for seated in found:
        if isinstance(seated, Lost):
            left_out[f"Lost. {seated.reason}"] += 1
            lost += 1
            continue
        try:
            lines = _lines(kind, seated, allow_held_out)
        except (RecordError, UsageError, IllegalMoveError) as error:
            left_out[str(error)] += 1
            continue
        episode, tally = seated.episode, seated.episode.tally(seated.seat)
        group = json.dumps([episode.game, episode.options, episode.task, seated.seat])
        groups[group].append((tally.objective, tally.episode_return, lines))
    for ranked in groups.values():
        ranked.sort(key=lambda each: each[:2], reverse=True)
        most = math.ceil(round(best * len(ranked), 9))
        kept += [lines for *_, lines in ranked[:most] if lines]
        left_out["Not among the best."] += len(ranked) - most
        left_out["No move to learn from."] += sum(not lines for *_, lines in ranked[:most])
    return kept, +left_out, lost


def _lines(kind: Format, seated: Seated, allow_held_out: bool) -> list[bytes]:
    episode, seat = seated.episode, seated.seat
    if episode.seed in HELD_OUT_RANGE and not allow_held_out:
        raise UsageError(HELD_OUT)
    if episode.outcome is None:
        raise UsageError("Left unfinished.")
    origin = {
        "game": episode.game,
        "task": episode.task,
        "seed": str(episode.seed),
        "seat": seat,
        "agent": episode.agents[seat].spec,
        "objective": float(episode.outcome.objectives[seat]),
    }
    return [json.dumps(origin | example).encode() + b"\n" for example in kind.examples(seated)]
