"""A small game for two, written as a stranger would: each guesses the other's hidden card."""

from dataclasses import dataclass, replace
from types import MappingProxyType

from longgame.core import Game, IllegalMoveError, Outcome, Script, Step, Stream

SEATS = ("north", "south")
CARDS = 5
TURNS = 6


@dataclass(frozen=True)
class Guess:
    card: int


@dataclass(frozen=True)
class State:
    cards: tuple[int, int]
    guesses: tuple[int | None, ...] = ()


@dataclass(frozen=True)
class View:
    card: int
    guesses: tuple[int | None, ...]


class Cards(Game[State, View, Guess]):
    name = "cards"
    summary = "Guess the other's card."
    rules_version = 2
    objective = "found"
    view_type = View
    action_type = Guess
    seats = SEATS
    tasks = MappingProxyType({"short": "Three guesses each."})

    def deal(self, task, seed):
        stream = Stream(seed, "deal")
        return State((stream.below(CARDS), stream.below(CARDS)))

    def to_move(self, state):
        return (SEATS[len(state.guesses) % 2],) if len(state.guesses) < TURNS else ()

    def observe(self, state, seat):
        return View(state.cards[SEATS.index(seat)], state.guesses)

    def moves(self, view):
        return [Guess(card) for card in range(CARDS)]

    def apply(self, state, seat, action):
        if not 0 <= action.card < CARDS:
            raise IllegalMoveError("There is no such card.")
        return self.record(state, seat, action.card)

    def penalize(self, state, seat):
        return self.record(state, seat, None)

    def give_up(self, state, seat):
        step = super().give_up(state, seat)
        return step if self.outcome(step.state) else Step(step.state, {})

    def record(self, state, seat, card):
        state = replace(state, guesses=(*state.guesses, card))
        if outcome := self.outcome(state):
            return Step(state, {s: {"found": found} for s, found in outcome.objectives.items()})
        return Step(state, {seat: {"time": -0.125}})

    def outcome(self, state):
        if len(state.guesses) < TURNS:
            return None
        found = {s: float(state.cards[1 - i] in state.guesses[i::2]) for i, s in enumerate(SEATS)}
        return Outcome("done", found)

    def resample(self, state, seat, seed):
        cards = list(state.cards)
        cards[1 - SEATS.index(seat)] = Stream(seed, "resample").below(CARDS)
        return replace(state, cards=tuple(cards))

    def instructions(self, view):
        return "Name a card."

    def describe(self, view, previous=None):
        return f"You hold {view.card}. Guesses: {view.guesses}."

    def spell(self, action):
        return str(action.card)

    def parse(self, text):
        if not text.isdecimal():
            raise IllegalMoveError("A move is a number.")
        return Guess(int(text))

    def baselines(self, seat):
        return {"reference": Script(lambda view, stream: Guess(len(view.guesses) // 2))}


class Favourite(Cards):
    """It pays for card 3, which `reference` names no more than any other. Only RL finds it."""

    name = "favourite"
    tasks = MappingProxyType({"short": "Three guesses each.", "again": "The same once more."})

    def outcome(self, state):
        if len(state.guesses) < TURNS:
            return None
        return Outcome("done", {s: state.guesses[i::2].count(3) / 3 for i, s in enumerate(SEATS)})

    def baselines(self, seat):
        return {"reference": Script(lambda view, stream: Guess(stream.below(CARDS)))}


class Tally(Favourite):
    """Any two ways to play earn different returns, so that even a small group does not tie."""

    name = "tally"

    def outcome(self, state):
        if len(state.guesses) < TURNS:
            return None
        digits = [0 if card is None else card + 1 for card in state.guesses]
        shares = [sum(d / 6**at for at, d in enumerate(digits[i::2], 1)) for i in range(2)]
        return Outcome("done", dict(zip(SEATS, shares, strict=True)))


class Apology(Cards):
    """A wrong guess must be followed by a 4. `reference` peeks, so it never has to show that."""

    name = "apology"

    def deal(self, task, seed):
        return State((Stream(seed, "deal").below(4),) * 2)

    def observe(self, state, seat):
        own = state.guesses[SEATS.index(seat) :: 2]
        return View(int(any(guess != state.cards[0] for guess in own)), ())

    def describe(self, view, previous=None):
        return "Wrong!" if view.card else "Go on."

    def outcome(self, state):
        if len(state.guesses) < TURNS:
            return None
        mended = [state.guesses[i] == state.cards[0] or state.guesses[i + 2] == 4 for i in (0, 1)]
        return Outcome("done", dict(zip(SEATS, map(float, mended), strict=True)))

    def baselines(self, seat):
        def peek(state, stream):
            return Guess(4 if self.observe(state, seat).card else state.cards[0])

        return {"reference": Script(peek, oracle=True)}
