import asyncio
from datetime import UTC, datetime

import pytest
from sqlalchemy import text

from longgame.serve import saving
from longgame.serve.refusals import RefusalError
from longgame.serve.roster import Roster
from longgame.serve.running import without_telemetry
from longgame.serve.saving import Journal, Saver
from longgame.serve.sessions import SessionPool
from longgame.serve.settings import Limits
from longgame.store import EpisodeStore, open_database


@pytest.fixture
def saver(database_url, monkeypatch):
    monkeypatch.setattr(saving, "RETRY_SECONDS", 0.01)
    engine = open_database(database_url)
    made = Saver(EpisodeStore(engine))
    yield made
    # A write may still be under way, on a connection that disposing would not close.
    made._thread.shutdown()
    engine.dispose()


@pytest.fixture(scope="module")
def roster():
    return Roster()


def finished(pool):
    game = pool.roster.games["heist"]
    [session] = pool.open(game, "level_1", 1, {"crew": "remote"}, chosen_seed=True)
    session.play("crew", None)
    episode = session.finished("openenv")
    session.close()
    return episode


def save(saver, episode):
    journal = Journal(saver, None)
    journal.end([episode])
    return journal


def rename(saver, old, new):
    with saver.store.engine.begin() as connection:
        connection.execute(text(f"ALTER TABLE {old} RENAME TO {new}"))


def test_no_episode_starts_while_too_many_wait_and_all_are_stored_later(saver, roster, monkeypatch):
    pool = SessionPool(roster, saver, Limits())
    monkeypatch.setattr(saving, "MAX_WAITING_BYTES", 9.5 * len(finished(pool)[1]))

    async def main():
        rename(saver, "episodes", "hidden")
        waiting = [save(saver, finished(pool)) for _ in range(10)]
        while saver.failures < 5:
            await asyncio.sleep(0.01)
        assert (saver.is_failing, saver.waiting_episodes) == (True, 10)
        with pytest.raises(RefusalError, match="full"):
            finished(pool)
        rename(saver, "hidden", "episodes")
        await asyncio.gather(*(journal.stored() for journal in waiting))
        assert (saver.is_failing, saver.waiting_bytes) == (False, 0)

    asyncio.run(main())
    assert saver.store.endings() == {"heist": {"forfeited": 10}}


def test_far_into_an_outage_a_last_step_gives_its_result(saver, roster, monkeypatch):
    with without_telemetry():
        from longgame.serve import environment
    monkeypatch.setattr(environment, "OUTAGE_SECONDS", 0.05)
    env = environment.GameEnvironment(SessionPool(roster, saver, Limits()), roster.games["heist"])

    async def main():
        rename(saver, "episodes", "hidden")
        await env.reset_async()
        assert (await env.play("give up"))["done"]
        assert (env.state.done, env.state.stored_as) == (True, None)
        env.leave()
        rename(saver, "hidden", "episodes")
        await saver.close()

    asyncio.run(main())
    assert saver.store.endings() == {"heist": {"gave_up": 1}}


def test_an_episode_that_can_never_be_written_holds_up_no_other(saver, roster):
    pool = SessionPool(roster, saver, Limits())

    async def main():
        summary, record = finished(pool)
        save(saver, (summary.model_copy(update={"game": None}), record))
        others = [save(saver, finished(pool)) for _ in range(20)]
        await asyncio.gather(*(journal.stored() for journal in others))
        assert (saver.is_failing, saver.waiting_episodes) == (True, 1)

    asyncio.run(main())


def test_a_journal_is_appended_to_in_order_and_deleted_once_it_expires(saver):
    async def main():
        kept, expired = (Journal(saver, name, "setup") for name in ("kept", "expired"))
        for number in range(300):
            for journal in (kept, expired):
                journal.add(str(number))
            await (kept.flush() if number % 50 == 0 else asyncio.sleep(0))
        kept.end(())
        expired.end((), datetime.now(UTC))
        await saver.close()

    asyncio.run(main())
    saver.journals.delete_expired()
    assert saver.journals.read("kept").entries == [str(number) for number in range(300)]
    with saver.store.engine.connect() as connection:
        assert connection.scalar(text("SELECT count(*) FROM journal_entries")) == 300
