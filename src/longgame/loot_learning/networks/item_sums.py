"""The item layer of the MLP and the LSTM, as a weighted sum of table rows.

A linear layer over joined embeddings is the sum of one row from each table, once the tables have
been multiplied through. On a CPU, PyTorch's lookups and their gradients would cost more than the
rest of the network, so the sum is compiled.
"""

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor

from longgame.games.loot_survivor.engine.jit import kernel, rule

ITEMS, FIELDS, WIDTH = 48, 9, 12
FIRST_ITEM = 14
TABLE_SIZES = (102, 0, 6, 9, 17, 70, 19, 0, 0)
"""For each field of an item. A field with no table is a number, which multiplies its one row."""
_ROW_COUNTS = tuple(max(1, size) for size in TABLE_SIZES)
FIRST_ROWS = tuple(sum(_ROW_COUNTS[:field]) for field in range(FIELDS))

Floats = NDArray[np.float32]


def item_sums(obs: Tensor, rows: Tensor) -> Tensor:
    """Shape (worlds, 48 * 12), from the rows of every field's table, stacked."""
    if obs.is_cpu:
        sums: Tensor = _CompiledSums.apply(obs, rows)  # type: ignore[no-untyped-call]
        return sums
    return plain_item_sums(obs, rows)


def plain_item_sums(obs: Tensor, rows: Tensor) -> Tensor:
    items = obs[:, FIRST_ITEM : FIRST_ITEM + ITEMS * FIELDS].reshape(-1, ITEMS, FIELDS)
    total = rows.new_zeros(())
    for values, size, first in zip(items.unbind(2), TABLE_SIZES, FIRST_ROWS, strict=True):
        if size:
            total = total + torch.embedding(rows, first + values.clamp(0, size - 1).long())
        else:
            total = total + values[..., None] * rows[first]
    return total.flatten(1)


class _CompiledSums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, obs: Tensor, rows: Tensor) -> Tensor:
        context.save_for_backward(obs)
        sums = torch.zeros(len(obs), ITEMS * WIDTH)
        _add_rows(obs.numpy(), rows.detach().contiguous().numpy().ravel(), sums.numpy())
        return sums

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        by_row = torch.zeros(sum(_ROW_COUNTS), WIDTH)
        by_sum = gradients[0].contiguous().numpy()
        _spread_gradient(context.saved_tensors[0].numpy(), by_sum, by_row.numpy().ravel())
        return None, by_row


def _vector_add(*kinds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), WIDTH)
        target, source = (
            builder.bitcast(
                builder.gep(
                    context.make_array(kinds[at])(context, builder, args[at]).data, [args[at + 1]]
                ),
                vector.as_pointer(),
            )
            for at in (0, 2)
        )
        weights = vector(ir.Undefined)
        for lane in range(WIDTH):
            weights = builder.insert_element(weights, args[4], ir.IntType(32)(lane))
        term = builder.fmul(builder.load(source, align=4), weights)
        builder.store(builder.fadd(builder.load(target, align=4), term), target, align=4)

    return types.none(*kinds), generate


# Numba cannot prove that the two arrays are apart, and so would add one number at a time.
add_scaled = intrinsic(
    lambda context, target, to, source, start, weight: _vector_add(
        target, to, source, start, weight
    )
)
"""`target[to : to + WIDTH] += weight * source[start : start + WIDTH]`, in vector registers."""


@rule
def _term(obs: Floats, world: int, item: int, field: int) -> tuple[int, np.float32]:
    """Where a field's row starts, and its weight."""
    value, size = obs[world, FIRST_ITEM + item * FIELDS + field], TABLE_SIZES[field]
    if size == 0:
        return FIRST_ROWS[field] * WIDTH, value
    row = int(min(value, size - 1)) if value > 0 else 0
    return (FIRST_ROWS[field] + row) * WIDTH, np.float32(1)


@kernel
def _add_rows(obs: Floats, rows: Floats, sums: Floats) -> None:
    for world in range(len(obs)):
        for item in range(ITEMS):
            for field in range(FIELDS):
                start, weight = _term(obs, world, item, field)
                add_scaled(sums[world], item * WIDTH, rows, start, weight)


@kernel
def _spread_gradient(obs: Floats, by_sum: Floats, by_row: Floats) -> None:
    for world in range(len(obs)):
        for item in range(ITEMS):
            for field in range(FIELDS):
                start, weight = _term(obs, world, item, field)
                add_scaled(by_row, start, by_sum[world], item * WIDTH, weight)
