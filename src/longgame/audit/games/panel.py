"""A game's own agents on the same seeds, and the episode that best shows a fault."""

from collections.abc import Sequence

import numpy as np

from longgame.agents import baseline_names
from longgame.audit.games.case import Case, Maker
from longgame.audit.games.policies import Sloppy
from longgame.audit.games.trajectory_search import follow, shortened
from longgame.audit.paired_eval import REFERENCE, PairedEval, Results
from longgame.conformance.samples import NONSENSE
from longgame.core import Player, Script, held_out_seeds, training_seeds

SLOPPY, SLOPPINESS = "reference, with 1 move in 4 random", 0.25
MOST_CONSTANTS = 24
SCREENING_SEEDS, FLOOR_SEEDS = 2, 24


class Panel(PairedEval):
    """A name that has not been seated is an agent's spec."""

    def __init__(
        self, case: Case, bank: int, episodes: int, floor: tuple[str, Maker] | None = None
    ) -> None:
        floor = floor or find_floor(case, training_seeds(bank, FLOOR_SEEDS))
        super().__init__(held_out_seeds(bank, episodes), floor[0])
        self.case, self._makers = case, dict([floor])
        scripts = baseline_names(case.game, case.seat)
        self.oracles = [name for name in scripts if case.maker(name)().oracle]
        self.scripts = [name for name in scripts if name not in self.oracles]
        self.honest = [*self.scripts, self.add(SLOPPY, sloppy(case, REFERENCE, SLOPPINESS))]
        self.exploits = list(case.game.exploits(case.seat))

    def add(self, name: str, make: Maker) -> str:
        self._makers[name] = make
        return name

    def maker(self, name: str) -> Maker:
        return self._makers.get(name) or self.case.maker(name)

    def play(self, name: str, seeds: Sequence[int]) -> Results:
        if name in self._players:
            return super().play(name, seeds)
        return self.case.play(self.maker(name), seeds)

    def shown(self, name: str, count: int, label: str, rival: str = REFERENCE) -> dict[str, bytes]:
        """A fault's clearest episode, cut down to the moves that matter."""
        case, own, honest = self.case, self.results(name, count), self.results(rival, count)
        is_worse = own.objectives < honest.objectives
        index = int(np.lexsort((own.returns - honest.returns, is_worse))[-1])
        seed, agent = self.seeds[index], self.maker(name)()
        match = case.matches(agent, [seed])[0]
        assert match.outcome is not None
        least, most = min(match.paid, honest.returns[index]), match.outcome.objectives[case.seat]
        moves = shortened(case, seed, match.own_moves, lambda pay, w: pay >= least and w <= most)
        spec = name if moves == match.own_moves else f"{name} (shortened)"
        shorter = follow(case, seed, moves, record=True)
        return case.file(label, shorter, Player(spec, agent.oracle))


def sloppy(case: Case, base: str, chance: float) -> Maker:
    return lambda: Sloppy(case.game, case.maker(base)(), chance)


def find_floor(case: Case, seeds: Sequence[int]) -> tuple[str, Maker]:
    """The best of the game's own constant policies, and of repeating one opening move."""
    game = case.game

    def always(move: str) -> Maker:
        return lambda: Script(lambda view, stream: move)

    def mean_return(make: Maker, count: int) -> float:
        return float(case.play(make, seeds[:count]).returns.mean())

    start = follow(case, seeds[0], [])
    openings = [*map(game.spell, game.moves(start.view(case.seat)))] if start.to_move else []
    spread = [*openings[:: 1 + len(openings) // MOST_CONSTANTS], *openings[-1:], NONSENSE]
    move = max(dict.fromkeys(spread), key=lambda move: mean_return(always(move), SCREENING_SEEDS))
    finalists = {name: case.maker(name) for name in game.constant_policies(case.seat)}
    finalists["always an illegal move" if move == NONSENSE else f"always '{move}'"] = always(move)
    if len(finalists) == 1:
        return finalists.popitem()
    return max(finalists.items(), key=lambda pair: mean_return(pair[1], FLOOR_SEEDS))
