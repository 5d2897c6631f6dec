"""Loot Survivor in words, for people and language models. All of it is made from views."""

from itertools import groupby

from longgame.games.loot_survivor.actions import SPELLINGS
from longgame.games.loot_survivor.engine import actions as engine
from longgame.games.loot_survivor.engine.items import NAMES_GREATNESS, SUFFIX_GREATNESS
from longgame.games.loot_survivor.engine.step import STEP_LIMIT
from longgame.games.loot_survivor.engine.tables import SLOT_NAMES
from longgame.games.loot_survivor.instructions import instructions
from longgame.games.loot_survivor.view import Item, View

__all__ = ["describe", "instructions", "why_illegal"]

_ENCOUNTERS = {
    "beast": "You met a beast: {}.",
    "obstacle": "You met an obstacle: {}.",
    "gold": "You found gold.",
    "healing": "You found healing.",
    "item": "You found an item: {}.",
}

_WHAT_IS_DUE = {
    "upgrade": "Spend your stat point",
    "market": "You are between encounters",
    "combat": "You are in a fight",
    "buy": "Choose what to buy",
    "equip": "Choose what to wear",
    "drop": "Choose what to drop",
}

# Why an action can be illegal in a phase that it belongs to.
_UNMET_CONDITIONS = {
    ("market", "equip"): "your bag holds nothing for a slot that you have not just swapped",
    ("combat", "equip"): "your bag holds nothing for a slot that you have not just swapped",
    ("market", "drop"): "your bag is not full",
    ("market", "shop"): "nothing is on offer that you can afford and do not already match",
    ("market", "potions"): "you lack either the gold or a wound of 10 or more",
    ("market", "buy"): "open the market first, with shop",
    ("market", "bag"): "open the bag first, with equip or drop",
    ("combat", "bag"): "open the bag first, with equip",
    ("combat", "flee"): "this fight looks safe, so the flee gate is shut",
    ("equip", "bag"): "that position is empty, or you have just swapped its slot",
    ("buy", "buy"): "that position is not on offer",
    ("upgrade", "raise"): "that stat is at its limit",
}


def describe(view: View, previous: View | None) -> str:
    lines = []
    if view.encounter:
        lines.append(_ENCOUNTERS[view.encounter.kind].format(view.encounter.name))
        if view.encounter.kind == "beast" and not view.beast:
            lines.append(f"You killed the {view.encounter.name}.")
    if previous and previous.beast and not view.beast:
        was_killed = view.gold > previous.gold or view.xp > previous.xp + 1
        lines.append(f"You {'killed' if was_killed else 'escaped'} the {previous.beast.name}.")
    lines.append(_status(view, previous))
    if not previous or (view.stats, view.luck) != (previous.stats, previous.luck):
        stats = ", ".join(f"{name} {value}" for name, value in view.stats.items())
        lines.append(f"Stats: {stats}, luck {view.luck}.")
    if not previous or _differ(view.worn, previous.worn) or view.phase in ("buy", "equip"):
        lines.append("Worn: " + "; ".join(map(_owned, view.worn)) + ".")
    bag_changed = not previous or _differ(view.bag, previous.bag)
    if view.bag and (bag_changed or view.phase in ("equip", "drop")):
        lines.append("Bag: " + "; ".join(f"[{i.position}] {_owned(i)}" for i in view.bag) + ".")
    if view.phase == "buy":
        offered = [i for i in view.market if engine.PICK_MARKET + i.position in view.legal]
        lines += ["On offer:", *_shelves(offered)]
    elif not previous or _has_new(view.market, previous.market):
        lines += ["The market stocks:", *_shelves(list(view.market))]
    lines += _fight(view)
    if view.health == 0:
        lines.append(f"You died with {view.xp} XP.")
    elif view.step_count >= STEP_LIMIT:
        lines.append(f"You are out of moves, with {view.xp} XP.")
    elif not view.legal:
        lines.append(f"You leave the dungeon with {view.xp} XP.")
    else:
        lines.append(f"{_WHAT_IS_DUE[view.phase]}: {_legal_moves(view)}.")
    return "\n".join(lines)


def why_illegal(view: View, index: int, *, macros: bool) -> str:
    spelling = SPELLINGS[index]
    verb = spelling.removeprefix("auto ").partition(" ")[0]
    if index == engine.NEVER_LEGAL:
        reason = "it is never legal"
    elif engine.MACROS >> index & 1 and not macros:
        reason = "macros are off"
    else:
        reason = _UNMET_CONDITIONS.get((view.phase, verb), f"this is the {view.phase} phase")
    return f"You cannot play '{spelling}': {reason}. Legal now: {_legal_moves(view)}."


def _legal_moves(view: View) -> str:
    return ", ".join([SPELLINGS[index] for index in view.legal])


def _differ(items: tuple[Item, ...], before: tuple[Item, ...]) -> bool:
    return items is not before and _ids(items) != _ids(before)


def _has_new(items: tuple[Item, ...], before: tuple[Item, ...]) -> bool:
    return items is not before and not _ids(items) <= _ids(before)


def _ids(items: tuple[Item, ...]) -> set[int]:
    return {item.id for item in items}


def _status(view: View, previous: View | None) -> str:
    before = previous or view

    def change(now: int, then: int) -> str:
        return f" ({now - then:+})" if now != then else ""

    return (
        f"Level {view.level}, XP {view.xp}{change(view.xp, before.xp)}, "
        f"health {view.health}/{view.max_health}{change(view.health, before.health)}, "
        f"gold {view.gold}{change(view.gold, before.gold)}. A potion costs {view.potion_price}."
    )


def _owned(item: Item) -> str:
    name = f"{item.name} {item.suffix}" if _has(item.suffix, item, SUFFIX_GREATNESS) else item.name
    title = f'"{item.names}" ' if _has(item.names, item, NAMES_GREATNESS) else ""
    return f"{title}{name} ({item.slot}, T{item.tier} {item.type}, greatness {item.greatness})"


def _has(special: str | None, item: Item, greatness: int) -> bool:
    return special is not None and item.greatness >= greatness


def _shelves(items: list[Item]) -> list[str]:
    items.sort(key=lambda item: (SLOT_NAMES.index(item.slot), item.tier))
    return [
        f"  {slot}: "
        + "; ".join(f"[{i.position}] {i.name} (T{i.tier} {i.type}) {i.price}g" for i in shelf)
        for slot, shelf in groupby(items, lambda item: item.slot)
    ]


def _fight(view: View) -> list[str]:
    lines = []
    if beast := view.beast:
        title = f'"{beast.names}" ' if beast.names else ""
        lines.append(
            f"{title}{beast.name}: level {beast.level}, T{beast.tier}, {beast.attacks_as} attack, "
            f"{beast.defends_as} armour, health {beast.health}/{beast.full_health}."
        )
    if forecast := view.forecast:
        lines.append(
            f"On average you deal {forecast.dealt:.0f} and take {forecast.taken:.0f} a round. "
            f"Risk {forecast.risk:.2f} (above 1, the beast is likely to win)."
        )
    return lines
