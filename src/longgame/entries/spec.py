"""`entry:FILE`: an archive, a checkpoint or a run folder as an agent."""

from longgame.core import Agent, AnyGame, UsageError
from longgame.core.extras import needing_extra
from longgame.entries.sources import naming, open_source


def make_entry(game: AnyGame, seat: str, argument: str) -> Agent:
    if game.name != "loot-survivor":
        raise UsageError(f"An entry plays loot-survivor, and not {game.name}.")
    if not argument:
        raise UsageError("Name an entry as entry:FILE, or the shipped one as entry:champion.")
    model = open_source(argument).model
    with needing_extra("train"):
        from longgame.entries.agent import NetworkAgent
        from longgame.entries.networks import load_network

    with naming(argument):
        return NetworkAgent(load_network(model))
