"""One row's causal attention on a CPU. Each tensor is by head, token and feature.

The queries are scaled already, and are those of the row's last tokens.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

QUERY_BLOCK = 128
"""Queries attend a block at a time, which skips most of what causality would mask."""


def attend(queries: Tensor, keys: Tensor, values: Tensor, window: int | None) -> list[Tensor]:
    """The outputs, block by block."""
    if torch.is_grad_enabled():
        parts = queries, keys.contiguous(), values.contiguous()
        return list(_Learning.apply(*parts, window))  # type: ignore[no-untyped-call]
    outputs = []
    for block, seen in _blocks(queries, keys):
        count = block.shape[1] * len(keys) // len(queries)
        mask = _mask(count, seen, window, block.dtype, block.shape[1] // count)
        known = keys[None, :, :seen], values[None, :, :seen]
        output = scaled_dot_product_attention(block[None], *known, mask, scale=1.0)
        outputs.append(output.reshape(len(queries), count, -1))
    return outputs


class _Learning(torch.autograd.Function):
    """Plain products, whose gradients take less time than those of PyTorch's fused attention.

    Autograd would pad each block's gradient to the whole row before adding it.
    """

    @staticmethod
    def forward(
        context: Any, queries: Tensor, keys: Tensor, values: Tensor, window: int | None
    ) -> tuple[Tensor, ...]:
        outputs, weights = [], []
        for block, seen in _blocks(queries, keys):
            scores = (block @ keys[:, :seen].mT).view(len(queries), -1, seen)
            count = scores.shape[1]
            # With no window, only the newest keys can be barred.
            width = seen if window else count
            scores[..., -width:] += _mask(count, width, window, scores.dtype, 1)
            weights.append(scores.softmax(-1).view(len(keys), -1, seen))
            outputs.append((weights[-1] @ values[:, :seen]).view(len(queries), count, -1))
        context.save_for_backward(queries, keys, values, *weights)
        return tuple(outputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        queries, keys, values, *weights = context.saved_tensors
        of_queries, of_keys, of_values = [], torch.zeros_like(keys), torch.zeros_like(values)
        for (block, seen), weight, given in zip(
            _blocks(queries, keys), weights, gradients, strict=True
        ):
            of_output = given.reshape(len(keys), -1, given.shape[-1])
            of_weight = of_output @ values[:, :seen].mT
            of_scores = torch._softmax_backward_data(of_weight, weight, -1, weight.dtype)
            of_values[:, :seen] += weight.mT @ of_output
            of_keys[:, :seen] += of_scores.mT @ block
            of_queries.append((of_scores @ keys[:, :seen]).view(len(queries), given.shape[1], -1))
        return torch.cat(of_queries, dim=1), of_keys, of_values, None


def _blocks(queries: Tensor, keys: Tensor) -> Iterator[tuple[Tensor, int]]:
    """Each block, with the heads that share keys end to end, and how many keys it can see."""
    seen = keys.shape[1] - queries.shape[1]
    for start in range(0, queries.shape[1], QUERY_BLOCK):
        block = queries[:, start : start + QUERY_BLOCK]
        seen += block.shape[1]
        yield block.reshape(len(keys), -1, block.shape[2]), seen


@lru_cache(maxsize=64)
def _mask(count: int, seen: int, window: int | None, dtype: torch.dtype, heads: int) -> Tensor:
    """Every layer of a pass asks for the same ones."""
    barred = torch.full((count, seen), -torch.inf, dtype=dtype)
    future = barred.triu(seen - count + 1)
    return (future + barred.tril(seen - count - window) if window else future).repeat(heads, 1)
