"""The inputs of `lg_features_v1`, worked out from the observation and the mask alone.

Each is scaled to about ±2. Checkpoints depend on their order and meaning, so a change needs a new
architecture name.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longgame.entries.features.adventurer import Adventurer, describe_adventurer
from longgame.entries.features.fight import Fight, describe_fight
from longgame.entries.features.gear import Gear, describe_gear
from longgame.entries.features.items import Choice, describe_choice
from longgame.entries.features.shop import Shop, describe_shop
from longgame.games.loot_survivor.engine.actions import OPEN_BUY, OPEN_DROP, PICK_BAG, RAISE_STAT
from longgame.games.loot_survivor.engine.jit import kernel
from longgame.games.loot_survivor.engine.observation import OBSERVATION, Observation
from longgame.games.loot_survivor.engine.reading import read_status
from longgame.games.loot_survivor.engine.records import Row, layout
from longgame.games.loot_survivor.engine.tables import SLOTS
from longgame.games.loot_survivor.engine.world import MARKET
from longgame.games.loot_survivor.players import Legal, Obs


class Situation:
    adventurer: Annotated[Adventurer, layout(Adventurer)]
    gear: Annotated[Gear, layout(Gear)]
    shop: Annotated[Shop, layout(Shop)]
    fight: Annotated[Fight, layout(Fight)]


SITUATION, CHOICE = layout(Situation), layout(Choice)
SITUATION_SIZE = SITUATION.itemsize // np.float32().itemsize
CHOICE_SIZE = CHOICE.itemsize // np.float32().itemsize


class Features(NamedTuple):
    mask: Legal
    """The legal actions, less shopping with a full bag, which is the game's free loop."""
    situations: NDArray[np.float32]
    """A row for each world."""
    choices: NDArray[np.float32]
    """A row for each item that can be picked from an open menu."""
    choice_worlds: NDArray[np.int64]
    choice_actions: NDArray[np.int64]


def features(obs: Obs, mask: Legal) -> Features:
    allowed = mask.copy()
    allowed[:, OPEN_BUY] &= ~mask[:, OPEN_DROP]
    worlds, picks = np.divmod(np.flatnonzero(mask[:, PICK_BAG:RAISE_STAT]), RAISE_STAT - PICK_BAG)
    situations: Any = np.zeros(len(obs), SITUATION)
    choices: Any = np.zeros(len(worlds), CHOICE)
    seen = obs.view(OBSERVATION)[:, 0]
    seen.flags.writeable = False
    _describe(seen, allowed, situations, choices, worlds, picks)
    return Features(
        allowed,
        situations.view(np.float32).reshape(-1, SITUATION_SIZE),
        choices.view(np.float32).reshape(-1, CHOICE_SIZE),
        worlds,
        picks + PICK_BAG,
    )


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
        seen, situation = observations[world], situations[world]
        status = read_status(seen)
        describe_adventurer(seen, mask[world], status, situation.adventurer)
        describe_gear(seen, status, situation.gear)
        if seen.beast_health > 0:
            describe_fight(seen, status, situation.fight)
        else:
            can_shop = seen.phase != MARKET or mask[world, OPEN_BUY] or mask[world, OPEN_DROP]
            describe_shop(seen, status, can_shop, situation.shop)
    for index in range(len(choices)):
        seen = observations[worlds[index]]
        describe_choice(seen, read_status(seen), SLOTS + picks[index], choices[index])
