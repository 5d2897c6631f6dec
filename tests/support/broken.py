"""The card game, broken in one way for each conformance check."""

from dataclasses import replace

from longgame.core import Game, Outcome, Step, Tally
from support.cards import CARDS, SEATS, Cards, Guess, State, View


class HashesStrings(Cards):
    def deal(self, task, seed):
        return State((hash(f"north{seed}") % CARDS, hash(f"south{seed}") % CARDS))


class CountsItsSteps(Cards):
    steps = 0

    def record(self, state, seat, card):
        self.steps += 1
        return Step(super().record(state, seat, card).state, {seat: {"time": self.steps}})


class ChangesItsState(Cards):
    def record(self, state, seat, card):
        step = super().record(state, seat, card)
        object.__setattr__(state, "cards", (0, 0))
        return step


class ShowsBothCards(Cards):
    def observe(self, state, seat):
        return View(10 * state.cards[0] + state.cards[1], state.guesses)


class PaysForAHitAtOnce(Cards):
    def record(self, state, seat, card):
        is_hit = card == state.cards[1 - SEATS.index(seat)]
        return Step(super().record(state, seat, card).state, {seat: {"hit": float(is_hit)}})


class ListsAnIllegalMove(Cards):
    def moves(self, view):
        return [*super().moves(view), Guess(CARDS)]


class SpellsTwoMovesAlike(Cards):
    def spell(self, action):
        return str(min(action.card, CARDS - 2))


class LetsNonsenseStall(Cards):
    def penalize(self, state, seat):
        return Step(state, {})


class PlaysOnAfterTheEnd(Cards):
    def step(self, state, seat, move):
        return self.apply(state, seat, self.read(move))


class EndsEarlyOnPaper(Cards):
    def outcome(self, state):
        return super().outcome(state) or Outcome("done", dict.fromkeys(SEATS, 0.0))


class HasAFalseFastDoor(Cards):
    def play_batched(self, task, seeds, agent):
        return [Tally(9.0, 1.0, 3, 0, 0, False) for _ in seeds]


class ForgetsAnObjective(Cards):
    def outcome(self, state):
        outcome = super().outcome(state)
        return outcome and replace(outcome, objectives={"north": 0.0})


class ChargesForTheTurnsLeft(Cards):
    give_up = Game.give_up


class TakesItBackOnAverage(Cards):
    """The end pays 1 for a lucky card and otherwise charges 1, so no single episode shows it."""

    def record(self, state, seat, card):
        step = super().record(state, seat, card)
        luck = 1.0 if state.cards[1] == 0 else -1.0
        return Step(step.state, {"north": {"luck": luck}} if self.outcome(step.state) else {})


class TakesItBackAndCannotResample(TakesItBackOnAverage):
    def resample(self, state, seat, seed):
        return None


class ChargesTheUnluckyFairly(Cards):
    """Sound: the end usually charges, but pays as much on average."""

    def record(self, state, seat, card):
        step = super().record(state, seat, card)
        luck = CARDS - 1.0 if state.cards[1] == 0 else -1.0
        return Step(step.state, {"north": {"luck": luck}} if self.outcome(step.state) else {})


class CannotResample(Cards):
    def resample(self, state, seat, seed):
        return None


class ResamplesNothing(Cards):
    def resample(self, state, seat, seed):
        return state
