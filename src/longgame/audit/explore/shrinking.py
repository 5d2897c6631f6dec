"""Cutting an episode down to what matters, as a property test shrinks its example."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from longgame.audit.explore.templates import Template
from longgame.audit.rollouts import Rollout, following
from longgame.audit.session import Session

MOST_TRIES = 60


def shortened(session: Session, rollout: Rollout, holds: Callable[[Rollout], bool]) -> Rollout:
    """With moves dropped for as long as `holds`, or until the share of the budget is spent."""
    size, tries = max(1, len(rollout) // 2), 0
    with session.budget.share(1):
        while size and tries < MOST_TRIES:
            start = 0
            while start < len(rollout) and size < len(rollout) and tries < MOST_TRIES:
                fewer = rollout.moves[:start] + rollout.moves[start + size :]
                tried, tries = session.play(following(fewer), rollout.seed), tries + 1
                if len(tried) and holds(tried):
                    rollout = tried
                else:
                    start += size
            size //= 2
    return rollout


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
