"""The evaluator: one table of agents on some seeds, with what was lost left out and counted."""

import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue

from longgame.agents import make_agents
from longgame.core import Agent, AnyGame, AnyPlayable, Decision, Episode, Game, Player, Tally, Turn
from longgame.core.agent import Lost
from longgame.core.episode import Luck
from longgame.core.errors import LostEpisodeError
from longgame.evaluate import luck
from longgame.evaluate.cache import EpisodeFolder
from longgame.evaluate.models import ModelMonitor, Run
from longgame.evaluate.scores import Scores, tally_of
from longgame.match import Match
from longgame.match.loop import EpisodeSpec, rollouts
from longgame.match.usage import ModelUse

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
    adjust: bool = False
    """Whether to measure each episode's luck, where the game allows, for `Scores.adjusted`."""

    @property
    def spec(self) -> str:
        return self.specs[self.seat]


def run_job(
    job: Job,
    folder: EpisodeFolder | None = None,
    advance: Callable[[int], None] | None = None,
    run: Run | None = None,
) -> Scores:
    """With a `folder`, each move of a model is saved as it is made, and never asked for twice."""
    agents = make_agents(job.game, job.specs)
    lucky = job.game if job.adjust and isinstance(job.game, Game) else None
    batched = lucky.play_batched_with_luck if lucky else job.game.play_batched
    if (tallies := batched(job.task, job.seeds, agents[job.seat])) is not None:
        return Scores.of(tallies)
    # Models come last, so that they are asked in whole batches.
    agents = dict(sorted(agents.items(), key=lambda seated: seated[1].costly is not None))
    costs = {seat: agent.costly for seat, agent in agents.items() if agent.costly}
    uses: dict[str, dict[int, ModelUse]] = {seat: {} for seat in costs}
    results: dict[int, Tally | Lost] = {}
    examples: list[Episode] = []
    moves: dict[int, list[tuple[str, object]]] = defaultdict(list)

    def note(match: Match, seat: str, decision: Decision) -> None:
        moves[match.seed].append((seat, decision.move))

    def luck_in(game: AnyGame, seed: int, ending: object) -> Luck:
        if not isinstance(ending, Episode):
            return luck.measure(game, job.task, seed, job.seat, players, moves.pop(seed, []))
        measure = partial(luck.episode_luck, game, ending, job.seat)
        return folder.luck(seed, job.seat, measure) if folder else measure()

    def count(seed: int, ending: Tally | Episode | Lost) -> None:
        results[seed] = result = ending.tally(job.seat) if isinstance(ending, Episode) else ending
        if lucky and isinstance(result, Tally):
            results[seed] = replace(result, luck=luck_in(lucky, seed, ending))
        if isinstance(ending, Episode):
            examples.extend([ending] * (len(examples) < EXAMPLES))
            for seat in costs:
                uses[seat][seed] = ModelUse.of(ending.turns, seat)
        if advance:
            advance(1)

    players = {seat: Player(str(spec), agents[seat].oracle) for seat, spec in job.specs.items()}
    run = run or Run()
    monitor = ModelMonitor(run, folder, players, costs, len(job.seeds))
    begun: dict[int, Sequence[Turn]] = {}
    for episode in monitor.earlier(job.seeds):
        if episode.outcome:
            count(episode.seed, episode)
        else:
            begun[episode.seed] = episode.turns
    resumed, is_game, stop = len(results), isinstance(job.game, Game), monitor.stop
    monitor.check_budget()
    width = min((cost.concurrency for cost in costs.values()), default=None if is_game else 1)

    def play(
        seeds: Sequence[int], seated: Mapping[str, Agent], width: int | None
    ) -> Iterator[Ending]:
        specs = [EpisodeSpec(job.task, seed, turns=begun.get(seed, ())) for seed in seeds]
        record, on_move = bool(costs) or not is_game, monitor.on_move if costs else None
        if lucky and not costs:
            on_move = note
        for index, match in rollouts(
            job.game, seated, specs, width=width, record=record, stop=stop, on_move=on_move
        ):
            if isinstance(match, Match) and record:
                episode = match.episode(players, chosen_seed=False)
                if folder:
                    folder.keep(episode)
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
    if error := monitor.error or (len(results) < len(job.seeds) and run.budget.objection()):
        raise error
    # In the order of the seeds, so that a row does not depend on which episode ended first.
    models = {
        seat: sum(filter(None, map(use.get, job.seeds)), ModelUse()) for seat, use in uses.items()
    }
    scored = [results[seed] for seed in job.seeds]
    return Scores.of(scored, models=models, examples=examples, resumed=resumed)


def _in_threads(
    play: Callable[[int], Iterator[Ending]], seeds: Sequence[int], width: int, stop: threading.Event
) -> Generator[Ending, None, None]:
    """Once `stop` is set, it waits for the replies that are on their way."""
    waiting: SimpleQueue[int] = SimpleQueue()
    ended: SimpleQueue[Ending | BaseException | None] = SimpleQueue()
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
        ended.put(None)

    try:
        for _ in seeds[:width]:
            # Unlike a pool's, these threads do not keep Ctrl-C waiting for a reply.
            threading.Thread(target=work, name="longgame-rollout", daemon=True).start()
        for _ in seeds[:width]:
            while (ending := ended.get()) is not None:
                if isinstance(ending, BaseException):
                    raise ending
                yield ending
    finally:
        stop.set()
