"""Competition archives and their 22 rules. Nothing in one is ever run or unpickled."""

import io
import json
import math
import re
import stat
import zipfile
import zlib
from collections.abc import Collection, Mapping
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import safetensors.numpy

from longgame.core.errors import quote
from longgame.loot_learning.formats.architectures import (
    ACTIONS,
    LEGAL,
    LSTM,
    MLP,
    OBS_SIZE,
    SHARED_TABLES,
    TABLE_HOLDERS,
    Architecture,
    EntryError,
    Shapes,
    StoredModel,
    Tensors,
)

UNIX = 3
MAX_JSON_BYTES = 65_536


def read_archive(data: bytes) -> StoredModel:
    """Apply all 22 rules."""
    members = read_members(data)
    architecture, training = _read_config(_read_json(CONFIG, members[CONFIG], "utf-8-sig"))
    return StoredModel(architecture, _read_tensors(members[WEIGHTS], architecture), training)


def write_archive(model: StoredModel) -> bytes:
    """The same bytes on any machine: no clock, and no compressor whose output could change."""
    if model.architecture.name not in LEGAL:
        raise EntryError(
            f"{model.architecture.name} is not a legal entry. Distil it into one with: "
            "longgame train loot-distil --set teacher=entry:SOURCE --out DIR"
        )
    config = FIXED_KEYS | model.architecture.to_json() | {"training": model.training}
    members = {
        WEIGHTS: safetensors.numpy.save(dict(model.tensors)),
        CONFIG: json.dumps(config, indent=2, sort_keys=True).encode(),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = UNIX, (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, content)
    read_archive(buffer.getvalue())
    return buffer.getvalue()


# Rules 1 to 9: taking the two members out of an archive that nobody has vouched for.

MIB = 2**20
MAX_ARCHIVE_BYTES = 64 * MIB
MAX_TENSOR_BYTES = 20 * MIB
MAX_MEMBERS = 8
MAX_COMPRESSION = 200

WEIGHTS, CONFIG = "model.safetensors", "config.json"
MEMBER_LIMITS = {WEIGHTS: MAX_TENSOR_BYTES + MAX_JSON_BYTES, CONFIG: MAX_JSON_BYTES}
DESKTOP_FILES = ("__macosx", ".ds_store", "thumbs.db", "desktop.ini")

# What `zipfile` raises for damage of one kind or another.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)


def read_members(data: bytes) -> dict[str, bytes]:
    if len(data) > MAX_ARCHIVE_BYTES:
        raise EntryError("The file is larger than 64 MiB.", 1)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _DAMAGE:
        raise EntryError("The file is not a readable ZIP.", 1) from None
    with archive:
        members = archive.infolist()
        try:
            _check_names(members)
        except EntryError as error:
            raise EntryError(error.reason + _remedy(members), error.rule) from None
        _check_sizes(members)
        return {member.orig_filename: _inflate(archive, member) for member in members}


def _check_names(members: list[zipfile.ZipInfo]) -> None:
    names = [member.orig_filename for member in members]
    for name in names:
        if name.endswith(".pkl"):
            raise EntryError(f"{quote(name)} is a pickle: this is a PyTorch checkpoint.", 2)
    if len(names) > MAX_MEMBERS:
        raise EntryError(f"There are {len(names):,} members, and the most is {MAX_MEMBERS}.", 3)
    for name in names:
        if names.count(name) > 1:
            raise EntryError(f"The name {quote(name)} occurs twice.", 3)
    for name, member in zip(names, members, strict=True):
        if name.endswith("/") or stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
            raise EntryError(f"{quote(name)} is a folder or a link, and not a plain file.", 4)
    for name in names:
        if name == ".." or "/" in name or "\\" in name or PureWindowsPath(name).drive:
            raise EntryError(f"{quote(name)} is a path. Members must lie at the root.", 5)
    if set(names) != set(MEMBER_LIMITS):
        found = ", ".join(map(quote, names)) or "none"
        raise EntryError(f"The members must be {WEIGHTS} and {CONFIG}, and are: {found}.", 6)


def _remedy(members: list[zipfile.ZipInfo]) -> str:
    """For an archive that holds the right files, as a desktop's Compress leaves them."""
    paths = [PureWindowsPath(member.orig_filename) for member in members]
    if not set(MEMBER_LIMITS) <= {path.name.lower() for path in paths}:
        return ""
    causes = {
        "a folder was zipped": any(p.name.lower() == CONFIG and len(p.parts) > 1 for p in paths),
        "macOS or Windows added files of its own": any(
            part.lower() in DESKTOP_FILES for path in paths for part in path.parts
        ),
    }
    found = " and ".join(cause for cause, holds in causes.items() if holds)
    return (
        f"{found and f' It seems that {found}.'} From inside the folder, zip the two files alone, "
        f"by these names: python -m zipfile -c entry.zip {WEIGHTS} {CONFIG}"
    )


def _check_sizes(members: list[zipfile.ZipInfo]) -> None:
    for member in members:
        if member.compress_size and member.file_size > MAX_COMPRESSION * member.compress_size:
            raise EntryError(
                f"{member.filename} is compressed more than {MAX_COMPRESSION} times. Store it.", 7
            )
    if sum(member.file_size for member in members) > MAX_ARCHIVE_BYTES:
        raise EntryError("The members' declared sizes come to more than 64 MiB.", 8)


def _inflate(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    name, limit = member.orig_filename, MEMBER_LIMITS[member.orig_filename]
    # `zipfile` inflates bzip2 and LZMA with no bound, whatever it is asked to read.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise EntryError(f"{name} must be stored or deflated, and is compressed otherwise.", 1)
    try:
        with archive.open(member) as file:
            content = file.read(limit + 1)
    except _DAMAGE:
        raise EntryError(f"{name} is damaged or encrypted, or fails its CRC.", 9) from None
    if len(content) > limit:
        raise EntryError(f"{name} inflates to more than {limit:,} bytes.", 9)
    return content


# Rules 10 to 13: the limits on any JSON in an archive, and what `config.json` holds.

MAX_DEPTH = 8
MAX_STRING = 256

FIXED_KEYS = {"format_version": 3, "obs_dim": OBS_SIZE, "act_dim": ACTIONS}
TRAINING_PARTS = ("reward", "params")
MAX_TRAINING_KEYS = 128
MAX_TRAINING_STRING = 64
MAX_TRAINING_NUMBER = 10**12
_TRAINING_KEY = re.compile(r"[a-z][a-z0-9_]{0,63}")


def _read_json(name: str, data: bytes, encoding: str = "utf-8") -> dict[str, Any]:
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


def _read_config(config: Mapping[str, Any]) -> tuple[Architecture, dict[str, Any]]:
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


# Rules 14 to 22: the header and the values of `model.safetensors`.

LENGTH_BYTES = 8
FLOAT = np.dtype("<f4")
FOREIGN_STARTS = (b"PK", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def _read_tensors(data: bytes, architecture: Architecture) -> Tensors:
    header_size = int.from_bytes(data[:LENGTH_BYTES], "little")
    body_start = LENGTH_BYTES + header_size
    if header_size > MAX_JSON_BYTES or body_start > len(data):
        raise EntryError(f"{WEIGHTS} does not begin with a safetensors header that fits in it.", 14)
    if data.startswith(FOREIGN_STARTS):
        raise EntryError(f"{WEIGHTS} begins like a ZIP or a pickle. Pad its header by 8 bytes.", 15)
    header = _read_json(f"The header of {WEIGHTS}", data[LENGTH_BYTES:body_start])
    header.pop("__metadata__", None)
    body = memoryview(data)[body_start:]
    if len(body) > MAX_TENSOR_BYTES:
        raise EntryError("The tensor bytes come to more than 20 MiB.", 20)

    shapes = architecture.shapes()
    check_names(header, architecture)
    for name, shape in shapes.items():
        _check_type(name, header[name], shape)
    spans = {name: _span(name, header[name], shapes, len(body)) for name in shapes}
    position = 0
    for name, (begin, end) in sorted(spans.items(), key=lambda pair: pair[1]):
        if begin != position:
            raise EntryError(f"{name} begins at byte {begin:,}, and not at {position:,}.", 19)
        position = end
    if position != len(body):
        raise EntryError(f"{len(body) - position:,} bytes follow the last tensor.", 19)

    tensors = {
        name: np.frombuffer(body[slice(*spans[name])], FLOAT).reshape(shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    check_values(tensors, architecture)
    return tensors


def check_names(names: Collection[str], architecture: Architecture) -> None:
    wanted = architecture.shapes()
    if extra := [name for name in names if name not in wanted]:
        raise EntryError(f"{architecture} has no tensor {quote(extra[0])}.", 16)
    if missing := [name for name in wanted if name not in names]:
        raise EntryError(f"{architecture} needs the tensor {missing[0]}, which is missing.", 16)


def check_values(tensors: Tensors, architecture: Architecture) -> None:
    for name, tensor in tensors.items():
        if not np.isfinite(tensor).all():
            raise EntryError(f"{quote(name)} holds a NaN or an infinity.", 21)
    for table in SHARED_TABLES if architecture.name in (MLP, LSTM) else ():
        first, *copies = (f"{holder}.{table}.weight" for holder in TABLE_HOLDERS)
        for copy in copies:
            if not np.array_equal(tensors[first], tensors[copy]):
                raise EntryError(f"{copy} must equal {first}, and differs.", 22)


def _is_counts(value: object) -> bool:
    return isinstance(value, list) and all(type(each) is int and each >= 0 for each in value)


def _check_type(name: str, entry: Any, shape: tuple[int, ...]) -> None:
    dtype, given = map(entry.get, ("dtype", "shape")) if isinstance(entry, dict) else (None, None)
    if dtype != "F32":
        raise EntryError(f"{name} must have dtype F32, not {quote(dtype)}.", 17)
    if not _is_counts(given) or given != list(shape):
        raise EntryError(f"{name} must have shape {list(shape)}, not {quote(given)}.", 17)


def _span(name: str, entry: Any, shapes: Shapes, body_size: int) -> tuple[int, int]:
    offsets, size = entry.get("data_offsets"), FLOAT.itemsize * math.prod(shapes[name])
    is_inside = _is_counts(offsets) and len(offsets) == 2 and offsets[1] <= body_size
    if not is_inside or offsets[1] - offsets[0] != size:
        raise EntryError(
            f"The data_offsets of {name} must span {size:,} bytes inside the member, "
            f"and are {quote(offsets)}.",
            18,
        )
    return offsets[0], offsets[1]
