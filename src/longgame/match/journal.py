"""An episode under way, on disk: a record without its closing line, which grows move by move."""

from collections.abc import Mapping
from pathlib import Path

from longgame.core import Episode, Player
from longgame.core.files import write_atomically, writing
from longgame.match.match import Match
from longgame.match.record import Recorder, parse_record, read_record

_CLOSING = b'{"outcome": null, "last_saw": {}}'


class Journal:
    def __init__(self, path: Path, players: Mapping[str, Player]) -> None:
        self._path, self._players = path, players
        self._recorder: Recorder | None = None

    def extend(self, match: Match) -> None:
        """Add the turns that are new. At first, and after a failure, all is written afresh."""
        earlier, self._recorder = self._recorder, None
        recorder = earlier or Recorder()
        lines = b"".join(recorder.add(turn) + b"\n" for turn in match.turns[len(recorder) :])
        if earlier:
            with writing(self._path), self._path.open("ab") as file:
                file.write(lines)
        else:
            header = recorder.header(match.episode(self._players, chosen_seed=False))
            write_atomically(self._path, header + b"\n" + lines)
        self._recorder = recorder


def read_journal(path: Path) -> Episode:
    """A last line that a crash cut short is left out."""
    return parse_record(read_record(path).rpartition(b"\n")[0] + b"\n" + _CLOSING, path)[0]
