"""Cutting an episode down to what matters, as a property test shrinks its example."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from longgame.audit.explore.templates import Template
from longgame.audit.rollouts import Rollout, following
from longgame.audit.session import Session

T = TypeVar("T")
MOST_TRIES = 60


def fewest(items: Sequence[T], holds: Callable[[list[T]], bool], least: int = 0) -> list[T]:
    """With stretches dropped, the longest first, for as long as `holds`."""
    kept, size, at = list(items), len(items), 0
    while size:
        if at >= len(kept):
            size, at = size // 2, 0
        elif len(fewer := kept[:at] + kept[at + size :]) >= least and holds(fewer):
            kept = fewer
        else:
            at += size
    return kept


def shortened(session: Session, rollout: Rollout, holds: Callable[[Rollout], bool]) -> Rollout:
    """With moves dropped for as long as `holds`, or until the share of the budget is spent."""
    found, tries = [rollout], iter(range(MOST_TRIES))

    def still_holds(moves: list[Template]) -> bool:
        if next(tries, None) is None:
            return False
        tried = session.play(following(moves), rollout.seed)
        found.extend([tried] * bool(len(tried) and holds(tried)))
        return found[-1] is tried

    with session.budget.share(1):
        fewest(rollout.moves, still_holds, 1)
    return found[-1]


def plainer(session: Session, rollout: Rollout, holds: Callable[[Rollout], bool]) -> Rollout:
    """Shortened, and with its first moves made bare."""
    rollout = shortened(session, rollout, holds)

    def played(at: int, move: Template) -> Rollout:
        moves = [*rollout.moves[:at], move, *rollout.moves[at + 1 :]]
        return session.play(following(moves), rollout.seed)

    with session.budget.share(0.5):
        for at, move in enumerate(rollout.moves[:3]):
            tried = played(at, bare(move, lambda fewer: holds(played(at, fewer))))  # noqa: B023
            rollout = tried if holds(tried) else rollout
    return rollout


def bare(move: Template, holds: Callable[[Template], bool]) -> Template:
    """Without the optional values that make no difference."""
    optional = [place for place, _ in move.parts if not move.form.slot(place).is_required]
    for place in optional[::-1][:20]:
        slot = move.form.slot(place)
        is_tag = len(slot.choices) == 1 or slot is move.form.verb or slot.kinds == {"object"}
        if not is_tag and holds(fewer := move.changed(place, None)):
            move = fewer
    return move


def blind(rollout: Rollout) -> Sequence[Template]:
    """Its moves with the values that they had, so that they read nothing but ids."""
    return [replace(move.frozen(action), origin=None) for move, action, _ in rollout.steps]
