"""The market's items as the scorer sees them.

Those that are too dear, or that worn armour outclasses, are left out. The MLP has no room to find
rivals in the bag, so a few that are not on offer remain until the menu opens.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine.actions import OPEN_BUY, PICK_MARKET
from longgame.games.loot_survivor.engine.jit import kernel
from longgame.games.loot_survivor.engine.tables import (
    CHEST,
    ITEM_LIST_PRICE,
    ITEM_RANK,
    ITEM_SLOT,
    NECK,
    NO_ITEM,
    SLOTS,
)
from longgame.games.loot_survivor.engine.world import BUY, MARKET_SIZE, PLACES
from longgame.games.loot_survivor.players import Legal
from longgame.loot_learning.networks.wired.features import ARMOUR, COLUMN, DEAREST
from longgame.loot_learning.networks.wired.signals import KINDS, Floats, item_at, suffix_worth

RANK, FIRST_KIND, SECOND_KIND, SUFFIX, WORN_RANK, AFFINITY, FIRST_BIT = range(7)
"""The columns of an offer. `AFFINITY` is how well its kind suits the neck item and the armour."""
SLOT_BITS = ((np.arange(SLOTS)[:, None] + 2) % SLOTS >> np.arange(3) & 1).astype(np.float32)
"""By slot. In this order, a plane parts the five of armour from the rest."""
OFFER_SIZE = FIRST_BIT + SLOT_BITS.shape[1]
RANK_SCALE = 3
ALIKE, KIND_SCALE = 1.5, 4
"""For armour, `FIRST_KIND` is `ALIKE` plus how far its kind is from the worn piece's, scaled."""

_PURSE, _AFFINITY = COLUMN["purse"], np.array([COLUMN["affinity", kind] for kind in range(3)])
_WORN_RANK = np.array([COLUMN["rank", slot] for slot in ARMOUR])
_WORN_KIND = np.array([COLUMN["kind", slot] for slot in ARMOUR])


class Offers(NamedTuple):
    values: Floats
    worlds: NDArray[np.int64]
    positions: NDArray[np.int64]
    slots: NDArray[np.int64]


def read_offers(obs: Floats, mask: Legal, features: Floats) -> Offers:
    values = np.empty((len(obs) * MARKET_SIZE, OFFER_SIZE), np.float32)
    places = np.empty((3, len(values)), np.int64)
    count = _read(obs, mask, features, values, places)
    return Offers(values[:count].copy(), *places[:, :count].copy())


@kernel
def _read(
    obs: Floats, mask: Legal, features: Floats, values: Floats, places: NDArray[np.int64]
) -> int:
    count = 0
    for world in range(len(obs)):
        row, own, is_open = obs[world], features[world], obs[world, 0] == BUY
        if not (is_open or mask[world, OPEN_BUY]):
            continue
        means = DEAREST * (1 - own[_PURSE] / 2) + 0.5
        for position in range(MARKET_SIZE):
            item = item_at(row, PLACES + position)
            if item == NO_ITEM or ITEM_LIST_PRICE[item] > means:
                continue
            if is_open and not mask[world, PICK_MARKET + position]:
                continue
            out, slot = values[count], ITEM_SLOT[item]
            first, second = KINDS[item, 0], KINDS[item, 1]
            out[RANK] = ITEM_RANK[item] / RANK_SCALE
            out[FIRST_KIND], out[SECOND_KIND] = first, second
            out[SUFFIX], out[WORN_RANK] = suffix_worth(row, PLACES + position), 0
            if CHEST <= slot < NECK:
                unlike = round(own[_WORN_KIND[slot - CHEST]] + 1 - first - 2 * second)
                out[WORN_RANK] = own[_WORN_RANK[slot - CHEST]] + 1
                out[FIRST_KIND] = ALIKE + unlike / KIND_SCALE
                if unlike == 0 and RANK_SCALE * out[WORN_RANK] > ITEM_RANK[item] + 0.5:
                    continue
            out[AFFINITY] = own[_AFFINITY[0 if first else 1 if second else 2]]
            for bit in range(OFFER_SIZE - FIRST_BIT):
                out[FIRST_BIT + bit] = SLOT_BITS[slot, bit]
            places[0, count], places[1, count], places[2, count] = world, position, slot
            count += 1
    return count
