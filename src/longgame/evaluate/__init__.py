"""Playing, replaying and ranking agents: the functions behind the commands."""

from longgame.core.intervals import Estimate
from longgame.evaluate.budget import BudgetError
from longgame.evaluate.catalogue import GameListing, list_games
from longgame.evaluate.episodes import Replay, play, replay
from longgame.evaluate.ranking import Ladder, Row, ladder

__all__ = [
    "BudgetError",
    "Estimate",
    "GameListing",
    "Ladder",
    "Replay",
    "Row",
    "ladder",
    "list_games",
    "play",
    "replay",
]
