"""The episodes behind a suite's or a tournament's figures.

A model's are files beside the result. A script's are played again from their seeds. No other agent
that a result names is ever run.
"""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from longgame.agents import spec_of
from longgame.core import AnyGame, UsageError
from longgame.core.episode import Json
from longgame.evaluate import play
from longgame.match.record import episode_bytes
from longgame.serve.agent_registry import is_script
from longgame.serve.arena.replays import read_for_visitors
from longgame.serve.arena.result_index import IndexEntry
from longgame.serve.arena.site import Site
from longgame.serve.http_errors import RefusalError
from longgame.suite.results import FLOOR, Suite, Task
from longgame.suite.sizes import do_nothing
from longgame.tournament import Tournament

TOLERANCE = 1e-4
"""Results hold five decimal places."""

_NO_SUCH = "That result has no such episode."
_CHANGED = "The game or its scripts have changed since, so this episode cannot be played again."


@dataclass(frozen=True)
class Series:
    """One table's episodes of one task, from one seat."""

    game: str
    task: str
    seat: str
    specs: Mapping[str, str]
    seeds: Sequence[str]
    objectives: Sequence[float | None]
    replays: str
    """The address of their replays, which lacks only the seed."""
    folder: Path | None
    rules: AnyGame | None
    """The game, if the arena can play them again."""

    @property
    def is_open(self) -> bool:
        return self.rules is not None or (self.folder is not None and self.folder.is_dir())


def suite_series(site: Site, entry: IndexEntry[Suite], agent: str, key: str) -> Series:
    row = next((row for row in entry.content.agents if row.agent == agent), None)
    if row is None or (task := entry.content.tasks.get(key)) is None:
        raise RefusalError(404, _NO_SUCH)
    specs = {task.seat: task.floor if agent == FLOOR else agent, **task.opponents}
    played, query = row.episodes[key], {"agent": agent, "task": key}
    return _series(site, entry, task, task.seat, specs, played.objectives, played.folder, query)


def tournament_series(site: Site, entry: IndexEntry[Tournament], at: int, seat: str) -> Series:
    lineups = entry.content.lineups
    if not 0 <= at < len(lineups) or seat not in (lineup := lineups[at]).objectives:
        raise RefusalError(404, _NO_SUCH)
    objectives, query = lineup.objectives[seat], {"lineup": at}
    return _series(
        site, entry, entry.content, seat, lineup.agents, objectives, lineup.folder, query
    )


def _series(
    site: Site,
    entry: IndexEntry[Any],
    terms: Task | Tournament,
    seat: str,
    specs: Mapping[str, str],
    objectives: Sequence[float | None],
    folder: str | None,
    query: Json,
) -> Series:
    query = {"result": entry.id, **query, "seat": seat}
    return Series(
        terms.game,
        terms.task,
        seat,
        specs,
        terms.seeds,
        objectives,
        f"{site.path_of(terms.game)}/replay?{urlencode(query)}&seed=",
        _within(site.results.own, entry.path.parent / folder) if folder else None,
        None if folder else _rules(site, terms, specs),
    )


def _within(root: Path | None, folder: Path) -> Path | None:
    """A result may name any folder, and only the operator's runs are for visitors."""
    found = Path(os.path.normpath(folder.absolute()))
    return found if root and found.is_relative_to(os.path.normpath(root.absolute())) else None


def _rules(site: Site, terms: Task | Tournament, specs: Mapping[str, str]) -> AnyGame | None:
    try:
        game = site.pool.registry.game(terms.game, terms.options)
    except UsageError:
        return None
    if game.rules_version != terms.rules_version or sorted(specs) != sorted(game.seats):
        return None
    ours = (is_script(game, at, spec) or spec == spec_of(do_nothing) for at, spec in specs.items())
    return game if all(ours) else None


def find_record(series: Series, seed: str) -> bytes:
    """It blocks."""
    objective = dict(zip(series.seeds, series.objectives, strict=False)).get(seed)
    if objective is None or not seed.isdecimal():
        raise RefusalError(404, _NO_SUCH)
    if series.rules:
        episode = play(series.rules, series.specs, task=series.task, seed=seed)
        if not math.isclose(episode.tally(series.seat).objective, objective, abs_tol=TOLERANCE):
            raise RefusalError(410, _CHANGED)
        return episode_bytes(episode)
    if series.folder is None:
        raise RefusalError(
            404, "The episode was not kept here, and the arena cannot play it again."
        )
    return read_for_visitors(series.folder / f"{seed}.jsonl", "The episode's record")
