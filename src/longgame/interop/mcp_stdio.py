"""MCP on standard input and output: episodes are played in this process, and kept as files."""

import asyncio
import logging
import os
import secrets
import sys
import threading
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from platformdirs import user_data_path

from longgame.core import Episode, GiveUp, LonggameError
from longgame.core.errors import LostEpisodeError, require_known
from longgame.core.extras import needing_extra
from longgame.core.files import SaveError, expand_home, require_writable
from longgame.core.seeds import MAX_SEED, SPLITS, draw_seed, read_seed, seed_in_split
from longgame.interop.mcp import Session, make_server
from longgame.interop.tools import Seating
from longgame.match import Match, write_episode

with needing_extra("mcp"):
    import anyio
    from mcp.server.stdio import stdio_server

PLAYER = "mcp"
LOST = "The episode is lost, and was not scored. The log says why. Call `start` to begin another."

Pipes = tuple[TextIO, TextIO]

_log = logging.getLogger(__name__)


class LocalSession(Session):
    def __init__(
        self, seating: Seating, seed: str | None, split: str | None, folder: Path | None
    ) -> None:
        super().__init__()
        self._seating, self.seat = seating, seating.seat
        self._seeds, self._is_chosen = _seeds(seed, split), seed is not None
        self._folder = expand_home(folder or user_data_path("longgame") / "episodes")
        require_writable(self._folder / _file_name())
        self._unsaved: dict[Path, Episode] = {}
        self._busy = threading.Lock()
        _log.info("Finished episodes go to %s", self._folder)

    async def start(self, task: str, query: Mapping[str, str]) -> None:
        await anyio.to_thread.run_sync(self._start, task)

    async def play(self, move: object) -> None:
        await anyio.to_thread.run_sync(self._play, move)

    def close(self) -> None:
        """Settle what the client has left open."""
        with suppress(LostEpisodeError):
            self._play(GiveUp())
        self._save()

    def _start(self, task: str) -> None:
        with self._busy, self._losing():
            self._keep(self._seating.start(task, next(self._seeds), record=True))

    def _play(self, move: object) -> None:
        with self._busy, self._losing():
            if self.match is not None and self.is_open:
                self._seating.play(self.match, move)
                self._keep(self.match)

    @contextmanager
    def _losing(self) -> Iterator[None]:
        """An error's own text could hold a secret, so only the log has it."""
        try:
            yield
        except Exception as error:
            self.match = None
            is_explained = isinstance(error, LonggameError)
            _log.error("An episode is lost. %s", error, exc_info=not is_explained)
            raise LostEpisodeError(LOST) from None

    def _keep(self, match: Match) -> None:
        """A record holds the seed, so none is written before the end."""
        self.match = match
        if match.outcome:
            episode = self._seating.episode(match, PLAYER, chosen_seed=self._is_chosen)
            self._unsaved[self._folder / _file_name()] = episode
            try:
                self._save()
            except SaveError as error:
                _log.error("%s It is tried again after the next episode, and at the end.", error)

    def _save(self) -> None:
        for path, episode in list(self._unsaved.items()):
            write_episode(episode, path)
            del self._unsaved[path]
            _log.info("Stored %s", path)


def serve(
    pipes: Pipes,
    seating: Seating,
    *,
    tasks: list[str],
    seed: str | None,
    split: str | None,
    folder: Path | None,
) -> None:
    """Answer until the client closes the input, or a signal comes."""
    session = LocalSession(seating, seed, split, folder)
    server = make_server(
        seating.game, seating.game.chosen_tasks(tasks), lambda: nullcontext(session)
    )

    async def run() -> None:
        lines: Any = _lines(pipes[0])
        async with stdio_server(lines, anyio.wrap_file(pipes[1])) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    try:
        anyio.run(run)
    except* (KeyboardInterrupt, BrokenPipeError):
        pass
    finally:
        session.close()


def take_pipes() -> Pipes:
    """Standard input and output, for the protocol alone. Other code prints to standard error."""
    reader = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    writer = os.fdopen(os.dup(1), "w", encoding="utf-8")
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(sys.stderr.fileno(), 1)
    return reader, writer


async def _lines(reader: TextIO) -> AsyncIterator[str]:
    """The SDK would read in a thread that Python waits for, so that no signal could end it."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str]()

    def read() -> None:
        # The loop may have closed meanwhile.
        with suppress(RuntimeError):
            try:
                for line in reader:
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            finally:
                loop.call_soon_threadsafe(lines.put_nowait, "")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line


def _seeds(first: str | None, split: str | None) -> Iterator[int]:
    """No two episodes share a seed, since the end of one may show its secrets."""
    if split is not None:
        require_known("split", split, SPLITS)
    if first is None:
        return (draw_seed(split or "train") for _ in count())
    numbers = (number & MAX_SEED for number in count(read_seed(first)))
    if split is None:
        return numbers
    seed_in_split(split, read_seed(first))
    return (seed_in_split(split, number) for number in numbers)


def _file_name() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}.jsonl"
