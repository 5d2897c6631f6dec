"""A legal MLP whose weights are tied, so that every market position is judged alike.

A plain MLP must learn what to buy 25 times over. Here each layer's units are a general part, and
then a few for each position, which see their own item and the general part. A file holds the full
matrices that this amounts to, so it is an ordinary `dm_mlp_v1`.
"""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import layer_norm, silu

from longgame.games.loot_survivor.engine.actions import PICK_MARKET, RAISE_STAT
from longgame.games.loot_survivor.engine.jit import kernel
from longgame.games.loot_survivor.engine.world import MARKET_SIZE, PLACES
from longgame.loot_learning.formats.architectures import (
    ACTIONS,
    ENCODED_SIZE,
    MLP,
    Architecture,
    Tensors,
)
from longgame.loot_learning.networks.base import Inputs, Network, Outputs, linear
from longgame.loot_learning.networks.encoder import InputEncoder
from longgame.loot_learning.networks.item_sums import WIDTH, add_scaled

POOLING = 0.125
"""Scales the sum over the positions. As a power of two, it folds exactly."""

Array = NDArray[np.float32]


class TiedLinear(nn.Module):
    """Alike at every market position. A size is a pair: the general units, and each position's."""

    spread: Tensor
    gather: Tensor

    def __init__(self, given: tuple[int, int], made: tuple[int, int], gain: float) -> None:
        super().__init__()
        self.given, self.made = given, made
        self.general = linear(given[0], sum(made), gain)
        self.pooled = nn.Parameter(linear(given[1], made[0], gain / 4).weight.data)
        self.own = nn.Parameter(linear(given[1], made[1], gain).weight.data)
        # Products by these copy to each position and sum over them, sooner than broadcasting does.
        self.register_buffer("spread", torch.eye(made[1]).repeat(1, MARKET_SIZE), persistent=False)
        gather = POOLING * torch.eye(given[1]).repeat(MARKET_SIZE, 1)
        self.register_buffer("gather", gather, persistent=False)

    def forward(self, units: Tensor) -> Tensor:
        if self._can_play_compiled(units):
            return self._play_compiled(units)
        general, own = torch.split(units, [self.given[0], MARKET_SIZE * self.given[1]], 1)
        own = own.contiguous()
        general, context = self.general(general).split(self.made, 1)
        general = general + own @ self.gather @ self.pooled.T
        own = (own.view(-1, self.given[1]) @ self.own.T).view(len(units), -1)
        return torch.cat([general, torch.addmm(own, context, self.spread)], 1)

    def unfolded(self) -> tuple[Array, Array]:
        """The weight and the bias of the plain linear layer that does the same."""
        parts = self.general.weight, self.general.bias, self.pooled, self.own
        weight, bias, pooled, own = (part.detach().cpu().numpy() for part in parts)
        general, eye = self.made[0], np.eye(MARKET_SIZE, dtype=np.float32)
        top = [weight[:general], np.tile(POOLING * pooled, MARKET_SIZE)]
        bottom = [np.tile(weight[general:], (MARKET_SIZE, 1)), np.kron(eye, own)]
        return np.block([top, bottom]), np.append(
            bias[:general], np.tile(bias[general:], MARKET_SIZE)
        )

    def fold(self, weight: Array, bias: Array) -> None:
        """Take the weights from the general part and the first position."""
        first = torch.tensor(weight[: sum(self.made), : sum(self.given)])
        general, own = torch.split(first, list(self.given), 1)
        parts = {"general.weight": general, "general.bias": torch.tensor(bias[: sum(self.made)])}
        parts |= {"pooled": own[: self.made[0]] / POOLING, "own": own[self.made[0] :]}
        self.load_state_dict(parts)

    def _can_play_compiled(self, units: Tensor) -> bool:
        is_playing = torch.is_inference_mode_enabled() and not torch.is_autocast_enabled("cpu")
        return is_playing and units.is_cpu and self.given[1] == self.made[1] == WIDTH

    def _play_compiled(self, units: Tensor) -> Tensor:
        """The same, without the copies that would take longer than the products."""
        made = torch.empty(len(units), self.made[0] + MARKET_SIZE * WIDTH)
        torch.mm(units[:, : self.given[0]], self.general.weight.T, out=made[:, : sum(self.made)])
        parts = units, self.general.bias, POOLING * self.pooled.T, self.own.T.flatten()
        given, bias, pooled, own = (part.detach().contiguous().numpy() for part in parts)
        _add_the_positions(given, bias, pooled, own, made.numpy(), np.empty(WIDTH, np.float32))
        return made


@kernel
def _add_the_positions(
    units: Array, bias: Array, pooled: Array, own: Array, made: Array, total: Array
) -> None:
    """Each row of `made` comes with the general product, whose last `WIDTH` are the context."""
    first_given, first_made = units.shape[1] - MARKET_SIZE * WIDTH, pooled.shape[1]
    one = np.float32(1)
    for world in range(len(units)):
        given, row = units[world], made[world]
        for unit in range(len(bias)):
            row[unit] += bias[unit]
        for unit in range(WIDTH):
            total[unit] = 0
        for start in range(0, MARKET_SIZE * WIDTH, WIDTH):
            add_scaled(total, 0, given, first_given + start, one)
            for unit in range(WIDTH):
                row[np.uint64(first_made + start + unit)] = row[np.uint64(first_made + unit)]
        for unit in range(WIDTH):
            for start in range(0, MARKET_SIZE * WIDTH, WIDTH):
                weight = given[np.uint64(first_given + start + unit)]
                add_scaled(row, first_made + start, own, unit * WIDTH, weight)
            weight = total[unit]
            for general in range(first_made):
                row[general] += weight * pooled[unit, general]


WIDTH_PER_UNIT = 42
"""A position gets one unit for this much of the trunk's width: 12 of 512."""

_FIRST_STOCK = 4 + 13 + PLACES * WIDTH
_STOCK = np.arange(_FIRST_STOCK, _FIRST_STOCK + MARKET_SIZE * WIDTH)
_PICKS = np.arange(PICK_MARKET, RAISE_STAT)
# The format's order of inputs and of logits, as it is when the market's are moved to the end.
INPUT_ORDER = np.concatenate([np.delete(np.arange(ENCODED_SIZE), _STOCK), _STOCK])
LOGIT_ORDER = np.concatenate([np.delete(np.arange(ACTIONS), _PICKS), _PICKS])


def can_be_tied(architecture: Architecture) -> bool:
    sizes = architecture.sizes
    return architecture.name == MLP and sizes["embed_dim"] == sizes["hidden_dim"]


class TiedNetwork(Network):
    def __init__(self, architecture: Architecture, scale_inputs: bool) -> None:
        super().__init__(architecture)
        width, _, blocks = architecture.sizes.values()
        each = width // WIDTH_PER_UNIT
        units = width - MARKET_SIZE * each, each
        self.encoder = InputEncoder(scale_inputs)
        self.first = TiedLinear((ENCODED_SIZE - len(_STOCK), WIDTH), units, 2**0.5)
        self.rises = nn.ModuleList(TiedLinear(units, units, 1) for _ in range(blocks))
        self.falls = nn.ModuleList(TiedLinear(units, units, 0.5) for _ in range(blocks))
        self.policy = TiedLinear(units, (ACTIONS - MARKET_SIZE, 1), 0.01)
        self.value = linear(units[0], 1, 0.1)

    def forward(self, inputs: Inputs, memory: Tensor) -> Outputs:
        phase, adventurer, items, *rest = self.encoder.encode(inputs.values[0])
        owned, stock = torch.split(items, [PLACES * WIDTH, len(_STOCK)], 1)
        hidden = silu(self.first(torch.cat([phase, adventurer, owned, *rest, stock], 1)))
        for rise, fall in zip(self.rises, self.falls, strict=True):
            hidden = hidden + fall(silu(rise(layer_norm(hidden, hidden.shape[1:]))))
        hidden = layer_norm(hidden, hidden.shape[1:])
        early, stats, picks = self.policy(hidden).tensor_split([PICK_MARKET, -MARKET_SIZE], 1)
        value = self.value(hidden[:, : self.value.in_features])
        return Outputs(torch.cat([early, picks, stats], 1), value[:, 0], memory)

    def logit_biases(self) -> Tensor:
        return self.policy.general.bias

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [layer.general.weight for _, layer in self._layers() if layer is not self.policy]  # type: ignore[misc]

    def tensors(self) -> Tensors:
        shapes, own = self.architecture.shapes(), super().tensors()
        stored = {
            name: own.get(name, np.zeros(shape, np.float32)) for name, shape in shapes.items()
        }
        for name, layer in self._layers():
            rows = LOGIT_ORDER if layer is self.policy else slice(None)
            stored[f"{name}.weight"][rows], stored[f"{name}.bias"][rows] = layer.unfolded()
        for name in (name for name in shapes if name.endswith("norm.weight")):
            stored[name].fill(1)
        # With no weights, the phase gate halves every input, which this makes up for.
        stored["encoder.proj.weight"][:, INPUT_ORDER] = 2 * stored["encoder.proj.weight"]
        np.fill_diagonal(stored["input_trunk.proj.weight"], 1)
        stored["value_head.weight"][:, : self.value.in_features] = own["value.weight"]
        stored["value_head.bias"] = own["value.bias"]
        return self.encoder.for_a_file(stored)

    def load_tensors(self, tensors: Tensors) -> None:
        """Only tied weights come back whole from `tensors`."""
        stored = dict(self.encoder.from_a_file(tensors))
        stored["encoder.proj.weight"] = stored["encoder.proj.weight"][:, INPUT_ORDER] * np.float32(
            0.5
        )
        stored["value.weight"] = stored["value_head.weight"][:, : self.value.in_features]
        stored["value.bias"] = stored["value_head.bias"]
        for name, layer in self._layers():
            rows = LOGIT_ORDER if layer is self.policy else slice(None)
            layer.fold(stored[f"{name}.weight"][rows], stored[f"{name}.bias"][rows])
        super().load_tensors({name: stored.get(name, v) for name, v in super().tensors().items()})

    def _layers(self) -> Iterator[tuple[str, TiedLinear]]:
        """Each tied layer, by the format's name for it."""
        yield "encoder.proj", self.first
        for block, pair in enumerate(zip(self.rises, self.falls, strict=True)):
            for name, layer in zip(("fc1", "fc2"), pair, strict=True):
                assert isinstance(layer, TiedLinear)
                yield f"input_trunk.blocks.{block}.{name}", layer
        yield "policy_head", self.policy
