"""The nouns that every other package speaks: game, environment, agent, episode, seed and error."""

from longgame.core.agent import Agent, Decision, GiveUp, Request, Script, Sitting
from longgame.core.env import Env, Observation
from longgame.core.episode import Episode, Outcome, Override, Player, Sight, Tally, Trace, Turn
from longgame.core.errors import (
    AgentError,
    IllegalMoveError,
    LonggameError,
    RecordError,
    UsageError,
)
from longgame.core.game import AnyGame, Game
from longgame.core.playable import AnyPlayable, Options, Playable, Step
from longgame.core.seeds import Stream, held_out_seeds, training_seeds

__all__ = [
    "Agent",
    "AgentError",
    "AnyGame",
    "AnyPlayable",
    "Decision",
    "Env",
    "Episode",
    "Game",
    "GiveUp",
    "IllegalMoveError",
    "LonggameError",
    "Observation",
    "Options",
    "Outcome",
    "Override",
    "Playable",
    "Player",
    "RecordError",
    "Request",
    "Script",
    "Sight",
    "Sitting",
    "Step",
    "Stream",
    "Tally",
    "Trace",
    "Turn",
    "UsageError",
    "held_out_seeds",
    "training_seeds",
]
