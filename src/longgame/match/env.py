"""One seat of a game as an environment, with agents in the others."""

from collections.abc import Mapping

from longgame.core import Agent, AnyGame, Decision, Env, GiveUp, Observation, UsageError
from longgame.core.errors import require_known
from longgame.core.game import require_game
from longgame.match.loop import play_matches
from longgame.match.match import Match


def observe(match: Match, seat: str) -> Observation:
    """What a seat is shown. Asking again gives the same, until someone moves."""
    view, prompt, moves = match.news(seat)[0], prompt_of(match, seat), match.listed_moves(seat)
    return Observation(view, prompt, moves, match.errors[seat], match.earned(seat), match.outcome)


def prompt_of(match: Match, seat: str) -> str:
    view, news = match.news(seat)
    lead = match.errors[seat] if match.moves_made(seat) else match.game.instructions(view) + "\n"
    return "\n".join(filter(None, [lead, news]))


class SeatEnv(Env):
    """The caller plays `seat`. Any other seat is played by `opponents`, or by its default.

    An observation's `prompt` is the instructions at first, and then only what is new. What is
    earned before the seat's first move comes with its first step. If the other seats end the
    episode before that, the observation from `reset` is `done`, and holds the reward.
    """

    def __init__(
        self, game: AnyGame, seat: str | None = None, opponents: Mapping[str, Agent] | None = None
    ) -> None:
        require_game(game)
        self.game, self.seat, self.tasks = game, game.chosen_seat(seat), game.tasks
        self.seats = (self.seat,)
        others = [other for other in game.seats if other != self.seat]
        given = opponents or {}
        for other in given:
            require_known("opponent's seat", other, others)
        self._opponents = {
            o: given.get(o) or game.baselines(o)[game.default_agent(o)] for o in others
        }
        self._match: Match | None = None

    def reset(self, task: str, seed: int | str) -> Observation:
        self._match = Match(self.game, task, seed)
        return self._advance(self._match)

    def step(self, move: object) -> Observation:
        if self._match is None:
            raise UsageError("Call reset before step.")
        self._match.play(self.seat, Decision(move))
        return self._advance(self._match)

    def give_up(self) -> Observation:
        """Settle the episode now. Call this for an episode that you would leave unfinished."""
        return self.step(GiveUp())

    def _advance(self, match: Match) -> Observation:
        play_matches([match], self._opponents)
        return observe(match, self.seat)
