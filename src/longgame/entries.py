"""Entries of the Loot Survivor competition: `pack`, `check`, `score` and `handoff`."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from longgame.core import UsageError
from longgame.core.errors import quote, require_between
from longgame.core.extras import needing_extra
from longgame.core.files import FileKind, Saves, read_within, require_possible
from longgame.core.intervals import estimate_mean
from longgame.core.seeds import MAX_SEED, read_seed
from longgame.core.workers import usable_cores
from longgame.loot_learning.formats.architectures import EntryError, StoredModel
from longgame.loot_learning.formats.archive import (
    CONFIG,
    MAX_ARCHIVE_BYTES,
    read_members,
    write_archive,
)
from longgame.loot_learning.formats.sources import Opened, Source, naming, open_source

__all__ = ["EntryError", "check", "handoff", "pack", "score"]


PUBLIC_BANKS = (3930, 7717, 20477)
BANK_WORLDS = 16_384
WORLD_STRIDE = 1_315_423_911
MAX_BANKS, MAX_GAMES = 1000, 10_000_000
MAX_THREADS = 256
DECIMALS = 4

FREE_LOOP = (
    "The usual cause is the free loop (section 21 of the rules, and 'The free loop' in the "
    "manual): with a full bag, buying for a filled slot is legal, fails, and can be repeated until "
    "the step limit. Train with reward.futile_purchase, or distil a teacher that drops an item."
)

Progress = Callable[[int, int], None]

ENTRY = FileKind(
    "an archive of an entry",
    lambda path: (
        b"obs_dim" in read_members(read_within(path, MAX_ARCHIVE_BYTES, EntryError))[CONFIG]
    ),
)


@dataclass(frozen=True)
class Entry:
    """A valid archive."""

    file: str
    sha256: str
    architecture: str
    sizes: dict[str, int]


@dataclass(frozen=True)
class Score:
    sha256: str
    architecture: str
    mean_xp: float
    low: float | None
    high: float | None
    """The 95% interval of the mean. One game gives none."""
    per_seed: dict[str, float]
    truncated: int
    worlds: int
    """In each bank."""
    is_archive: bool
    warning: str | None


@dataclass(frozen=True)
class UploadStep:
    """One step by which a person uploads an entry. It is only ever printed."""

    command: str
    purpose: str
    decision: str | None = None
    """What the person must decide for themselves here."""


@dataclass(frozen=True)
class Handoff:
    entry: Entry
    score: Score
    steps: list[UploadStep]


def bank_seeds(bank: int, worlds: int) -> list[int]:
    return [(bank + world * WORLD_STRIDE) & MAX_SEED for world in range(worlds)]


def read_banks(banks: Sequence[int | str], worlds: int) -> list[int]:
    if isinstance(banks, int | str) or not len(banks):
        raise UsageError(f"The banks must be a list of one or more seeds, not {quote(banks)}.")
    require_between("The number of banks", len(banks), 1, MAX_BANKS)
    seeds = [read_seed(bank) for bank in banks]
    require_between("The worlds in each bank", worlds, 1, MAX_GAMES // len(seeds))
    for one, other in permutations(seeds, 2):
        steps, rest = divmod((other - one) & MAX_SEED, WORLD_STRIDE)
        if rest == 0 and steps < worlds:
            raise UsageError(f"The banks {one} and {other} share worlds, which would count twice.")
    return seeds


def pack(source: Source, out: Path | str) -> Entry:
    """Write an archive from a run folder or a checkpoint, byte for byte the same each time."""
    opened = open_source(source)
    with naming(source):
        data = write_archive(opened.model)
    path = Path(out)
    require_possible(path)
    if path.exists() and path.samefile(opened.path):
        raise UsageError(f"Packing to {out} would replace the source. Name another file.")
    ENTRY.require_writable(out)
    saves = Saves()
    with saves.attempt():
        ENTRY.write(path, data)
    return saves.finish(_entry(path, hashlib.sha256(data).hexdigest(), opened.model))


def check(source: Source) -> Entry:
    """Apply the 22 rules. An `EntryError` names the first that is broken."""
    opened = open_source(source, archive_only=True)
    return _entry(opened.path, opened.sha256, opened.model)


def score(
    source: Source,
    banks: Sequence[int | str] = PUBLIC_BANKS,
    worlds: int = BANK_WORLDS,
    *,
    threads: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
) -> Score:
    """Play an archive, a checkpoint or a run's best checkpoint on `worlds` of each bank."""
    seeds = read_banks(banks, worlds)
    return _score(open_source(source), seeds, int(worlds), threads, progress, ray)


def handoff(
    source: Source,
    task: str = "ID",
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Handoff:
    """Check and score an archive, and list the steps by which a person uploads it."""
    if not task or task.startswith("-") or not task.isprintable():
        raise UsageError(f"{quote(task)} cannot be the id of a task.")
    opened = open_source(source, archive_only=True)
    result = _score(opened, PUBLIC_BANKS, BANK_WORLDS, threads, progress)
    if result.warning:
        raise EntryError(f"{source}: Do not upload it. {result.warning}")
    entry = _entry(opened.path, opened.sha256, opened.model)
    return Handoff(entry, result, _upload_steps(opened.path, task))


def _entry(path: Path, sha256: str, model: StoredModel) -> Entry:
    return Entry(str(path), sha256, model.architecture.name, dict(model.architecture.sizes))


def _score(
    opened: Opened,
    banks: Sequence[int],
    worlds: int,
    threads: int | None,
    progress: Progress | None,
    ray: str | None = None,
) -> Score:
    with naming(opened.path):
        result, _ = score_model(opened.model, opened.sha256, banks, worlds, threads, progress, ray)
    return replace(result, is_archive=opened.is_archive)


def score_model(
    model: StoredModel,
    sha256: str,
    banks: Sequence[int],
    worlds: int,
    threads: int | None = None,
    progress: Progress | None = None,
    ray: str | None = None,
) -> tuple[Score, NDArray[np.float64]]:
    """The score of an archive's model, and the XP of each of its games."""
    if threads is not None:
        require_between("The threads", threads, 1, MAX_THREADS)
    # Imported here, so that packing and checking need no PyTorch.
    with needing_extra("train"):
        from longgame.loot_learning.networks import load_network
        from longgame.loot_learning.scoring import play_on_a_cluster, play_worlds

    seeds = [seed for bank in banks for seed in bank_seeds(bank, worlds)]
    if ray is None:
        xp, truncated = play_worlds(load_network(model), seeds, threads or usable_cores(), progress)
    else:
        xp, truncated = play_on_a_cluster(model, seeds, ray, progress)
    interval = estimate_mean(xp) if len(xp) > 1 else None
    means = xp.reshape(len(banks), worlds).mean(1).round(DECIMALS).tolist()
    warning = None
    if truncated.any():
        warning = (
            f"{truncated.sum():,} of {len(xp):,} games were truncated, and even one disqualifies "
            f"an entry. The first has the seed {seeds[truncated.argmax()]}. {FREE_LOOP}"
        )
    result = Score(
        sha256=sha256,
        architecture=model.architecture.name,
        mean_xp=round(float(xp.mean()), DECIMALS),
        low=round(interval.low, DECIMALS) if interval else None,
        high=round(interval.high, DECIMALS) if interval else None,
        per_seed=dict(zip(map(str, banks), means, strict=True)),
        truncated=int(truncated.sum()),
        worlds=worlds,
        is_archive=True,
        warning=warning,
    )
    return result, xp


def _upload_steps(archive: Path, task: str) -> list[UploadStep]:
    task, file = shlex.quote(task), shlex.quote(str(archive.absolute()))
    return [
        UploadStep(
            "taskmarket address",
            "Show the wallet that the entry will be sent from.",
            "whether to make or use a wallet, and which",
        ),
        UploadStep(
            "taskmarket legal status",
            "Show whether the terms have been accepted.",
            "whether to accept the terms",
        ),
        UploadStep(
            f"taskmarket task get {task}",
            "Read the task's rules, deadline and fees.",
            "whether to pay any proof fee",
        ),
        UploadStep(f"taskmarket task submit {task} --file {file} --role final", "Upload it."),
        UploadStep("taskmarket task my-submissions", "See that it has arrived."),
    ]
