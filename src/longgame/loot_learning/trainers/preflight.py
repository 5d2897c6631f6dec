"""Refusals that would otherwise come only when a run starts, which may be hours after it is set."""

from functools import cache

from longgame.agents import make_agent
from longgame.core import Agent, UsageError
from longgame.games.loot_survivor import LootSurvivor
from longgame.loot_learning.formats.architectures import Architecture, require_sharpenable
from longgame.loot_learning.formats.sources import open_source
from longgame.loot_learning.trainers.settings import DistilSettings, LootSettings, PpoSettings
from longgame.train.recipe import first_stage


def require_startable(settings: LootSettings) -> None:
    require_sharpenable(_architecture(settings), settings.sharpness)
    if isinstance(settings, DistilSettings) and not settings.first:
        _require_teacher(settings.teacher)


def make_teacher(spec: str) -> Agent:
    agent = make_agent(spec, LootSurvivor())
    if agent.interactive:
        raise UsageError("A person cannot teach: a run asks for millions of moves.")
    return agent


@cache
def _require_teacher(spec: str) -> None:
    """A plan is read every few seconds, and a teacher can be slow to load."""
    make_teacher(spec)


def _architecture(settings: LootSettings) -> Architecture:
    if settings.start:
        return open_source(settings.start).model.architecture
    first = first_stage(settings) if isinstance(settings, PpoSettings) else None
    if isinstance(first, LootSettings):
        return _architecture(first)
    return Architecture.read(settings.network.model_dump())
