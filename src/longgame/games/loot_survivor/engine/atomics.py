"""What compiled threads need to share work. A counter is the first column of an `int64` array."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Counters = NDArray[np.int64]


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


read: Callable[[Counters, int], int] = intrinsic(_read)
add: Callable[[Counters, int, int], int] = _update("add")
"""Add to a counter, and return what it was."""
replace: Callable[[Counters, int, int], int] = _update("xchg")
"""Set a counter, and return what it was."""

give_way: Callable[[], int] = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)
"""Let another thread have this core, if one is waiting for it."""
