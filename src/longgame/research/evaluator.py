"""The frozen evaluator. It scores a file's exact bytes, and its version follows its sources."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import longgame
from longgame.core import held_out_seeds
from longgame.core.episode import Json
from longgame.core.extras import needing_extra
from longgame.core.intervals import estimate_mean
from longgame.games.loot_survivor import LootSurvivor
from longgame.loot_learning.formats.sources import open_source
from longgame.research.ledger import RUN, Ledger, ResearchError, score_of

EVALUATOR_SOURCES = (
    "core/intervals.py",
    "core/seeds.py",
    "evaluate/luck.py",
    "loot_learning/agent.py",
    "loot_learning/scoring.py",
    *(
        f"loot_learning/networks/{name}.py"
        for name in ("base", "dense", "encoder", "item_sums", "tied")
    ),
    "loot_learning/networks/wired/*.py",
    *(f"games/loot_survivor/{name}.py" for name in ("batch", "luck", "players", "value")),
    "games/loot_survivor/data/*.csv",
    "games/loot_survivor/data/value.safetensors",
    "games/loot_survivor/engine/*.py",
    "research/evaluator.py",
)
"""The rules, the seeds, the sampling, the luck and the legal networks."""
TRAINER_SOURCES = (
    "loot_learning/features/*.py",
    "loot_learning/networks/compact.py",
    "loot_learning/search.py",
    "loot_learning/trainers/*.py",
)
"""What a researcher may change. Each run records their digest."""
ROUNDING_XP = 0.01
"""Luck is worked out in float32, whose last bits depend on the processor."""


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
        from longgame.loot_learning.networks import load_network
        from longgame.loot_learning.scoring import play_adjusted
    opened = open_source(file)
    network, seeds = load_network(opened.model), held_out_seeds(bank, worlds)
    (xp, truncated), adjusted = play_adjusted(network, seeds)
    return {
        "evaluator": evaluator_version(),
        "sha256": opened.sha256,
        "is_archive": opened.is_archive,
        "bank": str(bank),
        "worlds": worlds,
        "xp": asdict(estimate_mean(xp)),
        "xp_adjusted": asdict(estimate_mean(adjusted)),
        "truncated": int(truncated.sum()),
    }


def require_same_scores(ledger: Ledger) -> list[str]:
    """Refuse an evaluator that gives other scores than the ledger's. Return the files it scored.

    They are each arm's best run: every kind of network, and the games that go deepest in the rules.
    """
    folder, frozen, now = ledger.path.parent, ledger.entries[0]["evaluator"], evaluator_version()

    def refusal(evidence: str) -> ResearchError:
        return ResearchError(
            f"The evaluator was '{frozen}' when this study began, and is now '{now}'. {evidence}, "
            "so scores cannot be compared across that. Undo the change, or name a new folder."
        )

    runs = sorted((run for run in ledger.find(RUN) if "xp" in run), key=score_of)
    if runs and frozen.partition(",")[0] != now.partition(",")[0]:
        raise refusal("The game's rules differ")
    best = {run["arm"]: run for run in runs if _sha256(folder / run["file"]) == run["sha256"]}
    if runs and not best:
        raise refusal(f"No scored file, such as {runs[-1]['file']}, is left to check it on")
    for run in best.values():
        again = evaluate(folder / run["file"], int(run["bank"]), run["worlds"])
        for key in ("xp", "truncated"):
            if again[key] != run[key]:
                raise refusal(f"For {run['file']}, {key} was {run[key]}, and is now {again[key]}")
        was, has = score_of(run), score_of(again)
        if "xp_adjusted" in run and not math.isclose(was, has, abs_tol=ROUNDING_XP):
            raise refusal(f"For {run['file']}, adjusted XP was {was:.2f}, and is now {has:.2f}")
    return [run["file"] for run in best.values()]


def scored_file(ledger: Ledger, run: Json) -> Path:
    """The very bytes that a run left, for other runs to start from."""
    if "failure" in run:
        raise ResearchError(f"The {run['arm']} fails the {run['rung']}. {run['failure']}")
    file: Path = ledger.path.parent.resolve() / run["file"]
    if _sha256(file) != run["sha256"]:
        raise ResearchError(
            f"{file} is missing, or is not the file that was scored. Restore it from a copy, or "
            "name a new folder."
        )
    return file


def _sha256(file: Path) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
