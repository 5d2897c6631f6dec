"""A run folder, which every trainer writes in the same form."""

import json
import os
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from longgame.core import LonggameError, UsageError
from longgame.core.extras import needing_extra
from longgame.core.files import DRAFTS, FileKind, Saves, write_atomically, writing
from longgame.core.seeds import derive_seed
from longgame.train.recipe import as_toml, first_stage, flatten
from longgame.train.settings import Settings
from longgame.train.tracking import Trackers

FORMAT_VERSION = 1
DESCRIPTION, RECIPE, SUMMARY = "run.json", "recipe.toml", "training_summary.jsonl"
LOCK, FIRST = ".lock", "first"
RESUMABLE, COMPARISON = "resume.safetensors", "comparison.json"
PROGRESS, EVALUATION = "progress", "evaluation"
EPISODE, PROMOTION, HANDOVER = "episode", "promotion", "handover"
CHOOSING_BANK = derive_seed(0, "choosing checkpoints")
"""Held out from training, and apart from any bank that a ladder is likely to report on."""
PACKAGES = ("longgame", "numba", "numpy", "safetensors", "torch", "transformers", "peft", "trl")

COMPARISON_FILE = FileKind.starting_with(
    "a run's comparison", rb'\{\s*"format_version": \d+,\s*"seat"'
)
# Taking a lock empties its file, and ours never holds anything.
_LOCK_FILE = FileKind("a lock of Longgame's", lambda _: False)

Line = dict[str, Any]


class RunError(LonggameError):
    """A run folder that cannot be read or used, or a run that cannot go on."""


class DivergedError(RunError):
    """A run that its own settings have ruined, so that resuming it would not help."""


@contextmanager
def locked(folder: Path, doing: str) -> Iterator[None]:
    """Make a folder if need be, and keep other processes out. A kill lets go of it."""
    with needing_extra("train"):
        from filelock import FileLock, Timeout
    _LOCK_FILE.require_replaceable(folder / LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise RunError(f"Another process is {doing} in {folder}.") from None
    except OSError as error:
        raise UsageError(f"Cannot write in {folder}: {error.strerror}.") from None
    with lock:
        yield


def holds(path: Path, data: bytes) -> bool:
    """What is saved need not be written again, so a finished run opens on a full disk."""
    return path.is_file() and path.read_bytes() == data


class RunFolder:
    def __init__(
        self, path: Path | str, *, is_stage: bool = False, track: Sequence[str] = ()
    ) -> None:
        """`is_stage` marks the folder `first` of another run."""
        self.path, self._is_stage = Path(path), is_stage
        self.resumable, self.first = self.path / RESUMABLE, self.path / FIRST
        self.track, self._trackers = track, Trackers(track)
        self.last_saves = Saves()
        """For what is written once the training is done, and must not cost its result."""

    @contextmanager
    def claimed(self, settings: Settings) -> Iterator[None]:
        """Hold the folder for one trainer. It must be new, or a run with the same settings."""
        is_run = (self.path / DESCRIPTION).exists()
        others = (path for path in self.path.glob("[!.]*") if path != self.first)
        if not is_run and (self.path.is_file() or any(others)):
            raise UsageError(f"{self.path} is not a run, and not empty. Name a new folder.")
        if not is_run and (self.first / DESCRIPTION).exists() and not first_stage(settings):
            raise UsageError(
                f"{self.path} holds the first stage of another recipe. Give that recipe to resume "
                "it, or name a new folder."
            )
        if is_run:
            # Another program's run.json is refused before a lock is left beside it.
            self.description()
        is_new = not self.path.exists()
        try:
            with locked(self.path, "training"), self._trackers:
                if (self.path / DESCRIPTION).exists():
                    self._require_same(settings)
                    # What a killed run left half written.
                    for draft in self.path.glob(f"**/{DRAFTS}"):
                        draft.unlink()
                yield
        finally:
            if is_new and not (self.path / DESCRIPTION).exists():
                with suppress(OSError):
                    (self.path / LOCK).unlink(missing_ok=True)
                    self.path.rmdir()

    def describe(self, settings: Settings, facts: Mapping[str, object]) -> None:
        """Write what the run is, once it is known that it can start.

        `facts` hold `game`, `rules_version` and `objective`, and whatever else must not change.
        """
        if (self.path / DESCRIPTION).exists():
            stored = self.description()
            for key, value in facts.items():
                if stored.get(key, value) != value:
                    raise RunError(
                        f"{self.path} cannot be resumed: its {key} was {stored[key]}, and is now "
                        f"{value}. Name a new folder, and add --set start={self.path}."
                    )
        else:
            description = {
                "format_version": FORMAT_VERSION,
                **facts,
                "settings": settings.to_json(),
                "versions": _versions(),
            }
            write_atomically(self.path / DESCRIPTION, json.dumps(description, indent=2).encode())
        # One that is there may have been edited, to be the recipe of the next run.
        if not (self.path / RECIPE).exists():
            write_atomically(self.path / RECIPE, f"{as_toml(settings)}\n".encode())

    def description(self) -> dict[str, Any]:
        path = self.path / DESCRIPTION
        if not path.is_file():
            if (self.first / DESCRIPTION).exists():
                raise RunError(f"{self.path} has only its first stage so far: name {self.first}.")
            raise RunError(f"{self.path} is not a run folder: it has no {DESCRIPTION}.")
        try:
            description: dict[str, Any] = json.loads(path.read_bytes())
            if description["format_version"] > FORMAT_VERSION:
                raise RunError(
                    f"{self.path} has format version {description['format_version']}, from a later "
                    "Longgame. Upgrade to open it."
                )
            return description | {"settings": dict(description["settings"])}
        except (ValueError, TypeError, KeyError):
            raise RunError(f"{path} is damaged, or another program's.") from None

    def lines(self) -> list[Line]:
        """The summary, less a last line that a kill has cut short."""
        path = self.path / SUMMARY
        texts = path.read_bytes().splitlines(keepends=True) if path.exists() else []
        lines = []
        for number, text in enumerate(texts, 1):
            line = None
            with suppress(ValueError):
                line = json.loads(text)
            if isinstance(line, dict) and _is_whole(line):
                lines.append(line)
            elif text.strip() and text.endswith(b"\n"):
                raise RunError(f"{path}, line {number}: This is not a line of a training summary.")
        return lines

    def comparison(self) -> dict[str, Any]:
        """Of a language model's stages. It is empty until the run has ended."""
        path = self.path / COMPARISON
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except (ValueError, TypeError):
            raise RunError(f"{path} is damaged. Delete it, and run the recipe again.") from None

    def can_resume(self) -> bool:
        """False for a run that has yet to save its state. One that has lost it is refused."""
        if self.resumable.exists():
            return True
        evaluations = [line for line in self.lines() if line["kind"] == EVALUATION]
        if max(len(evaluations), len([*self.path.glob("checkpoints/step_*")])) > 1:
            raise RunError(
                f"{self.resumable} is missing, and starting afresh would replace the results. To "
                f"go on from its weights, name a new folder and add --set start={self.path}."
            )
        return False

    def rewind(self, step: int) -> list[Line]:
        """Forget what was logged after `step`, since that work will be done again."""
        kept = [line for line in self.lines() if line["step"] <= step]
        if not holds(self.path / SUMMARY, data := _encode(kept)):
            write_atomically(self.path / SUMMARY, data)
        if self.track:
            self._trackers.start(self.path, self.description()["settings"], kept)
        return kept

    def log(self, line: Mapping[str, Any]) -> None:
        with writing(self.path / SUMMARY), (self.path / SUMMARY).open("ab") as file:
            file.write(_encode([line]))
            if line["kind"] == EVALUATION:
                file.flush()
                os.fsync(file.fileno())
        self._trackers.log(line)

    def _require_same(self, settings: Settings) -> None:
        # A setting that a later version adds had its default.
        defaults = type(settings).model_construct().model_dump(mode="json", warnings=False)
        stored = flatten(defaults) | flatten(self.description()["settings"])
        given = flatten(settings.to_json())
        differences = [
            f"{key} is {stored.get(key)!r} there, and {given.get(key)!r} here"
            for key in dict.fromkeys([*stored, *given])
            if key not in settings.may_change and given.get(key) != stored.get(key)
        ]
        if differences:
            same = (
                "the recipe and settings that it began with"
                if self._is_stage
                else f"{self.path / RECIPE} as the recipe"
            )
            raise UsageError(
                f"{self.path} holds a run with other settings: {'; '.join(differences[:3])}. To "
                f"resume it, give {same}. To go on from its weights, name a new folder and add "
                f"--set start={self.path}."
            )


def _is_whole(line: Line) -> bool:
    values, numbers = flatten(line), ["step", "seconds", "cpu_seconds"]
    texts = ["kind"]
    if line.get("kind") == EVALUATION:
        numbers += ["objective.mean", "objective.low", "objective.high", "truncated"]
        texts += ["checkpoint"]
    has_numbers = all(isinstance(values.get(key), int | float) for key in numbers)
    return has_numbers and all(isinstance(values.get(key), str) for key in texts)


def _encode(lines: Sequence[Mapping[str, Any]]) -> bytes:
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "machine": platform.machine()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
