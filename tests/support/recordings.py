"""Games and archives recorded from death-gym. They are not ours to ship, so they lie outside."""

from pathlib import Path

SHARED = Path(__file__).parents[3] / "shared"
RECORDINGS = SHARED / "loot-survivor"
ABSENT = "The outside files that it needs are absent: they are not ours to ship."
