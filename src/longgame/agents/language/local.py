"""A model in this process. It reads only what is new in a conversation, and answers in batches."""

import time
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import torch

from longgame.agents.language import cpu
from longgame.agents.language.models import Answer, Prompt, Reply, TooLong
from longgame.agents.language.sampling import SamplerState, generate
from longgame.agents.language.settings import LocalSettings
from longgame.agents.language.transcripts import ChatFormat, Transcript
from longgame.agents.language.weights import Weights
from longgame.core import AgentError, Sitting


class LocalModel:
    def __init__(self, weights: Weights, settings: LocalSettings) -> None:
        self._weights, self._settings = weights, settings
        self.format = ChatFormat(weights.tokenizer, weights.end_ids, settings.template_arguments)
        self.transcripts: WeakKeyDictionary[Sitting, list[Transcript]] = WeakKeyDictionary()
        """With `keep_tokens`: one for each time that a conversation has started afresh."""
        self._kv_caches: WeakKeyDictionary[Sitting, object] = WeakKeyDictionary()

    def complete(self, prompts: Sequence[Prompt]) -> list[Answer]:
        width, answers = self._settings.concurrency, list[Answer]()
        try:
            with self._weights.lock, torch.inference_mode():
                for start in range(0, len(prompts), width):
                    answers += self._complete_batch(prompts[start : start + width])
        except torch.OutOfMemoryError:
            raise AgentError("The model ran out of memory. Lower its concurrency.") from None
        return answers

    def release(self, sitting: Sitting) -> None:
        # Whoever still held the episode would otherwise keep a later one from having a cache.
        self._kv_caches.pop(sitting, None)

    def ids_of(self, prompt: Prompt) -> list[int]:
        if len(prompt.messages) > 1 and (earlier := self.transcripts.get(prompt.sitting)):
            return self.format.continued(earlier[-1].ids, prompt.messages[-1])
        return self.format.prompt(prompt.messages)

    def note(
        self, prompt: Prompt, ids: list[int], reply: list[int], logprobs: Sequence[float] = ()
    ) -> None:
        transcripts = self.transcripts.setdefault(prompt.sitting, [])
        if len(prompt.messages) == 1 or not transcripts:
            transcripts.append(Transcript())
        transcripts[-1].add(ids, reply, logprobs)

    def _complete_batch(self, prompts: Sequence[Prompt]) -> list[Answer]:
        started, context, settings = time.perf_counter(), self._weights.context, self._settings
        samplers = {}
        for index, prompt in enumerate(prompts):
            ids, kv_cache = self.ids_of(prompt), self._kv_caches.pop(prompt.sitting, None)
            if context is None or len(ids) + settings.reply_tokens <= context:
                samplers[index] = SamplerState(
                    ids, prompt.seed, settings, self.format.ends, kv_cache
                )
        if samplers:
            network = self._weights.network
            (cpu.generate if cpu.serves(network) else generate)(network, [*samplers.values()])
        latency = 1000 * (time.perf_counter() - started)
        answers: list[Answer] = [TooLong(f"It holds {context} tokens.")] * len(prompts)
        for index, sampler in samplers.items():
            if sampler.kv_cache and len(self._kv_caches) < settings.concurrency:
                self._kv_caches[prompts[index].sitting] = sampler.kv_cache
            if settings.keep_tokens:
                self.note(prompts[index], sampler.prompt, sampler.ids, sampler.logprobs)
            text, counts = self.format.text_of(sampler.ids), (len(sampler.prompt), len(sampler.ids))
            answers[index] = Reply(text, not sampler.has_ended, latency, *counts)
        return answers
