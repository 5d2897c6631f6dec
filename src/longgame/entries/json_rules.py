"""Rules 10 to 13: the limits on any JSON in an archive, and what `config.json` holds."""

import json
import re
from collections.abc import Mapping
from typing import Any

from longgame.core.errors import quote
from longgame.entries.architectures import ACTIONS, LEGAL, OBS_SIZE, Architecture, EntryError

MAX_JSON_BYTES = 65_536
MAX_DEPTH = 8
MAX_STRING = 256

FIXED_KEYS = {"format_version": 3, "obs_dim": OBS_SIZE, "act_dim": ACTIONS}
TRAINING_PARTS = ("reward", "params")
MAX_TRAINING_KEYS = 128
MAX_TRAINING_STRING = 64
MAX_TRAINING_NUMBER = 10**12
_TRAINING_KEY = re.compile(r"[a-z][a-z0-9_]{0,63}")


def read_json(name: str, data: bytes, encoding: str = "utf-8") -> dict[str, Any]:
    if len(data) > MAX_JSON_BYTES:
        raise EntryError(f"{name} is longer than {MAX_JSON_BYTES:,} bytes.", 10)
    try:
        value = json.loads(data.decode(encoding), parse_constant=_refuse_constant)
    except RecursionError:
        raise _too_deep(name) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise EntryError(f"{name}, line {line}, is not UTF-8 text. Save it as UTF-8.", 10) from None
    except ValueError as error:
        raise EntryError(f"{name} is not valid JSON: {error}.", 10) from None
    if not isinstance(value, dict):
        raise EntryError(f"{name} must hold a JSON object.", 10)
    _check_limits(name, value, 0)
    return value


def read_config(config: Mapping[str, Any]) -> tuple[Architecture, dict[str, Any]]:
    """The architecture and the training record."""
    try:
        architecture = Architecture.read(config, LEGAL)
        keys = {*FIXED_KEYS, *architecture.to_json(), "training"}
        if missing := sorted(keys - set(config)):
            raise EntryError(f"The key {missing[0]} is missing.")
        if extra := sorted(set(config) - keys):
            raise EntryError(f"{architecture.name} has no key {quote(extra[0])}.")
        for key, value in FIXED_KEYS.items():
            if config[key] != value:
                raise EntryError(f"{key} must be {value}, not {quote(config[key])}.")
        _check_training(config["training"])
    except EntryError as error:
        raise EntryError(f"config.json: {error.reason}", 13) from None
    return architecture, config["training"]


def fits_training(key: str, value: object) -> bool:
    """Whether the training record may hold this pair."""
    if not _TRAINING_KEY.fullmatch(key):
        return False
    if isinstance(value, str):
        return len(value) <= MAX_TRAINING_STRING
    return isinstance(value, int | float) and abs(value) <= MAX_TRAINING_NUMBER


def _check_training(training: object) -> None:
    if not isinstance(training, dict) or not set(training) <= set(TRAINING_PARTS):
        raise EntryError("training must be an object with no keys but reward and params.")
    for part, record in training.items():
        if not isinstance(record, dict) or len(record) > MAX_TRAINING_KEYS:
            raise EntryError(f"training.{part} must be an object of at most 128 keys.")
        for key, value in record.items():
            if not fits_training(key, value):
                raise EntryError(
                    f"training.{part} cannot hold {quote(key)}: {quote(value)}. A key matches "
                    f"{_TRAINING_KEY.pattern}. A value is a boolean, a string of at most 64 "
                    "characters, or a number within ±10^12."
                )


def _refuse_constant(constant: str) -> None:
    raise ValueError(f"{constant} is no JSON number")


def _too_deep(name: str) -> EntryError:
    return EntryError(f"{name} nests values deeper than {MAX_DEPTH}.", 11)


def _check_limits(name: str, value: object, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _too_deep(name)
    if isinstance(value, str) and len(value) > MAX_STRING:
        raise EntryError(f"{name} has a key or string over {MAX_STRING} characters.", 12)
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_limits(name, part, depth + 1)
