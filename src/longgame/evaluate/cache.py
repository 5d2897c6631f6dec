"""Where a ladder keeps the episodes that were costly to play."""

import hashlib
import json
import logging
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

from platformdirs import user_state_path
from pydantic import TypeAdapter, ValidationError

from longgame.agents import Live
from longgame.core import AnyPlayable, Episode, RecordError, UsageError
from longgame.core.agent import Costly
from longgame.core.episode import Json, Luck
from longgame.core.files import FileKind, Saves, write_atomically
from longgame.core.specs import import_object, module_in
from longgame.match import read_episode, write_episode
from longgame.match.journal import read_journal

RESULT_FILE = "ladder.json"
LADDER = FileKind.json_with("a ladder", "game", "rules_version", "opponents", "rows")
LABEL_LENGTH = 40
FRESH_HOURS = 24
"""How long episodes wait in a folder that the user did not name, and may have forgotten."""

_LUCKS = TypeAdapter(dict[str, Luck])
_log = logging.getLogger(__name__)


class EpisodeCache:
    """Without a folder from the user, episodes are kept only until their ladder is whole."""

    def __init__(self, out: Path | str | None, *, is_needed: bool) -> None:
        if out is not None and not str(out).strip():
            raise UsageError("The ladder's folder has no name.")
        self.is_kept = out is not None
        self._root = user_state_path("longgame") / "ladders" if out is None else Path(out)
        self._folders: list[EpisodeFolder] = []
        self.saves = Saves()
        if is_needed or self.is_kept:
            LADDER.require_writable(self._root / RESULT_FILE)

    def folder_for(
        self,
        game: AnyPlayable,
        task: str,
        seat: str,
        specs: Mapping[str, str],
        costs: Mapping[str, Costly],
    ) -> "EpisodeFolder":
        """Its name holds all that decides an episode but the seed, so no stale one is found."""
        # Nothing tells one lambda from the next, so its episodes are never found again.
        players: Json = {
            at: uuid.uuid4().hex if isinstance(s, Live) else s for at, s in specs.items()
        }
        players |= {at: [s, stamp] for at, s in specs.items() if (stamp := _source_of(s))}
        players |= {at: cost.identity for at, cost in costs.items()}
        options = game.options.model_dump(mode="json")
        name = game.name + _source_of(game.name) + game.fingerprint
        facts = json.dumps([name, game.rules_version, options, task, players])
        digest = hashlib.sha256(facts.encode()).hexdigest()[:16]
        name = f"{_label(re.split('[@,]', specs[seat])[0])}-{digest}"
        self._folders.append(
            EpisodeFolder(self._root / _label(task) / name, self.is_kept, self.saves)
        )
        return self._folders[-1]

    def drop_if_stale(self, folders: Sequence["EpisodeFolder"]) -> None:
        """Of one table's tasks. After a long wait, the same name may well be another model."""
        if self.is_kept:
            return
        for kind in ("*.jsonl", "*.partial"):
            if ages := [path.stat().st_mtime for each in folders for path in each.path.glob(kind)]:
                if time.time() - max(ages) > FRESH_HOURS * 3600:
                    _log.warning(
                        "Saved episodes are over %d hours old, so they start again.", FRESH_HOURS
                    )
                    for each in folders:
                        shutil.rmtree(each.path, ignore_errors=True)
                return

    def place(self, *, is_whole: bool) -> str | None:
        """Where the episodes will be once the cache is closed."""
        return str(self._root) if self.is_kept or (self._folders and not is_whole) else None

    def close(self, result: Json, *, is_whole: bool) -> None:
        if self.is_kept:
            text = json.dumps(result, indent=2) + "\n"
            with self.saves.attempt():
                LADDER.write(self._root / RESULT_FILE, text.encode())
        elif is_whole:
            # What could not be kept would have been deleted now.
            self.saves.failure = None
            for folder in self._folders:
                folder.clear()


class EpisodeFolder:
    """One table's episodes of one task: a record of each that ended, and a journal of the rest."""

    def __init__(self, path: Path, is_kept: bool, saves: Saves) -> None:
        self.path, self.is_kept, self._saves = path, is_kept, saves
        self._used: list[int] = []

    def journal(self, seed: int) -> Path:
        return self.path / f"{seed}.partial"

    def find(self, seed: int) -> Episode | None:
        self._used.append(seed)
        is_finished = self._record(seed).exists()
        path = self._record(seed) if is_finished else self.journal(seed)
        if not path.exists():
            return None
        try:
            episode = read_episode(path) if is_finished else read_journal(path)
            if (episode.outcome is not None) != is_finished or episode.seed != seed:
                raise RecordError(f"{path} is not a finished episode of that seed.")
        except RecordError as error:
            raise RecordError(f"{error} Delete the file to play it again.") from None
        return episode

    def keep(self, episode: Episode) -> None:
        with self.saving():
            self._luck(episode.seed).unlink(missing_ok=True)
            write_episode(episode, self._record(episode.seed))
            with suppress(OSError):
                self.journal(episode.seed).unlink()

    def luck(self, seed: int, seat: str, measure: Callable[[], Luck]) -> Luck:
        """A seat's luck in a kept episode, which is measured only if it has not been."""
        path, known = self._luck(seed), {}
        with suppress(OSError, ValidationError):
            known = _LUCKS.validate_json(path.read_bytes())
        if seat not in known:
            known[seat] = measure()
            with self.saving():
                write_atomically(path, _LUCKS.dump_json(known))
        return known[seat]

    def saving(self) -> AbstractContextManager[None]:
        """A full disk does not stop the ladder, since what was paid for is still counted."""
        words = "%s The ladder goes on, but could not resume."
        return self._saves.attempt(partial(_log.warning, words))

    def clear(self) -> None:
        """Delete what this call has used, and leave what another ladder may be waiting for."""
        for seed in self._used:
            for path in self._record(seed), self.journal(seed), self._luck(seed):
                with suppress(OSError):
                    path.unlink()
        with suppress(OSError):
            self.path.rmdir()
            self.path.parent.rmdir()

    def _record(self, seed: int) -> Path:
        return self.path / f"{seed}.jsonl"

    def _luck(self, seed: int) -> Path:
        return self.path / f"{seed}.luck"


def _source_of(spec: str) -> str:
    """A digest of the module that a `py:` spec names, so that an edit to it is noticed."""
    if not spec.startswith("py:"):
        return ""
    with suppress(UsageError):
        import_object(spec, "it", "")
    file = getattr(sys.modules.get(module_in(spec)), "__file__", None)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if file else uuid.uuid4().hex


def _label(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text, flags=re.A)[:LABEL_LENGTH].strip("-.") or "unnamed"
