"""How the training games ended."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.items import SUFFIX_GREATNESS
from longgame.games.loot_survivor.engine.tables import GREATNESS, SLOTS, STAT_NAMES
from longgame.games.loot_survivor.engine.world import BEAST
from longgame.games.loot_survivor.players import Actions

CAUSES = ("fight", "flight", "ambush", "obstacle", "gear_change")
DEEP_LEVEL = 20
"""Where threats first grow suddenly. The games that get here earn most of the XP."""

Ended = tuple[NDArray[Any], Actions]
"""The records of some finished games, and the last action of each."""


def causes_of_death(worlds: NDArray[Any], actions: Actions) -> NDArray[np.int64]:
    """An index into `CAUSES` for each game, by its last action and encounter, or -1 if it lives."""
    explored = np.isin(actions, (action.EXPLORE, action.EXPLORE_MACRO))
    untouched = worlds["beast_health"] == worlds["beast_full_health"]
    cases = {
        -1: worlds["health"] > 0,
        CAUSES.index("obstacle"): explored & (worlds["encounter"] != BEAST),
        CAUSES.index("ambush"): explored & untouched,
        CAUSES.index("fight"): explored | np.isin(actions, (action.ATTACK, action.FIGHT_MACRO)),
        CAUSES.index("flight"): np.isin(actions, (action.FLEE, action.FLEE_MACRO)),
    }
    # What is left is a swap or a drop that took bonus vitality away.
    return np.select(list(cases.values()), list(cases), CAUSES.index("gear_change"))


def summarise(ended: Sequence[Ended]) -> dict[str, Any]:
    if not ended:
        return {"games": 0}
    # As plain bytes, since NumPy joins records one field at a time.
    records = ended[0][0].dtype
    worlds = np.frombuffer(b"".join(each.tobytes() for each, _ in ended), records)
    causes = causes_of_death(worlds, np.concatenate([actions for _, actions in ended]))
    worn = np.asarray(GREATNESS)[worlds["item_xp"][:, :SLOTS]] * (worlds["item"][:, :SLOTS] > 0)
    is_deep = worlds["level"] >= DEEP_LEVEL
    return {
        "games": len(worlds),
        "objective": worlds["xp"].mean(),
        "game_steps": worlds["steps"].mean(),
        "truncated": int((causes < 0).sum()),
        "greatness": {"mean": worn.mean(), "best": worn.max(1).mean()},
        "suffix_share": (worn.max(1) >= SUFFIX_GREATNESS).mean(),
        "deep_share": is_deep.mean(),
        **({"deep": _of_the_deep(worlds[is_deep])} if is_deep.any() else {}),
        "deaths": {cause: (causes == index).mean() for index, cause in enumerate(CAUSES)},
    }


def _of_the_deep(worlds: NDArray[Any]) -> dict[str, float]:
    """What they had when they died."""
    stats = (worlds["base"] + worlds["bonus"]).mean(0)
    suffixes = (worlds["suffix"] > 0).sum(1).mean()
    return {
        "xp": worlds["xp"].mean(),
        "suffixes": suffixes,
        **dict(zip(STAT_NAMES, stats, strict=True)),
    }
