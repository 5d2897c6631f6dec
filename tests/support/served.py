"""Games and agents that the server's tests install and list."""

import time
from pathlib import Path

from longgame.core import Decision, Step, Trace
from support.agents import Witness
from support.cards import SEATS, TURNS, Cards

FATAL_CARD = 13


class Fragile(Cards):
    """One guess crashes it, with a secret in the message."""

    name = "fragile"

    def apply(self, state, seat, action):
        if action.card == FATAL_CARD:
            raise RuntimeError(f"SECRET {state.cards}")
        return super().apply(state, seat, action)


class Together(Cards):
    """Both seats are to move at once, until six guesses are made."""

    name = "together"

    def to_move(self, state):
        return SEATS if len(state.guesses) < TURNS else ()


class Sudden(Cards):
    """It ends as soon as either seat gives up."""

    name = "sudden"

    def give_up(self, state, seat):
        while movers := self.to_move(state):
            state = self.penalize(state, movers[0]).state
        return Step(state, {})


def blabber(view, stream):
    raise RuntimeError(f"SECRET {view}")


def gated(view, stream):
    """Thinks for as long as a file called `gate` lies in the server's folder."""
    while Path("gate").exists():
        time.sleep(0.01)
    return Decision("0", Trace(raw=f"I hold {view.card}\n\nevent: end"))


class Ledger(Witness):
    """Writes each call to a file."""

    retryable = True

    def note(self, line):
        with Path("ledger").open("a") as file:
            print(line, file=file)

    def begin(self, sitting):
        self.note("begin")

    def decide(self, requests):
        gated(requests[0].view, None)
        self.note(f"decide {len(requests)}")
        return super().decide(requests)

    def end(self, sitting, view, outcome):
        self.note(f"end {outcome.reason}")


def picky(view, stream):
    """Waits at the gate only in an episode in which card 4 was named."""
    return gated(view, stream) if 4 in view.guesses else "0"
