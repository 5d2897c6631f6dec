"""Episodes as JSON Lines: a header, a line for each turn, and a closing line."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from longgame.core import Episode, Outcome, Player, RecordError, Sight, Trace, Turn
from longgame.core.episode import GaveUp, Json
from longgame.core.errors import first_fault, quote
from longgame.core.files import FileKind, Saves, read_within
from longgame.core.seeds import read_seed
from longgame.core.text import as_saved

FORMAT = "longgame-episode"
FORMAT_VERSION = 2
MAX_RECORD_BYTES = 64 * 2**20

_CUT_OFF_IN_1 = "The reply was cut off."
_ENCODER = json.JSONEncoder(allow_nan=False)

Line = TypeVar("Line", bound=BaseModel)


class _Line(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Header(_Line):
    format: str
    version: Literal[1, 2]
    game: str
    rules_version: Annotated[int, Field(ge=1)]
    options: Json
    task: str
    seed: Annotated[int, BeforeValidator(read_seed)]
    agents: dict[str, Player]
    chosen_seed: bool | None = None


class _Saw(_Line):
    """A whole `view`, or only its fields' `changes` since the seat's last one."""

    view: Json | None = None
    changes: Json = {}
    items: dict[str, list[tuple[int, Any]]] = {}
    """For a list that has not shrunk: the place and value of each item that is new or changed."""
    text: str


class _TurnLine(_Line):
    turn: int
    seat: str
    move: str
    action: Json | None
    rewards: dict[str, dict[str, float]]
    error: str | None = None
    trace: Trace | None = None
    gave_up: GaveUp | None = None
    saw: _Saw


class _Closing(_Line):
    outcome: Outcome | None
    last_saw: dict[str, _Saw]


def encode_line(fields: object) -> bytes:
    try:
        return _ENCODER.encode(fields).encode()
    except (TypeError, ValueError) as error:
        raise RecordError(f"The episode cannot be stored: {error}.") from None


def episode_bytes(episode: Episode) -> bytes:
    recorder = Recorder()
    for turn in episode.turns:
        recorder.add(turn)
    return recorder.finish(episode)


def _is_record(path: Path) -> bool:
    """One that was cut short is. A collection of several is not."""
    header, _, rest = as_saved(read_record(path)).lstrip().partition("\n")
    return json.loads(header)["format"] == FORMAT and '\n{"format"' not in f"\n{rest}"


RECORD = FileKind("an episode's record", _is_record)


def write_episode(episode: Episode, path: Path | str) -> None:
    """Save an episode. The file is whole or untouched, and replaces nothing but a record."""
    saves = Saves()
    with saves.attempt():
        RECORD.write(Path(path), episode_bytes(episode))
    saves.finish(episode)


def read_episode(path: Path | str) -> Episode:
    """Open a saved episode, without checking it against the rules."""
    return parse_record(read_record(path), path)[0]


def read_record(path: Path | str) -> bytes:
    return read_within(path, MAX_RECORD_BYTES, RecordError)


def parse_record(data: bytes, name: Path | str) -> tuple[Episode, list[int]]:
    """An episode, and the line numbers of its header, of each turn, and of its closing line."""
    reader = _Reader(data, name)
    return reader.read(), reader.line_numbers


def pack_sight(sight: Sight, last: Json | None) -> Json:
    """A line's `saw`, given the seat's `last` view."""
    if last is None or last.keys() != sight.view.keys():
        return {"text": sight.text, "view": sight.view}
    changes = {key: value for key, value in sight.view.items() if value != last[key]}
    items = {key: new for key in changes if (new := _new_items(last[key], changes[key]))}
    if not items:
        return {"text": sight.text, "changes": changes}
    changes = {key: value for key, value in changes.items() if key not in items}
    return {"text": sight.text, "changes": changes, "items": items}


class Recorder:
    """Builds a record turn by turn. A turn's line is far smaller than the turn."""

    def __init__(
        self,
        encode: Callable[[Json], bytes] = encode_line,
        pack: Callable[[Sight, Json | None], object] = pack_sight,
    ) -> None:
        self._encode, self._pack_sight = encode, pack
        self._lines: list[bytes] = []
        self._last_views: dict[str, Json] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, turn: Turn) -> bytes:
        """Returns the turn's line."""
        fields = {
            "turn": len(self._lines) + 1,
            "seat": turn.seat,
            "move": turn.move,
            "action": turn.action,
            "rewards": turn.rewards,
            "error": turn.error,
            "trace": turn.trace and asdict(turn.trace),
            "saw": self._pack(turn.seat, turn.saw),
        }
        if turn.gave_up:
            fields["gave_up"] = turn.gave_up
        self._lines.append(self._encode(fields))
        return self._lines[-1]

    def header(self, episode: Episode) -> bytes:
        header = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "game": episode.game,
            "rules_version": episode.rules_version,
            "options": episode.options,
            "task": episode.task,
            "seed": str(episode.seed),
            "agents": {seat: _fields(player) for seat, player in episode.agents.items()},
            "chosen_seed": episode.chosen_seed,
        }
        return self._encode(header)

    def finish(self, episode: Episode) -> bytes:
        """The turns that were added, between the header and the closing line of `episode`."""
        closing = {
            "outcome": episode.outcome and _fields(episode.outcome),
            "last_saw": {seat: self._pack(seat, saw) for seat, saw in episode.last_saw.items()},
        }
        return b"\n".join([self.header(episode), *self._lines, self._encode(closing), b""])

    def _pack(self, seat: str, sight: Sight) -> object:
        last, self._last_views[seat] = self._last_views.get(seat), sight.view
        return self._pack_sight(sight, last)


def _new_items(old: object, new: object) -> list[tuple[int, Any]] | None:
    """Written whole at every turn, a growing history would make a record quadratic."""
    if not (isinstance(old, list) and isinstance(new, list) and 0 < len(old) <= len(new)):
        return None
    if not isinstance(old[0], dict):
        return None
    return [(place, item) for place, item in enumerate(new) if old[place : place + 1] != [item]]


def _fields(record: Outcome | Player) -> Json:
    """Like `asdict`, without its slow copy of everything inside."""
    return {name: getattr(record, name) for name in record.__slots__}


class _Reader:
    def __init__(self, data: bytes, path: Path | str) -> None:
        self.data, self.path = data, path
        self.line_numbers: list[int] = []
        self._last_views: dict[str, Json] = {}

    def read(self) -> Episode:
        lines = self._objects()
        header = self._header(next(lines, None))
        turns: list[Turn] = []
        for fields in lines:
            if "outcome" in fields or "last_saw" in fields:
                closing = self._validate(_Closing, fields)
                break
            turns.append(self._turn(self._validate(_TurnLine, fields), len(turns) + 1, header))
        else:
            self._refuse("the file stops here, with no closing line, so it was cut short.")
        self._require_seats(header, *closing.last_saw)
        if closing.outcome:
            self._require_seats(header, *closing.outcome.objectives)
        last_saw = {seat: self._sight(seat, saw) for seat, saw in closing.last_saw.items()}
        if next(lines, None) is not None:
            self._refuse("there is more after the closing line. A file holds one episode.")
        return Episode(
            header.game,
            header.rules_version,
            header.options,
            header.task,
            header.seed,
            header.agents,
            tuple(turns),
            last_saw,
            closing.outcome,
            header.chosen_seed,
        )

    def _header(self, fields: Json | None) -> _Header:
        if fields is None:
            raise RecordError(f"{self.path} is empty.")
        if fields.get("format") != FORMAT:
            self._refuse(f"this is not the header of an episode, whose format is '{FORMAT}'.")
        version = fields.get("version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            self._refuse(
                f"format version {quote(version)} comes from a newer Longgame. "
                f"This one reads up to version {FORMAT_VERSION}."
            )
        header = self._validate(_Header, fields)
        if header.version == 1:
            header.agents = {seat: replace(p, advisers=None) for seat, p in header.agents.items()}
        return header

    def _turn(self, line: _TurnLine, number: int, header: _Header) -> Turn:
        if line.turn != number:
            self._refuse(f"turn {number} should come here, not turn {quote(line.turn)}.")
        self._require_seats(header, line.seat, *line.rewards)
        saw = self._sight(line.seat, line.saw)
        if header.version == 1 and line.trace and (line.error or "").startswith(_CUT_OFF_IN_1):
            line.trace = replace(line.trace, finish="cut_off")
        return Turn(
            line.seat,
            saw,
            line.move,
            line.action,
            line.rewards,
            line.error,
            line.trace,
            line.gave_up,
        )

    def _sight(self, seat: str, saw: _Saw) -> Sight:
        base = self._last_views.get(seat) if saw.view is None else saw.view
        if base is None:
            self._refuse("a seat's first view must be whole.")
        self._last_views[seat] = view = base | saw.changes
        for key, items in saw.items.items():
            if not isinstance(view.get(key), list):
                self._refuse(f"the view has no list {quote(key)}.")
            view[key] = held = [*view[key]]
            for place, item in items:
                if not 0 <= place <= len(held):
                    self._refuse(f"the view's {quote(key)} has no place {quote(place)}.")
                held[place : place + 1] = [item]
        return Sight(view, saw.text)

    def _require_seats(self, header: _Header, *seats: str) -> None:
        for seat in seats:
            if seat not in header.agents:
                self._refuse(f"the header has no seat {quote(seat)}.")

    def _objects(self) -> Iterator[Json]:
        for number, line in enumerate(as_saved(self.data, self.path, RecordError).split("\n"), 1):
            if not line.strip():
                continue
            self.line_numbers.append(number)
            try:
                fields = json.loads(line)
            except json.JSONDecodeError as error:
                self._refuse(f"this is not valid JSON ({error.msg}, column {error.colno}).")
            except (ValueError, RecursionError):
                self._refuse("this holds too long a number, or is nested too deeply.")
            if not isinstance(fields, dict):
                self._refuse("this is not a JSON object.")
            yield fields

    def _validate(self, model: type[Line], fields: Any) -> Line:
        try:
            return model.model_validate(fields)
        except ValidationError as error:
            self._refuse(f"{first_fault(error)}.")

    def _refuse(self, reason: str) -> NoReturn:
        raise RecordError(f"{self.path}, line {self.line_numbers[-1]}: {reason}")
