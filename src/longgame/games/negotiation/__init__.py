"""Contract negotiation: two lawyers with private briefs, graded mind-reading, and a tribunal."""

from longgame.games.negotiation.game import Negotiation

__all__ = ["Negotiation"]
