"""Generating many replies at once, token by token."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessorList, TopKLogitsWarper, TopPLogitsWarper

from longgame.agents.language.settings import LocalSettings


@dataclass(eq=False)
class SamplerState:
    """One reply. It has a seed of its own, so it does not depend on the others in its batch."""

    prompt: list[int]
    seed: int
    settings: LocalSettings
    ends: Collection[int]
    kv_cache: Any = None
    """What a runtime keeps of a conversation, from one reply to the next."""
    ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._generator = torch.Generator().manual_seed(self.seed)

    @property
    def has_ended(self) -> bool:
        return bool(self.ids) and self.ids[-1] in self.ends

    @property
    def tokens_left(self) -> int:
        return 0 if self.has_ended else self.settings.reply_tokens - len(self.ids)

    def sample(self, logits: torch.Tensor) -> int:
        """Choose the next token. With Gumbel noise added, the greedy choice is a sample."""
        scores: Any = logits.float().cpu()
        if self.settings.temperature:
            scores = scores / self.settings.temperature
            if self.settings.top_k:
                scores = TopKLogitsWarper(self.settings.top_k)(None, scores[None])[0]
            if self.settings.top_p:
                scores = TopPLogitsWarper(self.settings.top_p)(None, scores[None])[0]
            draws = torch.rand(len(scores), generator=self._generator)
            token = int((scores - draws.log_().neg_().log_()).argmax())
            self.logprobs.append(float(scores[token] - scores.logsumexp(0)))
        else:
            token = int(scores.argmax())
            self.logprobs.append(0.0)
        self.ids.append(token)
        return token


def generate(network: Any, samplers: Sequence[SamplerState]) -> None:
    """As one padded batch, by the library's own loop."""
    width, ends = max(len(sampler.prompt) for sampler in samplers), sorted(samplers[0].ends)
    pad = ends[0] if ends else 0
    ids = [[pad] * (width - len(each.prompt)) + each.prompt for each in samplers]
    mask = [[0] * (width - len(each.prompt)) + [1] * len(each.prompt) for each in samplers]

    def choose(_: Any, scores: Any) -> Any:
        chosen = torch.full_like(scores, -torch.inf)
        for index, (sampler, row) in enumerate(zip(samplers, scores.cpu(), strict=True)):
            chosen[index, sampler.sample(row) if sampler.tokens_left else pad] = 0
        return chosen

    network.generate(
        input_ids=torch.tensor(ids, device=network.device),
        attention_mask=torch.tensor(mask, device=network.device),
        generation_config=GenerationConfig(
            max_new_tokens=samplers[0].settings.reply_tokens,
            do_sample=False,
            use_cache=True,
            eos_token_id=ends or None,
            pad_token_id=pad,
        ),
        logits_processor=LogitsProcessorList([choose]),
    )
