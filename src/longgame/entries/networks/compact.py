"""`lg_features_v1`: a small network on engineered features, with one scorer for every item."""

import torch
from torch import Tensor, nn

from longgame.entries.architectures import ACTIONS, Architecture
from longgame.entries.features import CHOICE_SIZE, SITUATION_SIZE, features
from longgame.entries.networks.base import Inputs, Network, Outputs, linear
from longgame.games.loot_survivor.engine.actions import PICK_BAG, RAISE_STAT
from longgame.games.loot_survivor.players import Legal, Obs


class CompactNetwork(Network):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        scorer, hidden, blocks = architecture.sizes.values()
        widths = [SITUATION_SIZE, *[hidden] * blocks]
        self.trunk = nn.ModuleList(linear(width, hidden) for width in widths)
        # One product gives the logits of all but the items, the value, and the scorer's context.
        self.head_sizes = [PICK_BAG + ACTIONS - RAISE_STAT, 1, scorer]
        self.heads = linear(hidden, sum(self.head_sizes), gain=0.5)
        self.heads.weight.data[:-scorer] *= 0.02
        self.item_layer = linear(CHOICE_SIZE, scorer)
        self.item_head = linear(scorer, 1, gain=0.01)

    def prepare(self, obs: Obs, mask: Legal) -> Inputs:
        device = self.device
        allowed, *values = (torch.from_numpy(array).to(device) for array in features(obs, mask))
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
        picks = scores.new_zeros(len(direct), RAISE_STAT - PICK_BAG)
        picks.index_put_((worlds, actions - PICK_BAG), scores[:, 0])
        logits = torch.cat([direct[:, :PICK_BAG], picks, direct[:, PICK_BAG:]], 1)
        return Outputs(logits, value[:, 0], memory)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [weight for weight in self.trunk.parameters() if weight.ndim == 2]
