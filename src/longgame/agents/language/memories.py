"""Attention's keys and values, kept from turn to turn of a talk."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Any

import torch
from torch.nn.functional import pad
from transformers import DynamicCache

Layer = tuple[torch.Tensor, torch.Tensor]
"""Keys and values, each by batch, head, token and feature."""


@dataclass(frozen=True)
class Memory:
    ids: list[int]
    layers: list[Layer]


def can_remember(network: Any) -> bool:
    """A recurrent layer's state cannot be cut back or padded, so such a model reads all anew."""
    plain = network.get_base_model() if hasattr(network, "get_base_model") else network
    kinds = getattr(plain.config.get_text_config(), "layer_types", None) or ()
    return (
        set(kinds) <= {"full_attention", "sliding_attention"}
        and not getattr(plain, "_is_stateful", False)
        and {"past_key_values", "logits_to_keep"}
        <= set(inspect.signature(plain.forward).parameters)
    )


def extend(network: Any, known: Memory | None, ids: list[int]) -> Memory:
    """The memory of `ids`. Whatever start they share with `known` is not read again."""
    shared = sum(takewhile(bool, map(eq, known.ids, ids[:-1]))) if known else 0
    kept = known.layers if known and shared else []
    cache = _cache([(keys[:, :, :shared], values[:, :, :shared]) for keys, values in kept])
    rest = torch.tensor([ids[shared:]], device=network.device)
    network(input_ids=rest, past_key_values=cache, use_cache=True, logits_to_keep=1)
    return Memory(ids, [(layer.keys, layer.values) for layer in cache.layers])


def side_by_side(memories: Sequence[Memory]) -> Any:
    """One cache for a batch, padded on the left."""
    width = max(len(memory.ids) for memory in memories)

    def joined(parts: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.cat([pad(part, (0, 0, width - part.shape[2], 0)) for part in parts])

    by_layer = zip(*(memory.layers for memory in memories), strict=True)
    return _cache([(joined([k for k, _ in row]), joined([v for _, v in row])) for row in by_layer])


def _cache(layers: Sequence[Layer]) -> Any:
    cache = DynamicCache()
    for index, (keys, values) in enumerate(layers):
        cache.update(keys, values, index)
    return cache
