"""A model in this process. It reads only what is new in each talk, and answers many at once."""

import time
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import torch

from longgame.agents.language.decoding import Writer, write_replies
from longgame.agents.language.models import Answer, Prompt, Reply, TooLong
from longgame.agents.language.packing import Memory
from longgame.agents.language.settings import LocalSettings
from longgame.agents.language.transcripts import ChatFormat, Transcript
from longgame.agents.language.weights import Weights
from longgame.core import AgentError, Sitting


class LocalModel:
    def __init__(self, weights: Weights, settings: LocalSettings) -> None:
        self._weights, self._settings = weights, settings
        self.format = ChatFormat(weights.tokenizer, weights.end_ids, settings.template_arguments)
        self.transcripts: WeakKeyDictionary[Sitting, list[Transcript]] = WeakKeyDictionary()
        """With `keep_tokens`: one for each time that a sitting's talk has started afresh."""
        self._memories: WeakKeyDictionary[Sitting, Memory] = WeakKeyDictionary()

    def complete(self, prompts: Sequence[Prompt]) -> list[Answer]:
        width, answers = self._settings.concurrency, list[Answer]()
        try:
            with self._weights.lock, torch.inference_mode():
                for start in range(0, len(prompts), width):
                    answers += self._complete_batch(prompts[start : start + width])
        except torch.OutOfMemoryError:
            raise AgentError("The model ran out of memory. Lower its concurrency.") from None
        return answers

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
        writers = {}
        for index, prompt in enumerate(prompts):
            ids, memory = self.ids_of(prompt), self._memories.pop(prompt.sitting, None)
            if context is None or len(ids) + settings.reply_tokens <= context:
                writers[index] = Writer(ids, prompt.seed, settings, self.format.ends, memory)
        if writers:
            write_replies(self._weights.network, list(writers.values()))
        latency = 1000 * (time.perf_counter() - started)
        answers: list[Answer] = [TooLong(f"It holds {context} tokens.")] * len(prompts)
        for index, writer in writers.items():
            if writer.memory and len(self._memories) < settings.concurrency:
                self._memories[prompts[index].sitting] = writer.memory
            if settings.keep_tokens:
                self.note(prompts[index], writer.prompt, writer.ids, writer.logprobs)
            text, counts = self.format.text_of(writer.ids), (len(writer.prompt), len(writer.ids))
            answers[index] = Reply(text, not writer.has_ended, latency, *counts)
        return answers
