"""`human`: a person at the terminal. It talks on standard error, to leave the output clean."""

import sys
from collections.abc import Sequence
from typing import Any

from longgame.agents import refuse_argument
from longgame.core import Agent, AnyPlayable, Decision, IllegalMoveError, Outcome, Request, Sitting
from longgame.core.errors import LeftGameError
from longgame.core.lookalikes import fold
from longgame.core.text import printable
from longgame.match.giving_up import is_giving_up

COMMANDS = "Besides moves, you can type: help, look, moves, give up, quit."


class Human(Agent):
    interactive = True

    def __init__(self, game: AnyPlayable) -> None:
        self.game = game
        self._last_views: dict[Sitting, Any] = {}

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        return [Decision(self._ask(request)) for request in requests]

    def end(self, sitting: Sitting, view: Any, outcome: Outcome) -> None:
        _say("\n" + self.game.describe(view, self._last_views.pop(sitting, None)))

    def _ask(self, request: Request) -> Any:
        view, last_view = request.view, self._last_views.get(request.sitting)
        self._last_views[request.sitting] = view
        if last_view is None:
            _say(f"{self.game.instructions(view)}\n{COMMANDS}")
        if request.error:
            _say(f"Illegal move. {request.error}")
        if replaced := request.replaced:
            _say(f"Your move was replaced by: {replaced.move}\nWhy: {replaced.reason}")
        _say("\n" + self.game.describe(view, last_view))
        while True:
            typed = _hear(f"{request.sitting.seat}> ")
            match fold(typed).strip().casefold():
                case "":
                    pass
                case "quit" | "exit":
                    raise LeftGameError("The player left before the end.")
                case "help" | "?":
                    _say(f"{self.game.instructions(view)}\n{COMMANDS}")
                case "look":
                    _say(self.game.describe(view))
                case "moves":
                    _say(", ".join(map(self.game.spell, self.game.moves(view))))
                case _ if is_giving_up(self.game, typed):
                    return typed
                case _:
                    # A slip of the fingers is not a move, so it costs nothing.
                    try:
                        return self.game.read(typed)
                    except IllegalMoveError as error:
                        _say(str(error))


def make_human(game: AnyPlayable, seat: str, argument: str) -> Agent:
    refuse_argument("human", argument)
    return Human(game)


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _hear(prompt: str) -> str:
    try:
        # Ctrl-C can come the instant that the prompt shows.
        print(prompt, end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline() if sys.stdin else ""
    except KeyboardInterrupt:
        line = ""
    except UnicodeDecodeError:
        _say("That was not UTF-8 text.")
        return ""
    if not line or not sys.stdin.isatty():
        _say(line.strip())
    return line.lstrip("\ufeff").strip() if line else "quit"
