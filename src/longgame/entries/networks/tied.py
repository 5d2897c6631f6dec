"""A legal MLP whose weights are tied, so that every market position is judged alike.

A plain MLP must learn what to buy 25 times over. Here each layer's units are a general part, and
then a few for each position, which see their own item and the general part. A file holds the full
matrices that this amounts to, so it is an ordinary `dm_mlp_v1`.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, silu

from longgame.entries.architectures import ACTIONS, ENCODED_SIZE, MLP, Architecture
from longgame.entries.model import Tensors
from longgame.entries.networks.base import Inputs, Network, Outputs, linear
from longgame.entries.networks.item_sums import WIDTH
from longgame.entries.networks.senses import Senses
from longgame.entries.networks.tied_layer import TiedLinear
from longgame.games.loot_survivor.engine.actions import PICK_MARKET, RAISE_STAT
from longgame.games.loot_survivor.engine.world import MARKET_SIZE, PLACES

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
        self.encoder = Senses(scale_inputs)
        self.first = TiedLinear((ENCODED_SIZE - len(_STOCK), WIDTH), units, 2**0.5)
        self.rises = nn.ModuleList(TiedLinear(units, units, 1) for _ in range(blocks))
        self.falls = nn.ModuleList(TiedLinear(units, units, 0.5) for _ in range(blocks))
        self.policy = TiedLinear(units, (ACTIONS - MARKET_SIZE, 1), 0.01)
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

    def _layers(self) -> Iterator[tuple[str, TiedLinear]]:
        """Each tied layer, by the format's name for it."""
        yield "encoder.proj", self.first
        for block, pair in enumerate(zip(self.rises, self.falls, strict=True)):
            for name, layer in zip(("fc1", "fc2"), pair, strict=True):
                assert isinstance(layer, TiedLinear)
                yield f"input_trunk.blocks.{block}.{name}", layer
        yield "policy_head", self.policy
