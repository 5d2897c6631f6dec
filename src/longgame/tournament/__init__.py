"""A round robin for games with several seats, and the ratings that come of it.

tournament("negotiation", ["linear", "conceder"], episodes=20).ratings[0].rating
"""

from longgame.tournament.results import Tournament
from longgame.tournament.round_robin import tournament

__all__ = ["Tournament", "tournament"]
