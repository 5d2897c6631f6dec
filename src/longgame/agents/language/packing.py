"""Many rows of tokens in one pass of a network, with no padding and no start read twice.

The rows' new tokens stand end to end, as one sequence. Attention is the only layer that mixes
tokens, so it alone has to be told where each row begins, and what came before.
"""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from typing import Any

import torch
from transformers import AttentionInterface

IMPLEMENTATION = "longgame_packed"
QUERY_BLOCK = 128
"""Queries attend a block at a time, which skips most of what causality would mask."""


@dataclass(frozen=True)
class Memory:
    """A row, and attention's keys and values for it, which a pass fills in."""

    ids: list[int]
    layers: dict[int, tuple[torch.Tensor, torch.Tensor]] = field(default_factory=dict)


@dataclass(frozen=True)
class Span:
    """A row whose first `shared` tokens come from `past`, which may be earlier in the same pass."""

    row: Memory
    past: Memory | None
    shared: int

    @property
    def length(self) -> int:
        return len(self.row.ids) - self.shared


def can_pack(network: Any) -> bool:
    """Recurrent layers would mix the rows. A GPU does better with one padded batch."""
    plain = unwrapped(network)
    kinds = getattr(plain.config.get_text_config(), "layer_types", None) or ()
    return bool(
        plain.device.type == "cpu"
        and set(kinds) <= {"full_attention", "sliding_attention"}
        and not getattr(plain, "_is_stateful", False)
        and plain._supports_attention_backend
        and plain._supports_sdpa
        and "logits_to_keep" in inspect.signature(type(plain).forward).parameters
    )


def unwrapped(network: Any) -> Any:
    return network.get_base_model() if hasattr(network, "get_base_model") else network


def span_of(ids: list[int], pasts: Sequence[Memory | None], least_new: int = 1) -> Span:
    """A row, on whichever of `pasts` shares most of its start."""
    head = ids[: len(ids) - least_new]
    spans = (Span(Memory(ids), past, _shared(head, past.ids) if past else 0) for past in pasts)
    return max(spans, key=lambda span: span.shared)


def read_packed(network: Any, spans: Sequence[Span], wanted: Sequence[int], **more: Any) -> Any:
    """The network's output, with logits at the `wanted` places among all the new tokens."""
    ids = [token for span in spans for token in span.row.ids[span.shared :]]
    positions = [at for span in spans for at in range(span.shared, len(span.row.ids))]
    with _packed_attention(network):
        return network(
            input_ids=torch.tensor([ids]),
            position_ids=torch.tensor([positions]),
            logits_to_keep=torch.tensor(wanted, dtype=torch.long),
            use_cache=False,
            spans=spans,
            **more,
        )


def _shared(one: list[int], other: list[int]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


@contextmanager
def _packed_attention(network: Any) -> Iterator[None]:
    config = network.config.get_text_config()
    usual, config._attn_implementation = config._attn_implementation, IMPLEMENTATION
    try:
        yield
    finally:
        config._attn_implementation = usual


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    spans: Sequence[Span],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Each tensor is by batch, head, token and feature."""
    lengths, layer, outputs = [span.length for span in spans], id(module), []
    query = query * (scaling or query.shape[-1] ** -0.5)
    parts = (tensor[0].to(value.dtype).split(lengths, dim=1) for tensor in (query, key, value))
    for span, queries, keys, values in zip(spans, *parts, strict=True):
        if span.past and span.shared:
            old_keys, old_values = span.past.layers[layer]
            keys = torch.cat([old_keys[:, : span.shared], keys], dim=1)
            values = torch.cat([old_values[:, : span.shared], values], dim=1)
        span.row.layers[layer] = keys, values
        end = span.shared
        for block in queries.split(QUERY_BLOCK, dim=1):
            end += block.shape[1]
            outputs.append(_attend_block(block, keys[:, :end], values[:, :end], sliding_window))
    return torch.cat(outputs, dim=1).transpose(0, 1)[None], None


def _attend_block(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, window: int | None
) -> torch.Tensor:
    """Plain products, which on a CPU take half the time of PyTorch's fused attention."""
    (heads, count, size), (key_heads, seen, _) = queries.shape, keys.shape
    scores = (queries.reshape(key_heads, -1, size) @ keys.mT).view(heads, count, seen)
    if count > 1 or window:
        scores = scores + _mask(count, seen, window, scores.dtype)
    return (scores.softmax(-1).view(key_heads, -1, seen) @ values).view(heads, count, -1)


def _mask(count: int, seen: int, window: int | None, dtype: torch.dtype) -> torch.Tensor:
    barred = torch.full((count, seen), -torch.inf, dtype=dtype)
    future = barred.triu(seen - count + 1)
    return future + barred.tril(seen - count - window) if window else future


AttentionInterface.register(IMPLEMENTATION, _attend)
