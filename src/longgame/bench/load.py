"""Clients that put a server under load, and check every reply against play in this process."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import psutil

from longgame.core import AnyGame, LonggameError, training_seeds
from longgame.core.episode import Json
from longgame.evaluate import play
from longgame.match import SeatEnv
from longgame.serve.running import without_telemetry

with without_telemetry():
    from openenv.core import GenericEnvClient

PLAYERS = ("random", "reference")

Reply = tuple[str, float, bool]
"""A prompt, a reward, and whether the episode is done."""


@dataclass(frozen=True)
class RecordedEpisode:
    reset: Json
    moves: Sequence[str]
    replies: Sequence[Reply]
    """To the reset, and then to each move."""

    def for_counter(self) -> "RecordedEpisode":
        """An episode of the same length and moves in the trivial environment."""
        replies = [(str(left), 0.0, left == 0) for left in range(len(self.moves), -1, -1)]
        return RecordedEpisode({"length": len(self.moves)}, self.moves, replies)


def write_scripts(game: AnyGame, count: int) -> list[RecordedEpisode]:
    """Episodes of every task on different seeds, half by `random` and half by `reference`."""
    scripts, env = [], SeatEnv(game)
    for seed, task, spec in zip(training_seeds(0, count), cycle(_twice(game)), cycle(PLAYERS)):
        turns = play(game, spec, task=task, seed=seed).turns
        moves = [turn.move for turn in turns if turn.seat == env.seat]
        seen = [env.reset(task, seed), *map(env.step, moves)]
        replies = [(each.prompt, each.reward, each.done) for each in seen]
        scripts.append(RecordedEpisode({"task": task, "seed": str(seed)}, moves, replies))
    return scripts


def _twice(game: AnyGame) -> list[str]:
    return [task for task in game.chosen_tasks(None) for _ in PLAYERS]


@dataclass(frozen=True)
class Server:
    url: str
    process: Any

    def cpu_seconds(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))


@contextmanager
def started(*module_and_arguments: str) -> Iterator[Server]:
    """A server in a process of its own, which prints its address."""
    command = [sys.executable, "-m", *module_and_arguments]
    environment = {name: value for name, value in os.environ.items() if name != "LONGGAME_TOKEN"}
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment
        ) as process,
    ):
        try:
            assert process.stdout is not None
            if not (address := re.search(r"http://\S+", process.stdout.readline())):
                log.seek(0)
                raise LonggameError(f"A server did not start. {log.read()}")
            yield Server(address[0], psutil.Process(process.pid))
        finally:
            process.terminate()


class LoadClient:
    """OpenEnv's own client, playing scripts one after another. It can pause in mid-episode."""

    def __init__(self, url: str, scripts: Sequence[RecordedEpisode], first: int) -> None:
        self.env = GenericEnvClient(url)
        self.steps = self.finished = 0
        self._first, self._count = first, len(scripts)
        self._scripts = cycle([*scripts[first:], *scripts[:first]])

    async def begin(self) -> None:
        self._script, self._played = next(self._scripts), 0
        self._check(await self.env.reset(**self._script.reset))

    async def step(self) -> bool:
        """Play the next move, and say whether it ended the episode."""
        result = await self.env.step({"move": self._script.moves[self._played]})
        self._played += 1
        self.steps += 1
        self._check(result)
        return bool(result.done)

    async def take_place(self) -> None:
        """Play as far into the episode just begun as its script stands among the scripts."""
        for _ in range(len(self._script.moves) * self._first // self._count):
            await self.step()

    async def play_until(self, deadline: float) -> None:
        while time.perf_counter() < deadline:
            if await self.step():
                await self.begin()

    def _check(self, result: Any) -> None:
        self.finished += result.done
        reply = result.observation["prompt"], result.reward or 0.0, result.done
        if reply != self._script.replies[self._played]:
            raise LonggameError(
                f"The server's episode {self._script.reset} is not the one played in process, "
                f"at move {self._played}."
            )


class Crowd:
    """A client for each script, each with an episode open, and what they have cost the server."""

    def __init__(self, server: Server, scripts: Mapping[str, Sequence[RecordedEpisode]]) -> None:
        """The scripts are by their environment's root."""
        self.server = server
        self.clients = [
            LoadClient(server.url + root, some, first)
            for root, some in scripts.items()
            for first in range(len(some))
        ]
        self.steps, self.seconds, self.cpu_seconds = 0, 0.0, 0.0

    async def begin(self) -> None:
        """Spread the clients over their episodes, so that any slice has its share of ends."""
        for client in self.clients:
            await client.begin()
        await asyncio.gather(*(client.take_place() for client in self.clients))

    async def close(self) -> None:
        await asyncio.gather(*(client.env.close() for client in self.clients))

    async def play_for(self, seconds: float, *, timed: bool = True) -> None:
        steps = sum(client.steps for client in self.clients)
        cpu, start = self.server.cpu_seconds(), time.perf_counter()
        await asyncio.gather(*(client.play_until(start + seconds) for client in self.clients))
        if timed:
            self.seconds += time.perf_counter() - start
            self.cpu_seconds += self.server.cpu_seconds() - cpu
            self.steps += sum(client.steps for client in self.clients) - steps
