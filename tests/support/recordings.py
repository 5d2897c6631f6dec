"""Games and archives recorded from death-gym. They are not ours to ship, so they lie outside."""

from pathlib import Path

RECORDINGS = Path(__file__).parents[3] / "shared" / "loot-survivor"
ABSENT = "The games and archives recorded from death-gym are absent: they are not ours to ship."
