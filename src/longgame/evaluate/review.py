"""Why an episode went as it did: what each move cost, and how much was luck.

review = review_episode("game.jsonl", seconds=10)
mistakes = [(each.turn, each.move, each.better) for each in review.moves if each.better]
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass, field, replace
from numbers import Real
from pathlib import Path
from time import monotonic
from typing import get_args

from longgame.agents import make_agent
from longgame.core import (
    AnyGame,
    AnyPlayable,
    Episode,
    Game,
    RecordError,
    Request,
    Sitting,
    Turn,
    UsageError,
)
from longgame.core.episode import Fault, GaveUp, Json
from longgame.core.errors import IllegalMoveError, quote, require_between, require_known
from longgame.core.intervals import Estimate
from longgame.envs import is_external
from longgame.evaluate import luck
from longgame.evaluate.regret import Judge, Position, kind_of
from longgame.games import game_class, game_names
from longgame.match import read_episode
from longgame.match.loop import ask
from longgame.match.match import spelled
from longgame.match.verify import find_mismatch, recorded_moves, replayed

SECONDS = 12.0
MOST_ROLLOUTS = 10**9
LUCK_IN_EPISODES = 60
"""Scripts measure an episode's luck only if the budget is worth so many episodes of play."""


@dataclass(frozen=True)
class MoveReview:
    turn: int
    """Its number in the record, from 1, so it is `episode.turns[turn - 1]`."""
    move: str
    kind: str
    """The move's first word or, for an illegal one, its `Fault`."""
    loss: Estimate
    """In the objective's units, against the best alternative found. It is never below 0."""
    better: str | None
    """That alternative, if it is clearly better."""
    rollouts: int
    """The pairs behind `loss`. With none, the move was forced or the budget did not reach it."""


@dataclass(frozen=True)
class Review:
    game: str
    task: str
    seed: int
    seat: str
    agent: str
    objective: float | None
    ending: str
    errors: dict[str, int]
    """How many illegal moves there were of each `Fault`."""
    moves: list[MoveReview] = field(default_factory=list)
    """The seat's own, in order. Those that guardrails made for it are left out."""
    luck: float | None = None
    """What the deal and the dice added to the objective."""
    rollouts: int = 0
    """Give this as `rollouts` to get the same review again."""
    is_complete: bool = True
    """False if the budget ended the search."""
    unreviewed: str | None = None
    """Why there are no `moves`, if they cannot be judged."""

    def to_json(self) -> Json:
        return asdict(self) | {"seed": str(self.seed)}


def review_episode(
    episode: Episode | Path | str,
    *,
    seat: str | None = None,
    seconds: float | None = None,
    rollouts: int | None = None,
    game: AnyGame | None = None,
    brief: bool = False,
    clock: Callable[[], float] = monotonic,
) -> Review:
    """Judge a seat's moves, by default those of the first seat that no script of the game's took.

    It stops after `seconds` or `rollouts`, and with neither after `SECONDS`. Only `rollouts` gives
    the same figures on any machine. `game` is needed only for one that is not installed. A `brief`
    review only looks for moves that are clearly worse than `reference`'s. The `clock` counts
    the seconds.
    """
    check_budget(seconds, rollouts)
    episode = episode if isinstance(episode, Episode) else read_episode(episode)
    game = game or game_of(episode)
    seat = seat_under_review(episode, game, seat)
    outcome, spec = episode.outcome, episode.agents[seat].spec
    heading = episode.game, episode.task, episode.seed, seat, spec
    objective = outcome.objectives.get(seat) if outcome else None
    review = Review(*heading, objective, ending_of(episode), errors_of(episode.turns, seat))
    if game is None or (reason := _why_unreviewed(game, episode, seat)):
        return replace(review, unreviewed=reason if game else _why_no_game(episode))

    started, allowed = clock(), seconds or (math.inf if rollouts else SECONDS)
    positions = _positions(game, episode, seat)
    is_affordable = luck.has_hooks(game) or (clock() - started) * LUCK_IN_EPISODES < allowed
    if outcome and is_affordable and not brief and not luck.why_unadjusted(game, seat):
        review = replace(review, luck=luck.episode_luck(game, episode, seat).total)
    if not positions:
        return review
    table = luck.scripted_table(game, episode.agents) | {seat: "reference"}
    judge = Judge(game, episode.task, episode.seed, seat, table, brief)
    is_complete = judge.judge(
        [*positions.values()],
        lambda done: done >= (rollouts or math.inf) or clock() - started > allowed,
    )
    moves = []
    for number, position in positions.items():
        turn = episode.turns[number - 1]
        is_forced = position.advice == position.played and not position.untried
        found = position.loss or Estimate(0.0, 0.0, 0.0 if is_forced else judge.stake)
        loss = Estimate(*(max(0.0, float(figure)) for figure in astuple(found)))
        better = spelled(game, position.rival)[0] if judge.is_mistake(position) else None
        kind = turn.fault or turn.gave_up or kind_of(turn.move)
        moves.append(MoveReview(number, turn.move, kind, loss, better, len(position.gains)))
    return replace(review, moves=moves, rollouts=judge.rollouts, is_complete=is_complete)


def check_budget(seconds: float | None, rollouts: int | None) -> None:
    if rollouts is not None:
        require_between("The number of rollouts", rollouts, 1, MOST_ROLLOUTS)
    is_number = isinstance(seconds, Real) and not isinstance(seconds, bool)
    if seconds is not None and not (is_number and 0 < seconds < math.inf):
        raise UsageError(f"A review's budget is a number of seconds above 0, not {quote(seconds)}.")


def game_of(episode: Episode) -> AnyGame | None:
    """The installed game that an episode names. No other code that a file names is ever run."""
    if episode.game not in game_names():
        return None
    rules = game_class(episode.game)
    return rules(**episode.options) if episode.rules_version <= rules.rules_version else None


def seat_under_review(episode: Episode, game: AnyGame | None, seat: str | None) -> str:
    seats = [*episode.agents]
    if seat is not None:
        require_known("seat", seat, seats)
        return seat
    if not seats:
        raise RecordError("The episode has no seats.")
    if game is None or sorted(seats) != sorted(game.seats):
        return seats[0]
    table = luck.scripted_table(game, episode.agents)
    specs = {at: episode.agents[at].spec for at in game.seats}
    return min(specs, key=lambda at: (specs[at] == table[at], specs[at] == game.default_agent(at)))


def ending_of(episode: Episode) -> str:
    return episode.outcome.reason if episode.outcome else "unfinished"


def errors_of(turns: Iterable[Turn], seat: str) -> dict[str, int]:
    faults = Counter(turn.fault for turn in turns if turn.seat == seat)
    return {fault: faults[fault] for fault in get_args(Fault)}


def why_unjudged(game: AnyPlayable, task: str, seat: str) -> str | None:
    """Why no move of a seat can be judged, if none can."""
    if not isinstance(game, Game):
        return f"{game.name} cannot be branched, so no move can be shown to be better."
    if game.resample(game.start(task, 0), seat, 0) is None:
        return f"{game.name} has no `resample`, so its secrets cannot be redrawn."
    return None if game.has_reference(seat) else f"{game.name} has no `reference` to play on."


def _why_no_game(episode: Episode) -> str:
    if is_external(episode.game):
        return f"{episode.game} is no installed game, so it cannot be branched."
    return f"Rules version {episode.rules_version} of {quote(episode.game)} is not installed."


def _why_unreviewed(game: AnyGame, episode: Episode, seat: str) -> str | None:
    if mismatch := find_mismatch(game, episode, rewards=False):
        if episode.rules_version == game.rules_version:
            raise RecordError(f"The episode does not follow the rules. {mismatch.reason}")
        return _why_no_game(episode)
    return why_unjudged(game, episode.task, seat)


def _positions(game: AnyGame, episode: Episode, seat: str) -> dict[int, Position]:
    """By the turn's number."""
    adviser, moves = make_agent("reference", game, seat), recorded_moves(game, episode)
    sitting, positions = Sitting.of(episode.task, episode.seed, seat), {}
    gone: dict[str, GaveUp] = {}
    adviser.begin(sitting)
    for index, step in enumerate(replayed(game, episode.task, episode.seed, moves)):
        turn = episode.turns[index]
        if turn.seat == seat and seat in game.to_move(step.before):
            view = game.view(step.before, seat)
            advice = ask(adviser, seat, [Request(sitting, view)])[0].move
            with suppress(IllegalMoveError):
                advice = game.read(advice)
            if not (turn.trace and turn.trace.override):
                played, others = moves[index][1], [*game.moves(view)]
                positions[index + 1] = Position(step.before, gone, played, advice, others)
        if turn.gave_up:
            gone = gone | {turn.seat: turn.gave_up}
    return positions
