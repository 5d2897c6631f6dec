"""`entry:FILE` and `search:FILE`: an archive, a checkpoint or a run folder as an agent."""

from typing import TYPE_CHECKING, Annotated

from pydantic import ConfigDict, Field

from longgame.core import Agent, AnyGame, UsageError
from longgame.core.extras import needing_extra
from longgame.core.numbers import TypedByHand
from longgame.core.specs import read_settings, split_argument
from longgame.loot_learning.formats.sources import CHAMPION, naming, open_source

if TYPE_CHECKING:
    from longgame.loot_learning.agent import NetworkAgent


class SearchSettings(TypedByHand):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    rollouts: Annotated[int, Field(ge=4, le=1024)] = 32
    explores: Annotated[int, Field(ge=1, le=2048)] = 2
    choices: Annotated[int, Field(ge=2, le=25)] = 4
    least_chance: Annotated[float, Field(ge=0, le=1)] = 0.001
    confidence: Annotated[float, Field(ge=0, le=100)] = 2.5
    margin: Annotated[float, Field(ge=0)] = 1.0
    xp_per_value: Annotated[float, Field(ge=0, le=10**6)] = 100.0


def make_entry(game: AnyGame, seat: str, argument: str) -> "NetworkAgent":
    if game.name != "loot-survivor":
        raise UsageError(f"An entry plays loot-survivor, and not {game.name}.")
    if not argument:
        raise UsageError("Name an entry as entry:FILE, or the shipped one as entry:champion.")
    model = open_source(argument).model
    with needing_extra("train"):
        from longgame.loot_learning.agent import NetworkAgent
        from longgame.loot_learning.networks import load_network

    with naming(argument):
        return NetworkAgent(load_network(model))


def make_search(game: AnyGame, seat: str, argument: str) -> Agent:
    source, pairs = _split_search(argument)
    settings = read_settings("search", SearchSettings, pairs)
    player = make_entry(game, seat, source)
    from longgame.loot_learning.search import Search

    return Search(player, settings)


def source_of(spec: str) -> str | None:
    """The file that an agent spec plays, if it is a network's."""
    kind, _, argument = spec.partition(":")
    return {"entry": argument or None, "search": _split_search(argument)[0]}.get(kind)


def _split_search(argument: str) -> tuple[str, list[tuple[str, str]]]:
    """With no file, the settings follow the colon at once."""
    source, pairs = split_argument(f",{argument}")
    return source.removeprefix(",") or CHAMPION, pairs
