"""Loot Survivor's room in the arena."""

from pathlib import Path

from longgame.core.room import Claim, Component, Room

ROOM = Room(
    title="Loot Survivor",
    story=(
        "One adventurer, one dungeon, and no way out. Fight or flee, spend your gold well, and "
        "die with more XP than anyone before you."
    ),
    folder=Path(__file__).parent,
    order=4,
    rewards=(Component("xp", "1 a point", "The XP gained, by killing, surviving and finding."),),
    claims=(
        Claim("The shipped network outplays our best script.", "ladder", "entry:champion"),
        Claim("A strong adventurer trains in minutes, on a CPU.", "training"),
    ),
    models={"entry:champion": ("adventurer",)},
    racers=("random", "reference", "entry:champion"),
)
