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

from longgame.agents.language.attention import attend

IMPLEMENTATION = "longgame_packed"
SPARE_TOKENS = 128


@dataclass(frozen=True)
class KVCache:
    """A row, and attention's keys and values for it, which a pass fills in."""

    ids: list[int]
    layers: dict[int, tuple[torch.Tensor, torch.Tensor]] = field(default_factory=dict)


@dataclass(frozen=True)
class Span:
    """A row whose first `shared` tokens come from `past`, which may be earlier in the same pass."""

    row: KVCache
    past: KVCache | None
    shared: int
    replaces_past: bool = False
    """Nothing will read `past` again, so the row may take over its tensors."""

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


def span_of(ids: list[int], pasts: Sequence[KVCache | None], least_new: int = 1) -> Span:
    """A row, on whichever of `pasts` shares most of its start."""
    head = ids[: len(ids) - least_new]
    spans = (Span(KVCache(ids), past, _shared(head, past.ids) if past else 0) for past in pasts)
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
        old_keys, old_values = span.past.layers[layer] if span.past else (keys, values)
        whole = _joined(span, old_keys, keys), _joined(span, old_values, values)
        span.row.layers[layer] = whole
        known_keys, known_values = (each[:, : len(span.row.ids)] for each in whole)
        outputs += attend(queries, known_keys, known_values, sliding_window)
    return torch.cat(outputs, dim=1).transpose(0, 1)[None], None


def _joined(span: Span, old: torch.Tensor, new: torch.Tensor) -> torch.Tensor:
    """In play, a row has room to grow, since copying it at each token is a tenth of the time."""
    if torch.is_grad_enabled():
        return torch.cat([old[:, : span.shared], new], dim=1) if span.shared else new
    end, whole = len(span.row.ids), old
    if not span.replaces_past or old.shape[1] < end:
        whole = new.new_empty(len(new), end + SPARE_TOKENS, new.shape[2])
        whole[:, : span.shared] = old[:, : span.shared]
    whole[:, span.shared : end] = new
    return whole


AttentionInterface.register(IMPLEMENTATION, _attend)
