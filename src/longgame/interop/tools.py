"""A seat that a model plays by calling tools: what it is told, and its episodes in this process."""

from collections.abc import Mapping
from math import ceil

from longgame.agents import AgentSpec, fill_seats, make_agents
from longgame.core import AnyPlayable, Decision, Episode, Player, UsageError
from longgame.core.errors import require_known
from longgame.match import Match, play_matches
from longgame.match.env import observe

MOST_MOVES_SHOWN = 64

_HOW = "Make each move by calling the tool `play` with its text, until the episode has ended."


def prompt_for(match: Match, seat: str) -> str:
    """A tool's result: the seat's prompt, and then how to go on or how it ended."""
    seen = observe(match, seat)
    parts = [f"Illegal move. {seen.prompt}" if seen.error else seen.prompt]
    if seen.outcome:
        tally = match.tally(seat)
        parts.append(
            f"The episode has ended ({seen.outcome.reason}). Your return: "
            f"{tally.episode_return:g}. Objective ({match.game.objective}): {tally.objective:g}."
        )
    elif seen.error or not match.moves_made(seat):
        shown = seen.moves[:: ceil(len(seen.moves) / MOST_MOVES_SHOWN) or 1]
        parts += ["\n".join(["Some legal moves:", *shown]) if shown else "", _HOW]
    return "\n\n".join(filter(None, parts))


def require_open(match: Match | None) -> Match:
    if match is None:
        raise UsageError("No episode is open.")
    if match.outcome:
        raise UsageError(f"The episode has ended ({match.outcome.reason}).")
    return match


class Seating:
    """One seat of a game or an environment, with agents in the others.

    match = seating.start("level_1", 7)
    while not match.outcome: seating.play(match, move)

    If either call raises, the episode cannot go on, and its session has been released.
    """

    def __init__(
        self, game: AnyPlayable, seat: str | None, opponents: Mapping[str, AgentSpec] | None
    ) -> None:
        self.game, self.seat = game, game.chosen_seat(seat)
        others = [other for other in game.seats if other != self.seat]
        for other in opponents or {}:
            require_known("opponent's seat", other, others)
        specs = fill_seats(game, opponents or {})
        self._specs = {other: specs[other] for other in others}
        self._opponents = make_agents(game, self._specs)
        if any(agent.interactive for agent in self._opponents.values()):
            raise UsageError("A person cannot be an opponent here, since there is no terminal.")

    def start(self, task: str, seed: int, *, record: bool = False) -> Match:
        match = Match(self.game, task, seed, record=record)
        self._advance(match, None)
        return match

    def play(self, match: Match, move: object) -> None:
        self._advance(match, Decision(move))

    def episode(self, match: Match, name: str, *, chosen_seed: bool) -> Episode:
        players = dict.fromkeys(self.game.seats, Player(name))
        for seat, agent in self._opponents.items():
            players[seat] = Player(self._specs[seat], agent.oracle)
        return match.episode(players, chosen_seed=chosen_seed)

    def _advance(self, match: Match, decision: Decision | None) -> None:
        try:
            if decision is not None:
                match.play(self.seat, decision)
            play_matches([match], self._opponents)
        except BaseException:
            self.game.release(match.state)
            raise
