"""The server under load: its speed beside a trivial OpenEnv environment, and its memory."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from longgame.bench.load import Crowd, LoadClient, RecordedEpisode, Server, started, write_scripts
from longgame.bench.timing import Measurement
from longgame.core import LonggameError
from longgame.games import game_class, game_names

CONCURRENT_EPISODES = 256
SLICE_SECONDS = 1.0
"""Long enough that starting and draining 256 clients is a small part of it."""

MEMORY_EPISODES = 20_000
MEMORY_GAMES = ("heist", "negotiation")
MEMORY_CLIENTS = 16
"""For each game."""
MEMORY_IDLE_SECONDS = 5
PATIENCE = 60

BASELINES = {"sync": "a trivial environment", "async": "the same with step_async"}

SERVER_NOTES = (
    f"{CONCURRENT_EPISODES} of OpenEnv's clients play at once, in one other process. Each reply is "
    "checked against play in process, and each finished episode is counted in the database.",
    "Our server and the baselines take turns. A step's time includes resets and storing.",
    "Memory is the server's resident set. A third of those episodes are abandoned: by a reset, "
    "by closing the socket, or by leaving a match idle.",
)


def server_parts(seconds: float) -> list[Callable[[], list[Measurement]]]:
    return [
        *(partial(measure_speed, name, seconds) for name in game_names()),
        lambda: [measure_memory()],
    ]


def measure_speed(
    name: str, seconds: float, episodes: int = CONCURRENT_EPISODES
) -> list[Measurement]:
    scripts = write_scripts(game_class(name)(), episodes)
    counts = [script.for_counter() for script in scripts if script.moves]
    with (
        _our_server("") as ours,
        started("longgame.bench.trivial", "sync") as usual,
        started("longgame.bench.trivial", "async") as quick,
    ):
        crowds = [
            Crowd(ours, f"/env/{name}", scripts),
            Crowd(usual, "", counts),
            Crowd(quick, "", counts),
        ]
        asyncio.run(_take_turns(crowds, seconds))
    measured, *baselines = crowds
    return [
        Measurement.of(f"{name}, {episodes} at once", rate(measured), unit, label, rate(baseline))
        for unit, rate in _RATES.items()
        for label, baseline in zip(BASELINES.values(), baselines, strict=True)
    ]


_RATES: dict[str, Callable[[Crowd], float]] = {
    "steps per second": lambda crowd: crowd.steps / crowd.seconds,
    "steps per server CPU second": lambda crowd: crowd.steps / crowd.cpu_seconds,
}


async def _take_turns(crowds: Sequence[Crowd], seconds: float) -> None:
    ours = crowds[0]
    async with AsyncExitStack() as stack:
        for crowd in crowds:
            stack.push_async_callback(crowd.close)
            await crowd.begin()
            await crowd.play_for(SLICE_SECONDS, timed=False)
        for _ in range(max(1, round(seconds / SLICE_SECONDS))):
            for crowd in crowds:
                await crowd.play_for(SLICE_SECONDS)
        _expect("open episodes", _count(ours.server, "/health", "open_episodes"), len(ours.clients))
    finished = sum(client.finished for client in ours.clients)
    _expect("stored episodes", _count(ours.server, "/api/counters", "episodes"), finished)


def measure_memory(episodes: int = MEMORY_EPISODES) -> Measurement:
    """The resident set after a warm-up of a fifth as many episodes, and after `episodes` more."""
    scripts = {name: write_scripts(game_class(name)(), 64) for name in MEMORY_GAMES}
    sizes, warm_up = [], episodes // 5
    with _our_server(f"limits.idle_seconds = {MEMORY_IDLE_SECONDS}") as server:
        for count in (warm_up, episodes):
            asyncio.run(_churn(server, scripts, count))
            sizes.append(server.process.memory_info().rss)
    name, baseline = f"server, after {episodes:,} more episodes", f"after the first {warm_up:,}"
    return Measurement.of(name, sizes[1], "bytes", baseline, sizes[0])


async def _churn(server: Server, scripts: dict[str, list[RecordedEpisode]], count: int) -> None:
    numbers = iter(range(count))

    async def visit(name: str, first: int, http: httpx.AsyncClient) -> None:
        client = LoadClient(f"{server.url}/env/{name}", scripts[name], first)
        for number in numbers:
            fate = number % 9
            if fate == 0:
                (await http.post("/api/matches", json={"game": name})).raise_for_status()
                continue
            await client.begin()
            is_done = await client.step()
            while fate > 2 and not is_done:
                is_done = await client.step()
            if fate == 1:
                await client.env.disconnect()
        await client.env.close()

    async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=PATIENCE) as http:
        await asyncio.gather(
            *(visit(name, i, http) for name in scripts for i in range(MEMORY_CLIENTS))
        )
    deadline = time.monotonic() + PATIENCE
    while (left := _count(server, "/health", "open_episodes")) and time.monotonic() < deadline:
        await asyncio.sleep(0.2)
    _expect("open episodes", left, 0)


@contextmanager
def _our_server(settings: str) -> Iterator[Server]:
    with TemporaryDirectory() as folder:
        file = Path(folder, "settings.toml")
        file.write_text(settings)
        flags = "--port=0", f"--db={folder}/episodes.db", f"--settings={file}"
        with started("longgame", "serve", *flags) as server:
            yield server


def _count(server: Server, path: str, field: str) -> int:
    return int(httpx.get(server.url + path, trust_env=False, timeout=PATIENCE).json()[field])


def _expect(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise LonggameError(f"The server has {found:,} {what}, and should have {expected:,}.")
