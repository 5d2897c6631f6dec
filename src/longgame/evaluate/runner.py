"""Jobs of any games and lineups on one cache and one budget, for what is more than a ladder."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path

from longgame.agents import AgentSpec, guarding_shared_key, make_agents, spec_of
from longgame.core import Agent, Episode, Player
from longgame.core.agent import Lost
from longgame.evaluate.budget import Budget
from longgame.evaluate.cache import EpisodeCache, EpisodeFolder
from longgame.evaluate.jobs import Job, run_job
from longgame.evaluate.models import Run
from longgame.evaluate.ranking import _saying_how_to_resume, _Seating, _try_seating
from longgame.evaluate.scores import Scores
from longgame.match.loop import EpisodeSpec, rollouts


class Runner:
    """Making one tries every lineup, so a bad spec is refused before anything is paid for."""

    def __init__(
        self,
        jobs: Sequence[Job],
        out: Path | str | None,
        budget: Budget,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._seatings: dict[tuple[str, ...], _Seating] = {}
        for game in dict.fromkeys(job.game for job in jobs):
            own = {_lineup(job): job for job in jobs if job.game is game}
            with guarding_shared_key(game, [job.specs for job in own.values()]):
                self._seatings |= {at: _try_seating(game, j.specs, j.seat) for at, j in own.items()}
        self.cache = EpisodeCache(out, is_needed=any(map(self.is_costly, jobs)))
        self._folders: dict[tuple[str, ...], EpisodeFolder] = {}
        self._run, self._progress, self._is_whole = Run(budget), progress, True
        self._done, self._total = 0, sum(len(job.seeds) for job in jobs)

    def is_costly(self, job: Job) -> bool:
        return self._seatings[_lineup(job)].is_costly

    def is_oracle(self, job: Job) -> bool:
        return self._seatings[_lineup(job)].oracle

    def play(self, job: Job) -> Scores:
        with _saying_how_to_resume(self.cache):
            scores = run_job(job, self._folder(job), self._advance, self._run)
        self._is_whole &= not scores.losses
        return scores

    def episodes(self, job: Job) -> Iterator[Episode | Lost]:
        """Whole, and in any order. They are read back from the cache if a model played."""
        if folder := self._folder(job):
            scores = self.play(job)
            yield from map(Lost, scores.losses)
            if self.cache.saves.failure:
                raise self.cache.saves.failure
            yield from filter(None, map(folder.find, compress(job.seeds, scores.is_scored)))
            return
        agents = make_agents(job.game, job.specs)
        players = {seat: Player(str(spec), agents[seat].oracle) for seat, spec in job.specs.items()}
        specs = [EpisodeSpec(job.task, seed) for seed in job.seeds]
        for _, match in rollouts(job.game, agents, specs, width=1, record=True):
            self._advance(1)
            yield match if isinstance(match, Lost) else match.episode(players, chosen_seed=False)

    def place(self, job: Job) -> str | None:
        """The folder within `out` in which a job's episodes are kept, if they are."""
        folder = self._folder(job)
        return "/".join(folder.path.parts[-2:]) if folder and folder.is_kept else None

    def close(self) -> None:
        """Call it when all is played. It deletes the episodes that were kept only to resume."""
        if not self.cache.is_kept:
            self.cache.close({}, is_whole=self._is_whole)

    def _folder(self, job: Job) -> EpisodeFolder | None:
        key, costs = (job.task, *_lineup(job)), self._seatings[_lineup(job)].costs
        if costs and key not in self._folders:
            folder = self.cache.folder_for(job.game, job.task, job.seat, job.specs, costs)
            self.cache.drop_if_stale([folder])
            self._folders[key] = folder
        return self._folders.get(key)

    def _advance(self, count: int) -> None:
        self._done += count
        if self._progress:
            self._progress(self._done, self._total)


def distinct_specs(agents: Sequence[AgentSpec] | AgentSpec) -> list[str]:
    specs: list[str] = []
    for agent in [agents] if isinstance(agents, str | Agent) or callable(agents) else agents:
        specs.append(spec_of(agent, specs))
    return list(dict.fromkeys(specs))


def _lineup(job: Job) -> tuple[str, ...]:
    return job.game.name, *job.specs.values()
