"""What a run does at each step: which seat learns, and how. It needs no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Self

import longgame
from longgame.core import AnyGame, UsageError
from longgame.core.errors import require_known
from longgame.evaluate.seating import fill_seats
from longgame.train.language.settings import RlSettings, SftSettings

WARM_START, RL = "warm start", "RL"
LAST_RATE = 0.1
RISING_STEPS = 5


@dataclass(frozen=True)
class Leg:
    """The steps after `start`, up to `end`, in which one seat learns in one way."""

    stage: str
    seat: str
    start: int
    end: int


@dataclass(frozen=True)
class Plan:
    game: AnyGame
    """The one in which the first seat is judged."""
    meeting: AnyGame
    """The one in which all of `seats` play. It is the same, but for any `self_play_options`."""
    seats: Sequence[str]
    tasks: Sequence[str]
    opponents: Mapping[str, str]
    legs: Sequence[Leg]

    @classmethod
    def of(cls, settings: SftSettings) -> Self:
        game = meeting = longgame.make(settings.game, **settings.options)
        if isinstance(settings, RlSettings) and settings.self_play_options:
            meeting = longgame.make(settings.game, **settings.options | settings.self_play_options)
        seats, tasks = settings.seats or game.seats[:1], settings.tasks or [*game.tasks][:1]
        require_known(f"{game.name} seat", seats[0], game.seats)
        for seat in seats:
            require_known(f"{game.name} seat", seat, meeting.seats)
        game.chosen_tasks([*tasks, *settings.warm_start.tasks, *settings.comparison.tasks])
        if len(seats) == 1 and seats[0] in settings.opponents:
            raise UsageError(
                f"The seat '{seats[0]}' is the one that learns, so it takes no opponent."
            )
        legs = _legs(settings, seats)
        if not legs:
            raise UsageError("With warm_start.episodes at 0, lm-sft has nothing to do.")
        return cls(game, meeting, seats, tasks, fill_seats(meeting, settings.opponents), legs)

    def table(self, game: AnyGame) -> dict[str, str]:
        """The spec that fills each seat while another learns."""
        return fill_seats(game, {s: spec for s, spec in self.opponents.items() if s in game.seats})

    def game_of(self, seat: str) -> AnyGame:
        """Where it faces `opponents`."""
        return self.game if seat in self.game.seats else self.meeting

    @property
    def steps(self) -> int:
        return self.legs[-1].end

    @property
    def warm_steps(self) -> int:
        return max((leg.end for leg in self.legs if leg.stage == WARM_START), default=0)

    def rate(self, leg: Leg, step: int) -> float:
        """The share of the peak learning rate, for the step that follows `step`."""
        alike = [each for each in self.legs if (each.stage, each.seat) == (leg.stage, leg.seat)]
        done = sum(max(0, min(step, each.end) - each.start) for each in alike)
        falling = 1 - (1 - LAST_RATE) * done / sum(each.end - each.start for each in alike)
        # Each leg has a new optimiser, whose first steps are its largest.
        return falling * min(1, (step - leg.start + 1) / RISING_STEPS)


def checkpoint_name(step: int) -> str:
    return f"checkpoints/step_{step:06}"


def _legs(settings: SftSettings, seats: Sequence[str]) -> list[Leg]:
    legs: list[Leg] = []

    def add(stage: str, seat: str, steps: int) -> None:
        start = legs[-1].end if legs else 0
        legs.extend([Leg(stage, seat, start, start + steps)] * (steps > 0))

    warm = settings.warm_start
    for seat, episodes in _by_seat("warm_start.episodes", warm.episodes, seats):
        add(WARM_START, seat, -(-episodes // warm.batch))
    if isinstance(settings, RlSettings):
        left = settings.steps
        for seat, steps in cycle(_by_seat("self_play.steps", settings.self_play.steps, seats)):
            add(RL, seat, taken := min(left, steps) if len(seats) > 1 else left)
            if not (left := left - taken):
                break
    return legs


def _by_seat(name: str, numbers: Sequence[int], seats: Sequence[str]) -> list[tuple[str, int]]:
    if len(numbers) not in (1, len(seats)):
        raise UsageError(f"{name} takes one number, or one for each seat: {', '.join(seats)}.")
    return list(zip(seats, cycle(numbers)))
