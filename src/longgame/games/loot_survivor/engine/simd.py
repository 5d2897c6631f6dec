"""`Vector`: eight 64-bit words that compiled code works on at once, in vector registers.

It has the operators that SHA-512 needs, and loads from and stores to a row of a `uint64` array.
LLVM picks the instructions, so it runs on any processor.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

LANES = 8
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)
_WORD_ALIGNMENT = 8


class Vector(Protocol):
    def __add__(self, other: Self, /) -> Self: ...
    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __xor__(self, other: Self, /) -> Self: ...
    def __lshift__(self, other: Self, /) -> Self: ...
    def __rshift__(self, other: Self, /) -> Self: ...


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR_TYPE = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(operation: Any, instruction: str) -> None:
    def apply(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return _VECTOR_TYPE(_VECTOR_TYPE, _VECTOR_TYPE), generate

    compiled = intrinsic(apply)
    overload(operation, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: compiled(a, b)) if a == b == _VECTOR_TYPE else None
    )


_define(operator.add, "add")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")


def _broadcast(typing_context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _VECTOR(ir.Undefined)
        for lane in range(LANES):
            vector = builder.insert_element(vector, args[0], _WORD(lane))
        return vector

    return _VECTOR_TYPE(types.uint64), generate


def _row_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    first = cgutils.get_item_pointer(
        context, builder, signature.args[0], array, [args[1], _WORD(0)]
    )
    return builder.bitcast(first, _VECTOR.as_pointer())


def _load(typing_context: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, args), align=_WORD_ALIGNMENT)

    return _VECTOR_TYPE(array, types.intp), generate


def _store(typing_context: Any, array: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _row_address(context, builder, signature, args)
        builder.store(args[2], address, align=_WORD_ALIGNMENT)
        return context.get_dummy_value()

    return types.none(array, types.intp, _VECTOR_TYPE), generate


broadcast: Callable[[int], Vector] = intrinsic(_broadcast)
load: Callable[[NDArray[np.uint64], int], Vector] = intrinsic(_load)
store: Callable[[NDArray[np.uint64], int, Vector], None] = intrinsic(_store)
