"""Playing episodes in which a model sits, each reported the moment that it ends."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue

from longgame.core import Episode, Player
from longgame.core.agent import Costly, Lost
from longgame.evaluate.jobs import Job
from longgame.evaluate.seating import make_agents
from longgame.match import Match
from longgame.match.loop import announce_beginnings, announce_ends, next_decisions

Ending = tuple[int, Episode | Lost]
"""A seed, and what came of it."""


def play_in_lanes(
    job: Job, costs: Mapping[str, Costly], keep: Callable[[Episode], None]
) -> Generator[Ending, None, None]:
    """With served models alone, each episode has a thread, so that a slow reply holds up no other.

    A local model needs its episodes in step, as one batch. `keep` is called before an episode is
    yielded, from the thread that played it.
    """
    width = min(cost.concurrency for cost in costs.values())
    # Models are shared for as long as an agent holds them, so this saves loading them anew.
    holders = make_agents(job.game, job.specs)
    stop = threading.Event()
    try:
        if all(cost.is_remote for cost in costs.values()):
            yield from _in_threads(job, width, keep, stop)
        else:
            for start in range(0, len(job.seeds), width):
                yield from _in_step(job, job.seeds[start : start + width], keep, stop)
    finally:
        stop.set()
        holders.clear()


def _in_threads(
    job: Job, width: int, keep: Callable[[Episode], None], stop: threading.Event
) -> Iterator[Ending]:
    waiting: SimpleQueue[int] = SimpleQueue()
    ended: SimpleQueue[Ending | BaseException] = SimpleQueue()
    for seed in job.seeds:
        waiting.put(seed)

    def lane() -> None:
        try:
            with suppress(Empty):
                while not stop.is_set():
                    for ending in _in_step(job, [waiting.get_nowait()], keep, stop):
                        ended.put(ending)
        except BaseException as error:
            ended.put(error)

    for _ in job.seeds[:width]:
        # Unlike a pool's, these threads do not keep Ctrl-C waiting for a reply.
        threading.Thread(target=lane, name="longgame-lane", daemon=True).start()
    for _ in job.seeds:
        if isinstance(ending := ended.get(), BaseException):
            raise ending
        yield ending


def _in_step(
    job: Job, seeds: Sequence[int], keep: Callable[[Episode], None], stop: threading.Event
) -> Iterator[Ending]:
    agents = make_agents(job.game, job.specs)
    players = {seat: Player(job.specs[seat], agent.oracle) for seat, agent in agents.items()}
    matches = [Match(job.game, job.task, seed, record=True) for seed in seeds]
    announce_beginnings(matches, agents)
    while matches and not stop.is_set():
        losses: dict[Match, Lost] = {}
        for match, seat, decision in next_decisions(matches, agents):
            if isinstance(decision.move, Lost):
                losses[match] = decision.move
            else:
                match.play(seat, decision)
        finished = [match for match in matches if not match.to_move]
        episodes = [match.episode(players, chosen_seed=False) for match in finished]
        for episode in episodes:
            keep(episode)
        announce_ends(finished, agents)
        yield from ((episode.seed, episode) for episode in episodes)
        yield from ((match.seed, loss) for match, loss in losses.items())
        matches = [match for match in matches if match.to_move and match not in losses]
