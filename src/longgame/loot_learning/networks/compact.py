"""Our own small networks, on engineered features, with one scorer for every item."""

import torch
from torch import Tensor, nn

from longgame.games.loot_survivor.engine.actions import OPEN_BUY, PICK_BAG, RAISE_STAT
from longgame.games.loot_survivor.engine.world import BAG_SIZE
from longgame.games.loot_survivor.players import Legal, Obs
from longgame.loot_learning.features import feature_counts, features
from longgame.loot_learning.formats.architectures import ACTIONS, FEATURE_VERSIONS, Architecture
from longgame.loot_learning.networks.base import Inputs, Network, Outputs, linear, select_with_items

ABSENT = -30.0
RELUCTANCE = 2.5
"""Makes up for a usual number of offers, so that an untrained network does not always shop."""


class CompactNetwork(Network):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        scorer, hidden, blocks = architecture.sizes.values()
        self.version = FEATURE_VERSIONS[architecture.name]
        situation_size, choice_size = feature_counts(self.version)
        widths = [situation_size, *[hidden] * blocks]
        self.trunk = nn.ModuleList(linear(width, hidden) for width in widths)
        # One product gives the logits of all but the items, the value, and the scorer's context.
        self.head_sizes = [PICK_BAG + ACTIONS - RAISE_STAT, 1, scorer]
        self.heads = linear(hidden, sum(self.head_sizes), gain=0.5)
        self.heads.weight.data[:-scorer] *= 0.02
        self.item_layer = linear(choice_size, scorer)
        self.item_head = linear(scorer, 1, gain=0.01)

    def prepare(self, obs: Obs, mask: Legal) -> Inputs:
        device, arrays = self.device, features(obs, mask, self.version)
        allowed, *values = (torch.from_numpy(array).to(device) for array in arrays)
        return Inputs(allowed, tuple(values))

    def forward(self, inputs: Inputs, memory: Tensor) -> Outputs:
        hidden, choices, worlds, actions = inputs.values
        for layer in self.trunk:
            hidden = layer(hidden).relu_()
        direct, value, context = self.heads(hidden).float().split(self.head_sizes, 1)
        # The number of items varies, and a bfloat16 product is compiled anew for each shape.
        with torch.autocast(hidden.device.type, enabled=False):
            items = self.item_layer(choices) + context.index_select(0, worlds)
            scores = self.item_head(items.relu_())
        picks = scores.new_full((len(direct), RAISE_STAT - PICK_BAG), ABSENT)
        picks.index_put_((worlds, actions - PICK_BAG), scores[:, 0])
        logits = torch.cat([direct[:, :PICK_BAG], picks, direct[:, PICK_BAG:]], 1)
        if self.version == 2:
            # The Buy menu is as likely as all of its items together, so it is never opened blind.
            logits[:, OPEN_BUY] += picks[:, BAG_SIZE:].logsumexp(1) - RELUCTANCE
        return Outputs(logits, value[:, 0], memory)

    def select(self, inputs: Inputs, kept: Tensor) -> Inputs:
        return select_with_items(inputs, kept)

    def logit_biases(self) -> Tensor:
        return self.heads.bias

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [weight for weight in self.trunk.parameters() if weight.ndim == 2]
