"""The heist's actions as typed data, and their text spellings."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Literal, TypeVar, assert_never

from pydantic import AfterValidator, Field, ValidationInfo
from pydantic.dataclasses import dataclass

from longgame.core import IllegalMoveError
from longgame.core.errors import quote, unknown_name
from longgame.core.game import AS_RECORDED, TAGGED_ACTION
from longgame.core.lookalikes import fold
from longgame.core.text import plain_words
from longgame.games.heist.city import (
    FACTIONS,
    MOST_PER_TRADE,
    RESOURCES,
    SECTORS,
    Faction,
    Resource,
    Sector,
)

Name = TypeVar("Name", bound=str)

MAX_TEXT_LENGTH = 200
_NOT_WHOLE = re.compile(r"(?<![0-9])[0-9]++(?:(?:[.,]|e[+-]?)[0-9]+)+|(?<=\s)\.[0-9]+", re.I)


def _folded(text: str, info: ValidationInfo) -> str:
    folded = text if info.context is AS_RECORDED else fold(text)
    if len(folded) > MAX_TEXT_LENGTH:
        raise ValueError(f"String should have at most {MAX_TEXT_LENGTH} characters")
    return folded


Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), AfterValidator(_folded)]


@dataclass(frozen=True, config=TAGGED_ACTION)
class Scout:
    sector: Sector
    action_type: Literal["scout_sector"] = "scout_sector"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Pact:
    faction: Faction
    action_type: Literal["negotiate_pact"] = "negotiate_pact"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Trade:
    resource: Resource
    amount: Annotated[int, Field(ge=1, le=MOST_PER_TRADE, strict=True)] = MOST_PER_TRADE
    action_type: Literal["trade_resources"] = "trade_resources"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Deploy:
    sector: Sector
    action_type: Literal["deploy_asset"] = "deploy_asset"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Run:
    operation_code: Text
    action_type: Literal["run_operation"] = "run_operation"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Extract:
    sector: Sector
    message: Text
    action_type: Literal["secure_extraction"] = "secure_extraction"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Noop:
    action_type: Literal["noop"] = "noop"


Action = Scout | Pact | Trade | Deploy | Run | Extract | Noop
TaggedAction = Annotated[Action, Field(discriminator="action_type")]

VERBS = ("scout", "pact", "trade", "deploy", "run", "extract", "noop")
# An action's `action_type` may stand for its verb.
_LONG_VERBS = {
    "scout sector": "scout",
    "negotiate pact": "pact",
    "trade resources": "trade",
    "deploy asset": "deploy",
    "run operation": "run",
    "secure extraction": "extract",
}


def normal_code(text: str) -> str:
    """An operation code in capitals and hyphens, however it was typed."""
    return "-".join(plain_words(text)).upper()


def spell(action: Action) -> str:
    match action:
        case Scout():
            return f"scout {action.sector}"
        case Pact():
            return f"pact {action.faction}"
        case Trade():
            amount = "" if action.amount == MOST_PER_TRADE else f" {action.amount}"
            return f"trade {action.resource}{amount}"
        case Deploy():
            return f"deploy {action.sector}"
        case Run():
            return f"run {action.operation_code}".rstrip()
        case Extract():
            return f"extract {action.sector} {action.message}".rstrip()
        case Noop():
            return "noop"
    assert_never(action)


@lru_cache(maxsize=256)
def parse(text: str) -> Action:
    words = plain_words(text := fold(text))
    if long_verb := _LONG_VERBS.get(" ".join(words[:2])):
        words[:2] = [long_verb]
    elif words[:1] == ["negotiate"]:
        words[0] = "pact"
    verb, rest = _take_name("move", words, VERBS)
    if verb == "run":
        return Run(operation_code=normal_code(" ".join(rest)))
    if verb == "extract":
        sector, rest = _take_name("sector", rest, SECTORS)
        return Extract(sector, message=" ".join(rest))
    action: Action = Noop()
    if verb == "pact":
        faction, rest = _take_name("faction", rest, FACTIONS)
        action = Pact(faction)
    elif verb == "trade":
        if odd := _NOT_WHOLE.search(text):
            raise IllegalMoveError(f"A trade's amount is a whole number, not {odd[0][:20]}.")
        amounts = [word for word in rest if re.fullmatch(r"-?[0-9]{1,9}", word)][:1]
        for amount in amounts:
            rest.remove(amount)
        resource, rest = _take_name("resource", rest, RESOURCES)
        action = Trade(resource, amount=int(amounts[0]) if amounts else MOST_PER_TRADE)
    elif verb in ("scout", "deploy"):
        sector, rest = _take_name("sector", rest, SECTORS)
        action = Scout(sector) if verb == "scout" else Deploy(sector)
    if rest:
        raise IllegalMoveError(f"One move at a time: {quote(' '.join(rest))} is left over.")
    return action


def _take_name(kind: str, words: list[str], names: Sequence[Name]) -> tuple[Name, list[str]]:
    """Read one of `names` off the front of `words`."""
    for name in names:
        parts = name.split("_")
        if words[: len(parts)] == parts:
            return name, words[len(parts) :]
    if not words:
        raise IllegalMoveError(f"Name a {kind}: {', '.join(names)}.")
    raise IllegalMoveError(unknown_name(kind, words[0], names))
