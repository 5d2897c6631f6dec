"""What a run does at each step: which seat learns, and how. It needs no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Self

from longgame.agents import fill_seats
from longgame.core import AnyPlayable, UsageError
from longgame.core.errors import require_known
from longgame.envs import load
from longgame.train.language.settings import RlSettings, SftSettings

WARM_START, DAGGER, RL = "warm start", "DAgger", "RL"
LAST_RATE = 0.1
RISING_STEPS = 5
OF_AN_ENVIRONMENT = ("reset", "headers", "success", "max_steps", "timeout", "sessions")


@dataclass(frozen=True)
class Phase:
    """The steps after `start`, up to `end`, in which one seat learns in one way."""

    stage: str
    seat: str
    start: int
    end: int


@dataclass(frozen=True)
class Plan:
    game: AnyPlayable
    """The one in which the first seat is judged."""
    self_play_game: AnyPlayable
    """The one in which all of `seats` play. It is the same, but for any `self_play_options`."""
    seats: Sequence[str]
    tasks: Sequence[str]
    opponents: Mapping[str, str]
    phases: Sequence[Phase]
    teacher: str | None

    @classmethod
    def of(cls, settings: SftSettings) -> Self:
        opening = {name: getattr(settings, name) or None for name in OF_AN_ENVIRONMENT}
        game = self_play_game = load(settings.game, options=settings.options, **opening)
        if isinstance(settings, RlSettings) and settings.self_play_options:
            options = settings.options | settings.self_play_options
            self_play_game = load(settings.game, options=options, **opening)
        seats, tasks = settings.seats or game.seats[:1], settings.tasks or [*game.tasks][:1]
        require_known(f"{game.name} seat", seats[0], game.seats)
        for seat in seats:
            require_known(f"{game.name} seat", seat, self_play_game.seats)
        others = settings.warm_start, settings.dagger, settings.comparison
        game.chosen_tasks([*tasks, *(task for each in others for task in each.tasks)])
        if len(seats) == 1 and seats[0] in settings.opponents:
            raise UsageError(
                f"The seat '{seats[0]}' is the one that learns, so it takes no opponent."
            )
        teacher: str | None = settings.warm_start.teacher
        if teacher == "reference" and not game.has_reference(seats[0]):
            # Random moves show a model how to write one, unless any text is a move.
            teacher = None if game.takes_any_text else "random"
        if any(settings.dagger.episodes) and teacher in (None, "random"):
            raise UsageError("DAgger needs a teacher that plays well. Set warm_start.teacher.")
        phases = _phases(settings, seats, has_teacher=teacher is not None)
        if not phases:
            raise UsageError(
                "With warm_start.episodes at 0, or no teacher, lm-sft has nothing to do."
            )
        return cls(
            game,
            self_play_game,
            seats,
            tasks,
            fill_seats(self_play_game, settings.opponents),
            phases,
            teacher,
        )

    def table(self, game: AnyPlayable) -> dict[str, str]:
        """The spec that fills each seat while another learns."""
        return fill_seats(game, {s: spec for s, spec in self.opponents.items() if s in game.seats})

    def game_of(self, seat: str) -> AnyPlayable:
        """Where it faces `opponents`."""
        return self.game if seat in self.game.seats else self.self_play_game

    @property
    def steps(self) -> int:
        return self.phases[-1].end

    def rate(self, phase: Phase, step: int) -> float:
        """The share of the peak learning rate, for the step that follows `step`."""
        alike = [
            each for each in self.phases if (each.stage, each.seat) == (phase.stage, phase.seat)
        ]
        done = sum(max(0, min(step, each.end) - each.start) for each in alike)
        falling = 1 - (1 - LAST_RATE) * done / sum(each.end - each.start for each in alike)
        # Each phase has a new optimiser, whose first steps are its largest.
        return falling * min(1, (step - phase.start + 1) / RISING_STEPS)


def checkpoint_name(step: int) -> str:
    return f"checkpoints/step_{step:06}"


def _phases(settings: SftSettings, seats: Sequence[str], *, has_teacher: bool) -> list[Phase]:
    phases: list[Phase] = []

    def add(stage: str, seat: str, steps: int) -> None:
        start = phases[-1].end if phases else 0
        phases.extend([Phase(stage, seat, start, start + steps)] * (steps > 0))

    for stage, name in (WARM_START, "warm_start"), (DAGGER, "dagger"):
        asked = getattr(settings, name)
        for seat, episodes in _by_seat(f"{name}.episodes", asked.episodes, seats):
            add(stage, seat, -(-episodes // asked.batch) * has_teacher)
    if isinstance(settings, RlSettings):
        left = settings.steps
        for seat, steps in cycle(_by_seat("self_play.steps", settings.self_play.steps, seats)):
            add(RL, seat, taken := min(left, steps) if len(seats) > 1 else left)
            if not (left := left - taken):
                break
    return phases


def _by_seat(name: str, numbers: Sequence[int], seats: Sequence[str]) -> list[tuple[str, int]]:
    if len(numbers) not in (1, len(seats)):
        raise UsageError(f"{name} takes one number, or one for each seat: {', '.join(seats)}.")
    return list(zip(seats, cycle(numbers)))
