"""Processor instructions that Numba lacks: for bit sets, prefetching and atomic counters."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine.jit import rule


def _lowest_member(typing_context: Any, members: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


def _count_members(typing_context: Any, members: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), generate


lowest_member: Callable[[int], int] = intrinsic(_lowest_member)
count_members: Callable[[int], int] = intrinsic(_count_members)


@rule
def has_member(members: int, member: int) -> bool:
    return (members >> member) & 1 != 0


@rule
def without_lowest(members: int) -> int:
    return members & (members - 1)


CACHE_LINE = 64
_FOR_WRITING, _KEEP_CLOSE, _DATA_CACHE = 1, 3, 1


def _prefetch_line(typing_context: Any, record: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        hints = [cgutils.int32_t(hint) for hint in (_FOR_WRITING, _KEEP_CLOSE, _DATA_CACHE)]
        address = cgutils.pointer_add(builder, args[0], args[1], cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])
        return context.get_dummy_value()

    return types.none(record, types.intp), generate


prefetch_line: Callable[[object, int], None] = intrinsic(_prefetch_line)


@rule
def prefetch(record: object, start: int, stop: int) -> None:
    """Fetch bytes `start` to `stop` of a record, wherever in a cache line it begins.

    Thousands of observations do not fit in a core's own cache, and without this, waiting for them
    is the largest cost of a step.
    """
    for offset in range(start, stop + CACHE_LINE - 1, CACHE_LINE):
        prefetch_line(record, min(offset, stop - 1))


Counters = NDArray[np.int64]
"""An atomic counter is the first column of a row."""


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    position = [args[1], cgutils.intp_t(0)]
    return cgutils.get_item_pointer(context, builder, signature.args[0], array, position)


def _read(typing_context: Any, counters: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, args), "seq_cst", 8)

    return types.int64(counters, types.intp), generate


def _update(operation: str) -> Any:
    def update(typing_context: Any, counters: Any, row: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = _address(context, builder, signature, args)
            return builder.atomic_rmw(operation, address, args[2], "seq_cst")

        return types.int64(counters, types.intp, types.int64), generate

    return intrinsic(update)


atomic_load: Callable[[Counters, int], int] = intrinsic(_read)
atomic_add: Callable[[Counters, int, int], int] = _update("add")
"""Add to a counter, and return what it was."""
atomic_exchange: Callable[[Counters, int, int], int] = _update("xchg")
"""Set a counter, and return what it was."""

yield_thread: Callable[[], int] = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)
"""Let another thread have this core, if one is waiting for it."""
