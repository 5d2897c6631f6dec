"""A network with its optimisers and its games: what PPO and distillation both work with.

Games are split into groups, and a thread takes a group at a time through a single-threaded PyTorch.
So no thread ever spins while it waits for one that has lost its core, and since gradients are
summed in a fixed order, the number of threads does not change the result.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from longgame.agents.hardware import is_fast_at_bfloat16
from longgame.core.seeds import Stream, derive_seed
from longgame.loot_learning.formats.checkpoint import Arrays
from longgame.loot_learning.networks import Inputs, Network
from longgame.loot_learning.networks.base import ILLEGAL_LOGIT
from longgame.loot_learning.trainers.group import Group
from longgame.loot_learning.trainers.muon import Muon
from longgame.loot_learning.trainers.settings import LootSettings
from longgame.loot_learning.trainers.shuffling import Shown
from longgame.train.folder import DivergedError

T = TypeVar("T")
R = TypeVar("R")

LEAST_CHANCE = 0.08
"""That importance sampling keeps a decision, however little it seems to teach."""


class PolicyOutput(NamedTuple):
    log_probs: Tensor
    value: Tensor


@dataclass
class Transition:
    """One decision in each game of a group."""

    inputs: Inputs
    legal: Tensor
    """The mask as 0s and 1s. Sums and products are far quicker than `torch.where`."""
    memory: Tensor
    """As it was before. A new game's is all zeros."""
    is_new: Tensor
    targets: tuple[Tensor, ...] = ()
    """What the trainer's loss needs."""
    shares: Tensor | None = None
    """Of a sample of the group's games: each one's part in a mean over them all."""

    def mean(self, by_game: Tensor) -> Tensor:
        return by_game.mean() if self.shares is None else by_game @ self.shares


Loss = Callable[[Transition, PolicyOutput], tuple[Tensor, dict[str, Tensor]]]
"""Gives the loss, and figures to log."""


class Learner:
    def __init__(self, settings: LootSettings, network: Network, pool: Executor | None) -> None:
        self.settings, self.network, self._pool = settings, network, pool
        self.rollouts = 0
        self.groups = [
            Group(settings, index, network.memory_size)
            for index in range(settings.worlds // settings.games_in_a_group)
        ]
        self.device = network.device
        self.uses_bfloat16 = settings.precision == "auto" and is_fast_at_bfloat16(self.device)
        self._weights = list(network.parameters())
        self._optimisers = self._make_optimisers()

    @property
    def total_rollouts(self) -> int:
        return math.ceil(self.settings.steps / self.settings.rollout_size)

    def linear_decay(self, until: float = 1.0) -> float:
        """Falls in a line from 1 to 0 over the first share `until` of the run."""
        return max(0.0, 1 - self.rollouts / self.total_rollouts / until) if until else 0.0

    def map(self, work: Callable[[T], R], parts: Sequence[T]) -> list[R]:
        return list(self._pool.map(work, parts) if self._pool else map(work, parts))

    def tensor(self, array: np.typing.ArrayLike) -> Tensor:
        return torch.tensor(array, device=self.device)

    def transition(self, group: Group, shown: Shown) -> Transition:
        inputs = self.network.prepare(shown.obs, shown.mask)
        legal = inputs.mask.view(torch.uint8).float()
        return Transition(inputs, legal, self.tensor(group.memory), self.tensor(group.is_new))

    @torch.no_grad()
    def predict(self, transition: Transition) -> tuple[PolicyOutput, Tensor]:
        """The output, and the memory after it."""
        return self._forward(transition, transition.memory)

    def thinned(self, transition: Transition, chances: Tensor, name: str) -> Transition:
        """An importance sample of the games, if the settings ask for one. `name` seeds it."""
        if not self.settings.importance_sampling or self.network.memory_size:
            return transition
        rng = np.random.default_rng(derive_seed(self.settings.seed, f"{name}/{self.rollouts}"))
        chances = (chances + LEAST_CHANCE).clamp(max=1)
        # Written so that a chance that is not a number is kept, and found to have diverged.
        kept = ~(self.tensor(rng.random(len(chances), np.float32)) >= chances)
        rows = kept.nonzero()[:, 0]
        whole = transition.legal, transition.memory, transition.is_new, chances, *transition.targets
        legal, memory, is_new, chances, *targets = (part.index_select(0, rows) for part in whole)
        inputs = self.network.select(transition.inputs, kept)
        return Transition(inputs, legal, memory, is_new, tuple(targets), 1 / (chances * len(kept)))

    def learn(self, rollouts: Sequence[Sequence[Transition]], loss: Loss) -> dict[str, float]:
        """Take gradient steps on each group's rollout, and return the loss's figures."""
        settings = self.settings
        # Without a memory, any step stands alone. With one, gradients flow through the rollout.
        sequences = [*rollouts] if self.network.memory_size else [[m] for r in rollouts for m in r]
        at_once = math.ceil(settings.minibatch / (settings.games_in_a_group * len(sequences[0])))
        warm_up = min(1.0, (self.rollouts + 1) / (settings.optimiser.warm_up + 1))
        rate = settings.optimiser.learning_rate * warm_up * self.linear_decay()
        stream, figures = Stream(settings.seed, f"order/{self.rollouts}"), []
        for _ in range(settings.epochs):
            order = stream.sample(sequences, len(sequences))
            for first in range(0, len(order), at_once):
                results = self.map(
                    lambda sequence: self._gradient(sequence, loss), order[first:][:at_once]
                )
                self._optimiser_step([gradient for gradient, _ in results], rate)
                figures += [figure for _, figure in results]
        self.rollouts += 1
        return {name: torch.stack([f[name] for f in figures]).mean().item() for name in figures[0]}

    def save(self) -> Arrays:
        """All but the weights."""
        arrays = {"rollouts": np.array([self.rollouts])}
        for index, group in enumerate(self.groups):
            arrays |= {f"group.{index}.{name}": array for name, array in group.save().items()}
        for name, weight in self.network.named_parameters():
            for optimiser in self._optimisers:
                for key, value in optimiser.state.get(weight, {}).items():
                    arrays[f"optim.{name}.{key}"] = value.cpu().numpy()
        return arrays

    def restore(self, arrays: Arrays) -> None:
        def under(prefix: str) -> Arrays:
            return {key[len(prefix) :]: v for key, v in arrays.items() if key.startswith(prefix)}

        self.rollouts = int(arrays["rollouts"][0])
        for index, group in enumerate(self.groups):
            group.restore(under(f"group.{index}."))
        names = {weight: name for name, weight in self.network.named_parameters()}
        for optimiser in self._optimisers:
            for weight in (w for group in optimiser.param_groups for w in group["params"]):
                saved = under(f"optim.{names[weight]}.")
                optimiser.state[weight] = {key: self.tensor(v) for key, v in saved.items()}

    def _make_optimisers(self) -> list[torch.optim.Optimizer]:
        chosen, matrices = self.settings.optimiser, self.network.hidden_matrices()
        others = [weight for weight in self._weights if weight not in set(matrices)]
        dtype = torch.bfloat16 if self.uses_bfloat16 else torch.float32
        return [
            torch.optim.AdamW(others, weight_decay=0, fused=True),
            Muon(matrices, chosen.weight_decay, dtype)
            if chosen.muon
            else torch.optim.AdamW(matrices, weight_decay=chosen.weight_decay, fused=True),
        ]

    def _forward(self, transition: Transition, memory: Tensor) -> tuple[PolicyOutput, Tensor]:
        with torch.autocast(self.device.type, torch.bfloat16, self.uses_bfloat16):
            outputs = self.network(transition.inputs, memory)
        log_probs = (
            outputs.logits.float().add(1 - transition.legal, alpha=ILLEGAL_LOGIT).log_softmax(1)
        )
        return PolicyOutput(log_probs, outputs.value.float()), outputs.memory

    def _gradient(
        self, sequence: Sequence[Transition], loss: Loss
    ) -> tuple[Sequence[Tensor], dict[str, Tensor]]:
        memory, total = sequence[0].memory, torch.zeros((), device=self.device)
        for transition in sequence:
            output, memory = self._forward(transition, memory * ~transition.is_new[:, None])
            part, figures = loss(transition, output)
            total = total + part / len(sequence)
        gradient = torch.autograd.grad(total, self._weights, materialize_grads=True)
        return gradient, {name: figure.detach() for name, figure in figures.items()}

    def _optimiser_step(self, gradients: Sequence[Sequence[Tensor]], rate: float) -> None:
        for weight, first, *others in zip(self._weights, *gradients, strict=True):
            weight.grad = (sum(others, first) / len(gradients)).contiguous()
        norm = torch.nn.utils.clip_grad_norm_(self._weights, self.settings.optimiser.max_grad_norm)
        if not norm.isfinite():
            raise DivergedError(
                "Training has diverged: a gradient is not finite. The checkpoints are whole. "
                "Try a lower optimiser.learning_rate."
            )
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
