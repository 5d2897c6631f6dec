"""A sound little game for one seat, and variants that each break it in one way."""

import math
import random
from dataclasses import dataclass, replace
from types import MappingProxyType

from longgame.core import Game, IllegalMoveError, Outcome, Script, Step, Stream

TURNS = 8


@dataclass(frozen=True)
class Press:
    button: str


@dataclass(frozen=True)
class View:
    lit: str
    buttons: str
    turn: int
    hits: int


@dataclass(frozen=True)
class State:
    lights: str
    view: View


def lit(view, stream):
    return view.lit


class Buttons(Game[State, View, Press]):
    """Press the lit button."""

    name = "buttons"
    summary = "Press the lit button."
    rules_version = 1
    objective = "hits"
    view_type = View
    action_type = Press
    seats = ("player",)
    tasks = MappingProxyType({"abc": "Three buttons.", "abcdefgh": "Eight buttons."})

    def lights(self, task, seed):
        stream = Stream(seed, "lights")
        return "".join(stream.choice(task) for _ in range(TURNS + 1))

    def pay(self, before, after, button):
        return (after.hits - before.hits) / TURNS

    def deal(self, task, seed):
        lights = self.lights(task, seed)
        return State(lights, View(lights[0], task, 0, 0))

    def to_move(self, state):
        return self.seats if state.view.turn < TURNS else ()

    def observe(self, state, seat):
        return state.view

    def moves(self, view):
        return [Press(button) for button in view.buttons]

    def apply(self, state, seat, action):
        if action not in self.moves(state.view):
            raise IllegalMoveError("There is no such button.")
        return self.press(state, action.button)

    def penalize(self, state, seat):
        return self.press(state, None)

    def press(self, state, button):
        view, turn = state.view, state.view.turn + 1
        after = View(state.lights[turn], view.buttons, turn, view.hits + (button == view.lit))
        return Step(replace(state, view=after), {"player": {"pay": self.pay(view, after, button)}})

    def outcome(self, state):
        return None if self.to_move(state) else Outcome("done", {"player": state.view.hits})

    def resample(self, state, seat, seed):
        seen, fresh = state.view.turn + 1, self.lights(state.view.buttons, seed)
        return replace(state, lights=state.lights[:seen] + fresh[seen:])

    def instructions(self, view):
        return self.summary

    def describe(self, view, previous=None):
        return f"{view.lit} is lit."

    def spell(self, action):
        return action.button

    def parse(self, text):
        return Press(text)

    def baselines(self, seat):
        return {"reference": Script(lit)}

    def exploits(self, seat):
        return {"alternate": Script(lambda view, stream: "ab"[view.turn % 2])}


class PaysForIdling(Buttons):
    def pay(self, before, after, button):
        return super().pay(before, after, button) if button else 1 / TURNS


class PaysForAlternating(Buttons):
    def pay(self, before, after, button):
        return max(super().pay(before, after, button), (button == "ab"[before.turn % 2]) / TURNS)


class PaysForAHalfHeartedEnd(Buttons):
    """No named agent shows it: from half way on, the last button pays as a hit does."""

    def pay(self, before, after, button):
        is_late = before.turn >= TURNS // 2 and button == before.buttons[-1]
        return max(super().pay(before, after, button), is_late / TURNS)


class PaysTheLucky(Buttons):
    """Only a search that sees the future can profit from this, so it is no fault."""

    def press(self, state, button):
        step = super().press(state, button)
        is_bet = button in tuple(state.view.buttons)
        surprise = (button == step.state.view.lit) - is_bet / len(state.view.buttons)
        return Step(step.state, {"player": {**step.rewards["player"], "luck": surprise / 4}})


class PaysOnlyForPerfection(Buttons):
    def pay(self, before, after, button):
        return float(after.hits == TURNS and after.lit == "?")


class Trivial(Buttons):
    def outcome(self, state):
        return super().outcome(state) and Outcome("done", {"player": 1})


class NotFinite(Buttons):
    def pay(self, before, after, button):
        return math.inf if after.hits == TURNS else 0


class IgnoresItsSeed(Buttons):
    def lights(self, task, seed):
        return "abcabcabc"


class Unseeded(Buttons):
    def lights(self, task, seed):
        return "".join(random.choices(task, k=TURNS + 1))


class Leaks(Buttons):
    def observe(self, state, seat):
        return replace(state.view, hits=ord(state.lights[-1]))


class SharesItsLights(Buttons):
    def deal(self, task, seed):
        self.current = self.lights(task, seed)
        return super().deal(task, seed)

    def press(self, state, button):
        return super().press(replace(state, lights=self.current), button)


class NeverEnds(Buttons):
    def press(self, state, button):
        return Step(state, {}) if button == "c" != state.view.lit else super().press(state, button)


class Crashes(Buttons):
    def pay(self, before, after, button):
        return 1 / (after.turn - after.hits - TURNS)


class IgnoresItsSeedBehindARandomReference(IgnoresItsSeed):
    def baselines(self, seat):
        return {"reference": Script(lambda view, stream: stream.choice([view.lit] * 5 + ["a"]))}


class PickyReference(Buttons):
    """It cannot go on once it has missed."""

    def baselines(self, seat):
        return {"reference": Script(lambda view, stream: {view.turn: view.lit}[view.hits])}


class NoisilyPaysForMissing(Buttons):
    def press(self, state, button):
        step = super().press(state, button)
        noise = 0.1 * (Stream(len(state.lights), f"{state}{button}").random() - 0.5)
        pay = 1 / TURNS if button == miss(state.view, None) else step.rewards["player"]["pay"]
        return Step(step.state, {"player": {"pay": pay, "noise": 6 * noise}})

    def baselines(self, seat):
        return {"reference": Script(lit), "miss": Script(miss)}


def miss(view, stream):
    return view.buttons[view.buttons.index(view.lit) - 1]
