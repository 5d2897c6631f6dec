"""What a reply cost, and how much a hosted model's context holds."""

from contextlib import suppress

import genai_prices
from genai_prices.types import PriceCalculation

from longgame.agents.language.completions import Usage
from longgame.agents.language.settings import ServedSettings


def cost_of(usage: Usage, names: list[str], url: str, settings: ServedSettings) -> float | None:
    """In US dollars: at the spec's prices, or as the provider reports it, or at list prices."""
    read, written = usage.prompt_tokens, usage.written
    if read is None or written is None:
        return usage.cost
    cached = min(usage.cached or 0, read)
    if settings.input_price is not None and settings.output_price is not None:
        again = settings.input_price if settings.cached_price is None else settings.cached_price
        fresh = (read - cached) * settings.input_price
        return (fresh + cached * again + written * settings.output_price) / 1e6
    if usage.cost is not None:
        return usage.cost
    tokens = genai_prices.Usage(input_tokens=read, cache_read_tokens=cached, output_tokens=written)
    listed = _listed(tokens, names, url)
    return float(listed.total_price) if listed else None


def listed_context(names: list[str], url: str) -> int | None:
    listed = _listed(genai_prices.Usage(), names, url)
    return listed.model.context_window if listed else None


def _listed(tokens: genai_prices.Usage, names: list[str], url: str) -> PriceCalculation | None:
    """The address decides whose list applies, so a model on your own machine has no price."""
    for name in names:
        with suppress(LookupError, ValueError):
            return genai_prices.calc_price(
                tokens, name.removeprefix("models/"), provider_api_url=url
            )
    return None
