"""Where a trainer's adapters are, and the settings with which each was trained to play."""

import json
from pathlib import Path

from longgame import shipped
from longgame.core import UsageError
from longgame.core.files import expand_home, require_possible, write_atomically
from longgame.core.text import as_saved

FORMAT_VERSION = 1
ADAPTER, PLAYER, WEIGHTS = "adapter", "longgame.json", "adapter_model.safetensors"
SHIPPED_RUNS = shipped.FOLDER / "runs"


def folder_for(name: str, seat: str) -> str:
    """A run or a checkpoint holds an adapter for each of its seats. Others name themselves."""
    require_possible(name)
    for parent in (expand_home(name), expand_home(Path(name, ADAPTER))):
        if seats := seats_in(parent):
            if seat not in seats:
                raise UsageError(f"{name} was trained as {' and '.join(seats)}, not as {seat}.")
            return str(parent / seat)
    return name


def seats_in(parent: Path) -> list[str]:
    return sorted(file.parent.name for file in parent.glob(f"*/{PLAYER}"))


def shipped_seats(game: str) -> list[str]:
    """The seats of a game that `trained` can take."""
    return seats_in(SHIPPED_RUNS / game / ADAPTER)


def store_settings(folder: Path, settings: dict[str, object]) -> None:
    stored = {"format_version": FORMAT_VERSION, "settings": settings}
    write_atomically(folder / PLAYER, json.dumps(stored, indent=2).encode())


def stored_settings(name: str) -> dict[str, object]:
    path = expand_home(Path(name, PLAYER))
    if not path.is_file():
        return {}
    try:
        stored = json.loads(as_saved(path.read_bytes(), path))
        if stored["format_version"] > FORMAT_VERSION:
            raise UsageError(f"{name} was written by a later Longgame. Upgrade to open it.")
        return dict(stored["settings"])
    except UsageError:
        raise
    except json.JSONDecodeError as error:
        raise UsageError(f"{path} is damaged. It is not valid JSON: {error}.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, TypeError, KeyError, RecursionError):
        raise UsageError(
            f"{path} is damaged. It needs a number as format_version, and an object as settings."
        ) from None
