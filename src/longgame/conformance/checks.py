"""The checks. Each raises `AssertionError` with what it found, and where."""

import json
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from longgame.agents import make_agent
from longgame.conformance.samples import (
    MOST_MOVES,
    NONSENSE,
    CannotJudgeError,
    Sample,
    play_elsewhere,
    require,
)
from longgame.conformance.stopping import stopping
from longgame.core import AnyGame, Step, UsageError
from longgame.core.seeds import derive_seed
from longgame.match import read_episode, write_episode
from longgame.match.verify import find_mismatch

MOVES_TRIED = 60
RESAMPLES = 3

Samples = Sequence[Sample]


def determinism(game: AnyGame, samples: Samples) -> None:
    """A task and a seed give the same episode in another process, in another order."""
    for sample, other in zip(samples, play_elsewhere(game, samples), strict=True):
        require(sample.as_text() == other, f"{sample.where()} differs in another process.")


def replay(game: AnyGame, samples: Samples) -> None:
    """An episode comes back whole from its file, and replays exactly."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "episode.jsonl")
        for sample in samples:
            write_episode(sample.episode, path)
            stored = read_episode(path)
            require(stored == sample.episode, f"{sample.where()} changes when it is stored.")
            mismatch = find_mismatch(game, stored)
            require(not mismatch, f"{sample.where()} does not replay: {mismatch}")


def branching(game: AnyGame, samples: Samples) -> None:
    """An old state can be played from again, whatever else has been tried from it."""
    for sample in samples:
        for index, state, seat in sample.some_turns():
            fault = f"{sample.where(index)}: the state changed after it was played from."
            recorded = sample.episode.turns[index]
            require(_seen(game, state, seat)[0] == recorded.saw.view, fault)
            for action in _listed(game, state, seat):
                game.step(state, seat, action)
            require(_seen(game, state, seat)[0] == recorded.saw.view, fault)
            again = game.step(state, *sample.moves[index])
            require(_earned(again, seat) == recorded.rewards.get(seat, {}), fault)
            for each in game.seats:
                expected = _seen(game, sample.states[index + 1], each)
                require(_seen(game, again.state, each) == expected, fault)


def secrets(game: AnyGame, samples: Samples) -> None:
    """Drawing the secrets afresh changes no view, and no reward unless the next view shows why."""
    drew_afresh = False
    for sample in samples:
        seed = sample.episode.seed
        for index, state, mover in sample.some_turns():
            for seat in game.seats:
                seen = _seen(game, state, seat)
                require(
                    str(seed) not in json.dumps(seen),
                    f"{sample.where(index)}: {seat} sees the seed.",
                )
                for draw in range(RESAMPLES):
                    twin = game.resample(state, seat, derive_seed(seed, f"{index}/{draw}"))
                    if twin is None:
                        raise CannotJudgeError("The game does not implement resample.")
                    drew_afresh |= _differ(state, twin)
                    fault = f"{sample.where(index)}: a secret shows in {seat}'s"
                    require(_seen(game, twin, seat) == seen, f"{fault} view.")
                    if seat == mover:
                        require(
                            _rewards_agree(game, state, twin, seat), f"{fault} reward or error."
                        )
    if not drew_afresh:
        raise CannotJudgeError("resample never changed a state, so the game seems to hide nothing.")


def legal_moves(game: AnyGame, samples: Samples) -> None:
    """A seat that is to move has moves listed, and each is legal."""
    for sample in samples:
        for index, state, seat in sample.some_turns():
            listed = _listed(game, state, seat)
            require(listed, f"{sample.where(index)}: {seat} is to move, but has no moves.")
            for action in listed:
                error = game.step(state, seat, action).error
                require(not error, f"{sample.where(index)}: {action} is listed, but: {error}")


def spellings(game: AnyGame, samples: Samples) -> None:
    """Each move comes back from its one-line spelling, and from its JSON."""
    for sample in samples:
        for index, state, seat in sample.some_turns():
            for action in [*_listed(game, state, seat), game.read(sample.moves[index][1])]:
                text, data = game.spell(action), game.action_json(action)
                require("\n" not in text, f"The spelling {text!r} is more than one line.")
                for form in (text, data, json.dumps(data)):
                    require(game.read(form) == action, f"{form!r} is not read back as {action}.")


def illegal_moves(game: AnyGame, samples: Samples) -> None:
    """Nonsense is explained, and cannot keep an episode going for ever."""
    for task, sample in {sample.episode.task: sample for sample in samples}.items():
        state = sample.states[0]
        for _ in range(MOST_MOVES):
            if not (seats := game.to_move(state)):
                break
            step = game.step(state, seats[0], NONSENSE)
            require(step.error, f"{task}: {NONSENSE!r} is played with no error.")
            state = step.state
        require(game.outcome(state), f"{task} is not over after {MOST_MOVES:,} illegal moves.")


def ending(game: AnyGame, samples: Samples) -> None:
    """There is no outcome before the end, and no move after it."""
    for sample in samples:
        for index, state in enumerate(sample.states[:-1]):
            require(
                not game.outcome(state), f"{sample.where(index)}: play goes on after an outcome."
            )
        for seat in game.seats:
            try:
                game.step(sample.states[-1], seat, sample.moves[-1][1])
            except UsageError:
                continue
            raise AssertionError(f"{sample.where()}: {seat} can move after the end.")


def batched_door(game: AnyGame, samples: Samples) -> None:
    """Batched play gives the same results as play move by move."""
    compared = False
    for sample in samples:
        agent = make_agent(sample.spec, game)
        tallies = game.play_batched(sample.episode.task, [sample.episode.seed], agent)
        if tallies is not None:
            compared = True
            require(
                tallies == [sample.tally], f"{sample.where()}: {tallies[0]} is not {sample.tally}."
            )
    if not compared:
        raise CannotJudgeError("The game has no batched door.")


CHECKS: tuple[Callable[[AnyGame, Samples], None], ...] = (
    determinism,
    replay,
    branching,
    secrets,
    legal_moves,
    spellings,
    illegal_moves,
    ending,
    stopping,
    batched_door,
)


def _listed(game: AnyGame, state: Any, seat: str) -> Sequence[Any]:
    moves = game.moves(game.view(state, seat))
    return moves[:: 1 + len(moves) // MOVES_TRIED]


def _seen(game: AnyGame, state: Any, seat: str) -> tuple[Any, str, str]:
    view = game.view(state, seat)
    return game.view_json(view), game.describe(view), game.instructions(view)


def _earned(step: Step[Any], seat: str) -> dict[str, float]:
    return dict(step.rewards.get(seat, {}))


def _differ(state: Any, twin: Any) -> bool:
    # States need not be comparable, but they can be sent to another process.
    return pickle.dumps(state) != pickle.dumps(twin)


def _rewards_agree(game: AnyGame, state: Any, twin: Any, seat: str) -> bool:
    for action in _listed(game, state, seat):
        one, other = game.step(state, seat, action), game.step(twin, seat, action)
        goes_on = game.to_move(one.state) and game.to_move(other.state)
        if (
            goes_on
            and (_earned(one, seat), one.error) != (_earned(other, seat), other.error)
            and _seen(game, one.state, seat) == _seen(game, other.state, seat)
        ):
            return False
    return True
