"""Writing many replies at once, token by token."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, takewhile
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessorList, TopPLogitsWarper

from longgame.agents.language.packing import Memory, Span, can_pack, read_packed, span_of
from longgame.agents.language.settings import LocalSettings

PASS_TOKENS = 1024
"""New tokens in one pass, at which its tensors still fit a CPU's cache."""
GUESSES_IN_A_PASS, FEWEST_GUESSES, MOST_GUESSES = 40, 3, 10
MATCH_LENGTHS = (8, 4, 2, 1)


@dataclass(eq=False)
class Writer:
    """One reply. It has a seed of its own, so it does not depend on the others in its batch."""

    prompt: list[int]
    seed: int
    settings: LocalSettings
    ends: Collection[int]
    memory: Memory | None = None
    ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._generator = torch.Generator().manual_seed(self.seed)

    @property
    def has_ended(self) -> bool:
        return bool(self.ids) and self.ids[-1] in self.ends

    @property
    def room(self) -> int:
        return 0 if self.has_ended else self.settings.reply_tokens - len(self.ids)

    def write(self, logits: torch.Tensor) -> int:
        """Choose the next token. With Gumbel noise added, the greedy choice is a sample."""
        scores: Any = logits.float().cpu()
        if self.settings.temperature:
            scores = scores / self.settings.temperature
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


def write_replies(network: Any, writers: Sequence[Writer]) -> None:
    if not can_pack(network):
        _write_padded(network, writers)
        return
    while writers := [writer for writer in writers if writer.room]:
        _write_packed(network, writers)


def _write_packed(network: Any, writers: Sequence[Writer]) -> None:
    """A pass costs little more for several tokens than for one, so it also checks a guess at the
    next few. Each is still chosen from its own logits, so a guess changes only the time taken."""
    most = min(MOST_GUESSES, max(FEWEST_GUESSES, GUESSES_IN_A_PASS // len(writers)))
    plans: list[tuple[Writer, list[int], Span]] = []
    # In order, each row stands beside the one that shares most of its start.
    for writer in sorted(writers, key=lambda each: each.prompt + each.ids):
        known = writer.prompt + writer.ids
        guess = list(takewhile(lambda token: token not in writer.ends, _guess(known, most)))  # noqa: B023
        guess = guess[: writer.room - 1]
        pasts = [writer.memory, plans[-1][2].row if plans else None]
        span = span_of(known + guess, pasts, least_new=len(guess) + 1)
        is_own = span.past is not None and span.past is writer.memory
        plans.append((writer, guess, replace(span, replaces_past=is_own)))
    for part in _passes(plans):
        ends = accumulate(span.length for *_, span in part)
        counts = [len(guess) + 1 for _, guess, _ in part]
        wanted = [at for end, n in zip(ends, counts, strict=True) for at in range(end - n, end)]
        logits = read_packed(network, [span for *_, span in part], wanted).logits[0]
        for (writer, guess, span), rows in zip(part, logits.split(counts), strict=True):
            writer.memory = span.row
            for row, guessed in zip(rows, [*guess, None], strict=True):
                if writer.write(row) != guessed:
                    break


def _guess(ids: list[int], count: int) -> list[int]:
    """What followed the last time that the talk ran as it does now."""
    text = "".join(map(chr, ids))
    for length in MATCH_LENGTHS:
        if (found := text.rfind(text[-length:], 0, -1)) >= 0:
            return ids[found + length : found + length + count]
    return []


def _passes(
    plans: Sequence[tuple[Writer, list[int], Span]],
) -> Iterator[Sequence[tuple[Writer, list[int], Span]]]:
    start = tokens = 0
    for end, (*_, span) in enumerate(plans, 1):
        tokens += span.length
        if tokens >= PASS_TOKENS or end == len(plans):
            yield plans[start:end]
            start, tokens = end, 0


def _write_padded(network: Any, writers: Sequence[Writer]) -> None:
    width, ends = max(len(writer.prompt) for writer in writers), sorted(writers[0].ends)
    pad = ends[0] if ends else 0
    ids = [[pad] * (width - len(each.prompt)) + each.prompt for each in writers]
    mask = [[0] * (width - len(each.prompt)) + [1] * len(each.prompt) for each in writers]

    def choose(_: Any, scores: Any) -> Any:
        chosen = torch.full_like(scores, -torch.inf)
        for index, (writer, row) in enumerate(zip(writers, scores.cpu(), strict=True)):
            chosen[index, writer.write(row) if writer.room else pad] = 0
        return chosen

    network.generate(
        input_ids=torch.tensor(ids, device=network.device),
        attention_mask=torch.tensor(mask, device=network.device),
        generation_config=GenerationConfig(
            max_new_tokens=writers[0].settings.reply_tokens,
            do_sample=False,
            use_cache=True,
            eos_token_id=ends or None,
            pad_token_id=pad,
        ),
        logits_processor=LogitsProcessorList([choose]),
    )
