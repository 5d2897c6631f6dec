"""Making the engine's arrays, and checking users' arrays before compiled code sees them."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from longgame.core import UsageError
from longgame.core.seeds import read_seed
from longgame.games.loot_survivor.engine.intrinsics import CACHE_LINE
from longgame.games.loot_survivor.engine.observation import MASK, OBSERVATION
from longgame.games.loot_survivor.engine.world import WORLD

BUFFER_TYPES: dict[str, DTypeLike] = {
    "worlds": WORLD,
    "observations": OBSERVATION,
    "masks": MASK,
    "reward": np.float32,
    "xp": np.int32,
    "illegal": np.bool_,
    "terminated": np.bool_,
    "truncated": np.bool_,
}
"""The type of each field of `engine.step.Buffers`."""

BYTES_PER_WORLD = sum(np.dtype(dtype).itemsize for dtype in BUFFER_TYPES.values())


def aligned_zeros(count: int, dtype: DTypeLike) -> Any:
    """An array that starts on a cache line, so that threads do not share lines needlessly."""
    size = count * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype)


def as_bytes(records: NDArray[Any]) -> NDArray[Any]:
    """A view that is quick to copy. NumPy copies records one field at a time."""
    return records.view(f"V{records.itemsize}")


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def require_room(worlds: int) -> None:
    """Refuse a batch that the system would let us reserve, and then kill us for using."""
    if worlds < 1:
        raise UsageError("A batch needs at least one world.")
    if hasattr(os, "sysconf"):
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if worlds * BYTES_PER_WORLD > memory:
            raise UsageError(
                f"{worlds:,} worlds need {worlds * BYTES_PER_WORLD / 1e9:,.1f} GB, "
                f"and this machine has {memory / 1e9:,.1f} GB."
            )


def checked_integers(name: str, values: ArrayLike, length: int | None = None) -> NDArray[Any]:
    """`values` as a flat array of any integer type, and of `length` if that is given."""
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UsageError(f"{name} must be an array of integers: {error}") from None
    if array.ndim != 1 or length not in (None, len(array)):
        wanted = "one dimension" if length is None else f"shape ({length},)"
        raise UsageError(f"{name} must have {wanted}, not shape {array.shape}.")
    if array.size == 0:
        return np.zeros(0, np.int64)
    if array.dtype.kind not in "iu":
        raise UsageError(f"{name} must hold integers, not {array.dtype}.")
    return array


def checked_seeds(name: str, values: ArrayLike, length: int | None = None) -> NDArray[np.uint64]:
    if isinstance(values, list | tuple):
        # NumPy would turn a mix of small and large seeds into floats, and round them.
        values = np.array([read_seed(value) for value in values], np.uint64)
    array = checked_integers(name, values, length)
    if array.size and array.min() < 0:
        raise UsageError(f"{name} must not be negative, and {array.min()} is.")
    return np.array(array, np.uint64)


def checked_indices(values: ArrayLike, worlds: int, *, distinct: bool) -> NDArray[np.int64]:
    array = checked_integers("indices", values)
    outside = array[(array < 0) | (array >= worlds)]
    if outside.size:
        raise UsageError(f"indices must be from 0 to {worlds - 1}, and {outside[0]} is not.")
    if distinct and len(np.unique(array)) < len(array):
        raise UsageError("indices must not name a world twice.")
    return np.array(array, np.int64)
