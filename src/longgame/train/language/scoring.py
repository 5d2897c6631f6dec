"""What a network makes of the tokens that a model wrote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch

from longgame.agents.language.packing import Span, can_pack, read_packed, span_of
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
        logits, features = (_packed if can_pack(network) else _singly)(network, transcripts)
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


def _packed(network: Any, transcripts: Sequence[Transcript]) -> tuple[torch.Tensor, torch.Tensor]:
    spans: list[Span] = []
    places: dict[int, list[int]] = {}
    last: list[int] = []
    for index in sorted(range(len(transcripts)), key=lambda index: transcripts[index].ids):
        spans.append(span_of(transcripts[index].ids[:-1], [spans[-1].row if spans else None]))
        start = last[-1] + 1 if last else 0
        places[index] = last = [*last[: spans[-1].shared], *range(start, start + spans[-1].length)]
    wanted = [places[i][at - 1] for i, each in enumerate(transcripts) for at in each.written]
    output = read_packed(network, spans, wanted, output_hidden_states=True)
    return output.logits[0], output.hidden_states[-1][0, wanted]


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
    if can_pack(network):
        return ([row for rows in part for row in rows] for part in in_parts(episodes, size))
    return in_parts([row for rows in episodes for row in rows], size)


def in_parts(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
