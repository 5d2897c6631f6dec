"""One scorer for every item on offer: some ReLU units for any item, and one for each slot's."""

import torch
from torch import Tensor, nn

from longgame.games.loot_survivor.engine.tables import CHEST, HEAD, NECK, RING, SLOTS, WEAPON
from longgame.loot_learning.networks.base import linear
from longgame.loot_learning.networks.wired.features import ARMOUR, COLUMN
from longgame.loot_learning.networks.wired.offers import FIRST_BIT, OFFER_SIZE
from longgame.loot_learning.networks.wired.storage import SHARED, STREAM

GAIN = 4
"""Multiplies the few weights that compare items, which would otherwise learn too slowly."""
# The five armour slots are alike, and so have the same weights.
DISTINCT = [WEAPON, CHEST, NECK, RING]
ROW_OF_SLOT = [DISTINCT.index(CHEST if slot in ARMOUR else slot) for slot in range(SLOTS)]
ROW_OF_UNIT = [*range(SHARED), *(SHARED + row for row in ROW_OF_SLOT)]
OF_THE_WORN = ("greatness", "item_xp", "has_suffix", "is_spent", "unwarded")
FIRST_SCORES, AWAKE = (-1.0, 1.0, -1.0, 1.0, -1.0), 2.0
USUAL_OFFER = (1.0, 1.2, 0.3, 0.1, 0.5, 0.2, 0.5, 0.5, 0.6)
WORN_COLUMNS = [[COLUMN[name, slot] for name in OF_THE_WORN] for slot in ARMOUR]


class Scorer(nn.Module):
    units_of_slot: Tensor
    worn_columns: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.context = nn.Parameter(linear(STREAM, SHARED + len(DISTINCT), 0.1).weight.data)
        self.shared = nn.Parameter(linear(OFFER_SIZE, SHARED, 0.4).weight.data)
        self.by_slot = nn.Parameter(torch.zeros(len(DISTINCT), FIRST_BIT))
        self.worn = nn.Parameter(torch.zeros(len(OF_THE_WORN)))
        self.score = nn.Parameter(torch.tensor([*FIRST_SCORES] + [1.0] * len(DISTINCT)))
        # A unit that starts on for every item stays linear, so the shared ones start half on.
        # The slots' own start on, and the first shared unit takes their sum back to about 0.
        thresholds = self.context.data[:, COLUMN["one"]]
        thresholds[:SHARED] = -GAIN * self.shared.data @ torch.tensor(USUAL_OFFER)
        thresholds[SHARED:] = AWAKE
        thresholds[0] += AWAKE
        used = torch.cat([torch.ones(SLOTS, SHARED), torch.eye(SLOTS)], 1)
        self.register_buffer("units_of_slot", used, persistent=False)
        self.register_buffer("worn_columns", torch.tensor(WORN_COLUMNS), persistent=False)

    def forward(self, stream: Tensor, offers: Tensor, worlds: Tensor, slots: Tensor) -> Tensor:
        weights = self.untied()
        context = (stream @ weights["context"].T).float().index_select(0, worlds)
        # The number of items varies, and a bfloat16 product is compiled anew for each shape.
        with torch.autocast(stream.device.type, enabled=False):
            by_slot = nn.functional.pad(weights["by_slot"], (0, OFFER_SIZE - FIRST_BIT))
            units = context.addmm_(offers, torch.cat([weights["shared"], by_slot]).T).relu_()
            return (units * self.units_of_slot.index_select(0, slots)) @ weights["score"]

    def untied(self) -> dict[str, Tensor]:
        """With a row for each slot."""
        before, armour, after = self.context[ROW_OF_UNIT].tensor_split(
            [SHARED + CHEST, SHARED + NECK]
        )
        armour = armour.scatter(1, self.worn_columns, GAIN * self.worn.expand(len(ARMOUR), -1))
        return {
            "context": torch.cat([before, armour, after]),
            "shared": GAIN * self.shared,
            "by_slot": GAIN * self.by_slot[ROW_OF_SLOT],
            "score": self.score[ROW_OF_UNIT],
        }

    @staticmethod
    def tied(untied: dict[str, Tensor]) -> dict[str, Tensor]:
        """The state that gives these weights, if any does."""
        units, context = [*range(SHARED), *(SHARED + slot for slot in DISTINCT)], untied["context"]
        rows, of_the_chest = context[units], WORN_COLUMNS[0]
        rows[SHARED + ROW_OF_SLOT[CHEST], of_the_chest] = context[SHARED + HEAD, of_the_chest]
        return {
            "context": rows,
            "shared": untied["shared"] / GAIN,
            "by_slot": untied["by_slot"][DISTINCT] / GAIN,
            "worn": context[SHARED + CHEST, of_the_chest] / GAIN,
            "score": untied["score"][units],
        }
