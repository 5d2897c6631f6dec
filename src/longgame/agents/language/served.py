"""A model behind an OpenAI-compatible server."""

import asyncio
import logging
import re
import time
from collections.abc import Sequence

from longgame.agents.language.completions import Completion, completion_in
from longgame.agents.language.context import has_dropped, may_be_cut
from longgame.agents.language.endpoint import BAD_REQUEST, KEY_REFUSED, NOT_FOUND, Endpoint
from longgame.agents.language.keys import Key
from longgame.agents.language.models import Answer, Model, Prompt, Reply, TooLong
from longgame.agents.language.prices import cost_of
from longgame.agents.language.settings import ServedSettings
from longgame.agents.language.transport import NoAnswerError, Response, wait_for
from longgame.core import AgentError, UsageError
from longgame.core.agent import Lost

LONGEST_HISTORY = 32_768
"""Every call pays for its whole history, and a fresh start loses only the model's own words."""

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|maximum model length"
    r"|input token count|request too large",
    re.I,
)
_CURE = "In Ollama, raise OLLAMA_CONTEXT_LENGTH."


class ServedModel(Model):
    """Making one tries it, so that a wrong address, key, name or setting fails at once."""

    def __init__(self, name: str, url: str, key: Key, settings: ServedSettings) -> None:
        self._endpoint = endpoint = Endpoint(name, url, key, settings)
        self._has_played = self._has_warned = False
        self._places = asyncio.Semaphore(settings.concurrency)
        try:
            wait_for(endpoint.try_out())
        except NoAnswerError as error:
            raise UsageError(
                f"No model server answers at {url}: {error}. Check the URL, and that it is running."
            ) from None
        history = settings.history
        if endpoint.context and "history" not in settings.model_fields_set:
            history = min(max(0, endpoint.context - endpoint.budget), LONGEST_HISTORY)
        self.served_as = endpoint.served_as
        self.settings = settings.model_copy(
            update={"max_tokens": endpoint.budget, "history": history}
        )
        """With the defaults that follow from the model's context."""

    def complete(self, prompts: Sequence[Prompt]) -> list[Answer]:
        async def all_at_once() -> list[Answer]:
            return await asyncio.gather(*map(self._complete, prompts))

        return wait_for(all_at_once())

    async def _complete(self, prompt: Prompt) -> Answer:
        async with self._places:
            try:
                return await self._answer(prompt, self._endpoint.budget)
            except NoAnswerError as error:
                return Lost(f"{self._endpoint.url} did not answer: {error}.")

    async def _answer(self, prompt: Prompt, tokens: int) -> Answer:
        endpoint, started = self._endpoint, time.perf_counter()
        response = await endpoint.chat(prompt.messages, tokens, prompt.seed, prompt.schema)
        latency = 1000 * (time.perf_counter() - started)
        if (completion := completion_in(response)) is None:
            failure, is_fresh = self._failure(response), len(prompt.messages) == 1
            if isinstance(failure, TooLong) and is_fresh and (fewer := endpoint.fewer_than(tokens)):
                # vLLM wants room for the longest reply, however short the real one would be.
                return await self._answer(prompt, fewer)
            return failure
        self._has_played = True
        if setting := endpoint.ignored_in(completion):
            raise AgentError(endpoint.ignores(setting))
        usage, names = completion.usage, [completion.model or endpoint.name, endpoint.name]
        cost = cost_of(usage, names, endpoint.url, self.settings)
        if await self._was_cut(prompt, completion):
            if not self._has_warned and len(prompt.messages) > 1:
                self._has_warned = True
                logging.getLogger(__name__).warning(
                    f"The server at {endpoint.url} drops the start of a conversation that passes "
                    f"its context. Each such turn is asked again from a fresh start. {_CURE}"
                )
            return TooLong(f"The server read only {usage.prompt_tokens:,} tokens. {_CURE}", cost)
        # Past its context a server stops, or writes on without the start of the prompt.
        used = (usage.prompt_tokens or 0) + (usage.completion_tokens or 0)
        is_full = endpoint.context is not None and used >= endpoint.context
        if is_full and len(prompt.messages) > 1:
            return TooLong("The history left no room for the reply.", cost)
        return Reply(
            completion.text(self.settings.tools),
            completion.is_cut_off or is_full,
            latency,
            usage.prompt_tokens,
            usage.written,
            usage.reasoning,
            usage.cached,
            cost,
            completion.model or None,
            completion.is_refusal,
        )

    async def _was_cut(self, prompt: Prompt, completion: Completion) -> bool:
        counted, endpoint = completion.usage.prompt_tokens, self._endpoint
        if not counted or counted == endpoint.trial_tokens:
            return False
        if has_dropped(prompt.messages, counted, prompt.counted_before):
            return True
        is_suspect = may_be_cut(counted, None if self.settings.context else endpoint.context)
        return is_suspect and not await endpoint.counts_more(prompt.messages, counted)

    def _failure(self, response: Response) -> TooLong | Lost:
        url, status = self._endpoint.url, response.status
        if response.was_filtered:
            return Lost(f"The content filter at {url} blocked the turn: {response.complaint}.")
        if status in (*KEY_REFUSED, *NOT_FOUND) or response.is_out_of_credit:
            raise AgentError(self._endpoint.diagnosis(response))
        if status != 429 and _TOO_LONG.search(response.text):
            return TooLong(f"The server said: {response.complaint}.")
        if status in BAD_REQUEST and not self._has_played:
            # The trial was too small to show a fault in `max_tokens` or in the game's schema.
            raise AgentError(self._endpoint.diagnosis(response))
        return Lost(f"{url} gave no completion: {response.complaint}.")
