"""Rules 14 to 22: the header and the values of `model.safetensors`."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from longgame.core.errors import quote
from longgame.entries.architectures import (
    LSTM,
    MLP,
    SHARED_TABLES,
    TABLE_HOLDERS,
    Architecture,
    EntryError,
    Shapes,
)
from longgame.entries.json_rules import MAX_JSON_BYTES, read_json
from longgame.entries.model import Tensors
from longgame.entries.zip_rules import MAX_TENSOR_BYTES, WEIGHTS

LENGTH_BYTES = 8
FLOAT = np.dtype("<f4")
FOREIGN_STARTS = (b"PK", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def read_tensors(data: bytes, architecture: Architecture) -> Tensors:
    header_size = int.from_bytes(data[:LENGTH_BYTES], "little")
    body_start = LENGTH_BYTES + header_size
    if header_size > MAX_JSON_BYTES or body_start > len(data):
        raise EntryError(f"{WEIGHTS} does not begin with a safetensors header that fits in it.", 14)
    if data.startswith(FOREIGN_STARTS):
        raise EntryError(f"{WEIGHTS} begins like a ZIP or a pickle. Pad its header by 8 bytes.", 15)
    header = read_json(f"The header of {WEIGHTS}", data[LENGTH_BYTES:body_start])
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
