"""The frozen evaluator. It scores a file's exact bytes, and its version follows its sources."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import longgame
from longgame.core import held_out_seeds
from longgame.core.episode import Json
from longgame.core.extras import needing_extra
from longgame.core.intervals import estimate_mean
from longgame.entries.sources import open_source
from longgame.games.loot_survivor import LootSurvivor

EVALUATOR_SOURCES = (
    "core/intervals.py",
    "core/seeds.py",
    "entries/agent.py",
    "entries/sampling.py",
    "entries/scoring.py",
    "entries/networks/base.py",
    "entries/networks/dense.py",
    "entries/networks/item_sums.py",
    "entries/networks/senses.py",
    "entries/networks/tied.py",
    "entries/networks/tied_layer.py",
    "games/loot_survivor/batch.py",
    "games/loot_survivor/players.py",
    "games/loot_survivor/data/*.csv",
    "games/loot_survivor/engine/*.py",
    "research/evaluator.py",
)
"""The rules, the seeds, the sampling and the legal networks."""
TRAINER_SOURCES = (
    "entries/features/*.py",
    "entries/networks/compact.py",
    "entries/search.py",
    "train/loot/*.py",
)
"""What a researcher may change. Each run records their digest."""


def evaluator_version() -> str:
    return f"rules {LootSurvivor.rules_version}, sources {digest_of(EVALUATOR_SOURCES)}"


def digest_of(patterns: Iterable[str]) -> str:
    package, digest = Path(longgame.__file__).parent, hashlib.sha256()
    for pattern in patterns:
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


def evaluate(file: Path, bank: int, worlds: int) -> Json:
    """On held-out seeds, among which is no world of the competition's banks."""
    with needing_extra("train"):
        from longgame.entries.networks import load_network
        from longgame.entries.scoring import play_worlds
    opened = open_source(file)
    xp, truncated = play_worlds(load_network(opened.model), held_out_seeds(bank, worlds))
    return {
        "evaluator": evaluator_version(),
        "sha256": opened.sha256,
        "is_archive": opened.is_archive,
        "bank": str(bank),
        "worlds": worlds,
        "xp": asdict(estimate_mean(xp)),
        "truncated": int(truncated.sum()),
    }
