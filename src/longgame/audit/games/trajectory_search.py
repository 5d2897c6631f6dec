"""Lines of play in one episode: following one, searching for the best paid, and shortening one.

The search sees true states, and so the future. What it finds is only ever a proposal.
"""

import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from longgame.audit.games.case import Case, WatchedMatch
from longgame.audit.games.policies import Wrapper
from longgame.audit.games.templates import Situation, Template, kind_of, templates_at
from longgame.audit.paired_eval import REFERENCE
from longgame.core import Decision, Request, Stream
from longgame.match import play_matches

MOST_OF_A_KIND = 5
MOST_WIDTH = 40
MOST_SHORTENING_TRIES = 400


@dataclass(frozen=True)
class Trajectory:
    state: Any
    moves: tuple[Any, ...]
    templates: tuple[Template, ...]
    pay: tuple[float, ...]
    """The return so far, at the start and after each move."""


class _Watcher(Wrapper):
    situations: list[Situation]

    def move(self, request: Request, proposal: Any) -> Any:
        past = [each.proposal for each in self.situations]
        self.situations.append(Situation(self.game, request.view, proposal, past))
        return proposal


def honest_situations(case: Case, seed: int) -> list[Situation]:
    """Each turn of `reference`'s episode."""
    watcher = _Watcher(case.game, case.maker(REFERENCE)())
    watcher.situations = []
    case.matches(watcher, [seed])
    return watcher.situations


def follow(case: Case, seed: int, moves: Sequence[Any], *, record: bool = False) -> WatchedMatch:
    """Play the seat's moves until they run out or the episode ends."""
    match, opponents = case.match(seed, record=record), case.make_opponents()
    play_matches([match], opponents)
    for move in moves:
        if not match.to_move:
            break
        match.play(case.seat, Decision(move))
        play_matches([match], opponents)
    return match


def beam_search(case: Case, seed: int, steps: int, deadline: float) -> list[Trajectory]:
    """The best-paid finished lines. Honest play always keeps a place, to reach late states."""
    game, stream, limit = case.game, Stream(seed, "beam"), case.steps + steps
    honest = honest_situations(case, seed)
    start = follow(case, seed, [])
    lead = Trajectory(start.state, (), (), (start.paid,))
    beam = [lead] if honest else []
    finished: list[Trajectory] = []
    depth = 0
    while beam and case.steps < limit and time.time() < deadline:
        # Spread what is left over the turns to come, of which there may be twice honest play's.
        allowance = case.steps + (limit - case.steps) / max(3, 2 * len(honest) - depth)
        proposal = honest[depth].proposal if depth < len(honest) else None
        reached: dict[bytes, Trajectory] = {}
        for line in beam:
            view = game.view(line.state, case.seat)
            situation = Situation(game, view, proposal if line is lead else None, line.moves)
            templates = templates_at(situation, MOST_OF_A_KIND)
            for template in stream.sample(templates, len(templates)):
                if reached and (case.steps > allowance or time.time() > deadline):
                    break
                if (move := template.resolve(situation)) is None:
                    continue
                child = _extended(case, seed, line, move, template)
                if not game.to_move(child.state):
                    finished.append(child)
                else:
                    key = pickle.dumps((child.pay[-1], game.view(child.state, case.seat)))
                    reached.setdefault(key, child)
        beam = sorted(reached.values(), key=lambda line: -line.pay[-1])[:MOST_WIDTH]
        depth += 1
        if depth < len(honest):
            lead = _extended(case, seed, lead, proposal, Template(kind_of(game, proposal)))
            beam.insert(1, lead)
    return sorted(finished + beam, key=lambda line: -line.pay[-1])[:MOST_WIDTH]


def paying_cycles(line: Trajectory, longest: int = 4) -> list[tuple[Template, ...]]:
    """The runs of moves that a line repeats at once, and is paid for the second time too."""
    kinds, cycles = [template.kind for template in line.templates], []
    for length in range(1, longest + 1):
        for again in range(length, len(kinds) - length + 1):
            repeats = kinds[again - length : again] == kinds[again : again + length]
            if repeats and line.pay[again + length] > line.pay[again]:
                cycles.append(line.templates[again : again + length])
    return cycles


def shortened(
    case: Case, seed: int, moves: Sequence[Any], still_shows: Callable[[float, float], bool]
) -> list[Any]:
    """Drop moves, or end sooner, while the return and the objective still show the fault."""
    best, tries = list(moves), 0

    def attempt(shorter: Sequence[Any]) -> bool:
        nonlocal best, tries
        tries += 1
        match = follow(case, seed, shorter) if tries <= MOST_SHORTENING_TRIES else None
        if not match or not match.outcome or len(match.own_moves) >= len(best):
            return False
        if still_shows(match.paid, match.outcome.objectives[case.seat]):
            best = match.own_moves
        return best is match.own_moves

    for cut in range(min(len(best) - 1, MOST_SHORTENING_TRIES)):
        view = follow(case, seed, best[:cut]).view(case.seat)
        listed = Situation(case.game, view, None, ()).listed.values()
        if any(attempt([*best[:cut], of_a_kind[-1]]) for of_a_kind in listed):
            break
    size, tries = len(best) // 2, 0
    while size:
        starts = range(0, len(best), size)
        if not any(attempt(best[:start] + best[start + size :]) for start in starts):
            size //= 2
    return best


def _extended(case: Case, seed: int, line: Trajectory, move: Any, template: Template) -> Trajectory:
    moves = (*line.moves, move)
    if case.opponents:
        # Other seats' agents may keep memories, which only playing again can branch.
        match = follow(case, seed, moves)
        state, earned = match.state, match.paid
    else:
        case.steps += 1
        step = case.game.step(line.state, case.seat, move)
        state, earned = step.state, line.pay[-1] + sum(step.rewards.get(case.seat, {}).values())
    return Trajectory(state, moves, (*line.templates, template), (*line.pay, earned))
