"""What one seat is shown, as JSON. OpenEnv and the match API show the same."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from longgame.core import Outcome
from longgame.core.episode import Json
from longgame.match import Match
from longgame.match.env import observe


class Seen(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    view: Any
    """What the seat may know."""
    prompt: str
    """The instructions at first, and then only what is new since the seat last moved."""
    moves: list[str]
    """The legal moves as text, or a sample where there are very many."""
    error: str | None
    """Why the seat's last move was illegal, if it was."""
    components: dict[str, float]
    """The reward for the seat's last move and all that followed it."""
    truncated: bool
    outcome: Outcome | None
    """Null until the end."""


def seen_by(match: Match, seat: str) -> Json:
    """The fields of `Seen`, with `reward` and `done`."""
    observation = observe(match, seat)
    return {
        "view": match.sight(seat).view,
        "prompt": observation.prompt,
        "moves": observation.moves,
        "error": observation.error,
        "components": observation.components,
        "truncated": observation.truncated,
        "outcome": observation.outcome,
        "reward": observation.reward,
        "done": observation.done,
    }
