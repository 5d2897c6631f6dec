"""Any agent as a source of labels for a group of games."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from longgame.agents import make_agent
from longgame.core import AgentError, IllegalMoveError, Request, Sitting, UsageError
from longgame.entries.agent import NetworkAgent
from longgame.games.loot_survivor import LootSurvivor
from longgame.games.loot_survivor.engine.actions import NEVER_LEGAL
from longgame.games.loot_survivor.game import SEAT, TASK
from longgame.games.loot_survivor.players import Actions, BatchAgent
from longgame.games.loot_survivor.rules import State
from longgame.train.loot.group import Group

Floats = NDArray[np.float32]


class Teacher:
    def __init__(self, spec: str, temperature: float, group: Group) -> None:
        self._game, self._group, self._temperature = LootSurvivor(), group, temperature
        self._spec, self._agent = spec, make_agent(spec, self._game)
        if self._agent.interactive:
            raise UsageError("A person cannot teach: a run asks for millions of moves.")
        size = self._agent.memory_size if isinstance(self._agent, BatchAgent) else 0
        self._memory = np.zeros((len(group.batch), size), np.float32)
        self._counters = group.streams("teacher")
        group.carried |= {"teacher_memory": self._memory, "teacher_counters": self._counters}
        self._sittings: dict[int, Sitting] = {}

    def label(self) -> tuple[Floats, Floats | None]:
        """Each action's chance, all 0 where the teacher's move is illegal, and any values."""
        batch, agent = self._group.batch, self._agent
        if isinstance(agent, NetworkAgent):
            logits, values = agent.judge(batch.obs, batch.mask, self._memory)
            return np.asarray(softmax(logits / self._temperature, 1), np.float32), values
        if isinstance(agent, BatchAgent):
            actions = agent.choose(batch.obs, batch.mask, self._counters, self._memory)
        else:
            actions = self._ask()
        chances = np.zeros(batch.mask.shape, np.float32)
        chances[np.arange(len(batch)), actions] = 1
        return chances * batch.mask, None

    def end(self, done: NDArray[np.bool_]) -> None:
        """Call it before the finished games restart."""
        self._memory[done] = 0
        for lane in self._sittings.keys() & np.flatnonzero(done).tolist():
            state = self._state(lane)
            outcome = self._game.outcome(state)
            assert outcome is not None
            self._agent.end(self._sittings.pop(lane), self._game.view(state, SEAT), outcome)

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
