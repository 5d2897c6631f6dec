"""The campaign's actions as typed data, and their text spellings."""

from dataclasses import fields
from typing import Annotated, Literal

from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from longgame.core import IllegalMoveError
from longgame.core.errors import unknown_name
from longgame.core.game import TAGGED_ACTION
from longgame.core.lookalikes import fold
from longgame.core.text import plain_words

_FILLERS = frozenset(("the", "about", "with", "in", "to", "by", "via", "job"))


def _words(text: str) -> list[str]:
    return [word for word in plain_words(fold(text)) if word not in _FILLERS]


def _name(text: str) -> str:
    name = "_".join(_words(text))
    if not 0 < len(name) <= 40:
        raise ValueError("A name has 1 to 40 characters")
    return name


Name = Annotated[str, AfterValidator(_name)]


@dataclass(frozen=True, config=TAGGED_ACTION)
class Ask:
    informant: Name
    job: Name
    action_type: Literal["ask"] = "ask"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Scout:
    faction: Name
    action_type: Literal["scout"] = "scout"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Pact:
    faction: Name
    resource: Name
    action_type: Literal["pact"] = "pact"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Favour:
    name: Name
    action_type: Literal["favour"] = "favour"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Trade:
    resource: Name
    action_type: Literal["trade"] = "trade"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Deploy:
    sector: Name
    action_type: Literal["deploy"] = "deploy"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Run:
    job: Name
    action_type: Literal["run"] = "run"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Extract:
    route: Name
    action_type: Literal["extract"] = "extract"


@dataclass(frozen=True, config=TAGGED_ACTION)
class Hide:
    action_type: Literal["hide"] = "hide"


Action = Ask | Scout | Pact | Favour | Trade | Deploy | Run | Extract | Hide
TaggedAction = Annotated[Action, Field(discriminator="action_type")]
_KINDS: dict[str, type[Action]] = {
    kind.action_type: kind for kind in (Ask, Scout, Pact, Favour, Trade, Deploy, Run, Extract, Hide)
}


def spell(action: Action) -> str:
    *names, verb = (getattr(action, each.name) for each in fields(action))
    return " ".join([verb, *names])


def parse(text: str) -> Action:
    verb, *words = _words(text) or [""]
    if not (kind := _KINDS.get(verb := "favour" if verb == "favor" else verb)):
        raise IllegalMoveError(unknown_name("move", verb, _KINDS))
    if kind is Deploy and words:
        words = ["_".join(words)]
    parts = [each.name for each in fields(kind)[:-1]]
    if len(words) != len(parts):
        form = " ".join([verb, *map(str.upper, parts)])
        raise IllegalMoveError(f"Make one move at a time, and write this one as: {form}")
    return kind(**dict(zip(parts, words, strict=True)))  # type: ignore[arg-type]
