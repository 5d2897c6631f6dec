import asyncio
from dataclasses import replace

import pytest

from longgame.bench import server as benchmark
from longgame.bench.load import Crowd, LoadClient, Server, write_scripts
from longgame.core import LonggameError


@pytest.mark.slow
def test_1000_episodes_at_once_are_none_lost_or_mixed(monkeypatch):
    monkeypatch.setattr(benchmark, "SLICE_SECONDS", 0.25)
    rows = benchmark.measure_speed(["heist"], 1, 500)
    names = [f"heist, 500 at once, {reply}" for reply in ("prompt alone", "full reply")]
    assert [row.name for row in rows[::4]] == names
    assert all(row.value > 0 and row.baseline_value > 0 for row in rows)


def test_the_load_would_notice_a_mixed_episode(server, heist):
    script = write_scripts(heist, 2)[1]
    mixed = replace(script, reset=script.reset | {"seed": 1})

    async def play():
        client = LoadClient(f"{server.url}/env/heist", [mixed], 0)
        async with client.env:
            await client.begin()
            while not await client.step():
                pass

    with pytest.raises(LonggameError, match="not the one played in process"):
        asyncio.run(play())


def test_a_crowd_begins_spread_over_its_episodes(server, heist):
    script = write_scripts(heist, 2)[1]
    crowd = Crowd(Server(server.url, None), {"/env/heist": [script] * len(script.moves)})

    async def begin():
        await crowd.begin()
        await crowd.close()

    asyncio.run(begin())
    assert [client.steps for client in crowd.clients] == list(range(len(script.moves)))


@pytest.mark.slow
def test_abandoned_episodes_of_every_kind_are_all_closed():
    assert benchmark.measure_memory(100).name == "server, after 100 more episodes"
