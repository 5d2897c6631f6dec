"""The inputs of `lg_features_v1` and `v2`, worked out from the observation and the mask alone.

Each is scaled to about ±2. Checkpoints depend on their order and meaning, so a change needs a new
architecture name.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine.actions import OPEN_BUY, OPEN_DROP, PICK_BAG, RAISE_STAT
from longgame.games.loot_survivor.engine.jit import kernel, routine
from longgame.games.loot_survivor.engine.observation import (
    OBSERVATION,
    Observation,
    Status,
    read_status,
)
from longgame.games.loot_survivor.engine.records import Row, layout
from longgame.games.loot_survivor.engine.tables import SLOTS
from longgame.games.loot_survivor.engine.world import MARKET
from longgame.games.loot_survivor.players import Legal, Obs
from longgame.loot_learning.features.adventurer import Adventurer, describe_adventurer
from longgame.loot_learning.features.fight import Danger, Fight, describe_danger, describe_fight
from longgame.loot_learning.features.gear import (
    Forgone,
    Gear,
    Growth,
    describe_forgone,
    describe_gear,
    describe_growth,
)
from longgame.loot_learning.features.shop import (
    Choice,
    Shop,
    describe_choice,
    describe_shop,
    mark_offers,
)


class Situation:
    adventurer: Annotated[Adventurer, layout(Adventurer)]
    gear: Annotated[Gear, layout(Gear)]
    shop: Annotated[Shop, layout(Shop)]
    fight: Annotated[Fight, layout(Fight)]


class DeepSituation:
    """Version 2 adds what matters in a long game."""

    usual: Annotated[Situation, layout(Situation)]
    danger: Annotated[Danger, layout(Danger)]
    growth: Annotated[Growth, layout(Growth)]


class DeepChoice:
    usual: Annotated[Choice, layout(Choice)]
    forgone: Annotated[Forgone, layout(Forgone)]


_LAYOUTS = {1: (layout(Situation), layout(Choice)), 2: (layout(DeepSituation), layout(DeepChoice))}


class Features(NamedTuple):
    mask: Legal
    """The legal actions, less shopping with a full bag, which is the game's free loop."""
    situations: NDArray[np.float32]
    """A row for each world."""
    choices: NDArray[np.float32]
    """A row for each item in an open menu. Version 2 adds those that the Buy menu would hold."""
    choice_worlds: NDArray[np.int64]
    choice_actions: NDArray[np.int64]


def feature_counts(version: int) -> tuple[int, int]:
    """Of a situation, and of a choice."""
    situation, choice = (each.itemsize // np.float32().itemsize for each in _LAYOUTS[version])
    return situation, choice


def features(obs: Obs, mask: Legal, version: int = 1) -> Features:
    allowed, pickable = mask.copy(), mask[:, PICK_BAG:RAISE_STAT].copy()
    allowed[:, OPEN_BUY] &= ~mask[:, OPEN_DROP]
    seen = obs.view(OBSERVATION)[:, 0]
    seen.flags.writeable = False
    if version == 2:
        mark_offers(seen, allowed, pickable)
    worlds, picks = np.divmod(np.flatnonzero(pickable), RAISE_STAT - PICK_BAG)
    situations: Any = np.zeros(len(obs), _LAYOUTS[version][0])
    choices: Any = np.zeros(len(worlds), _LAYOUTS[version][1])
    describe = _describe_deeply if version == 2 else _describe
    describe(seen, allowed, situations, choices, worlds, picks)
    situation_size, choice_size = feature_counts(version)
    return Features(
        allowed,
        situations.view(np.float32).reshape(-1, situation_size),
        choices.view(np.float32).reshape(-1, choice_size),
        worlds,
        picks + PICK_BAG,
    )


@routine
def _describe_situation(seen: Observation, legal: Legal, status: Status, out: Situation) -> None:
    describe_adventurer(seen, legal, status, out.adventurer)
    describe_gear(seen, status, out.gear)
    if seen.beast_health > 0:
        describe_fight(seen, status, out.fight)
    else:
        can_shop = seen.phase != MARKET or legal[OPEN_BUY] or legal[OPEN_DROP]
        describe_shop(seen, status, can_shop, out.shop)


@kernel
def _describe(
    observations: Row[Observation],
    mask: Legal,
    situations: Row[Situation],
    choices: Row[Choice],
    worlds: Row[int],
    picks: Row[int],
) -> None:
    for world in range(len(situations)):
        seen = observations[world]
        _describe_situation(seen, mask[world], read_status(seen), situations[world])
    for index in range(len(choices)):
        seen = observations[worlds[index]]
        describe_choice(seen, read_status(seen), SLOTS + picks[index], choices[index])


@kernel
def _describe_deeply(
    observations: Row[Observation],
    mask: Legal,
    situations: Row[DeepSituation],
    choices: Row[DeepChoice],
    worlds: Row[int],
    picks: Row[int],
) -> None:
    index = 0
    for world in range(len(situations)):
        seen, situation = observations[world], situations[world]
        status = read_status(seen)
        _describe_situation(seen, mask[world], status, situation.usual)
        describe_danger(seen, status, situation.danger)
        describe_growth(seen, status, situation.growth)
        while index < len(choices) and worlds[index] == world:
            describe_choice(seen, status, SLOTS + picks[index], choices[index].usual)
            describe_forgone(seen, SLOTS + picks[index], choices[index].forgone)
            index += 1
