"""The shipped sizes: their tasks, their version, and what they ask of a model."""

import hashlib
import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from longgame import make
from longgame.agents import fill_seats, spec_of
from longgame.agents.language.chats import replayed_calls
from longgame.agents.language.context import characters
from longgame.agents.language.conversation import CHARACTERS_PER_TOKEN
from longgame.core import AnyGame, Episode, GiveUp, UsageError, held_out_seeds
from longgame.core.errors import require_known
from longgame.evaluate import play
from longgame.evaluate.jobs import Job
from longgame.suite.results import FLOOR, REFERENCE, SHIPPED, Task

SIZES = SHIPPED / "sizes.toml"
HISTORIES = (3000, 32_768)
"""The least and the most that a model has by default."""
[PROBE_SEED] = held_out_seeds(0, 1)
"""Held out, since some tasks word those seeds differently."""


def do_nothing(view: object, stream: object) -> GiveUp:
    """The floor of a task for which the sizes name none."""
    return GiveUp()


@dataclass(frozen=True)
class Size:
    tasks: dict[str, Task]
    games: dict[str, AnyGame]

    @classmethod
    def named(cls, name: str, bank: int) -> Self:
        data = tomllib.loads(SIZES.read_text())
        require_known("size", name, data["sizes"])
        names = dict.fromkeys(entry["game"] for entry in data["sizes"][name])
        games = {each: make(each, **data["options"].get(each, {})) for each in names}
        tasks: dict[str, Task] = {}
        for entry in data["sizes"][name]:
            game = games[entry["game"]]
            seat, *others = game.seats
            # Each task has seeds of its own, so that the tasks' errors are independent.
            used = sum(len(task.seeds) for task in tasks.values())
            seeds = held_out_seeds(bank, used + entry["episodes"])[used:]
            tasks[f"{entry['game']}/{entry['task']}"] = Task(
                game=entry["game"],
                rules_version=game.rules_version,
                options=game.options.model_dump(mode="json"),
                task=entry["task"],
                seat=seat,
                opponents={other: game.default_agent(other) for other in others},
                floor=entry.get("floor") or spec_of(do_nothing),
                objective=game.objective,
                seeds=list(map(str, seeds)),
            )
        return cls(tasks, games)

    def without(self, names: Sequence[str]) -> Self:
        """The other games' tasks keep their seeds, and so their scores."""
        for name in names:
            require_known("game of this size", name, self.games)
        games = {name: game for name, game in self.games.items() if name not in names}
        if not games:
            raise UsageError("Every game is left out, so there is nothing to score.")
        return type(self)({key: t for key, t in self.tasks.items() if t.game in games}, games)

    def job(self, key: str, spec: str) -> Job:
        task, game = self.tasks[key], self.games[self.tasks[key].game]
        specs = fill_seats(game, {task.seat: task.floor if spec == FLOOR else spec})
        return Job(game, task.task, task.seat, specs, list(map(int, task.seeds)))

    @cached_property
    def version(self) -> str:
        """It covers sample episodes and their prompts, since rules can change under one number."""
        facts: list[object] = []
        for key, task in self.tasks.items():
            facts += [task.model_dump(exclude={"seeds"}), len(task.seeds), self._prompts(key)]
            for episode in (self._sample(key, spec) for spec in (REFERENCE, FLOOR, "random")):
                totals = episode.tally(task.seat)
                facts += [f"{totals.objective:z.5f} {totals.episode_return:z.5f}"]
                facts += [(turn.saw.text, turn.move) for turn in episode.turns]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]

    def tokens_read(self, key: str, history: int) -> float:
        """In a call, on average."""
        prompts = self._prompts(key, history)
        return sum(map(characters, prompts)) / len(prompts) / CHARACTERS_PER_TOKEN

    def _prompts(self, key: str, history: int = HISTORIES[0]) -> list[list[dict[str, str]]]:
        job, episode = self.job(key, REFERENCE), self._sample(key, REFERENCE)
        calls = replayed_calls(job.game, episode, job.seat, history=history)
        return [call.messages for call in calls]

    def _sample(self, key: str, spec: str) -> Episode:
        job = self.job(key, spec)
        return play(job.game, job.specs, task=job.task, seed=PROBE_SEED)
