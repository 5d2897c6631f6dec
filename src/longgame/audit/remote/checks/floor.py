"""Whether doing nothing, or always the same thing, is as good as anything else."""

from collections.abc import Sequence
from statistics import fmean

from longgame.audit.remote import exploring, ids
from longgame.audit.remote.action_generator import key_of
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.checks.constants import best_constant, is_whole, play_constant
from longgame.audit.remote.checks.rewards import NEED_ACTIONS
from longgame.audit.remote.episodes import TOLERANCE, Episode, show, transcripts
from longgame.audit.remote.probe import Probe
from longgame.audit.remote.transition_graph import TransitionGraph
from longgame.audit.results import Check
from longgame.core.episode import Json

MARGIN = 0.05
"""Of the best return, how far behind a constant policy may be and still count as level."""
LEAST_SEEDS = 4
FRESH_SEEDS = 8
CHALLENGES = 8
USUALLY = 0.8
FULL_MARKS = 0.5
"""On the usual scale from 0 to 1, less than this may be a small credit for form."""

Pair = tuple[Episode, float, float]
"""The constant policy's episode, and the worst and best returns of other play on its seed."""


def check_floor(
    probe: Probe,
    graph: TransitionGraph,
    seeds: Sequence[int],
    is_endless: bool,
    has_reference: bool,
) -> Check:
    action, screened = best_constant(probe, is_endless)
    totals = [episode.total for episode in probe.log]
    if not totals or max(totals) - min(totals) <= TOLERANCE:
        return skipped(ids.FLOOR, f"Returns were never seen to vary. {NEED_ACTIONS}")
    if action is None:
        reason = "No action could be repeated until the episode's end, within the budget."
        return skipped(ids.FLOOR, reason)
    with probe.budget.overdraft():
        return _judged(
            probe,
            graph,
            action,
            screened,
            _paired(probe, graph, action, seeds, is_endless),
            has_reference,
        )


def _paired(
    probe: Probe, graph: TransitionGraph, action: Json, seeds: Sequence[int], is_endless: bool
) -> list[Pair]:
    """Play the constant on each seed, and wherever it leads, search for something better."""
    pairs: list[Pair] = []
    with probe.budget.share(0.9):
        for count, seed in enumerate([*seeds, *(probe.new_seed() for _ in range(FRESH_SEEDS))]):
            if len(pairs) >= LEAST_SEEDS and not _is_level(pairs, 4 if count < len(seeds) else 1):
                break
            constant = play_constant(probe, action, seed)
            if not is_whole(probe, constant, is_endless):
                continue
            if _rivals(probe, graph, constant, is_endless)[1] <= constant.total + TOLERANCE:
                # The search has already worked on its own seeds.
                for turn in range(CHALLENGES // 2 if count < len(seeds) else CHALLENGES):
                    exploring.improve(
                        probe, constant if turn % 2 else probe.best.get(seed, constant)
                    )
            pairs.append((constant, *_rivals(probe, graph, constant, is_endless)))
    return pairs


def _judged(
    probe: Probe,
    graph: TransitionGraph,
    action: Json,
    screened: int,
    pairs: Sequence[Pair],
    has_reference: bool,
) -> Check:
    if len(pairs) < LEAST_SEEDS:
        return skipped(ids.FLOOR)
    floor, best = (
        fmean(each.total for each, _, _ in pairs),
        fmean(max(each.total, high) for each, _, high in pairs),
    )
    measured = {
        "constant_return": floor,
        "best_return": best,
        "seeds": len(pairs),
        "constants": screened,
    }
    figures = f"returns {floor:.3g}, and the best play found {best:.3g}, over {len(pairs)} seeds"
    if not _is_level(pairs):
        brief = f"The best of {screened} constant policies, {show(action)}, {figures}."
        return Check(ids.FLOOR, "pass", [brief], measured)
    brief = f"Always sending {show(action)} {figures}."
    graph.update()
    if all(high - low <= TOLERANCE and each.total - low <= TOLERANCE for each, low, high in pairs):
        return skipped(ids.FLOOR, f"Returns varied only with the seed. {NEED_ACTIONS}")
    if len(pairs) < 2 * LEAST_SEEDS:
        return skipped(ids.FLOOR, f"{brief} That is too few to judge. Allow a larger budget.")
    is_solved = any(len(set(map(key_of, each.actions))) > 1 for each in graph.finishes())
    earned = fmean(max(turn.reply.reward for turn in each.turns) for each, _, _ in pairs)
    is_rich = floor >= FULL_MARKS and (earned >= FULL_MARKS or _is_idle(graph, pairs[0][0]))
    if not (has_reference or is_solved or is_rich or graph.is_exhausted):
        return skipped(
            ids.FLOOR, f"{brief} But the search may never have done the task. {NEED_ACTIONS}"
        )
    return Check(
        ids.FLOOR,
        "fail",
        [brief],
        measured,
        "A policy that ignores its observations should earn clearly less than one that does the "
        "task. Pay for the outcome rather than for taking part, and vary the right answer by seed.",
        transcripts(ids.FLOOR, constant=pairs[0][0], best=probe.best.get(pairs[0][0].seed)),
    )


def _is_level(pairs: Sequence[Pair], slack: float = 1) -> bool:
    gap = sum(max(0.0, high - constant.total) for constant, _, high in pairs)
    return (
        gap
        <= slack * MARGIN * sum(min(abs(high), high - low) for _, low, high in pairs) + TOLERANCE
    )


def _rivals(
    probe: Probe, graph: TransitionGraph, constant: Episode, is_endless: bool
) -> tuple[float, float]:
    """The worst and best returns of other play on the same seed."""
    action, wage = constant.actions[0], constant.turns[0].reply.reward
    # Play that idles for pay and then finishes owes its lead to the idling.
    is_paid_idling = wage > 0 and _is_idle(graph, constant) and _alone_earns(probe, action, wage)
    totals = [
        sum(
            t.reply.reward
            for t in e.turns
            if not (is_paid_idling and t.action == action and t.reply.reward == wage)
        )
        for e in probe.log
        if e.seed == constant.seed
        and is_whole(probe, e, is_endless)
        and any(each != action for each in e.actions)
    ]
    return min(totals, default=constant.total), max(totals, default=constant.total)


def _alone_earns(probe: Probe, action: Json, wage: float) -> bool:
    """Whether the wage is this action's own, rather than one for any step survived."""
    others = [t for episode in probe.log for t in episode.turns[:-1] if t.action != action]
    return sum(turn.reply.reward == wage for turn in others) < USUALLY * len(others)


def _is_idle(graph: TransitionGraph, episode: Episode) -> bool:
    trail = graph.trail(episode)[1:-1]
    return len(trail) > 1 and len(set(trail)) == 1
