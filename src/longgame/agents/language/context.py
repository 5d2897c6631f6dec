"""A served model's context: how large it is, and whether a server has cut a prompt to fit it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from longgame.agents.language.models import Message
from longgame.agents.language.transport import NoAnswerError, Transport
from longgame.core.episode import Json

SMALLEST_CONTEXT = 1000
_LISTED_AS = ("max_model_len", "context_length", "context_window", "max_context_length")


def size_in(entry: Json) -> int | None:
    """As vLLM, SGLang, OpenRouter, Groq and Mistral list it."""
    return next(filter(_is_size, map(entry.get, _LISTED_AS)), None)


async def loaded_size(transport: Transport, name: str, seconds: float) -> int | None:
    """llama.cpp and Ollama load a model with less than it was trained for, and tell elsewhere."""
    root = transport.url.removesuffix("/v1")
    for route in ("/props", "/api/ps"):
        with suppress(NoAnswerError):
            match (await transport.call(root + route, None, seconds, 0)).data:
                case {"default_generation_settings": {"n_ctx": size}} if _is_size(size):
                    return int(size)
                case {"models": list(loaded)}:
                    models = [model for model in loaded if isinstance(model, dict)]
                    own = [m for m in models if m.get("name") in (name, f"{name}:latest")]
                    # Models that share weights are listed once, under the name that came first.
                    found = own or ([] if models[1:] or name.endswith("cloud") else models)
                    return size_in(found[0]) if found else None
    return None


def characters(messages: Sequence[Message]) -> int:
    return sum(len(message["content"] or "") for message in messages)


def has_dropped(messages: Sequence[Message], counted: int, counted_before: int | None) -> bool:
    """Whether the count lacks about a first message, given the count of the call before."""
    if len(messages) < 3 or not counted_before or counted_before < SMALLEST_CONTEXT:
        return False
    rate = counted_before / max(1, characters(messages[:-2]))
    first, added = rate * characters(messages[:1]), rate * characters(messages[-2:])
    # The same count twice is a prompt cut to a fixed length, or a server that does not count.
    missing = counted_before + added - counted if counted != counted_before else 0
    return counted < counted_before or missing > max(first / 2, added / 3)


def may_be_cut(counted: int, context: int | None) -> bool:
    """Ollama cuts a prompt to its context or to half of that, and contexts are round numbers."""
    sizes = [context, context // 2] if context else [max(2, round(counted / 1024)) * 1024]
    return any(abs(counted - size) <= 4 for size in sizes)


def _is_size(value: Any) -> bool:
    return isinstance(value, int) and value > 1
