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

from longgame.entries.architectures import ACTIONS, ENCODED_SIZE, MLP, Architecture
from longgame.entries.model import Tensors
from longgame.entries.networks.base import Inputs, Network, Outputs, linear
from longgame.entries.networks.item_sums import WIDTH
from longgame.entries.networks.senses import Senses
from longgame.games.loot_survivor.engine.actions import PICK_MARKET, RAISE_STAT
from longgame.games.loot_survivor.engine.world import MARKET_SIZE, PLACES

WIDTH_PER_UNIT = 42
"""A position gets one unit for this much of the trunk's width: 12 of 512."""
POOLING = 0.125
"""Scales the sum over the positions. As a power of two, it folds exactly."""

Array = NDArray[np.float32]

_FIRST_STOCK = 4 + 13 + PLACES * WIDTH
_STOCK = np.arange(_FIRST_STOCK, _FIRST_STOCK + MARKET_SIZE * WIDTH)
_PICKS = np.arange(PICK_MARKET, RAISE_STAT)
# The format's order of inputs and of logits, as it is when the market's are moved to the end.
INPUT_ORDER = np.concatenate([np.delete(np.arange(ENCODED_SIZE), _STOCK), _STOCK])
LOGIT_ORDER = np.concatenate([np.delete(np.arange(ACTIONS), _PICKS), _PICKS])


def can_be_tied(architecture: Architecture) -> bool:
    sizes = architecture.sizes
    return architecture.name == MLP and sizes["embed_dim"] == sizes["hidden_dim"]


class _TiedLinear(nn.Module):
    """Sizes are pairs: the general units, and those of each position."""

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


class TiedNetwork(Network):
    def __init__(self, architecture: Architecture, scale_inputs: bool) -> None:
        super().__init__(architecture)
        width, _, blocks = architecture.sizes.values()
        each = width // WIDTH_PER_UNIT
        units = width - MARKET_SIZE * each, each
        self.encoder = Senses(scale_inputs)
        self.first = _TiedLinear((ENCODED_SIZE - len(_STOCK), WIDTH), units, 2**0.5)
        self.rises = nn.ModuleList(_TiedLinear(units, units, 1) for _ in range(blocks))
        self.falls = nn.ModuleList(_TiedLinear(units, units, 0.5) for _ in range(blocks))
        self.policy = _TiedLinear(units, (ACTIONS - MARKET_SIZE, 1), 0.01)
        self.value = linear(units[0], 1, 0.1)

    def forward(self, inputs: Inputs, memory: Tensor) -> Outputs:
        phase, adventurer, items, *rest = self.encoder.sense(inputs.values[0])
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

    def _layers(self) -> Iterator[tuple[str, _TiedLinear]]:
        """Each tied layer, by the format's name for it."""
        yield "encoder.proj", self.first
        for block, pair in enumerate(zip(self.rises, self.falls, strict=True)):
            for name, layer in zip(("fc1", "fc2"), pair, strict=True):
                assert isinstance(layer, _TiedLinear)
                yield f"input_trunk.blocks.{block}.{name}", layer
        yield "policy_head", self.policy
