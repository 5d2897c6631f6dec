"""The server under load: its speed beside a trivial OpenEnv environment, and its memory."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from longgame.bench.load import Crowd, LoadClient, RecordedEpisode, Server, started, write_scripts
from longgame.bench.timing import Measurement
from longgame.core import LonggameError
from longgame.core.episode import Json
from longgame.games import game_class
from longgame.serve.running import allow_many_sockets

GAMES = ("heist", "loot-survivor", "ad-fraud", "negotiation")
CONCURRENT_EPISODES = 256
MANY_EPISODES = 1000
"""Of all the games together."""
SLICE_SECONDS = 1.0
"""Long enough that starting and draining 256 clients is a small part of it."""
WARM_UP_SLICES = 2
"""A game works out some tables when it first needs them."""

MEMORY_EPISODES = 20_000
MEMORY_GAMES = ("heist", "negotiation")
MEMORY_CLIENTS = 16
"""For each game."""
MEMORY_IDLE_SECONDS = 5
PATIENCE = 60

REPLIES: dict[str, Json] = {"prompt alone": {"fields": ["prompt"]}, "full reply": {}}
BASELINES = {"sync": "a trivial environment", "async": "the same with step_async"}

SERVER_NOTES = (
    "OpenEnv's clients play at once, in one other process. Each reply is checked against play in "
    "process, and each finished episode is counted in the database.",
    "Our server and the baselines take turns. A step's time includes resets and storing.",
    "Memory is the server's resident set. A third of those episodes are abandoned: by a reset, "
    "by closing the socket, or by leaving a match idle.",
)


def server_parts(seconds: float) -> list[Callable[[], list[Measurement]]]:
    return [
        *(partial(measure_speed, [name], seconds) for name in GAMES),
        partial(measure_speed, GAMES, seconds, MANY_EPISODES, ["full reply"]),
        lambda: [measure_memory()],
    ]


def measure_speed(
    names: Sequence[str],
    seconds: float,
    episodes: int = CONCURRENT_EPISODES,
    replies: Sequence[str] = tuple(REPLIES),
) -> list[Measurement]:
    """With `episodes` open at once for each kind of reply, shared equally among the games."""
    allow_many_sockets()
    scripts = {name: write_scripts(game_class(name)(), episodes // len(names)) for name in names}
    counts = {"": [each.for_counter() for some in scripts.values() for each in some if each.moves]}

    def asking(fields: Json) -> dict[str, list[RecordedEpisode]]:
        return {
            f"/env/{name}": [replace(each, reset=each.reset | fields) for each in some]
            for name, some in scripts.items()
        }

    with (
        _our_server("") as server,
        started("longgame.bench.trivial", "sync") as usual,
        started("longgame.bench.trivial", "async") as quick,
    ):
        ours = [Crowd(server, asking(REPLIES[reply])) for reply in replies]
        baselines = [Crowd(usual, counts), Crowd(quick, counts)]
        asyncio.run(_take_turns(ours, baselines, seconds))
    title = names[0] if len(names) == 1 else f"{len(names)} games"
    return [
        Measurement.of(
            f"{title}, {len(crowd.clients):,} at once, {reply}",
            rate(crowd),
            unit,
            label,
            rate(base),
        )
        for reply, crowd in zip(replies, ours, strict=True)
        for unit, rate in _RATES.items()
        for label, base in zip(BASELINES.values(), baselines, strict=True)
    ]


_RATES: dict[str, Callable[[Crowd], float]] = {
    "steps per second": lambda crowd: crowd.steps / crowd.seconds,
    "steps per server CPU second": lambda crowd: crowd.steps / crowd.cpu_seconds,
}


async def _take_turns(ours: Sequence[Crowd], baselines: Sequence[Crowd], seconds: float) -> None:
    server, clients = ours[0].server, [client for crowd in ours for client in crowd.clients]
    async with AsyncExitStack() as stack:
        for crowd in (*ours, *baselines):
            stack.push_async_callback(crowd.close)
            await crowd.begin()
            await crowd.play_for(WARM_UP_SLICES * SLICE_SECONDS, timed=False)
        for _ in range(max(1, round(seconds / SLICE_SECONDS))):
            for crowd in (*ours, *baselines):
                await crowd.play_for(SLICE_SECONDS)
        _expect("open episodes", _count(server, "/health", "open_episodes"), len(clients))
    finished = sum(client.finished for client in clients)
    _expect("stored episodes", _count(server, "/api/counters", "episodes"), finished)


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
