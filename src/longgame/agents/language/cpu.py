"""The CPU runtime: many rows of tokens in one pass, with no padding and no start read twice.

Where `serves` is true, `generate` and `read` stand in for the library's own ways. Nothing outside
this file touches a private part of transformers. `scripts/measure_cpu_runtime.py` times it.

The rows' new tokens stand end to end, as one sequence. Attention is the only layer that mixes
tokens, so it alone has to be told where each row begins, and what came before. Each
conversation keeps its KV cache, and rows that start alike share that start, in training too.

A pass also checks a guess at the next tokens, copied from earlier in the conversation, which
changes no choice. A part of this runtime stays only if it saves a fifth of the time.
"""

import inspect
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from operator import eq
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from longgame.agents.language.sampling import SamplerState
from longgame.agents.language.transcripts import Transcript

IMPLEMENTATION = "longgame_packed"
SWITCH = "LONGGAME_CPU_RUNTIME"
PASS_TOKENS = 1024
"""New tokens in one pass, at which its tensors still fit a CPU's cache."""
GUESSES_IN_A_PASS, FEWEST_GUESSES, MOST_GUESSES = 40, 3, 10
MATCH_LENGTHS = (8, 4, 2, 1)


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

    @property
    def length(self) -> int:
        return len(self.row.ids) - self.shared


def serves(network: Any) -> bool:
    """Recurrent layers would mix the rows. A GPU does better with one padded batch."""
    plain = network.get_base_model() if hasattr(network, "get_base_model") else network
    kinds = getattr(plain.config.get_text_config(), "layer_types", None) or ()
    return bool(
        plain.device.type == "cpu"
        and os.environ.get(SWITCH) != "0"
        and set(kinds) <= {"full_attention", "sliding_attention"}
        and not getattr(plain, "_is_stateful", False)
        and plain._supports_attention_backend
        and plain._supports_sdpa
        and "logits_to_keep" in inspect.signature(type(plain).forward).parameters
    )


def generate(network: Any, samplers: Sequence[SamplerState]) -> None:
    while samplers := [sampler for sampler in samplers if sampler.tokens_left]:
        _advance(network, samplers)


def read(network: Any, transcripts: Sequence[Transcript]) -> tuple[torch.Tensor, torch.Tensor]:
    """The logits and the last hidden state before each written token."""
    spans: list[Span] = []
    places: dict[int, list[int]] = {}
    last: list[int] = []
    for index in sorted(range(len(transcripts)), key=lambda index: transcripts[index].ids):
        spans.append(_span_of(transcripts[index].ids[:-1], [spans[-1].row if spans else None]))
        start = last[-1] + 1 if last else 0
        places[index] = last = [*last[: spans[-1].shared], *range(start, start + spans[-1].length)]
    wanted = [places[i][at - 1] for i, each in enumerate(transcripts) for at in each.written]
    output = _read(network, spans, wanted, output_hidden_states=True)
    return output.logits[0], output.hidden_states[-1][0, wanted]


def _advance(network: Any, samplers: Sequence[SamplerState]) -> None:
    """A pass costs little more for several tokens than for one, so it also checks a guess at the
    next few. Each is still chosen from its own logits, so a guess changes only the time taken."""
    most = min(MOST_GUESSES, max(FEWEST_GUESSES, GUESSES_IN_A_PASS // len(samplers)))
    plans: list[tuple[SamplerState, list[int], Span]] = []
    # In order, each row stands beside the one that shares most of its start.
    for sampler in sorted(samplers, key=lambda each: each.prompt + each.ids):
        known = sampler.prompt + sampler.ids
        guess = list(takewhile(lambda token: token not in sampler.ends, _guess(known, most)))  # noqa: B023
        guess = guess[: sampler.tokens_left - 1]
        pasts = [sampler.kv_cache, plans[-1][2].row if plans else None]
        span = _span_of(known + guess, pasts, least_new=len(guess) + 1)
        plans.append((sampler, guess, span))
    for part in _passes(plans):
        ends = accumulate(span.length for *_, span in part)
        counts = [len(guess) + 1 for _, guess, _ in part]
        wanted = [at for end, n in zip(ends, counts, strict=True) for at in range(end - n, end)]
        logits = _read(network, [span for *_, span in part], wanted).logits[0]
        for (sampler, guess, span), rows in zip(part, logits.split(counts), strict=True):
            sampler.kv_cache = span.row
            for row, guessed in zip(rows, [*guess, None], strict=True):
                if sampler.sample(row) != guessed:
                    break


def _guess(ids: list[int], count: int) -> list[int]:
    """What followed the last time that the conversation ran as it does now."""
    text = "".join(map(chr, ids))
    for length in MATCH_LENGTHS:
        if (found := text.rfind(text[-length:], 0, -1)) >= 0:
            return ids[found + length : found + length + count]
    return []


def _passes(
    plans: Sequence[tuple[SamplerState, list[int], Span]],
) -> Iterator[Sequence[tuple[SamplerState, list[int], Span]]]:
    start = tokens = 0
    for end, (*_, span) in enumerate(plans, 1):
        tokens += span.length
        if tokens >= PASS_TOKENS or end == len(plans):
            yield plans[start:end]
            start, tokens = end, 0


def _span_of(ids: list[int], pasts: Sequence[KVCache | None], least_new: int = 1) -> Span:
    """A row, on whichever of `pasts` shares most of its start."""
    head = ids[: len(ids) - least_new]
    spans = (Span(KVCache(ids), past, _shared(head, past.ids) if past else 0) for past in pasts)
    return max(spans, key=lambda span: span.shared)


def _read(network: Any, spans: Sequence[Span], wanted: Sequence[int], **more: Any) -> Any:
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
    parts = (tensor.to(value.dtype).split(lengths, dim=2) for tensor in (query, key, value))
    for span, queries, keys, values in zip(spans, *parts, strict=True):
        if span.past and span.shared:
            old_keys, old_values = span.past.layers[layer]
            keys = torch.cat([old_keys[:, :, : span.shared], keys], dim=2)
            values = torch.cat([old_values[:, :, : span.shared], values], dim=2)
        span.row.layers[layer], mask = (keys, values), None
        if span.shared or sliding_window:
            mask = torch.ones(span.length, keys.shape[2], dtype=torch.bool).tril(span.shared)
            mask = mask.triu(span.shared - sliding_window + 1) if sliding_window else mask
        outputs.append(
            scaled_dot_product_attention(
                queries, keys, values, mask, is_causal=mask is None, scale=scaling, enable_gqa=True
            )
        )
    return torch.cat(outputs, dim=2).transpose(1, 2), None


AttentionInterface.register(IMPLEMENTATION, _attend)
