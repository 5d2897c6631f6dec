"""Agents that tests name as `py:support.agents:NAME`."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np

from longgame.core import Agent, Decision, Trace

NOT_AN_AGENT = 7


def babbler(view, stream):
    return "[bold]\x1b[2J I would rather not\n9. crew: win"


def chatty(view, stream):
    print("thinking aloud")
    return "noop"


def crasher(view, stream):
    return 1 / 0


def fatal(view, stream):
    os._exit(3)


def staller(view, stream):
    return "auto equip"


class Witness(Agent):
    """Plays the first listed move, and keeps what it is told."""

    def __init__(self, game):
        self.game, self.events, self.requests = game, [], []

    def begin(self, sitting):
        self.events.append(("begin", sitting))

    def decide(self, requests):
        self.requests.append(list(requests))
        return [Decision(self.game.moves(request.view)[0]) for request in requests]

    def end(self, sitting, view, outcome):
        self.events.append(("end", sitting))


class Drifter(Witness):
    """Its choices depend on how many episodes it has been shown at once, and in all."""

    seen = 0

    def decide(self, requests):
        self.seen += len(requests)
        options = [self.game.moves(request.view) for request in requests]
        return [Decision(moves[self.seen % len(moves)]) for moves in options]


class Mute(Witness):
    def decide(self, requests):
        return []


AN_INSTANCE = Witness(None)


def misreader(view, stream):
    return json.loads("not JSON")


def quitter(view, stream):
    sys.exit(0)


def bad_tracer(view, stream):
    return Decision("noop", Trace(latency_ms=float("nan")))


def numpy_tracer(view, stream):
    return Decision("noop", Trace(latency_ms=np.float32(1.5)))


def vandal(view, stream):
    view.needed.clear()
    return "noop"


def by_index(view, stream):
    return np.int64(stream.choice(view.legal))


def sleeper(view, stream):
    print(os.getpid(), file=sys.stderr, flush=True)
    time.sleep(60)


def walker(view, stream):
    return "walk away"


def stalls_on_the_second_node(view, stream):
    """It says where it has been, in the current folder."""
    node = os.environ.get("NODE", "here")
    Path(node).touch()
    if node == "second":
        time.sleep(600)
    return stream.choice(["noop", "trade intel", "trade energy", f"scout {view.mission.target}"])
