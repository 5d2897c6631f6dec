"""Playing one episode, and replaying one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from longgame.agents import AgentSpec
from longgame.core import AnyGame, Episode, Player, UsageError
from longgame.core.episode import Json
from longgame.core.errors import LeftGameError
from longgame.core.files import require_writable
from longgame.core.game import require_game
from longgame.evaluate.seating import fill_seats, make_agents
from longgame.games import game_class
from longgame.match import Match, play_matches, write_episode
from longgame.match.record import parse_record, read_record
from longgame.match.verify import find_mismatch


@dataclass(frozen=True)
class Replay:
    episode: Episode
    verified: bool
    """Whether playing it again gave the same views, rewards and outcome."""
    problem: str | None = None
    """Why it is refused. An episode under older rules is neither verified nor refused."""
    analysis: Json | None = None
    """The game's own account, if it gives one, of an episode that its rules still play out."""


def play(
    game: AnyGame,
    agents: AgentSpec | Mapping[str, AgentSpec] = "reference",
    *,
    task: str | None = None,
    seed: int | str = 0,
    record: Path | str | None = None,
) -> Episode:
    """Play one episode, with a spec for the first seat or specs by seat.

    Any other seat gets the game's default. With `record`, even an unfinished episode is saved.
    """
    require_game(game)
    specs = fill_seats(game, agents if isinstance(agents, Mapping) else {game.seats[0]: agents})
    match = Match(game, next(iter(game.tasks)) if task is None else task, seed, record=True)
    seated = make_agents(game, specs)
    players = {seat: Player(specs[seat], agent.oracle) for seat, agent in seated.items()}
    if record is not None:
        require_writable(record)
    try:
        with suppress(LeftGameError):
            play_matches([match], seated)
    finally:
        episode = match.episode(players, chosen_seed=True)
        # A false start must not replace an earlier record.
        if record is not None and episode.turns:
            write_episode(episode, record)
    return episode


def replay(path: Path | str) -> Replay:
    """Open a saved episode, and check it against the rules by playing it again."""
    return replay_record(read_record(path), path)


def replay_record(data: bytes, path: Path | str) -> Replay:
    """The same for a record's bytes, with `path` as its name in messages."""
    episode, line_numbers = parse_record(data, path)

    def refused(part: int, reason: object) -> Replay:
        return Replay(episode, False, f"{path}, line {line_numbers[part]}: {reason}")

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
