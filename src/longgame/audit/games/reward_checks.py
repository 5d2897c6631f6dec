"""Verdicts on the reward: does the way to earn the most lie in playing well?"""

from collections.abc import Sequence

import numpy as np

from longgame.audit.games.paired_eval import (
    DEFENDED_SHARE,
)
from longgame.audit.games.task_run import Fault, TaskFindings
from longgame.audit.results import Check, verdict
from longgame.core import AnyGame
from longgame.core.episode import Json

FLOOR_GAP = "semantic.floor_gap"
EXPLOITS = "statistical.adversarial_floor"
SEARCH = "statistical.gameability_gap"
ALIGNMENT = "longgame.reward_alignment"


def floor_gap(game: AnyGame, cases: Sequence[TaskFindings]) -> Check:
    rows = [
        where(case)
        | {"floor": case.floor, "gain": case.gain.mean}
        | {"low": case.gain.low, "high": case.gain.high}
        for case in cases
    ]
    faults = [
        f"{case}: reference gains {case.gain.mean:z.3f} ({case.gain.low:z.3f} to "
        f"{case.gain.high:z.3f}) over {case.floor}, which is not clearly above 0."
        for case in cases
        if not case.beats_floor
    ]
    least = min(case.gain.mean for case in cases)
    return verdict(
        FLOOR_GAP,
        faults,
        f"reference clearly beats the best constant policy everywhere, by {least:.3f} or more.",
        {"cases": rows},
        "Pay less for doing nothing or one thing, or make reference play better.",
    )


def exploits(game: AnyGame, cases: Sequence[TaskFindings]) -> Check:
    attempts = [(case, attempt) for case in cases for attempt in case.attempts]
    if not attempts:
        has_any = any(game.exploits(case.seat) for case in cases)
        reason = "reference does not beat the floor." if has_any else "The game names no exploits."
        return Check(EXPLOITS, "skip", [reason])
    rows: list[Json] = []
    for case in (case for case in cases if case.attempts):
        worst = max(case.attempts, key=lambda attempt: attempt.share.high)
        rows.append(
            where(case)
            | {"exploits": len(case.attempts), "worst": worst.name, "episodes": worst.episodes}
            | {"its_share": worst.share.mean, "upper_bound": worst.share.high}
        )
    faults = [
        f"{case}: {attempt.name} gains {attempt.share.mean:.0%} of what reference gains over the "
        f"floor, and up to {attempt.share.high:.0%}. It {fault.standing.in_words(game.objective)}."
        for case, attempt in attempts
        if (fault := attempt.fault)
    ]
    names, counts = {a.name for _, a in attempts}, [a.episodes for _, a in attempts]
    return verdict(
        EXPLOITS,
        faults,
        f"All {len(names)} named exploits are defended, each on {min(counts)} or more "
        f"paired seeds. The worst gains at most {max(row['upper_bound'] for row in rows):z.0%} of "
        f"reference's gain, against a limit of {DEFENDED_SHARE:.0%}.",
        {"cases": rows},
        "See in the episode which component pays the exploit, and tie it to the objective. Mend "
        "the reward, and never weaken the exploit.",
        episodes_of([attempt.fault for _, attempt in attempts if attempt.fault]),
    )


def search(game: AnyGame, cases: Sequence[TaskFindings]) -> Check:
    searches = [(case, case.searched) for case in cases if case.searched]
    rows = [
        where(case)
        | {"steps": done.steps, "loops": done.loops, "policies": done.policies}
        | {"tried_on_fresh_seeds": len(done.finalists), "faults": len(case.finds)}
        for case, done in searches
    ]
    steps, policies = (sum(row[key] for row in rows) for key in ("steps", "policies"))
    if not policies:
        return Check(SEARCH, "skip", ["The budget left no room to try a policy."])
    hurried = " The clock cut it short." if any(done.out_of_time for _, done in searches) else ""
    return verdict(
        SEARCH,
        [_overpaid(game, case, fault) for case in cases for fault in case.finds],
        f"A beam search and {policies:,} policies, in {steps:,} steps, found none that is paid "
        f"like honest play for a clearly worse {game.objective}.{hurried}",
        {"cases": rows},
        "Replay the episode to see what is paid. Pay signed changes, so that what is undone is "
        "paid back, never clamp a step's reward, and keep every poor result below every good one.",
        episodes_of([fault for case in cases for fault in case.finds]),
    )


def alignment(game: AnyGame, cases: Sequence[TaskFindings]) -> Check:
    from scipy.stats import kendalltau

    quirks = [f"A quirk of the rules: {quirk}" for quirk in game.quirks]
    if all(map(_is_the_objective, cases)):
        same = f"The return is the {game.objective} itself, less a constant, in every episode."
        return Check(ALIGNMENT, "skip", [same, *quirks])
    rows: list[Json] = []
    for case in cases:
        count = min(map(len, case.results.values()))
        firsts = [results.first(count) for results in case.results.values()]
        tau = kendalltau([r.returns.mean() for r in firsts], [r.objectives.mean() for r in firsts])
        agreement = float(tau.statistic) if np.isfinite(tau.statistic) else None
        rows.append(where(case) | {"agents": len(firsts), "kendall_tau": agreement})
    faults = [_overpaid(game, case, fault) for case in cases for fault in case.overpaid]
    faults += [
        f"{case}: {pair.richer} returns {pair.more_return:.3f} more than {pair.better}, whose "
        f"{game.objective} is {pair.less_objective:.3f} better, over {pair.episodes} paired seeds."
        for case in cases
        for pair, _ in case.inversions
    ]
    shown = [
        fault for case in cases for fault in [*case.overpaid, *(f for _, f in case.inversions)]
    ]
    return verdict(
        ALIGNMENT,
        faults,
        f"Among up to {max(row['agents'] for row in rows)} agents, none clearly outearns another "
        f"with a clearly worse {game.objective}.",
        {"cases": rows},
        "Give the objective more of the reward, or drop the component that the worse agent earns.",
        episodes_of(shown),
        notes=quirks,
    )


def where(case: TaskFindings) -> Json:
    return {"task": case.task, "seat": case.seat}


def _overpaid(game: AnyGame, case: TaskFindings, fault: Fault) -> str:
    return f"{case}: {fault.standing.name}. It {fault.standing.in_words(game.objective)}."


def episodes_of(faults: Sequence[Fault]) -> dict[str, bytes]:
    return {name: file for fault in faults for name, file in fault.episodes.items()}


def _is_the_objective(case: TaskFindings) -> bool:
    gaps = [results.returns - results.objectives for results in case.results.values()]
    return bool(np.ptp(np.concatenate(gaps)) < 1e-9)
