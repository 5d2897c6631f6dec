"""Loot Survivor's pages in the arena."""

from pathlib import Path

from longgame.core.ui import Claim, Component, Page, UIManifest
from longgame.games.loot_survivor.actions import SPELLINGS
from longgame.games.loot_survivor.engine.actions import SAFE_RISK
from longgame.games.loot_survivor.engine.items import SUFFIX_GREATNESS
from longgame.games.loot_survivor.engine.market import POTION_HEALING
from longgame.games.loot_survivor.engine.tables import SLOT_NAMES
from longgame.games.loot_survivor.ui.observed import observed

UI = UIManifest(
    title="Loot Survivor",
    story=(
        "One adventurer, one dungeon, and no way out. Fight or flee, spend your gold well, and "
        "die with more XP than anyone before you."
    ),
    folder=Path(__file__).parent,
    order=4,
    rewards=(Component("xp", "1 a point", "The XP gained, by killing, surviving and finding."),),
    pages=(
        Page("play", "Play", "Go down into the dungeon, with the champion at your elbow."),
        Page("map", "Map", "Every observation and action, filled from a live game."),
        Page("competition", "Competition", "Train a network, enter it, and take the record."),
    ),
    claims=(
        Claim("The shipped network outplays our best script.", "ladder", "entry:champion"),
        Claim("A strong adventurer trains in minutes, on a CPU.", "training"),
    ),
    models={"entry:champion": ("adventurer",)},
    racers=("random", "reference", "entry:champion"),
    adviser="entry:champion",
    quick_recipe="loot-quick",
    facts={
        "safe_risk": round(float(SAFE_RISK), 2),
        "potion_healing": POTION_HEALING,
        "actions": [SPELLINGS[index] for index in sorted(SPELLINGS)],
        "slots": SLOT_NAMES,
        "suffix_greatness": SUFFIX_GREATNESS,
    },
    details=observed,
)
