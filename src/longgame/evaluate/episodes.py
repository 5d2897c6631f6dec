"""Playing one episode, and replaying one."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longgame.agents import AgentSpec, fill_seats, guarding_shared_key, make_agents
from longgame.core import AnyGame, Decision, Episode, Player, UsageError
from longgame.core.episode import Json
from longgame.core.errors import LeftGameError
from longgame.core.files import Saves
from longgame.core.seeds import read_seed
from longgame.envs import is_external, load
from longgame.evaluate.budget import Budget, BudgetError
from longgame.games import game_class
from longgame.match import Match, play_matches, write_episode
from longgame.match.record import RECORD, parse_record, read_record
from longgame.match.verify import find_mismatch

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Replay:
    episode: Episode
    verified: bool
    """Whether playing it again gave the same views, rewards and outcome."""
    problem: str | None = None
    """Why it is refused. One under older rules or of an outside environment is neither
    verified nor refused."""
    analysis: Json | None = None
    """The game's own account, if it gives one, of an episode that its rules still play out."""


def play(
    game: object,
    agents: AgentSpec | Mapping[str, AgentSpec] | None = None,
    *,
    task: str | None = None,
    seed: int | str = 0,
    record: Path | str | None = None,
    budget: float | None = None,
    token_budget: int | None = None,
    **settings: Any,
) -> Episode:
    """Play one episode, with an agent for the first seat or agents by seat.

    `game` and any `settings` are as for `envs.load`. By default `reference` plays, or `random` if
    there is none. With `record`, even an unfinished episode is saved. It is left unfinished once
    models have spent `budget` US dollars or `token_budget` tokens.
    """
    funds = Budget(budget, token_budget)

    def charge(match: Match, seat: str, decision: Decision) -> None:
        if costly := seated[seat].costly:
            funds.charge(decision.trace, costly)
            if match.outcome is None and (objection := funds.objection()):
                raise objection

    with load(game, **settings) as env:
        if agents is None:
            agents = "reference" if env.has_reference(env.seats[0]) else "random"
        specs = fill_seats(env, agents if isinstance(agents, Mapping) else {env.seats[0]: agents})
        [task], seed = (
            env.chosen_tasks([next(iter(env.tasks)) if task is None else task]),
            read_seed(seed),
        )
        with guarding_shared_key(env, [specs]):
            seated = make_agents(env, specs)
        players = {seat: Player(str(specs[seat]), agent.oracle) for seat, agent in seated.items()}
        if record is not None:
            RECORD.require_writable(record)
        match, saves = Match(env, task, seed, record=True), Saves()
        try:
            with suppress(LeftGameError):
                play_matches([match], seated, charge)
        except BudgetError as error:
            _log.warning("%s", error)
        finally:
            env.release(match.state)
            episode = match.episode(players, chosen_seed=True)
            # A false start must not replace an earlier record.
            if record is not None and episode.turns:
                with saves.attempt():
                    write_episode(episode, record)
    return saves.finish(episode)


def replay(path: Path | str) -> Replay:
    """Open a saved episode, and check it against the rules by playing it again.

    The result has `episode`, `verified`, the `problem` if it is refused, and any `analysis`. A file
    that cannot be read raises `RecordError`.
    """
    return replay_record(read_record(path), path)


def replay_record(data: bytes, path: Path | str) -> Replay:
    """The same for a record's bytes, with `path` as its name in messages."""
    episode, line_numbers = parse_record(data, path)

    def refused(part: int, reason: object) -> Replay:
        return Replay(episode, False, f"{path}, line {line_numbers[part]}: {reason}")

    if is_external(episode.game):
        # To check it would be to run whatever code, or call whatever server, the file names.
        return Replay(episode, verified=False)
    try:
        rules = game_class(episode.game)
        if episode.rules_version < rules.rules_version:
            return Replay(episode, verified=False, analysis=_analyse_older(rules, episode))
        if episode.rules_version > rules.rules_version:
            return refused(
                0,
                f"It was played under rules version {episode.rules_version} of {rules.name}, "
                f"which is newer than the installed version {rules.rules_version}.",
            )
        game = rules(**episode.options)
    except UsageError as error:
        return refused(0, error)
    mismatch = find_mismatch(game, episode)
    return refused(*mismatch) if mismatch else Replay(episode, True, analysis=game.analyse(episode))


def _analyse_older(rules: type[AnyGame], episode: Episode) -> Json | None:
    """Rules that have changed only in what they pay can still account for an episode."""
    try:
        game = rules(**episode.options)
    except UsageError:
        return None
    return None if find_mismatch(game, episode, rewards=False) else game.analyse(episode)
