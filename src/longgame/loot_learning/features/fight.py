"""Features of threats: what each move in a fight would cost, and the risk of the next explore."""

import math

from longgame.games.loot_survivor.engine.damage import (
    JEWELRY_PERCENT_PER_GREATNESS,
    LEAST_DAMAGE_FROM_BEAST,
    LEAST_DAMAGE_TO_BEAST,
    STRENGTH_TO_DOUBLE,
    SURPRISE_PERCENT,
    force_of,
)
from longgame.games.loot_survivor.engine.exploring import (
    LEVEL_EXTRA,
    LEVELS_PER_BAND,
    THREAT_LEVELS_PER_LEVEL,
)
from longgame.games.loot_survivor.engine.forecast import DAMAGE_SCALE
from longgame.games.loot_survivor.engine.jit import routine
from longgame.games.loot_survivor.engine.levelling import bounty, xp_reward
from longgame.games.loot_survivor.engine.market import POTION_HEALING, potion_price
from longgame.games.loot_survivor.engine.observation import (
    Observation,
    SeenItem,
    Status,
    read_beast_power,
    read_greatness,
    read_stat,
    whole,
)
from longgame.games.loot_survivor.engine.tables import (
    ARMOUR_SLOTS,
    BEST_RANK,
    CHEST,
    DEXTERITY,
    INTELLIGENCE,
    ITEM_SLOT,
    NECK,
    NO_ITEM,
    SLOTS,
    STRENGTH,
    WEAPON,
    WISDOM,
)
from longgame.games.loot_survivor.engine.world import HEALTH_CAP, PLACES
from longgame.loot_learning.features.gear import power_of, suits
from longgame.loot_learning.features.scales import ByType, Value, clip, squash


class Fight:
    beast_type: ByType
    beast_power: Value
    beast_health_share: Value
    rounds: Value
    one_blow: Value
    strike: Value
    worst_strike: Value
    fight_loss: Value
    fight_margin: Value
    """The health left after the fight, in standard deviations."""
    fight_profit: Value
    """The health that the bounty buys, less the loss."""
    flight_loss: Value
    flight_death: Value
    fight_over_flight: Value
    xp_prize: Value
    xp_for_health: Value
    gold_prize: Value
    weapon_swap: Value
    armour_swap: Value
    """The health that the best swap saves, after its free strike."""
    loss_after_swap: Value


@routine
def rounds_with(seen: Observation, weapon: SeenItem, beast: int) -> float:
    """About how many blows kill a beast of this power."""
    force = force_of(power_of(weapon), int(weapon.type), int(seen.beast.type))
    blow = force + force * read_stat(seen, STRENGTH) // STRENGTH_TO_DOUBLE - beast
    plain, critical = max(LEAST_DAMAGE_TO_BEAST, blow), max(LEAST_DAMAGE_TO_BEAST, blow + force)
    health, luck = whole(seen.beast_health, HEALTH_CAP), min(1.0, float(seen.luck))
    blended = (1 - luck) * math.ceil(health / plain) + luck * math.ceil(health / critical)
    return min(blended, health / (plain + luck * (critical - plain)) + 1)


@routine
def strikes_on(seen: Observation, armour: SeenItem, beast: int) -> tuple[int, int]:
    """A beast's plain and critical strike on a piece of armour."""
    force = force_of(beast, int(seen.beast.type), int(armour.type))
    through = force - power_of(armour)
    return max(LEAST_DAMAGE_FROM_BEAST, through), max(LEAST_DAMAGE_FROM_BEAST, through + force)


@routine
def health_saved(seen: Observation, item: SeenItem, beast: int, rounds: float) -> float:
    """By wearing `item` for the rest of a fight of `rounds`, after the swap's free strike."""
    slot, strike = ITEM_SLOT[int(item.id)], float(seen.forecast.taken * DAMAGE_SCALE)
    if slot == WEAPON:
        return (rounds - rounds_with(seen, item, beast) - 1) * strike
    if slot >= NECK:
        return -strike
    relief = strikes_on(seen, seen.places[slot], beast)[0] - strikes_on(seen, item, beast)[0]
    return rounds * relief / ARMOUR_SLOTS - strike


@routine
def describe_fight(seen: Observation, status: Status, out: Fight) -> None:
    beast, health = read_beast_power(seen), max(1, status.health)
    rounds = rounds_with(seen, seen.places[WEAPON], beast)
    strike = max(1.0, float(seen.forecast.taken * DAMAGE_SCALE))
    critical_chance = min(1.0, status.level / 100)
    worst, mean_square = 0, 0.0
    for slot in range(CHEST, CHEST + ARMOUR_SLOTS):
        plain, critical = strikes_on(seen, seen.places[slot], beast)
        worst = max(worst, critical)
        mean_square += (plain**2 + critical_chance * (critical**2 - plain**2)) / ARMOUR_SLOTS
    fight_loss = (rounds - 1) * strike
    spread = math.sqrt((rounds - 1) * max(0.0, mean_square - strike**2) + 1)
    caught = 1 - min(1.0, read_stat(seen, DEXTERITY) / status.level)
    flight_loss = strike * caught / max(0.02, 1 - caught)
    prize = xp_reward(beast, status.level)
    health_won = POTION_HEALING * bounty(beast) / potion_price(status.level, status.charisma)

    out.beast_type[int(seen.beast.type) - 1] = 1
    out.beast_power = 2 * squash(beast / (4 * status.level)) - 1
    out.beast_health_share = float(seen.beast_health / seen.beast.full_health)
    out.rounds = 2 * squash((rounds - 1) / 4) - 1
    out.one_blow = max(0.0, 2 - rounds)
    out.strike = 2 * squash(3 * strike / health) - 1
    out.worst_strike = 2 * squash(worst / health) - 1
    out.fight_loss = 2 * squash(fight_loss / health) - 2
    out.fight_margin = squash((health - fight_loss) / (2 * spread))
    out.fight_profit = squash((health_won - fight_loss) / 100)
    out.flight_loss = squash(4 * flight_loss / health)
    out.flight_death = squash(10 * caught ** max(1.0, health / strike + 0.5))
    out.fight_over_flight = clip(2 * (fight_loss - flight_loss) / health)
    out.xp_prize = squash(prize / 15)
    out.xp_for_health = squash(3 * prize / (1 + fight_loss))
    out.gold_prize = squash(bounty(beast) / (status.gold + 5))

    by_weapon = by_armour = 0.0
    for place in range(SLOTS, PLACES):
        item = seen.places[place]
        if item.id != NO_ITEM:
            saved = health_saved(seen, item, beast, rounds)
            if ITEM_SLOT[int(item.id)] == WEAPON:
                by_weapon = max(by_weapon, saved)
            else:
                by_armour = max(by_armour, saved)
    out.weapon_swap = squash(4 * by_weapon / health)
    out.armour_swap = squash(4 * by_armour / health)
    out.loss_after_swap = 2 * squash((fight_loss - max(by_weapon, by_armour)) / health) - 2


LEVELS_PER_FORCE = tuple(
    1 / (rank * matchup) for rank in range(1, BEST_RANK + 1) for matchup in (0.5, 1.0, 1.5)
)
"""For each kind of threat, and all are as likely."""


class Danger:
    """How likely an obstacle or an ambush is to kill."""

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
