"""Checking an episode against the rules, by playing it again."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from longgame.core import AnyGame, Decision, Episode, GiveUp, Sight, Turn, UsageError
from longgame.core.errors import IllegalMoveError, quote
from longgame.core.hooks import Transition
from longgame.match.match import Match


class Mismatch(NamedTuple):
    part: int
    """0 for the header, a turn's number, or one more than the last for the outcome."""
    reason: str


def find_mismatch(game: AnyGame, episode: Episode, *, rewards: bool = True) -> Mismatch | None:
    """The first place where an episode differs from what the rules give.

    Prose is not compared, so that better wording does not outdate old records.
    """
    part = 0
    try:
        match = Match(game, episode.task, episode.seed)
        _expect("seats", sorted(episode.agents), sorted(game.seats))
        for part, turn in enumerate(episode.turns, 1):  # noqa: B007
            _replay_turn(match, turn, rewards)
        part += 1
        _expect("list of last views", sorted(episode.last_saw), sorted(game.seats))
        for seat, sight in episode.last_saw.items():
            _expect_view(match, seat, sight)
        recorded, outcome = episode.outcome, match.outcome
        _expect("end reason", recorded and recorded.reason, outcome and outcome.reason)
        if recorded and outcome:
            _expect("objective", recorded.objectives, outcome.objectives)
            _expect("truncation", recorded.truncated, outcome.truncated)
            _expect_fields("outcome", recorded.details, outcome.details)
            for seat, metrics in recorded.metrics.items():
                _expect_fields("outcome", metrics, outcome.metrics.get(seat, {}))
    except (UsageError, IllegalMoveError) as error:
        return Mismatch(part, str(error))
    return None


def recorded_moves(game: AnyGame, episode: Episode) -> list[tuple[str, object]]:
    """Each turn's seat, and a move that plays out as the recorded one did."""
    return [
        (t.seat, GiveUp() if t.gave_up else t.action and game.recorded_action(t.action))
        for t in episode.turns
    ]


def replayed(
    game: AnyGame, task: str, seed: int, moves: Iterable[tuple[str, object]]
) -> list[Transition]:
    match, path = Match(game, task, seed), []
    for seat, move in moves:
        before, step = match.state, match.play(seat, Decision(move))
        is_played = step.error is None and seat not in match.gave_up
        path.append(Transition(before, game.read(move) if is_played else None, step.state))
    return path


def _replay_turn(match: Match, turn: Turn, rewards: bool) -> None:
    game = match.game
    if not turn.gave_up and turn.seat not in match.to_move:
        raise game.out_of_turn(match.state, turn.seat)
    _expect_view(match, turn.seat, turn.saw)
    if turn.gave_up:
        _expect("move", (turn.move, turn.action), (str(GiveUp()), None))
        step = match.give_up(turn.seat, idle=turn.gave_up == "forfeited")
    else:
        # `None` is unreadable to every game, so it costs what the recorded move did.
        action = None if turn.action is None else game.recorded_action(turn.action)
        if action is not None:
            _expect("move", turn.move, game.spell(action))
        step = match.play(turn.seat, Decision(action))
    _expect("verdict on the move", _verdict(turn.error), _verdict(step.error))
    for seat in game.seats if rewards else ():
        _expect("reward", turn.rewards.get(seat, {}), step.rewards.get(seat, {}))


def _verdict(error: str | None) -> str:
    return "legal" if error is None else "illegal"


def _expect_view(match: Match, seat: str, sight: Sight) -> None:
    _expect_fields("view", sight.view, match.game.view_json(match.view(seat)))


def _expect_fields(what: str, recorded: Mapping[str, Any], actual: Mapping[str, Any]) -> None:
    """Compare the recorded fields only, since a later release may add more."""
    if not recorded:
        _expect(what, recorded, actual)
    for key, value in recorded.items():
        _expect(f"{what}'s {quote(key)}", value, actual.get(key))


def _expect(what: str, recorded: object, actual: object) -> None:
    if recorded != actual:
        raise UsageError(
            f"The record's {what} is {quote(recorded)}, but the rules give {quote(actual)}."
        )
