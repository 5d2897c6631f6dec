"""Playing, replaying, ranking and reviewing: the functions behind the commands."""

from longgame.core.intervals import Estimate
from longgame.evaluate.budget import BudgetError
from longgame.evaluate.catalogue import GameListing, list_games
from longgame.evaluate.episodes import Replay, play, replay
from longgame.evaluate.folders import FolderReview, review_folder
from longgame.evaluate.ranking import Ladder, Row, ladder
from longgame.evaluate.review import MoveReview, Review, review_episode

__all__ = [
    "BudgetError",
    "Estimate",
    "FolderReview",
    "GameListing",
    "Ladder",
    "MoveReview",
    "Replay",
    "Review",
    "Row",
    "ladder",
    "list_games",
    "play",
    "replay",
    "review_episode",
    "review_folder",
]
