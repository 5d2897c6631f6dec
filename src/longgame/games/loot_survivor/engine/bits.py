"""Small sets held as the bits of an integer, and the processor's instructions for them."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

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
