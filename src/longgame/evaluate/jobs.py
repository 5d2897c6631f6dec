"""The evaluator: one table of agents on some seeds, with what was lost left out and counted."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from longgame.agents import make_agents
from longgame.core import Agent, AnyPlayable, Episode, Game, Player, Tally
from longgame.core.agent import Lost
from longgame.core.errors import LostEpisodeError
from longgame.evaluate.cache import EpisodeCache
from longgame.evaluate.scores import ModelUse, Scores, tally_of
from longgame.match import Match
from longgame.match.loop import EpisodeSpec, rollouts

LOSSES_TO_GIVE_UP = 8
"""In a row, beyond those that were under way together when a model's server failed."""
CHEAP_LOSSES_TO_GIVE_UP = 25
EXAMPLES = 10

Ending = tuple[int, Tally | Episode | Lost]
"""A seed, and what came of it."""


@dataclass(frozen=True)
class Job:
    """Some episodes, with agents made afresh for them, so that it runs the same anywhere."""

    game: AnyPlayable
    task: str
    seat: str
    """The seat whose results are wanted."""
    specs: Mapping[str, str]
    seeds: Sequence[int]

    @property
    def spec(self) -> str:
        return self.specs[self.seat]


def run_job(
    job: Job, cache: EpisodeCache | None = None, advance: Callable[[int], None] | None = None
) -> Scores:
    """With a `cache`, episodes are saved as they end, and never played twice."""
    agents = make_agents(job.game, job.specs)
    if (tallies := job.game.play_batched(job.task, job.seeds, agents[job.seat])) is not None:
        return Scores.of(tallies)
    # Models come last, so that they are asked in whole batches.
    agents = dict(sorted(agents.items(), key=lambda seated: seated[1].costly is not None))
    costs = {seat: agent.costly for seat, agent in agents.items() if agent.costly}
    models = {seat: ModelUse() for seat in costs}
    results: dict[int, Tally | Lost] = {}
    examples: list[Episode] = []

    def count(seed: int, ending: Tally | Episode | Lost) -> None:
        results[seed] = ending.tally(job.seat) if isinstance(ending, Episode) else ending
        if isinstance(ending, Episode):
            examples.extend([ending] * (len(examples) < EXAMPLES))
            for turn in ending.turns:
                if turn.seat in models:
                    models[turn.seat].add(turn)
        if advance:
            advance(1)

    folder = cache.folder_for(job.game, job.task, job.seat, job.specs, costs) if cache else None
    for seed in job.seeds:
        if cache and folder and (episode := cache.find(folder, seed)):
            count(seed, episode)
    players = {seat: Player(str(spec), agents[seat].oracle) for seat, spec in job.specs.items()}
    is_game, stop = isinstance(job.game, Game), threading.Event()
    width = min((cost.concurrency for cost in costs.values()), default=None if is_game else 1)

    def play(
        seeds: Sequence[int], seated: Mapping[str, Agent], width: int | None
    ) -> Iterator[Ending]:
        specs, record = [EpisodeSpec(job.task, seed) for seed in seeds], bool(costs) or not is_game
        for index, match in rollouts(
            job.game, seated, specs, width=width, record=record, stop=stop
        ):
            if isinstance(match, Match) and record:
                episode = match.episode(players, chosen_seed=False)
                if cache and folder:
                    cache.keep(folder, episode)
                yield seeds[index], episode
            else:
                yield seeds[index], tally_of(match, job.seat)

    def play_alone(seed: int) -> Iterator[Ending]:
        return play([seed], make_agents(job.game, job.specs), 1)

    left = [seed for seed in job.seeds if seed not in results]
    if width and costs and all(cost.is_remote for cost in costs.values()):
        # Each episode has a thread, so that a slow reply holds up no other.
        endings = _in_threads(play_alone, left, job.game.reserve(min(width, len(left))), stop)
    else:
        endings = (ending for ending in play(left, agents, width))
    patience = LOSSES_TO_GIVE_UP + (width or 0) if costs else CHEAP_LOSSES_TO_GIVE_UP
    lost_in_a_row = 0
    with closing(endings):
        for seed, ending in endings:
            count(seed, ending)
            lost_in_a_row = lost_in_a_row + 1 if isinstance(ending, Lost) else 0
            if isinstance(ending, Lost) and lost_in_a_row == patience:
                raise LostEpisodeError(f"{patience} episodes in a row were lost. {ending.reason}")
    return Scores.of([results[seed] for seed in job.seeds], models=models, examples=examples)


def _in_threads(
    play: Callable[[int], Iterator[Ending]], seeds: Sequence[int], width: int, stop: threading.Event
) -> Generator[Ending, None, None]:
    waiting: SimpleQueue[int] = SimpleQueue()
    ended: SimpleQueue[Ending | BaseException] = SimpleQueue()
    for seed in seeds:
        waiting.put(seed)

    def work() -> None:
        try:
            with suppress(Empty):
                while not stop.is_set():
                    for ending in list(play(waiting.get_nowait())):
                        ended.put(ending)
        except BaseException as error:
            ended.put(error)

    try:
        for _ in seeds[:width]:
            # Unlike a pool's, these threads do not keep Ctrl-C waiting for a reply.
            threading.Thread(target=work, name="longgame-rollout", daemon=True).start()
        for _ in seeds:
            if isinstance(ending := ended.get(), BaseException):
                raise ending
            yield ending
    finally:
        stop.set()
