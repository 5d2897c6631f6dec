"""The fixed features, each a signed sum of the first layer's ReLU units, and scaled to about ±2.

Most are logarithms drawn as broken lines, so that a ratio becomes a difference. Stored entries are
known by these exact weights, so one made before a change would play as a plain, slow MLP.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from longgame.games.loot_survivor.engine import observation as scale
from longgame.games.loot_survivor.engine.forecast import DAMAGE_SCALE
from longgame.games.loot_survivor.engine.items import SUFFIX_GREATNESS
from longgame.games.loot_survivor.engine.levelling import MAX_BASE_STAT, MAX_XP
from longgame.games.loot_survivor.engine.market import POTION_HEALING
from longgame.games.loot_survivor.engine.tables import (
    BEST_RANK,
    CHARISMA,
    CHEST,
    DEXTERITY,
    NECK,
    PRICE_PER_RANK,
    RING,
    SLOTS,
    STATS,
    VITALITY,
    WEAPON,
)
from longgame.games.loot_survivor.engine.world import (
    BAG_SIZE,
    BASE_HEALTH,
    HEALTH_CAP,
    HEALTH_PER_VITALITY,
)
from longgame.loot_learning.networks.wired.signals import PHASES, Floats, Form, signal

ONE = signal("one")
ARMOUR = range(CHEST, NECK)
DEAREST = PRICE_PER_RANK * BEST_RANK
XP_SPAN = 1024


class Feature(NamedTuple):
    """`offset + sum(relu(added)) - sum(relu(taken))`. `added` is never empty."""

    added: Sequence[Form]
    taken: Sequence[Form] = ()
    offset: float = 0.0


def _plain(form: Form, offset: float = 0.0) -> Feature:
    return Feature([form], offset=offset)


def _under(form: Form, limit: float) -> Feature:
    """From 2 at nothing to 0 at the limit."""
    return Feature([2 * (ONE - form / limit)])


def _shortfall(form: Form, concave: Callable[[float], float], knots: Sequence[float]) -> Feature:
    """How far a rising, concave function is under its value at the middle knot."""
    slopes = [(concave(b) - concave(a)) / (b - a) for a, b in pairwise(knots)]
    bends = [before - after for before, after in pairwise([*slopes, 0.0])]
    units = [bend * (knot * ONE - form) for bend, knot in zip(bends, knots[1:], strict=True)]
    return Feature(units, offset=concave(knots[len(knots) // 2]) - concave(knots[-1]))


def _log(form: Form, shift: float, *knots: float, gain: float = 1.0) -> Feature:
    return _shortfall(form, lambda value: gain * math.log(value + shift), knots)


def _steps(forms: Iterable[Form], height: float = 1.0) -> Feature:
    """For each form, a rise by `height` as it goes from 0 to 1."""
    scaled = [height * form for form in forms]
    return Feature(scaled, [form - height * ONE for form in scaled])


def _kind(slot: int, kind: int) -> Form:
    first, second = signal((slot, "first_kind")), signal((slot, "second_kind"))
    return (first, second, signal((slot, "filled")) - first - second)[kind]


def _adventurer() -> dict[Any, Feature]:
    health, xp, gold = HEALTH_CAP * signal(1), MAX_XP * signal(3), scale.GOLD_SCALE * signal(4)
    stats = [MAX_BASE_STAT * signal(7 + which) for which in range(STATS)]
    wounds = BASE_HEALTH * ONE + HEALTH_PER_VITALITY * stats[VITALITY] - health
    levels = (2, 4, 6, 8, 10, 13, 16, 20, 25, 32, 45, 64)
    return {
        **{("phase", phase): _plain(2 * signal(("phase", phase))) for phase in PHASES},
        "level": _shortfall(xp, lambda xp: math.sqrt(xp) / 4, [level**2 for level in levels]),
        "log_level": _log(xp, 0, 4, 25, 81, 225, 625, 2025),
        **{("xp_under", limit): _under(xp, limit) for limit in (25, 100, 400, XP_SPAN)},
        "health": _log(health, 5, 0, 10, 25, 50, 100, 200, 400, HEALTH_CAP, gain=1.5),
        **{("health_under", limit): _under(health, limit) for limit in (40, 80, 160)},
        "wounds": _log(wounds, 10, 0, 20, 70, 250, gain=0.7),
        "healed": _log(health + POTION_HEALING * gold, 10, 0, 40, 100, 250, 600, 2000),
        "gold": _log(gold, 3, 0, 3, 8, 20, 50, 150, 500),
        **{("gold_under", limit): _under(gold, limit) for limit in (4, 24)},
        "spare_gold": _log(gold - wounds / POTION_HEALING, 12, -6, 4, 20, 60),
        "purse": _under(gold + stats[CHARISMA], DEAREST),
        "points": _plain(scale.POINTS_SCALE * signal(5) / 2),
        "luck": _plain(3 * signal(13)),
        **{("stat", which): _plain(stats[which] / 4, -1) for which in range(STATS)},
        "log_dexterity": _log(stats[DEXTERITY], 1, 0, 3, 7, 14, 40, gain=2),
    }


def _fight() -> dict[Any, Feature]:
    health, present = HEALTH_CAP * signal(1), signal("beast")
    to_die, to_kill, risk = (signal(at) for at in (453, 454, 455))
    dealt, taken, *by_slot = (float(DAMAGE_SCALE) * signal(at) for at in range(456, 462))
    by_slot.append(len(ARMOUR) * taken - np.sum(by_slot, 0))
    level = math.log(scale.BEAST_LEVEL_SCALE) * signal(448)

    def log(form: Form, shift: float, *knots: float) -> Feature:
        """As 0 between fights."""
        middle = knots[len(knots) // 2]
        return _log(form + middle * (ONE - present), shift, *knots, gain=1.5)

    def lethal(factor: float) -> Feature:
        """The armour slots on which this many mean strikes would kill."""
        return _steps(((factor * strike - health) / 24 + present / 2 for strike in by_slot), 0.5)

    return {
        "first_beast_type": _plain(signal("first_beast_type")),
        "second_beast_type": _plain(signal("second_beast_type")),
        "beast_level": _plain(level + 3 * (ONE - present), -3),
        "beast_rank": log(BEST_RANK * signal(447), 0, 1, 2, 3, 5),
        "beast_health": log(HEALTH_CAP * signal(6), 5, 0, 15, 45, 120, 320, HEALTH_CAP),
        "to_die": log(to_die, 0.5, 0, 1, 2, 4, 10),
        "to_kill": log(to_kill, 0.5, 0, 1, 2, 4, 10),
        **{("blows", n): _steps([5 * (n * present - to_kill) + present / 2]) for n in (1, 2, 3)},
        "risk": log(risk, 0.2, 0, 0.3, 0.9, 3, 10),
        "dealt": log(dealt, 2, 4, 12, 35, 100, 400),
        "taken": log(taken, 4, 2, 10, 25, 60, 150, 600),
        "lethal": lethal(0.85),
        "twice_lethal": lethal(1.8),
    }


def _gear() -> dict[Any, Feature]:
    features: dict[Any, Feature] = {}
    wanting = []
    for slot in range(SLOTS):
        greatness = scale.GREATNESS_SCALE * signal((slot, "greatness")) + ONE
        rank = BEST_RANK * signal((slot, "rank")) + signal((slot, "filled"))
        features["rank", slot] = _plain(rank / 3, -1)
        features["greatness", slot] = _plain(greatness / 10, -1)
        features["item_xp", slot] = _plain(1.5 * signal((slot, "xp")), -0.5)
        features["has_suffix", slot] = _steps([greatness - (SUFFIX_GREATNESS - 1) * ONE])
        wanting.append(SUFFIX_GREATNESS * ONE - greatness)
        features["is_spent", slot] = _plain(greatness - scale.GREATNESS_SCALE * ONE + ONE)
    for slot in ARMOUR:
        unlike = [_kind(slot, kind) - _kind(NECK, kind) for kind in range(3)]
        features["unwarded", slot] = Feature(unlike, offset=-0.5)
        features["kind", slot] = _plain(_kind(slot, 0) + 2 * _kind(slot, 1), -1)
    for kind in range(3):
        pieces = np.sum([_kind(slot, kind) for slot in ARMOUR], 0)
        features["affinity", kind] = _plain(_kind(NECK, kind) + pieces / len(ARMOUR))
        features["neck", kind] = _plain(_kind(NECK, kind))
    for slot in (WEAPON, RING):
        features |= {("kind", slot, kind): _plain(_kind(slot, kind)) for kind in range(2)}
    # Each difference is the suffix's worth until the item earns it, and then 0.
    features["coming"] = Feature(
        wanting,
        [form - signal((slot, "suffix")) / 2 for slot, form in enumerate(wanting)],
    )
    features["bare"] = _plain(np.sum([ONE - signal((slot, "filled")) for slot in ARMOUR], 0) / 2)
    features["bag"] = _plain(2 * signal("bag") / BAG_SIZE)
    for least, worth in ((BEST_RANK, 1), (BEST_RANK - 1, 1 / 8)):
        features["no_weapon_on_sale", least] = _plain(ONE - signal("weapons_on_sale") / worth)
    return features


FEATURES = {"one": _plain(ONE), **_adventurer(), **_fight(), **_gear()}
COLUMN = {name: column for column, name in enumerate(FEATURES)}
UNITS = np.array([form for each in FEATURES.values() for form in (*each.added, *each.taken)])
"""By unit and signal."""
_SIGNS = [[1] * len(each.added) + [-1] * len(each.taken) for each in FEATURES.values()]
FIRST_UNITS = np.cumsum([0, *map(len, _SIGNS)])[:-1]
SIGNS = np.zeros((len(FEATURES), len(UNITS)), np.float32)
"""By feature and unit."""
for _row, _first, _signs in zip(SIGNS, FIRST_UNITS, _SIGNS, strict=True):
    _row[_first : _first + len(_signs)] = _signs
OFFSETS = np.array([each.offset for each in FEATURES.values()], np.float32)

_UNITS = csr_array(UNITS.astype(np.float32))
# The first unit is the constant 1, and so can carry the offsets.
_SUMS = csr_array(SIGNS + OFFSETS[:, None] * np.eye(1, len(UNITS), dtype=np.float32))
_ROWS_AT_ONCE = 192


def write_features(signals: Floats, out: Floats) -> None:
    for start in range(0, len(signals), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        units = _UNITS @ signals[rows].T
        out[rows, : len(FEATURES)] = (_SUMS @ np.maximum(units, 0, out=units)).T
