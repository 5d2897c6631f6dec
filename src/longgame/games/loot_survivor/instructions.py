"""How to play: every rule that can decide the result, with the engine's own numbers."""

from longgame.games.loot_survivor.engine import (
    actions,
    combat,
    damage,
    exploring,
    items,
    levelling,
    market,
    tables,
    world,
)
from longgame.games.loot_survivor.engine.rng import BYTE_VALUES
from longgame.games.loot_survivor.engine.step import STEP_LIMIT

_ATTACKS, _ARMOURS = ("magic", "blade", "bludgeon"), ("cloth", "hide", "metal")


def _matchups(kind: int) -> str:
    return ", ".join(
        f"{attack} on {armour}"
        for attack, row in zip(_ATTACKS, damage.MATCHUP[1:, 1:], strict=True)
        for armour, matchup in zip(_ARMOURS, row, strict=True)
        if matchup == kind
    )


def _by_band(extras: list[int]) -> str:
    return "/".join(map(str, extras))


_BANDS = [exploring.LEVELS_PER_BAND * band for band in range(len(exploring.LEVEL_EXTRA))]
_GREATEST = max(tables.GREATNESS)
_GOLD = exploring.FIRST_HEALING_ROLL / BYTE_VALUES
_ITEM = 1 - exploring.FIRST_ITEM_ROLL / BYTE_VALUES

_RULES = f"""\
You are an adventurer in a dungeon. Your score is your XP when you die, or after {STEP_LIMIT:,} \
moves.
If you ever give up, by saying so, the game ends there and you gain no more.
Your level L is the square root of your XP, and each new level gives a stat point.

Stats, each raised to at most {levelling.MAX_BASE_STAT}: strength adds \
{1 / damage.STRENGTH_TO_DOUBLE:.0%} of your force a point. Vitality adds
{world.HEALTH_PER_VITALITY} health, up to {world.HEALTH_CAP}. The chance to flee is dexterity / L, \
to dodge an obstacle
intelligence / L, and to avoid an ambush wisdom / L.
Prices, at least 1: an item costs {tables.PRICE_PER_RANK} x rank - charisma, and a potion \
L - {market.POTION_DISCOUNT_PER_CHARISMA} x charisma.

Rank is {tables.BEST_RANK + 1} - tier, so tier 1 is the best. Power is rank x greatness for an \
item, and rank x level
for a beast or an obstacle. Force is the attacker's power,
  50% more for {_matchups(damage.STRONG)}, or on a bare slot
  50% less for {_matchups(damage.WEAK)}
You deal force less the beast's power, at least {damage.LEAST_DAMAGE_TO_BEAST}. You take force \
less the power of the armour
in a random slot, at least {damage.LEAST_DAMAGE_FROM_BEAST} ({damage.LEAST_DAMAGE_FROM_OBSTACLE} \
from an obstacle). Ambushes and obstacles do {damage.SURPRISE_PERCENT}% of that.
A critical hit adds the force again: your chance is luck in percent, and theirs is L.

Beasts and obstacles have a level of 1 to {exploring.THREAT_LEVELS_PER_LEVEL} x L, and beasts a \
health of 1 to {exploring.BEAST_HEALTH_PER_LEVEL} x L.
From L {_by_band(_BANDS)}, add {_by_band(list(exploring.LEVEL_EXTRA))} to that level and \
{_by_band(list(exploring.HEALTH_EXTRA))} to that health.
A kill pays half the beast's power in gold, and that less {levelling.DISCOUNT_PER_LEVEL} x L \
percent in XP, at least {levelling.LEAST_XP_REWARD}.
An obstacle that you survive pays XP alike. An escape pays {combat.ESCAPE_XP} XP. A find pays \
{exploring.DISCOVERY_XP} XP, and is
gold ({_GOLD:.0%}), healing ({1 - _GOLD - _ITEM:.0%}) or an item. The market restocks when a kill \
raises your level.

Greatness is the square root of an item's XP, from 1 to {_GREATEST}. Worn items gain \
an obstacle's XP, and
{combat.ITEM_XP_PER_KILL_XP} x a kill's. At {items.SUFFIX_GREATNESS} an item gives bonus stats, \
at {items.NAMES_GREATNESS} it gets names, and at {_GREATEST} a stat point.
If a beast shares the first or second name of the weapon or armour in a strike, the strike adds
{damage.FIRST_NAME_FACTOR} or {damage.SECOND_NAME_FACTOR} x force. Jewelry adds its greatness to \
luck, even in the bag, and a worn silver ring adds it
twice. Worn, these add {damage.JEWELRY_PERCENT_PER_GREATNESS}% a greatness: an amulet to cloth, a \
pendant to hide, a necklace to metal,
a gold ring to a kill's gold, a titanium ring to critical hits, and a platinum ring to names.

Moves:
  raise STAT   spend a stat point, as in: raise dexterity
  explore      meet a beast, an obstacle or a find, with equal chance
  potions      buy as many as you can use. Each heals {market.POTION_HEALING}
  shop         open the market, then: buy N. You wear the item at once, and the old one goes
               in your bag of {world.BAG_SIZE}. If it cannot, the purchase fails. One for a slot \
between explores
  equip        open the bag, then: bag N. In a fight, the beast gets one free strike
  drop         when the bag is full, then: bag N
  attack       strike once. The beast strikes back unless it dies
  flee         try once. The beast strikes if you fail. The flee gate, if it is on, bars this
               while risk is at most {actions.SAFE_RISK:.1f}, your health is at least half, and \
the beast's
               level is at most {actions.SAFE_BEAST_LEVEL_PERCENT}% of yours"""

_MACROS = f"""
  auto attack, auto flee   repeat until it is decided, at most {actions.MOST_MACRO_ROUNDS} times
  auto explore             explore until a beast or a new level, at most \
{actions.MOST_MACRO_EXPLORES} times, and attack
                           that beast at most {actions.MOST_ATTACKS_AFTER_EXPLORING} times, \
with no chance to heal or flee"""

_CLOSING = "\nA menu cannot be closed without a choice. An illegal move only spends a move."


def instructions(*, macros: bool) -> str:
    return _RULES + (_MACROS if macros else "") + _CLOSING
