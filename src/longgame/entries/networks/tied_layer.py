"""A linear layer that treats every market position alike."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from longgame.entries.networks.base import linear
from longgame.entries.networks.item_sums import WIDTH, add_scaled
from longgame.games.loot_survivor.engine.jit import kernel
from longgame.games.loot_survivor.engine.world import MARKET_SIZE

POOLING = 0.125
"""Scales the sum over the positions. As a power of two, it folds exactly."""

Array = NDArray[np.float32]


class TiedLinear(nn.Module):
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
