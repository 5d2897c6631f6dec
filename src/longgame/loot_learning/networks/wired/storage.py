"""A wired network's weights as the tensors of a `dm_mlp_v1`, and back, without rounding.

Three things make the format's layers do what the small network does:

- SiLU is ReLU on values that are `LOUD`, and halves values that are `QUIET`.
- A norm is linear on quiet values, or when one constant value dwarfs the rest. A value that is
  always 0 then shows the mean that the norm took away.
- A unit that should see only some items gets a large negative input from all others.
"""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.tables import BEST_RANK, PRICE_PER_RANK, SLOTS, STATS
from longgame.games.loot_survivor.engine.world import BAG_SIZE, MARKET_SIZE, PLACES
from longgame.loot_learning.formats.architectures import (
    ENCODED_SIZE,
    SHARED_TABLES,
    TABLE_HOLDERS,
    WIRED,
    Tensors,
)
from longgame.loot_learning.networks.item_sums import WIDTH
from longgame.loot_learning.networks.wired import offers, signals
from longgame.loot_learning.networks.wired.features import (
    ARMOUR,
    COLUMN,
    DEAREST,
    FEATURES,
    FIRST_UNITS,
    OFFSETS,
    SIGNS,
    UNITS,
    XP_SPAN,
)
from longgame.loot_learning.networks.wired.offers import FIRST_BIT, OFFER_SIZE, SLOT_BITS

Array = NDArray[np.float32]
Writable = dict[str, Array]

STREAM, HIDDEN, SHARED = 128, 112, 5
"""The small network's residual stream, its hidden layers, and the scorer's units for any slot."""
OUTPUTS = action.PICK_BAG + STATS + 1
FAINT, FAINT_FROM = 0.125, -2.0
"""An item that scores under 0 still counts this much towards shopping, down to this score."""
LAST_LEVEL, LEVEL_SCALE, LEVEL_OFFSET = 26, 4, -3.0
"""The exact level takes two units for each step, so the first block adds it to the features."""

LOUD, QUIET, GATE, NEVER = 2.0**16, 2.0**-30, 2.0**7, 2.0**14
NORM_EPSILON = 1e-5
FIRST_BALLAST, BALLAST = 2.0**16, 2.0**26
"""The first layer can only give a positive constant, which shifts the mean, so it is kept small.
The first block adds a much larger pair, of both signs."""

SIZE = WIRED.sizes["hidden_dim"]
# The MLP's stream: the features' units, the rest of the small network's stream, and so on.
_SPARE = len(UNITS) + np.arange(STREAM - len(FEATURES))
HOMES = np.concatenate([FIRST_UNITS, _SPARE])
"""Where a block adds to each value of the small network's stream."""
_OUTPUTS = _SPARE[-1] + 1 + np.arange(OUTPUTS)
_ITEMS = _OUTPUTS[-1] + 1 + np.arange(MARKET_SIZE * (OFFER_SIZE + 1)).reshape(MARKET_SIZE, -1)
_SCORES = _ITEMS[:, OFFER_SIZE]
ZERO, SINK, ABOVE, BELOW = range(SIZE - 4, SIZE)
assert _SCORES[-1] < ZERO

_ITEM_UNITS = (*signals.WORN, "weapon", *range(SLOT_BITS.shape[1]))
_ON_SALE = ("rank", "filled", "first_kind", "second_kind", "suffix", *range(SLOT_BITS.shape[1]))
_FIRST_ON_SALE = len(signals.NAMES)
# Where the parts of the encoder's 615 values begin.
_ADVENTURER, _FIRST_ITEM = 4, 4 + 13
_BEAST = _FIRST_ITEM + (PLACES + MARKET_SIZE) * WIDTH
_FORECAST = ENCODED_SIZE - 10


def as_mlp(learned: Tensors) -> Tensors:
    tensors = {name: tensor.copy() for name, tensor in _fixed().items()}
    rises, biases, falls = _blocks(tensors)
    for block, (rise, bias, fall) in enumerate(zip(rises, biases, falls, strict=True)):
        rise[:HIDDEN] = _reading(learned[f"rise{block}.weight"])
        bias[:HIDDEN] = LOUD * learned[f"rise{block}.bias"]
        if block < 2:
            fall[HOMES, :HIDDEN] = learned[f"fall{block}"]
    falls[2][_OUTPUTS, :HIDDEN] = learned["heads.weight"]
    tensors["input_trunk.blocks.2.fc2.bias"][_OUTPUTS] = LOUD * learned["heads.bias"]
    context = _reading(learned["context"])
    for position, item in enumerate(_ITEMS):
        units = _scorer_units(position)
        rises[1][units] += context
        rises[1][np.ix_(units[:SHARED], item[:OFFER_SIZE])] = LOUD * learned["shared"]
        rises[1][np.ix_(units[SHARED:], item[:FIRST_BIT])] = LOUD * learned["by_slot"]
        falls[1][item[OFFER_SIZE], units] = learned["score"]
    for name in ("policy_head.weight", "policy_head.bias"):
        tensors[name] *= learned["sharpness"]
    for rise in rises:
        rise[:, ZERO] = -rise.sum(1, np.float64)
    # What a block adds to the stream it takes from the sink, so the mean stays small.
    for fall in falls:
        fall[SINK] = -fall.sum(0, np.float64)
    return tensors


def learned_weights(tensors: Tensors) -> Tensors:
    rises, biases, falls = _blocks(tensors)
    units, item = _scorer_units(0), _ITEMS[0]
    learned = {
        "heads.weight": falls[2][_OUTPUTS, :HIDDEN],
        "heads.bias": tensors["input_trunk.blocks.2.fc2.bias"][_OUTPUTS] / LOUD,
        "context": rises[1][np.ix_(units, HOMES)] / LOUD,
        "shared": rises[1][np.ix_(units[:SHARED], item[:OFFER_SIZE])] / LOUD,
        "by_slot": rises[1][np.ix_(units[SHARED:], item[:FIRST_BIT])] / LOUD,
        "score": falls[1][item[OFFER_SIZE], units],
        "sharpness": tensors["policy_head.weight"][0, _OUTPUTS[:1]],
    }
    for block, (rise, bias, fall) in enumerate(zip(rises, biases, falls, strict=True)):
        learned[f"rise{block}.weight"] = rise[:HIDDEN, HOMES if block else FIRST_UNITS] / LOUD
        learned[f"rise{block}.bias"] = bias[:HIDDEN] / LOUD
        if block < 2:
            learned[f"fall{block}"] = fall[HOMES, :HIDDEN]
    return {name: np.ascontiguousarray(weight) for name, weight in learned.items()}


def has_the_first_layer(tensors: Tensors) -> bool:
    name = "input_trunk.proj.weight"
    return name in tensors and np.array_equal(tensors[name], _fixed()[name])


def _blocks(tensors: Mapping[str, Array]) -> list[list[Array]]:
    parts = "fc1.weight", "fc1.bias", "fc2.weight"
    return [[tensors[f"input_trunk.blocks.{block}.{part}"] for block in range(3)] for part in parts]


def _scorer_units(position: int) -> NDArray[np.int64]:
    return HIDDEN + position * (SHARED + SLOTS) + np.arange(SHARED + SLOTS)


def _reading(weight: Array) -> Array:
    """A layer on the small network's stream, as a loud one on the MLP's."""
    wide = np.zeros((len(weight), SIZE), np.float32)
    wide[:, : len(UNITS)] = weight[:, np.abs(SIGNS).argmax(0)] * SIGNS.sum(0)
    spare = weight[:, len(FEATURES) :]
    wide[:, _SPARE[: spare.shape[1]]] = spare
    return LOUD * wide


@cache
def _fixed() -> Writable:
    tensors = {name: np.zeros(shape, np.float32) for name, shape in WIRED.shapes().items()}
    _wire_the_encoder(tensors)
    _wire_the_signals(tensors["encoder.proj.weight"], tensors["encoder.proj.bias"])
    _wire_the_first_layer(tensors["input_trunk.proj.weight"])
    _wire_the_norms(tensors)
    _wire_the_blocks(tensors)
    _wire_the_heads(tensors)
    return tensors


def _wire_the_encoder(tensors: Writable) -> None:
    """Every layer passes some of its inputs on, quietly."""

    def weight(name: str) -> Array:
        return tensors[f"encoder.{name}.weight"]

    weight("phase_emb")[signals.PHASES, range(len(signals.PHASES))] = 1
    weight("type_emb")[1:] = [[kind == 1, kind == 2, 1] for kind in range(1, 6)]
    weight("sp1_emb")[:, 0] = signals.SUFFIX_WORTH
    weight("item_encoder.item_id_emb")[:] = np.c_[signals.JEWELRY_KINDS, signals.WEAPON_WORTH]
    weight("item_encoder.slot_emb")[1:] = SLOT_BITS
    for table in SHARED_TABLES:
        for holder in TABLE_HOLDERS:
            tensors[f"{holder}.{table}.weight"] = weight(table).copy()
    # An item's inputs: 3 by id, rank, 3 each by type, slot and suffix, 4 by name, XP, greatness.
    inputs = ([3], [17], [18], [6], [0, 4], [1, 5], [10], [2], [7], [8], [9])
    for unit, columns in enumerate(inputs):
        weight("item_encoder.item_proj")[unit, columns] = QUIET
    for name, passed, first in (("adv", signals.ADVENTURER, 1), ("sim", signals.FORECAST, 453)):
        weight(f"{name}_proj.0")[range(len(passed)), np.subtract(passed, first)] = QUIET
    weight("adv_proj.1")[:] = weight("sim_proj.2")[:] = math.sqrt(NORM_EPSILON)
    weight("beast_encoder.scalar_proj.0")[[0, 1], [1, 2]] = QUIET
    weight("beast_encoder.scalar_proj.2")[[0, 1], [0, 1]] = 2
    weight("beast_encoder.out_proj.0")[range(5), [0, 1, 6, 7, 8]] = [1, 1, QUIET, QUIET, QUIET]


def _wire_the_signals(weight: Array, bias: Array) -> None:
    """The signals at their own size, and then each market position's. The gate halves them all."""
    row, after_silu = signals.NAMES.index, 4 / QUIET

    def item(place: int, name: object) -> int:
        return _FIRST_ITEM + place * WIDTH + _ITEM_UNITS.index(name)

    bias[row("one")] = 1
    for column, phase in enumerate(signals.PHASES):
        weight[row(("phase", phase)), column] = 2
    normed = (signals.ADVENTURER, _ADVENTURER, 2 / QUIET), (signals.FORECAST, _FORECAST, after_silu)
    for passed, first, gain in normed:
        for column, at in enumerate(passed, first):
            weight[row(at), column], weight[row(at), first + len(passed)] = gain, -gain
    beast = *signals.BEAST, "first_beast_type", "second_beast_type", "beast"
    weight[[row(name) for name in beast], _BEAST + np.arange(len(beast))] = after_silu
    for place in range(PLACES + MARKET_SIZE):
        if place < SLOTS:
            for value in signals.WORN:
                weight[row((place, value)), item(place, value)] = after_silu
        elif place < PLACES:
            weight[row("bag"), item(place, "filled")] = after_silu
        else:
            weight[row("weapons_on_sale"), item(place, "weapon")] = after_silu
            first = _FIRST_ON_SALE + (place - PLACES) * len(_ON_SALE)
            for offset, each in enumerate(_ON_SALE):
                weight[first + offset, item(place, each)] = after_silu


def _wire_the_first_layer(weight: Array) -> None:
    weight[: len(UNITS), : len(signals.NAMES)] = UNITS
    for position, item in enumerate(_ITEMS):
        first = _FIRST_ON_SALE + position * len(_ON_SALE)
        rank, filled, *copied = range(first, first + len(_ON_SALE))
        # An empty position gets a rank that nobody can afford.
        dear = (BEST_RANK + 1) / offers.RANK_SCALE
        weight[item[offers.RANK], [rank, filled, 0]] = BEST_RANK / offers.RANK_SCALE, -dear, dear
        copies = [offers.FIRST_KIND, offers.SECOND_KIND, offers.SUFFIX]
        weight[item[[*copies, *range(FIRST_BIT, OFFER_SIZE)]], copied] = 1
    weight[ABOVE, 0] = FIRST_BALLAST
    weight *= LOUD


def _wire_the_norms(tensors: Writable) -> None:
    """Each gives the stream back at its own size, with the features' offsets."""
    first_spread = FIRST_BALLAST * math.sqrt(SIZE - 1) / SIZE
    for name in ("blocks.0.norm", "blocks.1.norm", "blocks.2.norm", "out_norm"):
        is_first = name == "blocks.0.norm"
        weight, bias = (tensors[f"input_trunk.{name}.{part}"] for part in ("weight", "bias"))
        weight[:] = first_spread if is_first else BALLAST * math.sqrt(2 / SIZE)
        weight[[SINK, ABOVE, BELOW]] = 0
        bias[FIRST_UNITS], bias[_SPARE[0]] = OFFSETS, LEVEL_OFFSET
        bias += is_first * FIRST_BALLAST / SIZE
    ballast = tensors["input_trunk.blocks.0.fc2.bias"]
    ballast[ABOVE], ballast[BELOW] = LOUD * (BALLAST - FIRST_BALLAST), -LOUD * BALLAST


def _wire_the_blocks(tensors: Writable) -> None:
    rises, biases, falls = _blocks(tensors)
    used = [HIDDEN, int(_scorer_units(MARKET_SIZE)[0]), HIDDEN]

    def add(block: int, reads: dict[int, float], bias: float, home: int, gain: float) -> None:
        """A unit that adds `gain * relu(reads + bias)` to the stream."""
        unit, used[block] = used[block], used[block] + 1
        rises[block][unit, list(reads)] = LOUD * np.array(list(reads.values()))
        biases[block][unit], falls[block][home, unit] = LOUD * bias, gain

    def home(name: object) -> int:
        return int(FIRST_UNITS[COLUMN[name]])

    for position, item in enumerate(_ITEMS):
        rank, worn, score = item[offers.RANK], item[offers.WORN_RANK], item[OFFER_SIZE]
        first, second = item[offers.FIRST_KIND], item[offers.SECOND_KIND]
        for slot, bits in enumerate(SLOT_BITS):
            # Their sum is 0 for this slot's items, and at most -1 for all others.
            gate = dict(zip(item[FIRST_BIT:OFFER_SIZE], 2 * bits - 1, strict=True))
            bias = -bits.sum()
            unit = _scorer_units(position)[SHARED + slot]
            rises[1][unit, list(gate)] = LOUD * GATE * np.array(list(gate.values()))
            biases[1][unit] = LOUD * GATE * bias
            if slot in ARMOUR:
                gate, bias = {at: 3 * sign for at, sign in gate.items()}, 3 * bias
                add(0, gate | {home(("rank", slot)): 1}, bias + 1, worn, 1)
                step = 1 / offers.KIND_SCALE
                reads = {home(("kind", slot)): step, first: -step - 1, second: -2 * step}
                add(0, gate | reads, bias + step + offers.ALIKE, first, 1)
        # From 0 to 4 where the worn piece is of the same kind and as good, and else far outside.
        reads = {worn: offers.RANK_SCALE, rank: -offers.RANK_SCALE, first: 16 * offers.KIND_SCALE}
        for bend, gain in ((-0.5, 1), (2, -2), (4.5, 1)):
            add(1, reads, -1 - reads[first] * offers.ALIKE - bend, score, -GATE * gain)
        for kind, gate in enumerate(({first: 3}, {second: 3}, {first: -3, second: -3})):
            reads = gate | {home(("affinity", kind)): 1}
            add(0, reads, -3 * (kind < 2), item[offers.AFFINITY], 1)
        cost = {rank: PRICE_PER_RANK * offers.RANK_SCALE, home("purse"): DEAREST / 2}
        add(0, cost, -DEAREST - 0.5, score, -2 * GATE)
        add(2, {score: 1}, 0, _OUTPUTS[action.OPEN_BUY], 1)
        add(2, {score: 1}, -FAINT_FROM, _OUTPUTS[action.OPEN_BUY], FAINT)
    add(0, {home("bag"): BAG_SIZE}, 1 - 2 * BAG_SIZE, _OUTPUTS[action.OPEN_BUY], -NEVER)
    # The level falls by 1 for each square that the XP is under.
    tensors["input_trunk.blocks.0.fc2.bias"][_SPARE[0]] = LOUD * LAST_LEVEL / LEVEL_SCALE
    for level in range(3, LAST_LEVEL + 1):
        for margin, sign in ((0.25, -1), (0.75, 1)):
            reads, bias = {home(("xp_under", XP_SPAN)): XP_SPAN / 2}, level**2 - XP_SPAN - margin
            add(0, reads, bias, _SPARE[0], sign * 2 / LEVEL_SCALE)


def _wire_the_heads(tensors: Writable) -> None:
    policy, value = tensors["policy_head.weight"], tensors["value_head.weight"]
    direct = [*range(action.PICK_BAG), *range(action.RAISE_STAT, action.ACTIONS)]
    policy[direct, _OUTPUTS[:-1]] = value[0, _OUTPUTS[-1]] = 1
    policy[range(action.PICK_MARKET, action.RAISE_STAT), _SCORES] = 1
    for head in (policy, value):
        head[:, ZERO] = -head.sum(1)
    tensors["policy_head.bias"][[action.OPEN_EQUIP, action.OPEN_DROP]] = -NEVER
