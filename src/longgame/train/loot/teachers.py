"""Any agent as a source of labels for a group of games."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from longgame.core import AgentError, IllegalMoveError, Request, Sitting
from longgame.entries.agent import NetworkAgent
from longgame.entries.search import Search
from longgame.games.loot_survivor import LootSurvivor
from longgame.games.loot_survivor.engine.actions import ACTIONS, NEVER_LEGAL
from longgame.games.loot_survivor.game import SEAT, TASK
from longgame.games.loot_survivor.players import Actions, BatchAgent
from longgame.games.loot_survivor.rules import State
from longgame.train.loot.group import Group
from longgame.train.loot.preflight import make_teacher
from longgame.train.loot.settings import DistilSettings

Floats = NDArray[np.float32]


class Labels(NamedTuple):
    chances: Floats
    """Of each action. All are 0 where the teacher's move is illegal."""
    values: Floats | None
    by_search: NDArray[np.bool_]
    """Where search overruled its network."""


class Teacher:
    def __init__(self, spec: str, settings: DistilSettings, group: Group) -> None:
        self._game, self._group, self._settings = LootSurvivor(), group, settings
        agent = make_teacher(spec)
        self._search = agent if isinstance(agent, Search) else None
        self._spec, self._agent = spec, self._search.player if self._search else agent
        size = self._agent.memory_size if isinstance(self._agent, BatchAgent) else 0
        self._memory = np.zeros((len(group.batch), size), np.float32)
        self._counters = group.streams("teacher")
        group.carried |= {"teacher_memory": self._memory, "teacher_counters": self._counters}
        self._sittings: dict[int, Sitting] = {}

    def label(self, coins: np.random.Generator) -> Labels:
        batch, agent = self._group.batch, self._agent
        by_search = np.zeros(len(batch), np.bool_)
        if isinstance(agent, NetworkAgent):
            logits, values = agent.judge(batch.obs, batch.mask, self._memory)
            chances = np.asarray(softmax(logits / self._settings.temperature, 1), np.float32)
            lanes, better = self._overrule(logits, coins)
            chances[lanes], by_search[lanes] = np.eye(ACTIONS)[better], True
            return Labels(chances, values, by_search)
        if isinstance(agent, BatchAgent):
            actions = agent.choose(batch.obs, batch.mask, self._counters, self._memory)
        else:
            actions = self._ask()
        chances = np.zeros(batch.mask.shape, np.float32)
        chances[np.arange(len(batch)), actions] = 1
        return Labels(chances * batch.mask, None, by_search)

    def end(self, done: NDArray[np.bool_]) -> None:
        """Call it before the finished games restart."""
        self._memory[done] = 0
        for lane in self._sittings.keys() & np.flatnonzero(done).tolist():
            state = self._state(lane)
            outcome = self._game.outcome(state)
            assert outcome is not None
            self._agent.end(self._sittings.pop(lane), self._game.view(state, SEAT), outcome)

    def _overrule(self, logits: Floats, coins: np.random.Generator) -> tuple[Actions, Actions]:
        """Search some games. Return those where another action wins, and that action."""
        share = self._settings.search_share if self._search else 0
        lanes = np.flatnonzero(coins.random(len(logits)) < share)
        if not (self._search and len(lanes)):
            return lanes, lanes
        usual, dice = (
            logits[lanes].argmax(1),
            coins.integers(2**64, size=len(lanes), dtype=np.uint64),
        )
        worlds = self._group.batch.copy(lanes)
        found = self._search.improve(
            worlds, logits[lanes], usual, dice, self._memory[lanes]
        ).actions
        return lanes[found != usual], found[found != usual]

    def _state(self, lane: int) -> State:
        return State(self._group.worlds[lane].tobytes(), self._group.batch.obs[lane].tobytes())

    def _ask(self) -> Actions:
        """The slow door: a view for each game."""
        requests = []
        for lane, seed in enumerate(self._group.worlds["seed"].tolist()):
            if lane not in self._sittings:
                self._sittings[lane] = Sitting.of(TASK, seed, SEAT)
                self._agent.begin(self._sittings[lane])
            state = self._state(lane)
            view, secrets = self._game.view(state, SEAT), state if self._agent.oracle else None
            requests.append(Request(self._sittings[lane], view, state=secrets))
        try:
            answered = zip(requests, self._agent.decide(requests), strict=True)
            moves = [decision.move for _, decision in answered]
        except Exception as error:
            raise AgentError(f"{self._spec} failed: {type(error).__name__}: {error}") from error
        actions = np.full(len(moves), NEVER_LEGAL)
        for lane, move in enumerate(moves):
            with suppress(IllegalMoveError):
                actions[lane] = self._game.read(move).index
        return actions
