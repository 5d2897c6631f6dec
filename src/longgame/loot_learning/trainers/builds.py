"""Builds: strategies that PPO is made to follow for a while, and may then keep or leave.

A loss teaches the build. Masking the other actions would not, since the policy would be as it was
on its release.
"""

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.damage import MATCHUP, NECK_ITEM_THAT_WARDS, STRONG, WEAK
from longgame.games.loot_survivor.engine.intrinsics import has_member
from longgame.games.loot_survivor.engine.inventory import swappable_positions
from longgame.games.loot_survivor.engine.jit import kernel, rule
from longgame.games.loot_survivor.engine.market import positions_on_offer
from longgame.games.loot_survivor.engine.records import Row
from longgame.games.loot_survivor.engine.tables import (
    BEST_RANK,
    CHEST,
    ITEM_RANK,
    ITEM_SLOT,
    ITEM_TYPE,
    MAX_ITEM_XP,
    NECK,
    NO_ITEM,
    SLOTS,
    STAT_NAMES,
    WEAPON,
)
from longgame.games.loot_survivor.engine.world import (
    BAG_SIZE,
    BUY,
    COMBAT,
    EQUIP,
    MARKET,
    MARKET_SIZE,
    PLACES,
    UPGRADE,
    World,
    bag_is_full,
    stat,
)
from longgame.games.loot_survivor.players import Legal
from longgame.loot_learning.trainers.group import Group
from longgame.loot_learning.trainers.settings import GEAR_BUILDS, BuildSettings
from longgame.loot_learning.trainers.shuffling import Shown

JEWELRY, ARMOUR, WARDED, RENEWAL, SECOND_WEAPON = range(len(GEAR_BUILDS))
NONE = -1
FINE_RANK = BEST_RANK - 1


def called_for(build: BuildSettings, group: Group, shown: Shown) -> NDArray[np.bool_]:
    """The actions that follow the build, as shown. None, in a game where it leaves the choice."""
    wanted = np.zeros_like(shown.mask)
    which = STAT_NAMES.index(build.stat) if build.stat else NONE
    gear = GEAR_BUILDS.index(build.gear) if build.gear else NONE
    _call(group.worlds, wanted, which, build.per_level, gear, build.first_level)
    if shown.meanings is not None:
        wanted = np.take_along_axis(wanted, shown.meanings, 1)
    return wanted & shown.mask


@kernel
def _call(
    worlds: Row[World], wanted: Legal, which: int, per_level: float, gear: int, first_level: int
) -> None:
    for index in range(len(wanted)):
        world, out = worlds[index], wanted[index]
        if world.level < first_level:
            continue
        if world.phase == UPGRADE and which != NONE:
            out[action.RAISE_STAT + which] = stat(world, which) < per_level * world.level
        elif world.phase in (MARKET, BUY) and not bag_is_full(world):
            offered = positions_on_offer(world)
            for position in range(MARKET_SIZE):
                if has_member(offered, position) and _is_due(world, world.market[position], gear):
                    is_open = world.phase == BUY
                    out[action.PICK_MARKET + position if is_open else action.OPEN_BUY] = True
        elif world.phase in (COMBAT, EQUIP) and gear == SECOND_WEAPON:
            swappable = swappable_positions(world)
            for position in range(BAG_SIZE):
                if has_member(swappable, position) and _hits_harder(world, SLOTS + position):
                    is_open = world.phase == EQUIP
                    out[action.PICK_BAG + position if is_open else action.OPEN_EQUIP] = True


@rule
def _is_due(world: World, item: int, gear: int) -> bool:
    slot = ITEM_SLOT[item]
    worn, is_armour = world.item[slot], CHEST <= slot < NECK
    if gear == JEWELRY:
        return bool(slot >= NECK and worn == NO_ITEM)
    if gear == ARMOUR:
        return bool(is_armour and ITEM_RANK[item] >= FINE_RANK > ITEM_RANK[worn])
    if gear == WARDED:
        neck = world.item[NECK]
        if not is_armour or ITEM_RANK[item] < ITEM_RANK[worn]:
            return False
        suits = NECK_ITEM_THAT_WARDS[ITEM_TYPE[item]] == neck
        return bool(suits and NECK_ITEM_THAT_WARDS[ITEM_TYPE[worn]] != neck)
    if gear == RENEWAL:
        is_spent = world.item_xp[slot] == MAX_ITEM_XP
        return bool(slot != WEAPON and is_spent and ITEM_RANK[item] >= ITEM_RANK[worn])
    return gear == SECOND_WEAPON and _is_fine_weapon(item) and _lacks_a_second(world, item)


@rule
def _is_fine_weapon(item: int) -> bool:
    return bool(item != NO_ITEM and ITEM_SLOT[item] == WEAPON and ITEM_RANK[item] >= FINE_RANK)


@rule
def _lacks_a_second(world: World, item: int) -> bool:
    spares = 0
    for place in range(SLOTS, PLACES):
        spares += _is_fine_weapon(world.item[place])
    return bool(spares == 0 and ITEM_TYPE[item] != ITEM_TYPE[world.item[WEAPON]])


@rule
def _hits_harder(world: World, place: int) -> bool:
    """Whether a spare weapon is strong against this beast, where the one in hand is weak."""
    spare, worn = world.item[place], world.item[WEAPON]
    if world.beast_health == 0 or not _is_fine_weapon(spare):
        return False
    own, other = (
        MATCHUP[ITEM_TYPE[worn], world.beast_type],
        MATCHUP[ITEM_TYPE[spare], world.beast_type],
    )
    return bool(own == WEAK and other == STRONG)
