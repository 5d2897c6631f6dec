"""Asking the processor for memory before it is needed.

Thousands of observations do not fit in a core's own cache, and without this, waiting for them is
the largest cost of a step.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from longgame.games.loot_survivor.engine.jit import rule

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
    """Fetch bytes `start` to `stop` of a record, wherever in a cache line it begins."""
    for offset in range(start, stop + CACHE_LINE - 1, CACHE_LINE):
        prefetch_line(record, min(offset, stop - 1))
