"""One model at one server: the form of request that it takes, found by a trial before any play."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from longgame.agents.language.completions import Completion, completion_in
from longgame.agents.language.context import loaded_size, size_in
from longgame.agents.language.keys import Key
from longgame.agents.language.models import Message
from longgame.agents.language.prices import listed_context
from longgame.agents.language.replies import without_thinking
from longgame.agents.language.schemas import response_format
from longgame.agents.language.settings import ServedSettings
from longgame.agents.language.tools import TOOLS
from longgame.agents.language.transport import Response, Transport
from longgame.core import AgentError, UsageError
from longgame.core.episode import Json
from longgame.core.errors import quote, unknown_name

LISTING_SECONDS = 10.0
FEWEST_REPLY_TOKENS = 256
FEWEST_TOOL_TOKENS = 60
"""The tools' descriptions alone are longer."""
BAD_REQUEST = (400, 413, 422)
KEY_REFUSED = (401, 403)
NOT_FOUND = (404, 405)

_GREETING = [{"role": "user", "content": "Say OK."}]
_TRIAL_SCHEMA = {
    "type": "object",
    "properties": {"move": {"type": "string", "enum": ["ok"]}},
    "required": ["move"],
}
_WANTS_KEY = re.compile(r"api[ _-]?key|authoriz|authenticat", re.I)
_TOO_MANY_TOKENS = re.compile(r"max\w*[ _]tokens|output tokens|context|tokens per minute", re.I)


class Endpoint:
    def __init__(self, name: str, url: str, key: Key, settings: ServedSettings) -> None:
        self.name, self.url, self.settings, self._key = name, url, settings, key
        self.served_as: str | None = None
        self.trial_tokens: int | None = None
        self.context, self.budget = settings.context, settings.reply_tokens
        self._transport = Transport(url)
        if key.secret and not key.is_shared:
            self._transport.key = key.released_to(url)
        self._limit_field = "max_tokens"
        self._optional = ["seed", "parallel_tool_calls"]
        """Fields that nobody asked for, and that are left out where they are refused."""
        self._switches = _thinking_switches(settings)
        self._listing: list[Json] = []

    async def chat(
        self,
        messages: Sequence[Message],
        tokens: int,
        seed: int = 0,
        schema: Json | None = None,
        **more: Any,
    ) -> Response:
        settings = self.settings
        optional = {
            "seed": None if settings.temperature == 0 else seed,
            "parallel_tool_calls": False if settings.tools else None,
        }
        fields = {
            "model": self.name,
            "messages": messages,
            self._limit_field: tokens,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "reasoning_effort": settings.reasoning_effort,
            "response_format": schema and response_format(schema),
            "tools": TOOLS if settings.tools else None,
            **{name: optional[name] for name in self._optional},
            **self._switches[0],
            **more,
        }
        body = {key: value for key, value in fields.items() if value is not None}
        url = f"{self.url}/chat/completions"
        return await self._transport.call(url, body, settings.timeout, settings.retries)

    async def counts_more(self, messages: Sequence[Message], counted: int) -> bool:
        """Whether the server counts more than `counted` once the last message is made longer."""
        longer = [*messages[:-1], messages[-1] | {"content": messages[-1]["content"] + " ." * 20}]
        completion = completion_in(await self.chat(longer, 16))
        return not completion or (completion.usage.prompt_tokens or 0) > counted

    async def try_out(self) -> None:
        await self._list_models()
        schema = _TRIAL_SCHEMA if self.settings.constrained else None
        while True:
            response = await self.chat(_GREETING, self.budget, 0, schema)
            if completion := completion_in(response):
                if self.settings.think in (None, completion.has_thought) or not self._switches[1:]:
                    break
                del self._switches[0]
            elif not await self._adapt_to(response):
                kind = AgentError if response.is_passing_fault else UsageError
                raise kind(self.diagnosis(response))
        self.served_as, listed = completion.model or None, self._listed_names
        self.trial_tokens = completion.usage.prompt_tokens
        same_name = re.escape(self.name) + r"(:latest|\.gguf|-[0-9-]{8,10})?"
        if listed == [completion.model] and not re.fullmatch(same_name, listed[0]):
            # llama.cpp answers to any name, and the ladder would credit the wrong model.
            raise UsageError(self._no_such_model())
        if setting := self.ignored_in(completion) or await self._ignored_in_trial(completion):
            raise UsageError(self.ignores(setting))
        self.context = self.context or await self._find_context()
        if self.context and self.settings.max_tokens is None:
            self.budget = min(self.budget, self.context // 2)

    async def _adapt_to(self, refusal: Response) -> bool:
        """Change one thing that the user did not choose, if that may help."""
        said = refusal.text
        is_asked = refusal.status in KEY_REFUSED or _WANTS_KEY.search(said)
        if is_asked and refusal.status >= 400 and self._key.secret and not self._transport.key:
            self._transport.key = self._key.released_to(self.url)
            await self._list_models()
        elif refusal.status not in (*BAD_REQUEST, 402):
            return False
        elif (
            re.search("(unsupported|use).*max_completion_tokens", said, re.I)
            and self._limit_field == "max_tokens"
        ):
            # OpenAI's reasoning models take only this name, which other servers ignore.
            self._limit_field = "max_completion_tokens"
        elif named := [name for name in self._optional if name in said]:
            self._optional.remove(named[0])
        elif _TOO_MANY_TOKENS.search(said) and (fewer := self.fewer_than(self.budget)):
            self.budget = fewer
        elif self._switches[1:]:
            del self._switches[0]
        elif self._optional:
            self._optional = []
        else:
            return False
        return True

    def fewer_than(self, tokens: int) -> int | None:
        """A smaller limit for a reply, unless the user chose the limit."""
        is_ours = self.settings.max_tokens is None
        return tokens // 2 if is_ours and tokens // 2 >= FEWEST_REPLY_TOKENS else None

    def ignored_in(self, completion: Completion) -> str | None:
        """A setting that this reply shows to have had no effect."""
        settings, host = self.settings, urlsplit(self.url).hostname
        shown = {
            "think": settings.think is False and completion.has_thought,
            "reasoning_effort": settings.reasoning_effort == "none" and completion.has_thought,
            "max_tokens": settings.max_tokens
            and (completion.usage.completion_tokens or 0) > 2 * settings.max_tokens + 16,
            # No reply shows these two, which the providers' manuals state.
            "temperature": settings.temperature is not None
            and (
                (host == "api.deepseek.com" and completion.has_thought)
                or (host == "api.anthropic.com" and settings.temperature > 1)
            ),
        }
        return next((name for name, is_ignored in shown.items() if is_ignored), None)

    async def _ignored_in_trial(self, trial: Completion) -> str | None:
        settings, text = self.settings, without_thinking(trial.text())
        if settings.constrained and text and not text.startswith("{"):
            return "schema"
        if settings.think and not trial.has_thought:
            return "think"
        counted = trial.usage.prompt_tokens or 0
        is_too_few = settings.tools and 8 <= counted < FEWEST_TOOL_TOKENS and not trial.has_calls
        if is_too_few and await self.counts_more(_GREETING, counted):
            return "tools"
        shows_no_effort = not trial.has_thought and trial.usage.reasoning is None
        if settings.reasoning_effort not in (None, "none") and shows_no_effort:
            # A server that reads the field refuses a value that means nothing.
            nonsense = await self.chat(_GREETING, 16, reasoning_effort="unheard")
            return "reasoning_effort" if nonsense.status == 200 else None
        return None

    def ignores(self, setting: str) -> str:
        return (
            f"The server at {self.url} ignores the setting {setting} for this model, "
            "so its row would be mislabelled. Leave it out."
        )

    async def _list_models(self) -> None:
        match (await self._transport.call(f"{self.url}/models", None, self._brief, 0)).data:
            case {"data": list(models)}:
                self._listing = [model for model in models if isinstance(model, dict)]

    async def _find_context(self) -> int | None:
        entry = next((model for model in self._listing if model.get("id") == self.name), {})
        return (
            size_in(entry)
            or listed_context([self.served_as or self.name, self.name], self.url)
            or await loaded_size(self._transport, self.name, self._brief)
        )

    @property
    def _brief(self) -> float:
        return min(LISTING_SECONDS, self.settings.timeout)

    @property
    def _listed_names(self) -> list[str]:
        return [str(model.get("id")) for model in self._listing]

    def diagnosis(self, response: Response) -> str:
        server, said = f"The server at {self.url}", f"It said: {response.complaint}."
        listed, variable = self._listed_names, self._key.variable
        if response.status in KEY_REFUSED or (response.status == 400 and _WANTS_KEY.search(said)):
            if self._transport.key:
                return f"{server} refused the key in {variable}. {said}"
            return f"{server} wants a key. Put it in {variable}. {said}"
        if response.is_out_of_credit:
            return f"{server} says that the account is out of credit. {said}"
        if response.is_passing_fault:
            return f"{server} is failing or too busy. {said}"
        names_it = self.name in response.complaint or "model" in response.complaint.lower()
        is_unlisted = listed and self.name not in listed and self.served_as is None
        if is_unlisted and (names_it or response.status == 404):
            return self._no_such_model()
        if response.status == 404 and names_it:
            return f"{server} has no model {quote(self.name)}. {said}"
        if response.status < 400 or response.status in NOT_FOUND:
            return (
                f"The URL {self.url} is not that of an OpenAI-compatible server, "
                f"which usually ends in /v1. {said}"
            )
        return f"{server} refused the model's name or settings. {said}"

    def _no_such_model(self) -> str:
        unknown = unknown_name("model", self.name, self._listed_names)
        return f"The server at {self.url} lacks that model. {unknown}"


def _thinking_switches(settings: ServedSettings) -> list[Json]:
    """The ways to say `think`: to vLLM, SGLang and llama.cpp; Ollama and OpenAI; and DeepSeek."""
    if settings.think is None:
        return [{}]
    template = {"chat_template_kwargs": settings.template_arguments}
    effort = settings.reasoning_effort or ("medium" if settings.think else "none")
    switch = {"type": "enabled" if settings.think else "disabled"}
    return [template, {"reasoning_effort": effort}, {"thinking": switch}]
