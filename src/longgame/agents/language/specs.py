"""The entry points of `llm:`, `hf:` and `trained`."""

import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from longgame.agents.language import adapters
from longgame.agents.language.keys import key_for
from longgame.agents.language.player import LanguagePlayer
from longgame.agents.language.settings import (
    LocalSettings,
    ServedSettings,
    read_address,
)
from longgame.core import Agent, AnyPlayable, UsageError
from longgame.core.agent import Costly
from longgame.core.extras import needing_extra

if TYPE_CHECKING:
    from longgame.agents.language.served import ServedModel

T = TypeVar("T")

_in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_making = threading.Lock()


def make_served(game: AnyPlayable, seat: str, argument: str) -> Agent:
    model, costly = served_model(argument)
    return LanguagePlayer(game, model, model.settings, costly, model.settings.constrained)


def served_model(argument: str) -> tuple["ServedModel", Costly]:
    address, settings = ServedSettings.read(argument)
    prices = settings.input_price, settings.output_price
    if None in prices and (*prices, settings.cached_price) != (None, None, None):
        raise UsageError("Give both input_price and output_price, in dollars per million tokens.")
    if settings.tools and settings.constrained:
        raise UsageError("A reply is a tool call or fits a schema. Choose tools or schema.")
    name, url = read_address(address)
    with needing_extra("llm"):
        from longgame.agents.language.served import ServedModel
    key = key_for(url, settings)
    model = _shared(
        (name, url, key, settings, frozenset(settings.model_fields_set)),
        lambda: ServedModel(name, url, key, settings),
    )
    costly = Costly(
        f"llm:{name}@{url} {model.settings.identity} at temperature {settings.temperature}",
        settings.concurrency,
        is_remote=True,
        served_as=model.served_as,
        has_default_budget=settings.max_tokens is None,
    )
    return model, costly


def make_local(game: AnyPlayable, seat: str, argument: str) -> Agent:
    name, _ = LocalSettings.read(argument)
    if not name:
        raise UsageError("Name a model or a folder, as in hf:HuggingFaceTB/SmolLM2-135M-Instruct.")
    return _local(game, adapters.folder_for(name, seat), argument)


def make_trained(game: AnyPlayable, seat: str, argument: str) -> Agent:
    if seat not in (seats := adapters.shipped_seats(game.name)):
        instead = f"It plays {' and '.join(seats)}." if seats else "Train one with longgame train."
        raise UsageError(f"No trained model comes with {game.name}'s seat {seat}. {instead}")
    settings = f",{argument}"
    if LocalSettings.read(settings)[0]:
        raise UsageError("The agent 'trained' takes only settings, as in trained:temperature=1.")
    return _local(game, adapters.folder_for(str(adapters.SHIPPED_RUNS / game.name), seat), settings)


def _local(game: AnyPlayable, name: str, argument: str) -> Agent:
    _, settings = LocalSettings.read(argument, adapters.stored_settings(name))
    with needing_extra("hf"):
        from longgame.agents.language.local import LocalModel
        from longgame.agents.language.weights import load_weights, stamp_of
    stamp = stamp_of(name)
    weights = _shared(
        (stamp, settings.device, settings.dtype, settings.quantize, settings.revision),
        lambda: load_weights(name, settings),
    )
    costly = Costly(
        f"hf:{stamp} {settings.identity}",
        settings.concurrency,
        is_remote=False,
        has_default_budget=settings.max_tokens is None,
    )
    return LanguagePlayer(game, LocalModel(weights, settings), settings, costly)


def _shared(key: Hashable, make: Callable[[], T]) -> T:
    """Players share a model for as long as any of them lives."""
    with _making:
        found: T | None = _in_use.get(key)
        if found is None:
            _in_use[key] = found = make()
        return found
