"""The learned part: three layers on the features, and one scorer for every item on offer.

It never swaps or drops, which no network of ours has learned to gain by, and never shops with a
full bag, which is the free loop.
"""

import numpy as np
import torch
from torch import Tensor, nn

from longgame.games.loot_survivor.engine.actions import (
    OPEN_BUY,
    OPEN_DROP,
    OPEN_EQUIP,
    PICK_BAG,
)
from longgame.games.loot_survivor.engine.levelling import MAX_XP
from longgame.games.loot_survivor.engine.world import BAG_SIZE, MARKET_SIZE
from longgame.games.loot_survivor.players import Legal, Obs
from longgame.loot_learning.formats.architectures import WIRED, StoredModel, Tensors
from longgame.loot_learning.networks.base import Inputs, Network, Outputs, linear, select_with_items
from longgame.loot_learning.networks.wired import storage
from longgame.loot_learning.networks.wired.features import FEATURES, write_features
from longgame.loot_learning.networks.wired.offers import read_offers
from longgame.loot_learning.networks.wired.scorer import Scorer
from longgame.loot_learning.networks.wired.signals import read_signals
from longgame.loot_learning.networks.wired.storage import (
    FAINT,
    FAINT_FROM,
    HIDDEN,
    LAST_LEVEL,
    LEVEL_SCALE,
    OUTPUTS,
    STREAM,
)

RELUCTANCE = 4.0
"""Makes up for a usual number of offers, so that an untrained network does not always shop."""


def looks_wired(model: StoredModel) -> bool:
    """Only the weights of one that is wired come back whole from a `WiredNetwork`."""
    return model.architecture == WIRED and storage.has_the_first_layer(model.tensors)


def _matrix(inputs: int, outputs: int, gain: float) -> nn.Parameter:
    return nn.Parameter(linear(inputs, outputs, gain).weight.data)


class WiredNetwork(Network):
    sharpness: Tensor

    def __init__(self) -> None:
        super().__init__(WIRED)
        self.rise0, self.fall0 = linear(len(FEATURES), HIDDEN), _matrix(HIDDEN, STREAM, 0.7)
        self.rise1, self.fall1 = linear(STREAM, HIDDEN), _matrix(HIDDEN, STREAM, 0.7)
        self.rise2, self.heads = linear(STREAM, HIDDEN, 1), linear(HIDDEN, OUTPUTS, 0.01)
        self.heads.bias.data[OPEN_BUY] = -RELUCTANCE
        self.scorer = Scorer()
        self.register_buffer("sharpness", torch.ones(1))

    def prepare(self, obs: Obs, mask: Legal) -> Inputs:
        allowed = mask.copy()
        allowed[:, OPEN_BUY] &= ~mask[:, OPEN_DROP]
        allowed[:, OPEN_EQUIP] = allowed[:, OPEN_DROP] = False
        features = np.zeros((len(obs), STREAM), np.float32)
        write_features(read_signals(obs), features)
        level = np.sqrt(MAX_XP * obs[:, 3] + 0.5).astype(np.int32).clip(2, LAST_LEVEL)
        features[:, len(FEATURES)] = level / LEVEL_SCALE + storage.LEVEL_OFFSET
        arrays = allowed, features, *read_offers(obs, allowed, features)
        device = self.device
        first, *values = (torch.from_numpy(array).to(device) for array in arrays)
        return Inputs(first, tuple(values))

    def forward(self, inputs: Inputs, memory: Tensor) -> Outputs:
        stream, offers, worlds, positions, slots = inputs.values
        stream = torch.addmm(stream, self.rise0(stream[:, : len(FEATURES)]).relu_(), self.fall0.T)
        scores = self.scorer(stream, offers, worlds, slots)
        stream = torch.addmm(stream, self.rise1(stream).relu_(), self.fall1.T)
        outputs = self.heads(self.rise2(stream).relu_()).float()
        # The Buy menu is as likely as its good items make it, so it is never opened blind.
        appeal = scores.relu() + FAINT * (scores - FAINT_FROM).relu()
        picks = scores.new_zeros(len(outputs), BAG_SIZE + MARKET_SIZE)
        picks.index_put_((worlds, positions + BAG_SIZE), scores)
        opening = scores.new_zeros(len(outputs)).index_add_(0, worlds, appeal)
        before, shop, after, stats, value = outputs.tensor_split(
            [OPEN_BUY, OPEN_BUY + 1, PICK_BAG, -1], 1
        )
        logits = torch.cat([before, shop + opening[:, None], after, picks, stats], 1)
        return Outputs(logits * self.sharpness, value[:, 0], memory)

    def select(self, inputs: Inputs, kept: Tensor) -> Inputs:
        return select_with_items(inputs, kept)

    def logit_biases(self) -> Tensor:
        return self.heads.bias

    def hidden_matrices(self) -> list[nn.Parameter]:
        rises = self.rise0.weight, self.rise1.weight, self.rise2.weight
        return [*rises, self.fall0, self.fall1]  # type: ignore[list-item]

    def tensors(self) -> Tensors:
        untied = {name: each.detach().cpu().numpy() for name, each in self.scorer.untied().items()}
        return storage.as_mlp({**super().tensors(), **untied})

    def load_tensors(self, tensors: Tensors) -> None:
        learned = {name: torch.tensor(v) for name, v in storage.learned_weights(tensors).items()}
        learned |= {f"scorer.{name}": weight for name, weight in Scorer.tied(learned).items()}
        self.load_state_dict({name: learned[name] for name in self.state_dict()})
