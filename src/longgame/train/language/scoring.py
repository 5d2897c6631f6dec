"""What a network makes of the tokens that a model wrote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch

from longgame.agents.language import cpu
from longgame.agents.language.transcripts import Transcript

T = TypeVar("T")


@dataclass(frozen=True)
class Scores:
    """Each has a value for every written token, transcript after transcript."""

    logprobs: torch.Tensor
    entropies: torch.Tensor
    features: torch.Tensor
    """The last hidden state, before the token was chosen."""


def score(network: Any, transcripts: Sequence[Transcript], temperature: float = 1.0) -> Scores:
    """Logits are taken only where the model wrote, and on a CPU a shared start is read once."""
    dtype = network.get_input_embeddings().weight.dtype
    with torch.autocast(network.device.type, dtype, enabled=dtype != torch.float32):
        logits, features = (cpu.read if cpu.serves(network) else _singly)(network, transcripts)
    tokens = [each.ids[at] for each in transcripts for at in each.written]
    everything = (logits.float() / temperature).log_softmax(-1)
    logprobs = everything.gather(1, torch.tensor(tokens, device=logits.device)[:, None])[:, 0]
    with torch.no_grad():
        entropies = -(everything.exp() * everything).sum(-1)
    return Scores(logprobs, entropies, features.detach().float())


def divergence(logprobs: torch.Tensor, reference: torch.Tensor) -> torch.Tensor:
    """Schulman's estimate of the KL divergence at each sampled token. It is never negative."""
    difference = reference - logprobs
    return difference.exp() - difference - 1


def _singly(network: Any, transcripts: Sequence[Transcript]) -> tuple[torch.Tensor, torch.Tensor]:
    logits, features = [], []
    for transcript in transcripts:
        wanted = torch.tensor(transcript.written, device=network.device) - 1
        output = network(
            input_ids=torch.tensor([transcript.ids[:-1]], device=network.device),
            logits_to_keep=wanted,
            use_cache=False,
            output_hidden_states=True,
        )
        logits.append(output.logits[0])
        features.append(output.hidden_states[-1][0, wanted])
    return torch.cat(logits), torch.cat(features)


def passes(
    network: Any, episodes: Sequence[Sequence[Transcript]], size: int
) -> Iterator[Sequence[Transcript]]:
    """The rows of `size` episodes at a time. Where they cannot share their starts, `size` rows."""
    if cpu.serves(network):
        return ([row for rows in part for row in rows] for part in in_parts(episodes, size))
    return in_parts([row for rows in episodes for row in rows], size)


def in_parts(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
