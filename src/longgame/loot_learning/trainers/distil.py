"""`loot-distil`: a network learns to play as a teacher does, in games that it plays itself.

Labelling the student's own games (DAgger) teaches it the way out of its own mistakes.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import softmax
from torch import Tensor

from longgame.core import AgentError, IllegalMoveError, Request, Sitting
from longgame.core.seeds import derive_seed
from longgame.games.loot_survivor import LootSurvivor
from longgame.games.loot_survivor.engine.actions import (
    ACTIONS,
    NEVER_LEGAL,
    OPEN_BUY,
    OPEN_DROP,
    PICK_BAG,
)
from longgame.games.loot_survivor.game import SEAT, TASK
from longgame.games.loot_survivor.players import Actions, BatchAgent
from longgame.games.loot_survivor.rules import State
from longgame.loot_learning.agent import NetworkAgent, sample
from longgame.loot_learning.formats.sources import open_source
from longgame.loot_learning.networks.base import ILLEGAL_LOGIT
from longgame.loot_learning.search import Search
from longgame.loot_learning.specs import source_of
from longgame.loot_learning.trainers.group import Group
from longgame.loot_learning.trainers.learner import Learner, PolicyOutput, Transition
from longgame.loot_learning.trainers.loop import train_in
from longgame.loot_learning.trainers.preflight import make_teacher
from longgame.loot_learning.trainers.settings import DistilSettings
from longgame.train.folder import RunFolder
from longgame.train.result import Progress, Trained

Floats = NDArray[np.float32]


class Labels(NamedTuple):
    probs: Floats
    """Of each action. All are 0 where the teacher's move is illegal."""
    values: Floats | None
    by_search: NDArray[np.bool_]
    """Where search overruled its network."""


class Teacher:
    """Any agent as a source of labels for a group of games."""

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

    def label(self, rng: np.random.Generator) -> Labels:
        batch, agent = self._group.batch, self._agent
        by_search = np.zeros(len(batch), np.bool_)
        if isinstance(agent, NetworkAgent):
            logits, values = agent.predict(batch.obs, batch.mask, self._memory)
            probs = np.asarray(softmax(logits / self._settings.temperature, 1), np.float32)
            indices, better = self._overrule(logits, rng)
            probs[indices], by_search[indices] = np.eye(ACTIONS)[better], True
            return Labels(probs, values, by_search)
        if isinstance(agent, BatchAgent):
            actions = agent.choose(batch.obs, batch.mask, self._counters, self._memory)
        else:
            actions = self._ask()
        probs = np.zeros(batch.mask.shape, np.float32)
        probs[np.arange(len(batch)), actions] = 1
        return Labels(probs * batch.mask, None, by_search)

    def end(self, done: NDArray[np.bool_]) -> None:
        """Call it before the finished games restart."""
        self._memory[done] = 0
        for index in self._sittings.keys() & np.flatnonzero(done).tolist():
            state = self._state(index)
            outcome = self._game.outcome(state)
            assert outcome is not None
            self._agent.end(self._sittings.pop(index), self._game.view(state, SEAT), outcome)

    def _overrule(self, logits: Floats, rng: np.random.Generator) -> tuple[Actions, Actions]:
        """Search some games. Return those where another action wins, and that action."""
        share = self._settings.search_share if self._search else 0
        indices = np.flatnonzero(rng.random(len(logits)) < share)
        if not (self._search and len(indices)):
            return indices, indices
        usual = logits[indices].argmax(1)
        seeds = rng.integers(2**64, size=len(indices), dtype=np.uint64)
        worlds, memory = self._group.batch.copy(indices), self._memory[indices]
        found = self._search.improve(worlds, logits[indices], usual, seeds, memory).actions
        return indices[found != usual], found[found != usual]

    def _state(self, index: int) -> State:
        return State(self._group.worlds[index].tobytes(), self._group.batch.obs[index].tobytes())

    def _ask(self) -> Actions:
        """The slow door: a view for each game."""
        requests = []
        for index, seed in enumerate(self._group.worlds["seed"].tolist()):
            if index not in self._sittings:
                self._sittings[index] = Sitting.of(TASK, seed, SEAT)
                self._agent.begin(self._sittings[index])
            state = self._state(index)
            view, secrets = self._game.view(state, SEAT), state if self._agent.oracle else None
            requests.append(Request(self._sittings[index], view, state=secrets))
        try:
            answered = zip(requests, self._agent.decide(requests), strict=True)
            moves = [decision.move for _, decision in answered]
        except Exception as error:
            raise AgentError(f"{self._spec} failed: {type(error).__name__}: {error}") from error
        actions = np.full(len(moves), NEVER_LEGAL)
        for index, move in enumerate(moves):
            with suppress(IllegalMoveError):
                actions[index] = self._game.read(move).index
        return actions


SAFE_LOG_PROB = -12.0
"""Of shopping with a full bag. It is far under what the teacher's labels alone would bring about,
so that it holds in states too rare for training to meet."""


def run(settings: DistilSettings, folder: RunFolder, progress: Progress | None) -> Trained:
    spec = f"entry:{folder.first}" if settings.first else settings.teacher

    def prepare(learner: Learner) -> Callable[[], dict[str, float]]:
        teachers = [Teacher(spec, settings, group) for group in learner.groups]
        return partial(iterate, settings, learner, teachers)

    facts = {"teacher_sha256": open_source(file).sha256} if (file := source_of(spec)) else {}
    return train_in(folder, settings, settings.start, prepare, progress, **facts)


def iterate(
    settings: DistilSettings, learner: Learner, teachers: Sequence[Teacher]
) -> dict[str, float]:
    """Play one rollout, and learn from its labels."""
    rollouts = learner.map(
        lambda index: _play(settings, learner, learner.groups[index], teachers[index], index),
        range(len(teachers)),
    )

    def loss(transition: Transition, student: PolicyOutput) -> tuple[Tensor, dict[str, Tensor]]:
        probs, own_entropy, weight, by_search, *value = transition.targets
        mean = transition.mean
        kl = -(probs * student.log_probs).sum(1) - own_entropy
        figures = {"kl": mean(kl), "unlabelled": mean((probs.sum(1) == 0).float())}
        figures["overruled"] = mean(by_search.float())
        total = mean(weight * kl)
        if value:
            figures["value_loss"] = mean((student.value - value[0]).square())
            total = total + settings.value_weight * figures["value_loss"]
        if settings.loop_weight:
            figures["loop_loss"] = mean(_nearness_to_the_free_loop(transition, student))
            total = total + settings.loop_weight * figures["loop_loss"]
        return total, figures

    return learner.learn(rollouts, loss)


def _nearness_to_the_free_loop(transition: Transition, student: PolicyOutput) -> Tensor:
    # Dropping is legal only with a full bag.
    return transition.legal[:, OPEN_DROP] * (student.log_probs[:, OPEN_BUY] - SAFE_LOG_PROB).relu()


def _play(
    settings: DistilSettings, learner: Learner, group: Group, teacher: Teacher, index: int
) -> list[Transition]:
    teacher_share = learner.linear_decay(settings.teacher_until)
    rng = np.random.default_rng(derive_seed(settings.seed, f"lead/{index}/{learner.rollouts}"))
    transitions = []
    for step in range(settings.rollout_steps):
        shown = group.show()
        transition = learner.transition(group, shown)
        labels, values, by_search = teacher.label(rng)
        if shown.meanings is not None:
            labels = np.take_along_axis(labels, shown.meanings, 1)
        probs = learner.tensor(labels) * transition.legal
        log_labels = torch.where(probs > 0, probs.clamp(min=1e-30).log(), ILLEGAL_LOGIT)
        weight = np.where(shown.mask[:, PICK_BAG:].any(1), settings.shopping_weight, 1)
        weight = np.where(by_search, settings.search_weight, weight)
        transition.targets = probs, -(probs * log_labels).sum(1), learner.tensor(weight).float()
        transition.targets += (learner.tensor(by_search),)
        if values is not None:
            transition.targets += (learner.tensor(values),)

        output, memory = learner.predict(transition)
        # Illegal actions count as certain, and then as 0: `exp` is slow on very negative numbers.
        own = (output.log_probs * transition.legal).exp() * transition.legal
        error = (own - probs).abs().sum(1) * transition.targets[2]
        transitions.append(learner.thinned(transition, error, f"sample/{index}/{step}"))
        group.memory[:] = memory.cpu().numpy()
        leads = learner.tensor(rng.random(len(labels)) < teacher_share) & (probs.sum(1) > 0)
        log_probs = torch.where(leads[:, None], log_labels, output.log_probs)
        done = group.step(group.meant(shown, sample(log_probs.cpu().numpy(), group.counters)))
        teacher.end(done)
        group.restart(done)
    return transitions
