"""What every network offers to players and trainers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

from longgame.games.loot_survivor.players import Legal, Obs
from longgame.loot_learning.formats.architectures import Architecture, EntryError, Tensors

ILLEGAL_LOGIT = -1e8


class Inputs(NamedTuple):
    mask: Tensor
    """The actions that the network may take."""
    values: tuple[Tensor, ...]


class Outputs(NamedTuple):
    logits: Tensor
    """Before masking."""
    value: Tensor
    memory: Tensor


class Network(nn.Module, ABC):
    memory_size = 0

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def prepare(self, obs: Obs, mask: Legal) -> Inputs:
        """Copy what the network reads out of a batch's arrays."""
        return Inputs(
            torch.tensor(mask, device=self.device), (torch.tensor(obs, device=self.device),)
        )

    @abstractmethod
    def forward(self, inputs: Inputs, memory: Tensor) -> Outputs:
        """One decision in each of many games."""

    def select(self, inputs: Inputs, kept: Tensor) -> Inputs:
        """The inputs of the games whose flag in `kept` is set."""
        return Inputs(inputs.mask[kept], tuple(value[kept] for value in inputs.values))

    @abstractmethod
    def logit_biases(self) -> Tensor:
        """A weight whose first 11 values are added to the logits of the first 11 actions."""

    @abstractmethod
    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights that Muon suits: no table, head or narrow layer."""

    def tensors(self) -> Tensors:
        """A copy of the weights, as a file holds them."""
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def load_tensors(self, tensors: Tensors) -> None:
        try:
            self.load_state_dict({name: torch.tensor(value) for name, value in tensors.items()})
        except RuntimeError as error:
            reason = str(error).splitlines()[-1].strip()[:200]
            raise EntryError(f"The tensors do not fit {self.architecture}: {reason}") from None


def select_with_items(inputs: Inputs, kept: Tensor) -> Inputs:
    """`select`, for values: a row for each game, a row for each item, its game, and more."""
    by_game, *by_item = inputs.values
    games, items = kept.nonzero()[:, 0], kept.index_select(0, by_item[1]).nonzero()[:, 0]
    by_item = [value.index_select(0, items) for value in by_item]
    by_item[1] = (kept.cumsum(0) - 1).index_select(0, by_item[1])
    return Inputs(inputs.mask.index_select(0, games), (by_game.index_select(0, games), *by_item))


def masked(logits: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask, logits.float(), ILLEGAL_LOGIT)


def linear(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep PyTorch off its thread pool, which collapses when another job holds a core."""
    before = torch.get_num_threads()
    if before == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def single_threaded_workers(count: int) -> Iterator[ThreadPoolExecutor]:
    # The limit is kept by thread, and a new one would run its first products on every core.
    with single_threaded(), ThreadPoolExecutor(count, "", torch.set_num_threads, (1,)) as pool:
        yield pool
