import asyncio
from datetime import UTC, datetime

import pytest
from sqlalchemy import text

from longgame.serve import batch_writer, sessions
from longgame.serve.agent_registry import AgentRegistry
from longgame.serve.batch_writer import BatchWriter, Journal
from longgame.serve.http_errors import RefusalError
from longgame.serve.running import without_telemetry
from longgame.serve.sessions import SessionPool
from longgame.serve.settings import Limits
from longgame.store import EpisodeStore, open_database


@pytest.fixture
def writer(database_url, monkeypatch):
    monkeypatch.setattr(batch_writer, "RETRY_SECONDS", 0.01)
    engine = open_database(database_url)
    made = BatchWriter(EpisodeStore(engine))
    yield made
    # A write may still be under way, on a connection that disposing would not close.
    made._thread.shutdown()
    engine.dispose()


@pytest.fixture(scope="module")
def registry():
    return AgentRegistry()


def finished(pool):
    game = pool.registry.games["heist"]
    [session] = pool.open(game, "level_1", 1, {"crew": "remote"}, chosen_seed=True)
    session.play("crew", None)
    episode = session.finished("openenv")
    session.close()
    return episode


def save(writer, episode):
    journal = Journal(writer, None)
    journal.end([episode])
    return journal


def rename(writer, old, new):
    with writer.store.engine.begin() as connection:
        connection.execute(text(f"ALTER TABLE {old} RENAME TO {new}"))


def test_no_episode_starts_while_too_many_wait_and_all_are_stored_later(
    writer, registry, monkeypatch
):
    pool = SessionPool(registry, writer, Limits())
    monkeypatch.setattr(batch_writer, "MAX_WAITING_BYTES", 9.5 * len(finished(pool)[1]))

    async def main():
        rename(writer, "episodes", "hidden")
        waiting = [save(writer, finished(pool)) for _ in range(10)]
        while writer.failures < 5:
            await asyncio.sleep(0.01)
        assert (writer.is_failing, writer.waiting_episodes) == (True, 10)
        with pytest.raises(RefusalError, match="full"):
            finished(pool)
        rename(writer, "hidden", "episodes")
        await asyncio.gather(*(journal.stored() for journal in waiting))
        assert (writer.is_failing, writer.waiting_bytes) == (False, 0)

    asyncio.run(main())
    assert writer.store.endings() == {"heist": {"forfeited": 10}}


def test_far_into_an_outage_a_last_step_gives_its_result(writer, registry, monkeypatch):
    with without_telemetry():
        from longgame.serve import environment
    monkeypatch.setattr(sessions, "OUTAGE_SECONDS", 0.05)
    env = environment.GameEnvironment(
        SessionPool(registry, writer, Limits()), registry.games["heist"]
    )

    async def main():
        rename(writer, "episodes", "hidden")
        await env.reset_async()
        assert (await env.play("give up"))["done"]
        assert (env.state.done, env.state.stored_as) == (True, None)
        env.leave()
        rename(writer, "hidden", "episodes")
        await writer.close()

    asyncio.run(main())
    assert writer.store.endings() == {"heist": {"gave_up": 1}}


def test_an_episode_that_can_never_be_written_holds_up_no_other(writer, registry):
    pool = SessionPool(registry, writer, Limits())

    async def main():
        summary, record = finished(pool)
        save(writer, (summary.model_copy(update={"game": None}), record))
        others = [save(writer, finished(pool)) for _ in range(20)]
        await asyncio.gather(*(journal.stored() for journal in others))
        assert (writer.is_failing, writer.waiting_episodes) == (True, 1)

    asyncio.run(main())


def test_a_journal_is_appended_to_in_order_and_deleted_once_it_expires(writer):
    async def main():
        kept, expired = (Journal(writer, name, "setup") for name in ("kept", "expired"))
        for number in range(300):
            for journal in (kept, expired):
                journal.add(str(number))
            await (kept.flush() if number % 50 == 0 else asyncio.sleep(0))
        kept.end(())
        expired.end((), datetime.now(UTC))
        await writer.close()

    asyncio.run(main())
    writer.journals.delete_expired()
    assert writer.journals.read("kept").entries == [str(number) for number in range(300)]
    with writer.store.engine.connect() as connection:
        assert connection.scalar(text("SELECT count(*) FROM journal_entries")) == 300
