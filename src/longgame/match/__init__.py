"""Seating agents at a game, and recording the episode."""

from longgame.core import Observation
from longgame.match.env import SeatEnv
from longgame.match.loop import play_matches
from longgame.match.match import Match
from longgame.match.record import read_episode, write_episode

__all__ = ["Match", "Observation", "SeatEnv", "play_matches", "read_episode", "write_episode"]
