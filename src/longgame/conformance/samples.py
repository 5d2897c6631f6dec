"""The episodes that the checks look at, with every state kept."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from longgame.agents import make_agent
from longgame.core import AnyGame, Decision, Episode, Player, Step, Tally, training_seeds
from longgame.match import Match, play_matches

PLAYERS = ("random", "reference")
MOST_MOVES = 10_000
STATES_SAMPLED = 30
NONSENSE = "qzx qzx qzx"

# Set in the other process. Importing the game's module there may call the suite again, and
# without this, each process would start another until memory ran out.
_IS_ELSEWHERE = "LONGGAME_CONFORMANCE_CHILD"

# Run in a new interpreter, which finds the game's module as this one does.
_ELSEWHERE = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from longgame.conformance.samples import play_sample
game, plans = pickle.load(sys.stdin.buffer)
for plan in plans:
    print("episode", play_sample(game, *plan).as_text())
"""


class CannotJudgeError(Exception):
    """The game lacks what a check needs."""


@dataclass(frozen=True)
class Sample:
    spec: str
    episode: Episode
    states: list[Any]
    """The state before each move, and then the last."""
    moves: list[tuple[str, Any]]
    tally: Tally
    """That of the first seat."""

    def as_text(self) -> str:
        return json.dumps(asdict(self.episode), allow_nan=False)

    def where(self, index: int | None = None) -> str:
        move = "" if index is None else f", move {index + 1}"
        return f"{self.episode.task}, seed {self.episode.seed}, {self.spec}{move}"

    def some_turns(self) -> Iterator[tuple[int, Any, str]]:
        """The index, state and seat of moves spread over the episode."""
        for index in range(0, len(self.moves), 1 + len(self.moves) // STATES_SAMPLED):
            yield index, self.states[index], self.moves[index][0]


class _KeepingMatch(Match):
    def __init__(self, game: AnyGame, task: str, seed: int) -> None:
        super().__init__(game, task, seed, record=True)
        self.states = [self.state]
        self.moves: list[tuple[str, Any]] = []

    def play(self, seat: str, decision: Decision) -> Step[Any]:
        require(
            len(self.moves) < MOST_MOVES, f"{self.task} is not over after {MOST_MOVES:,} moves."
        )
        step = super().play(seat, decision)
        self.states.append(step.state)
        self.moves.append((seat, decision.move))
        return step


def require(condition: object, fault: str) -> None:
    """Like `assert`, but it holds under `python -O` too."""
    if not condition:
        raise AssertionError(fault)


def play_samples(game: AnyGame, tasks: Sequence[str], seeds: int) -> list[Sample]:
    return [
        play_sample(game, task, seed, spec)
        for task in tasks
        for seed in training_seeds(0, seeds)
        for spec in PLAYERS
    ]


def play_sample(game: AnyGame, task: str, seed: int, spec: str) -> Sample:
    match = _KeepingMatch(game, task, seed)
    play_matches([match], {seat: make_agent(spec, game, seat) for seat in game.seats})
    outcome = match.outcome
    require(
        outcome and set(outcome.objectives) == set(game.seats),
        f"{task}, seed {seed}: nobody is to move, but there is no objective for each seat.",
    )
    episode = match.episode(dict.fromkeys(game.seats, Player(spec)))
    return Sample(spec, episode, match.states, match.moves, match.tally(game.seats[0]))


def play_elsewhere(game: AnyGame, samples: Sequence[Sample]) -> list[str]:
    """The same episodes as text, from a process that hashes differently and starts at the last."""
    if _IS_ELSEWHERE in os.environ:
        raise CannotJudgeError("This is already the other process.")
    if type(game).__module__ == "__main__":
        raise CannotJudgeError("Another process cannot import a game defined in __main__.")
    plans = [(s.episode.task, s.episode.seed, s.spec) for s in reversed(samples)]
    other_hashing = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    child = subprocess.run(
        [sys.executable, "-c", _ELSEWHERE],
        input=pickle.dumps(sys.path) + pickle.dumps((game, plans)),
        env=os.environ | {"PYTHONHASHSEED": other_hashing, _IS_ELSEWHERE: "1"},
        capture_output=True,
    )
    last_words = child.stderr.decode(errors="backslashreplace").strip().rpartition("\n")[2]
    require(child.returncode == 0, f"The game fails in another process: {last_words}")
    lines = child.stdout.decode(errors="backslashreplace").splitlines()
    return [
        line.removeprefix("episode ") for line in reversed(lines) if line.startswith("episode ")
    ]
