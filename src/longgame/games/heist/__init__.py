"""The heist: win over factions, run a coded operation, and extract with a pass phrase.

Its vocabulary is that of the published Neon Syndicate. Its reward and its secrets are our own.
"""

from longgame.games.heist.game import Heist

__all__ = ["Heist"]
