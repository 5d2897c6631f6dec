"""Generating many replies at once, token by token."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, takewhile
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessorList, TopKLogitsWarper, TopPLogitsWarper

from longgame.agents.language.packing import KVCache, Span, can_pack, read_packed, span_of
from longgame.agents.language.settings import LocalSettings

PASS_TOKENS = 1024
"""New tokens in one pass, at which its tensors still fit a CPU's cache."""
GUESSES_IN_A_PASS, FEWEST_GUESSES, MOST_GUESSES = 40, 3, 10
MATCH_LENGTHS = (8, 4, 2, 1)


@dataclass(eq=False)
class SamplerState:
    """One reply. It has a seed of its own, so it does not depend on the others in its batch."""

    prompt: list[int]
    seed: int
    settings: LocalSettings
    ends: Collection[int]
    kv_cache: KVCache | None = None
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
    if not can_pack(network):
        _generate_padded(network, samplers)
        return
    while samplers := [sampler for sampler in samplers if sampler.tokens_left]:
        _generate_packed(network, samplers)


def _generate_packed(network: Any, samplers: Sequence[SamplerState]) -> None:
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
        span = span_of(known + guess, pasts, least_new=len(guess) + 1)
        is_own = span.past is not None and span.past is sampler.kv_cache
        plans.append((sampler, guess, replace(span, replaces_past=is_own)))
    for part in _passes(plans):
        ends = accumulate(span.length for *_, span in part)
        counts = [len(guess) + 1 for _, guess, _ in part]
        wanted = [at for end, n in zip(ends, counts, strict=True) for at in range(end - n, end)]
        logits = read_packed(network, [span for *_, span in part], wanted).logits[0]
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


def _generate_padded(network: Any, samplers: Sequence[SamplerState]) -> None:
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
