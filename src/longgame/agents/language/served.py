"""A model behind an OpenAI-compatible server."""

import asyncio
import re
import time
from collections.abc import Sequence

from pydantic import ValidationError

from longgame.agents.language.completions import Completion
from longgame.agents.language.models import Answer, Message, Prompt, Reply, TooLong
from longgame.agents.language.prices import cost_of
from longgame.agents.language.replies import without_thinking
from longgame.agents.language.schemas import spelled_out
from longgame.agents.language.settings import ServedSettings
from longgame.agents.language.transport import NoAnswerError, Response, Transport, wait_for
from longgame.core import AgentError, UsageError
from longgame.core.agent import Lost
from longgame.core.episode import Json
from longgame.core.errors import quote, unknown_name

LISTING_SECONDS = 10.0
TRIAL_TOKENS = 16

_TOO_LONG = re.compile(r"context[ _](length|size|window)|(prompt|input) is too long", re.I)
_TRIAL_SCHEMA = {
    "type": "object",
    "properties": {"move": {"enum": ["ok"]}},
    "required": ["move"],
}
_BAD_REQUEST = (400, 422)
_KEY_REFUSED = (401, 403)
_NOT_FOUND = (404, 405)


def _completion_in(response: Response) -> Completion | None:
    try:
        completion = Completion.model_validate(response.data)
    except ValidationError:
        return None
    is_aborted = completion.choices[0].finish_reason in ("error", "abort")
    return completion if response.status == 200 and not is_aborted else None


class ServedModel:
    """Making one tries it, so that a wrong address, key, name or setting fails at once."""

    def __init__(self, name: str, url: str, key: str, settings: ServedSettings) -> None:
        self._name, self._url, self._settings = name, url, settings
        self._has_played = False
        self._has_key, self._transport = bool(key), Transport(url, key)
        self._places = asyncio.Semaphore(settings.concurrency)
        self._limit_field = "max_tokens"
        try:
            wait_for(self._try_out())
        except NoAnswerError as error:
            raise UsageError(
                f"No model server answers at {url}: {error}. Check the URL, and that it is running."
            ) from None

    def complete(self, prompts: Sequence[Prompt]) -> list[Answer]:
        async def all_at_once() -> list[Answer]:
            return await asyncio.gather(*map(self._complete, prompts))

        return wait_for(all_at_once())

    async def _complete(self, prompt: Prompt) -> Answer:
        async with self._places:
            started = time.perf_counter()
            try:
                response = await self._chat(
                    prompt.messages, self._settings.reply_tokens, prompt.seed, prompt.schema
                )
            except NoAnswerError as error:
                return Lost(f"{self._url} did not answer: {error}.")
        if (completion := _completion_in(response)) is None:
            if response.status in (*_KEY_REFUSED, *_NOT_FOUND):
                raise AgentError(self._diagnosis(response, None))
            if response.status != 429 and _TOO_LONG.search(response.text):
                return TooLong(f"The server said: {response.complaint}.")
            if response.status in _BAD_REQUEST and not self._has_played:
                # The trial was too small to show a fault in `max_tokens` or in the game's schema.
                raise AgentError(self._diagnosis(response, None))
            return Lost(f"{self._url} gave no completion: {response.complaint}.")
        self._has_played = True
        choice, usage = completion.choices[0], completion.usage
        return Reply(
            choice.message.text,
            choice.finish_reason == "length",
            1000 * (time.perf_counter() - started),
            usage.prompt_tokens,
            usage.written,
            usage.reasoning,
            usage.cached,
            cost_of(usage, [completion.model or self._name, self._name], self._url, self._settings),
            completion.model or None,
            bool(choice.message.refusal) or choice.finish_reason == "refusal",
        )

    async def _chat(
        self, messages: Sequence[Message], tokens: int, seed: int, schema: Json | None
    ) -> Response:
        settings, shape = self._settings, {"name": "move", "schema": spelled_out(schema)}
        fields = {
            "model": self._name,
            "messages": messages,
            self._limit_field: tokens,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "seed": None if settings.temperature == 0 else seed,
            "reasoning_effort": settings.reasoning_effort,
            "chat_template_kwargs": settings.template_arguments or None,
            "response_format": schema and {"type": "json_schema", "json_schema": shape},
        }
        body = {key: value for key, value in fields.items() if value is not None}
        route = "/chat/completions"
        return await self._transport.call(route, body, settings.timeout, settings.retries)

    async def _try_out(self) -> None:
        listed = await self._listed_names()
        greeting = [{"role": "user", "content": "Say OK."}]
        schema = _TRIAL_SCHEMA if self._settings.constrained else None
        response = await self._chat(greeting, TRIAL_TOKENS, 0, schema)
        if response.status == 400 and "max_completion_tokens" in response.text:
            # OpenAI's reasoning models take only this name, which other servers ignore.
            self._limit_field = "max_completion_tokens"
            response = await self._chat(greeting, TRIAL_TOKENS, 0, schema)
        if (completion := _completion_in(response)) is None:
            kind = AgentError if response.is_passing_fault else UsageError
            raise kind(self._diagnosis(response, listed))
        self.served_as = completion.model or None
        same_name = re.escape(self._name) + r"(:latest|\.gguf|-[0-9-]{8,10})?"
        if listed == [completion.model] and not re.fullmatch(same_name, listed[0]):
            # llama.cpp answers to any name, and the ladder would credit the wrong model.
            raise UsageError(self._no_such_model(listed))
        text = without_thinking(completion.choices[0].message.text)
        if schema and text and not text.startswith("{"):
            raise UsageError(f"The server at {self._url} ignores schemas. Leave out schema=true.")

    async def _listed_names(self) -> list[str] | None:
        seconds = min(LISTING_SECONDS, self._settings.timeout)
        match (await self._transport.call("/models", None, seconds, 0)).data:
            case {"data": list(models)} if models:
                return [str(model.get("id")) for model in models if isinstance(model, dict)]
        return None

    def _diagnosis(self, response: Response, listed: list[str] | None) -> str:
        server, said = f"The server at {self._url}", f"It said: {response.complaint}."
        variable = self._settings.key_env
        if response.status in _KEY_REFUSED:
            if self._has_key:
                return f"{server} refused the key in {variable}. {said}"
            return f"{server} wants a key. Put it in {variable}. {said}"
        if response.is_passing_fault:
            return f"{server} is failing or too busy. {said}"
        names_it = self._name in response.complaint or "model" in response.complaint.lower()
        if listed and self._name not in listed and (names_it or response.status == 404):
            return self._no_such_model(listed)
        if response.status == 404 and names_it:
            return f"{server} has no model {quote(self._name)}. {said}"
        if response.status < 400 or response.status in _NOT_FOUND:
            return (
                f"The URL {self._url} is not that of an OpenAI-compatible server, "
                f"which usually ends in /v1. {said}"
            )
        return f"{server} refused the model's name or settings. {said}"

    def _no_such_model(self, listed: list[str]) -> str:
        return f"The server at {self._url} lacks that model. " + unknown_name(
            "model", self._name, listed
        )
