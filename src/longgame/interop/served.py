"""One seat of a game that a Longgame server plays, with its prompts made here from the views."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from longgame.core import AnyGame, Observation, Outcome, Step
from longgame.core.agent import Unreadable
from longgame.envs.actions import Action
from longgame.envs.external import External, Session
from longgame.envs.remote import OpenEnvClient
from longgame.envs.settings import Settings, read_url

MOST_STEPS = 1_000_000
"""The server ends its own episodes."""
_TEXT = ("instructions", "describe", "condense", "move_in_json")


class _Seat(OpenEnvClient):
    def __init__(self, url: str, game: AnyGame, seat: str, opponents: Mapping[str, str]) -> None:
        table = {
            "seat": seat,
            "opponents": opponents,
            "options": game.options.model_dump(mode="json"),
        }
        super().__init__(url, Settings(reset=table))
        self.tasks, self.seats = game.tasks, (seat,)

    def reset(self, task: str, seed: int) -> Observation:
        return self._reset(self._settings.reset | {"task": task, "seed": str(seed)})


class ServedGame(External):
    """A model reads just what it would in process."""

    has_whole_views = True

    def __init__(self, url: str, game: AnyGame, seat: str, opponents: Mapping[str, str]) -> None:
        root = f"{read_url(url)}/env/{game.name}"
        super().__init__(
            root, partial(_Seat, root, game, seat, opponents), Settings(max_steps=MOST_STEPS)
        )
        self._views: TypeAdapter[Any] = TypeAdapter(game.view_type)
        vars(self).update({name: getattr(game, name) for name in _TEXT})

    def view(self, state: Session, seat: str) -> Any:
        return self._views.validate_python(state.views[seat]["view"])

    def read(self, move: object) -> Action:
        # Half a reply must not be read as a move, so the server gets none.
        sent = "" if isinstance(move, Unreadable) else move
        return move if isinstance(move, Action) else Action({"move": sent})

    def step(self, state: Session, seat: str, move: object) -> Step[Session]:
        step = super().step(state, seat, move)
        return replace(step, error=move.reason) if isinstance(move, Unreadable) else step

    def outcome(self, state: Session) -> Outcome | None:
        return state.outcome and Outcome(**state.views[self.seats[0]]["outcome"])
