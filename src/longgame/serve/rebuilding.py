"""Rebuilding a match or a race from its journal."""

import asyncio
import json
import logging
from contextlib import suppress

from pydantic import ValidationError

from longgame.core import AnyGame, UsageError
from longgame.match import Match
from longgame.serve.agent_registry import REMOTE
from longgame.serve.batch_writer import Journal
from longgame.serve.broadcasts import Broadcast
from longgame.serve.http_errors import FinishedError, RefusalError
from longgame.serve.journal_format import Loss, Setup, read_entry
from longgame.serve.matches import HostedMatch
from longgame.serve.races import Race
from longgame.serve.sessions import GameSession, SessionPool
from longgame.store.journals import Kept

ENTRIES_BETWEEN_PAUSES = 32

_log = logging.getLogger(__name__)


async def rebuild(pool: SessionPool, key: str, kept: Kept) -> Broadcast:
    """No agent is asked again. What cannot be played as it began is refused, with the cause."""
    try:
        setup = Setup.model_validate(json.loads(kept.setup))
    except ValidationError:
        raise RefusalError(410, "It cannot go on here: a newer Longgame began it.") from None
    read = pool.writer.store.summary
    stored = [] if kept.is_open else [await asyncio.to_thread(read, each) for each in setup.lanes]
    try:
        sessions = await _sessions(pool, _game(pool, setup), setup, kept)
        for session, episode_id in zip(sessions, setup.lanes, strict=True):
            session.id = episode_id
        journal = Journal(pool.writer, key, written=len(kept.entries))
        broadcast = (Race if setup.kind == "race" else HostedMatch)(pool, sessions, setup, journal)
        await _replay(broadcast, kept.entries)
    except UsageError as error:
        if any(stored):
            raise FinishedError([each.id for each in stored if each]) from None
        raise RefusalError(
            410, f"The {setup.kind} cannot go on here, and was not scored. {error}"
        ) from None
    if not kept.is_open:
        broadcast.conclude(stored)
        broadcast.close()
    return broadcast


def _game(pool: SessionPool, setup: Setup) -> AnyGame:
    if (game := pool.registry.games.get(setup.game)) is None:
        raise UsageError(f"This server does not have the game {setup.game}.")
    if game.rules_version != setup.rules_version:
        raise UsageError(
            f"It began under version {setup.rules_version} of the rules of {game.name}, "
            f"and this server has version {game.rules_version}."
        )
    is_default = game.options.model_dump(mode="json") == setup.options
    return game if is_default else pool.registry.game(game.name, setup.options)


async def _sessions(
    pool: SessionPool, game: AnyGame, setup: Setup, kept: Kept
) -> list[GameSession]:
    """A lane that has ended or is lost needs no agents, and no place in the pool."""
    entries = (read_entry(line) for line in kept.entries if '"lost"' in line)
    lost = {entry.lane for entry in entries if isinstance(entry, Loss)}
    lanes, task, seed = list(setup.lanes.values()), setup.task, setup.seed
    live = {at: lane for at, lane in enumerate(lanes) if kept.is_open and at not in lost}
    seatings = [{seat: p.spec for seat, p in lane.items()} for lane in live.values()]
    await pool.registry.load(game, *seatings)
    for seat, player in (each for lane in live.values() for each in lane.items()):
        with suppress(UsageError):
            name = player.spec
            if name == REMOTE or pool.registry.batcher(game, seat, name).player == player:
                continue
        raise UsageError(f"This server does not list {player.spec}, its agent in seat {seat}.")
    opened = pool.open(game, task, seed, *seatings, chosen_seed=setup.chosen_seed) if live else []
    return [
        opened.pop(0)
        if at in live
        else GameSession(pool, Match(game, task, seed, record=True), lane, {}, setup.chosen_seed)
        for at, lane in enumerate(lanes)
    ]


async def _replay(broadcast: Broadcast, entries: list[str]) -> None:
    number = 0
    try:
        broadcast.begin()
        for number, line in enumerate(entries, 1):
            broadcast.replay(read_entry(line))
            if number % ENTRIES_BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)
    except Exception as error:
        broadcast.close()
        # The error's own text could hold a secret.
        _log.error("Entry %d of the journal %s does not replay: %r", number, broadcast.id, error)
        raise UsageError("Its moves do not replay under this server's rules.") from None
