"""Features of the next explore: how likely an obstacle or an ambush is to kill."""

import math

from longgame.entries.features.gear import power_of, suits
from longgame.entries.features.scales import Value
from longgame.games.loot_survivor.engine.damage import (
    JEWELRY_PERCENT_PER_GREATNESS,
    SURPRISE_PERCENT,
)
from longgame.games.loot_survivor.engine.exploring import (
    LEVEL_EXTRA,
    LEVELS_PER_BAND,
    THREAT_LEVELS_PER_LEVEL,
)
from longgame.games.loot_survivor.engine.jit import routine
from longgame.games.loot_survivor.engine.observation import Observation
from longgame.games.loot_survivor.engine.reading import Status, read_greatness, read_stat
from longgame.games.loot_survivor.engine.tables import (
    ARMOUR_SLOTS,
    BEST_RANK,
    CHEST,
    INTELLIGENCE,
    NECK,
    WISDOM,
)

LEVELS_PER_FORCE = tuple(
    1 / (rank * matchup) for rank in range(1, BEST_RANK + 1) for matchup in (0.5, 1.0, 1.5)
)
"""For each kind of threat, and all are as likely."""


class Danger:
    exposure: Value
    """The share of explores that end in a strike."""
    now: Value
    when_healed: Value


@routine
def _lethal_share(level: int, force: float) -> float:
    """Of the strikes at this level, those with at least this force."""
    spread = THREAT_LEVELS_PER_LEVEL * level
    top = spread + LEVEL_EXTRA[min(level // LEVELS_PER_BAND, len(LEVEL_EXTRA) - 1)]
    plain = critical = 0.0
    for levels in LEVELS_PER_FORCE:
        plain += max(0.0, min(spread, top - force * levels))
        critical += max(0.0, min(spread, top - force * levels / 2))
    return (plain + level / 100 * (critical - plain)) / (spread * len(LEVELS_PER_FORCE))


@routine
def describe_danger(seen: Observation, status: Status, out: Danger) -> None:
    level, neck, armour = status.level, seen.places[NECK], 0.0
    ward = JEWELRY_PERCENT_PER_GREATNESS * read_greatness(neck) / 100
    for slot in range(CHEST, CHEST + ARMOUR_SLOTS):
        piece = seen.places[slot]
        armour += power_of(piece) * (1 + ward * suits(int(neck.id), piece)) / ARMOUR_SLOTS
    wits = min(level, read_stat(seen, INTELLIGENCE)) + min(level, read_stat(seen, WISDOM))
    exposure = (2 - wits / level) / 3
    out.exposure = 6 * exposure - 3
    now = _lethal_share(level, armour + status.health * 100 / SURPRISE_PERCENT)
    healed = _lethal_share(level, armour + status.max_health * 100 / SURPRISE_PERCENT)
    out.now = 0.7 * math.log(0.1 + 100 * exposure * now)
    out.when_healed = 0.7 * math.log(0.1 + 100 * exposure * healed)
