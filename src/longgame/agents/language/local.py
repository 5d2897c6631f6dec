"""A model in this process. It reads only what is new in each talk, and answers many at once."""

import time
from collections.abc import Sequence
from itertools import takewhile
from typing import Any
from weakref import WeakKeyDictionary

import torch
from transformers import GenerationConfig, LogitsProcessorList, TopPLogitsWarper

from longgame.agents.language import memories
from longgame.agents.language.memories import Memory
from longgame.agents.language.models import Answer, Message, Prompt, Reply, TooLong
from longgame.agents.language.settings import LocalSettings
from longgame.agents.language.weights import Weights
from longgame.core import AgentError, Sitting


class LocalModel:
    def __init__(self, weights: Weights, settings: LocalSettings) -> None:
        self._weights, self._settings = weights, settings
        self._memories: WeakKeyDictionary[Sitting, Memory] = WeakKeyDictionary()
        self._can_remember = memories.can_remember(weights.network)

    def complete(self, prompts: Sequence[Prompt]) -> list[Answer]:
        width, answers = self._settings.concurrency, list[Answer]()
        try:
            with self._weights.lock, torch.inference_mode():
                for start in range(0, len(prompts), width):
                    answers += self._complete_batch(prompts[start : start + width])
        except torch.OutOfMemoryError:
            raise AgentError("The model ran out of memory. Lower its concurrency.") from None
        return answers

    def token_ids(self, messages: Sequence[Message]) -> list[int]:
        tokenizer = self._weights.tokenizer
        if tokenizer.chat_template is None:
            lines = (f"{'> ' * (m['role'] == 'assistant')}{m['content']}\n" for m in messages)
            return list(tokenizer("".join(lines) + ">", verbose=False).input_ids)
        text = tokenizer.apply_chat_template(
            messages,
            add_generation_prompt=True,
            tokenize=False,
            **self._settings.template_arguments,
        )
        return list(tokenizer(text, add_special_tokens=False, verbose=False).input_ids)

    def _complete_batch(self, prompts: Sequence[Prompt]) -> list[Answer]:
        started, context = time.perf_counter(), self._weights.context
        rows = [self.token_ids(prompt.messages) for prompt in prompts]
        fitting = [
            index
            for index, row in enumerate(rows)
            if context is None or len(row) + self._settings.reply_tokens <= context
        ]
        answers: list[Answer] = [TooLong(f"It holds {context} tokens.")] * len(prompts)
        if fitting:
            written = self._generate([prompts[i] for i in fitting], [rows[i] for i in fitting])
            latency = 1000 * (time.perf_counter() - started)
            for index, ids in zip(fitting, written, strict=True):
                answers[index] = self._reply(ids, len(rows[index]), latency)
        return answers

    def _generate(self, prompts: Sequence[Prompt], rows: Sequence[list[int]]) -> list[list[int]]:
        network, ends = self._weights.network, self._weights.end_ids
        width, pad = max(map(len, rows)), next(iter(ends), 0)
        ids = [[pad] * (width - len(row)) + row for row in rows]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        cache, tokenizer = None, self._weights.tokenizer
        if self._can_remember:
            cache = memories.side_by_side(list(map(self._read, prompts, rows)))
        config = GenerationConfig(
            max_new_tokens=self._settings.reply_tokens,
            do_sample=False,
            eos_token_id=ends or None,
            pad_token_id=pad,
            stop_strings=["\n"] if tokenizer.chat_template is None else None,
        )
        sampler = _Sampler(self._settings, [prompt.seed for prompt in prompts])
        output = network.generate(
            input_ids=torch.tensor(ids, device=network.device),
            attention_mask=torch.tensor(mask, device=network.device),
            generation_config=config,
            logits_processor=LogitsProcessorList([sampler] if self._settings.temperature else []),
            cache=cache,
            tokenizer=tokenizer,
        )
        written: list[list[int]] = output[:, width:].tolist()
        return written

    def _read(self, prompt: Prompt, row: list[int]) -> Memory:
        """Prompts are read one by one, so that a short turn is not padded to a long one."""
        known = self._memories.pop(prompt.sitting, None)
        memory = memories.extend(self._weights.network, known, row[:-1])
        if len(self._memories) < self._settings.concurrency:
            self._memories[prompt.sitting] = memory
        return memory

    def _reply(self, ids: list[int], prompt_tokens: int, latency: float) -> Reply:
        tokenizer = self._weights.tokenizer
        words = list(takewhile(lambda each: each not in self._weights.end_ids, ids))
        text, has_ended = tokenizer.decode(words, skip_special_tokens=True), len(words) < len(ids)
        count = len(words) + has_ended
        if tokenizer.chat_template is None and "\n" in text:
            text, has_ended = text.partition("\n")[0], True
        return Reply(text, not has_ended, latency, prompt_tokens, count)


class _Sampler:
    """Adds Gumbel noise, after which the greedy choice is a sample. Each row has its own seed, so
    an episode does not depend on the others in its batch."""

    def __init__(self, settings: LocalSettings, seeds: Sequence[int]) -> None:
        self._temperature = settings.temperature
        self._nucleus = TopPLogitsWarper(settings.top_p) if settings.top_p else None
        self._generators = [torch.Generator().manual_seed(seed) for seed in seeds]

    def __call__(self, ids: Any, scores: Any) -> Any:
        scores = scores / self._temperature
        if self._nucleus:
            scores = self._nucleus(ids, scores)
        size = scores.shape[1]
        waits = [torch.empty(size).exponential_(generator=each) for each in self._generators]
        return scores - torch.stack(waits).log().to(scores.device)
