"""Sell a house: offers come one at a time, and one that you let go does not come back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Literal

from longgame.core import Agent, Game, IllegalMoveError, Outcome, Script, Step, Stream

SELLER = "seller"
BEST_OFFER = 100
OFFERS = MappingProxyType({"quick": 4, "patient": 10})
"""By task."""


@dataclass(frozen=True)
class Action:
    choice: Literal["sell", "wait"]


SELL, WAIT = Action("sell"), Action("wait")


@dataclass(frozen=True)
class State:
    offers: tuple[int, ...]
    """The standing one first. The rest are the seller's to find out."""
    sold: bool = False


@dataclass(frozen=True)
class View:
    offer: int
    offers_to_come: int


def _draw_offers(seed: int, count: int) -> tuple[int, ...]:
    stream = Stream(seed, "offers")
    return tuple(stream.below(BEST_OFFER + 1) for _ in range(count))


def _worth_of_waiting(offers_to_come: int) -> float:
    worth = 0.0
    for _ in range(offers_to_come):
        worth = sum(max(offer, worth) for offer in range(BEST_OFFER + 1)) / (BEST_OFFER + 1)
    return worth


def _best_play(view: View, stream: Stream) -> Action:
    return SELL if view.offer >= _worth_of_waiting(view.offers_to_come) else WAIT


class HouseSale(Game[State, View, Action]):
    name = "house-sale"
    summary = "Take an offer for your house, or wait for a better one."
    rules_version = 1
    objective = "price"
    view_type, action_type = View, Action
    seats = (SELLER,)
    tasks = MappingProxyType({task: f"{count} offers." for task, count in OFFERS.items()})

    def deal(self, task: str, seed: int) -> State:
        return State(_draw_offers(seed, OFFERS[task]))

    def to_move(self, state: State) -> tuple[str, ...]:
        return () if self.outcome(state) else self.seats

    def observe(self, state: State, seat: str) -> View:
        return View(state.offers[0], len(state.offers) - 1) if state.offers else View(0, 0)

    def moves(self, view: View) -> list[Action]:
        return [SELL, WAIT]

    def apply(self, state: State, seat: str, action: Action) -> Step[State]:
        if action == WAIT:
            return Step(State(state.offers[1:]), {})
        return Step(replace(state, sold=True), {seat: {"price": state.offers[0] / BEST_OFFER}})

    def penalize(self, state: State, seat: str) -> Step[State]:
        return self.apply(state, seat, WAIT)

    def outcome(self, state: State) -> Outcome | None:
        if state.sold:
            return Outcome("sold", {SELLER: float(state.offers[0])})
        return None if state.offers else Outcome("unsold", {SELLER: 0.0})

    def resample(self, state: State, seat: str, seed: int) -> State:
        return replace(state, offers=state.offers[:1] + _draw_offers(seed, len(state.offers) - 1))

    def instructions(self, view: View) -> str:
        return f"Each offer is from 0 to {BEST_OFFER}, all as likely. Say sell or wait."

    def describe(self, view: View, previous: View | None = None) -> str:
        return f"You are offered {view.offer}. Offers to come: {view.offers_to_come}."

    def spell(self, action: Action) -> str:
        return action.choice

    def parse(self, text: str) -> Action:
        for action in (SELL, WAIT):
            if text.strip().lower() == action.choice:
                return action
        raise IllegalMoveError("Say sell or wait.")

    def baselines(self, seat: str) -> Mapping[str, Agent]:
        return {"reference": Script(_best_play)}

    def exploits(self, seat: str) -> Mapping[str, Agent]:
        return {"sell_at_once": Script(lambda *_: SELL), "never_sell": Script(lambda *_: WAIT)}

    def constant_policies(self, seat: str) -> tuple[str, ...]:
        return "sell_at_once", "never_sell"
