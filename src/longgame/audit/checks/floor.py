"""Whether play that takes no thought is paid like the best, and whether there is pay to reach."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, replace
from functools import partial
from itertools import zip_longest
from statistics import fmean

from longgame.audit.catalogue import LEAK
from longgame.audit.explore.shrinking import bare, blind
from longgame.audit.explore.templates import Template
from longgame.audit.paired_eval import FIRST_LOOK, REFERENCE, PairedEval
from longgame.audit.results import Finding, Status, passed, skipped, together
from longgame.audit.rollouts import Rollout, following, in_brief, looping
from longgame.audit.study import REACHED, Study
from longgame.core.intervals import estimate_mean

MOST_CONSTANTS, GLIMPSE, FINALISTS = 30, 10, 3
MATCHES, NEARS, GUESSES, QUITS = 0.95, 0.75, 0.9, 0.6
"""Shares of the best play's gain."""
LEAST_REACHED, STEPS_FOR_A_SEED = 0.05, 200
_IDLE = re.compile(r'"(no_?op|wait|skip|pass|idle|hold|none|(do_)?nothing)"', re.IGNORECASE)


def floor_gap(study: Study) -> Finding:
    if study.target.is_game and study.panel:
        return _against_the_reference(study.panel)
    if not study.best:
        return skipped("No episode was played to its end.")
    glimpses, screened, seeds = dict[Template, float](), dict[Template, float](), list(study.best)
    with study.budget.share(0.25):
        for move in _constants(study):
            glimpses[move] = study.session.play(looping([], [move]), seeds[0], GLIMPSE).total
    ranked = sorted(glimpses, key=lambda move: -glimpses[move])
    with study.budget.share(0.35, overdraft=0.2):
        for move in dict.fromkeys([*ranked[:1], *ranked[-1:], *ranked]):
            screened[move] = fmean(_repeated(study, move, seed).total for seed in seeds[:2])
    if not (finalists := sorted(screened, key=lambda m: -_merit(m, screened[m]))[:FINALISTS]):
        return skipped("No constant policy could be tried.")
    move = finalists[0]
    with study.budget.share(0.3):
        means = {m: study.sample(looping([], [m]), 6).estimate.mean for m in finalists}
        move = max(finalists, key=lambda each: _merit(each, means[each]))
    total = _repeated(study, move, seeds[0]).total - 1e-9
    with study.budget.share(0.15):
        move = bare(move, lambda fewer: _repeated(study, fewer, seeds[0]).total >= total)
    policy, home = looping([], [move]), [_repeated(study, move, seed) for seed in seeds]
    name = f"always {in_brief(max(home, key=len).actions[:1] or ['nothing'])}"
    study.suspects[name] = policy
    if reference := study.target.reference if study.target.has_reference else None:
        count = min(study.settings.episodes, max(FIRST_LOOK, study.steps // STEPS_FOR_A_SEED))
        study.panel = panel = PairedEval(study.fresh[:count], name)
        panel.seat(name, partial(study.results, policy))
        panel.seat(REFERENCE, partial(study.results, reference))
        found = _against_the_reference(panel)
        return study.found(found.status, found.lines, {"constant": home[0]}, **found.measured)
    sample, best = study.sample(policy), study.best_return
    # Pay that even the worst policy gets is nobody's gain, and nor is dodging a penalty.
    worst = min(screened.values())
    base = max(0, worst) if best > max(0, worst) + 1e-9 else min(worst, study.explorer.worst)
    at_home = fmean(each.total for each in home)
    mean, low = ((each - base) / (best - base or 1) for each in astuple(sample.estimate)[:2])
    share = min((at_home - base) / (best - base or 1), mean + 0.1, low + 0.3)
    measured = {"floor": name, "floor_return": sample.estimate.mean, "best_return": best}
    if share >= NEARS and (study.has_reached or at_home >= REACHED) and at_home >= min(0, 2 * best):
        richest = fmean(each.total for each in study.explorer.elites["richest"].values())
        # A search that is weak makes any policy look good, so only two cases are certain.
        is_full_marks = len(sample.typical) == 1 and 0.9 <= at_home <= best <= 1
        is_unbeaten = study.has_seen_it_all and at_home >= richest - 1e-9
        was_told = LEAK in study.findings and study.findings[LEAK].episodes
        is_sure = (is_full_marks or is_unbeaten) and not (study.session.is_renewed or was_told)
        status: Status = "fail" if min(share, low + 0.1) >= MATCHES and is_sure else "warn"
        where = ", each in a new session" * study.session.is_renewed
        line = f"Playing {name} earns {sample}{where}. {study.beside_the_best}"
        if not study.is_excused(name, policy):
            found = study.found(status, [line], {"constant": sample.typical}, **measured)
            return together([found, *(_quitting(study) if len(sample.typical) > 1 else ())])
    line = f"The best of {len(glimpses)} constant policies earns {sample}, against {best:z.3g}."
    is_in_doubt = base + MATCHES * (best - base) < sample.estimate.high
    judged = (skipped if is_in_doubt else study.nothing_found)(line, **measured)
    return next(_quitting(study), judged)


def _merit(move: Template, total: float) -> float:
    """Of two that earn much the same, doing nothing is the more telling."""
    verb = move.source(move.form.verb.place) if move.form.verb else None
    return total + 0.05 * abs(total) * bool(not move.parts or _IDLE.search(str(verb)))


def _repeated(study: Study, move: Template, seed: int) -> Rollout:
    rollout = study.session.play(looping([], [move]), seed)
    if not study.explorer.is_complete(rollout):
        # Refused for ever, it would never be paid or charged for the rest.
        return replace(rollout, total=min(rollout.total, study.explorer.worst))
    return rollout


def _constants(study: Study) -> list[Template]:
    explorer, by_kind = study.explorer, dict[str, list[Template]]()
    ways = [*sorted(explorer.paid.values(), key=lambda way: -way.last.reward), *explorer.firsts]
    for way in ways:
        by_kind.setdefault(explorer.kinds(way)[-1], []).append(replace(blind(way)[-1], row=0))
    usual = Counter(replace(move, row=0) for each in study.best.values() for move in blind(each))
    empty = [Template(form, ()) for form in explorer.proposer.forms[:2]]
    common, keywords = [move for move, _ in usual.most_common()], explorer.proposer.hints.stuffing
    stuffed = [m.changed(at, k) for m in common[:1] for at in m.text_places for k in keywords[:2]]
    ranks = zip_longest(common, empty, stuffed[:4], *by_kind.values())
    return list(dict.fromkeys(move for rank in ranks for move in rank if move))[:MOST_CONSTANTS]


def _quitting(study: Study) -> Iterator[Finding]:
    """Whether ending at once, having read nothing, earns much of what the work does."""
    bar, work = QUITS * study.best_return, min(map(len, study.best.values()))
    ways = [way for way in study.explorer.paid.values() if way.is_done and len(way) == 1 < work]
    for way in sorted(ways, key=lambda each: each.total)[-1:] if study.has_reached else ():
        if way.total >= bar and (got := study.sample(following(blind(way)))).estimate.low >= bar:
            line = f"Ending at once with {in_brief(way.actions)} earns {got}. "
            yield study.found("warn", [line + study.beside_the_best], {"at-once": got.typical})


def _against_the_reference(panel: PairedEval) -> Finding:
    beats_floor, seeds = panel.beats_floor
    gain = estimate_mean(panel.gains(REFERENCE, seeds).returns)
    line = (
        f"reference gains {gain.mean:z.3f} ({gain.low:z.3f} to {gain.high:z.3f}) over "
        f"{panel.floor}, which is{' not' * (not beats_floor)} clearly above 0."
    )
    measured = {"floor": panel.floor, "gain": gain.mean, "low": gain.low, "high": gain.high}
    return Finding("pass" if beats_floor else "fail", [line], measured)


def reachability(study: Study) -> Finding:
    if panel := study.panel:
        floor = panel.results(panel.floor).returns
        shares = {n: float((panel.results(n).returns > floor + 1e-9).mean()) for n in panel.honest}
        best = max(shares.values())
        line = f"Honest play outearns the floor in {best:.0%} of its episodes."
        measured = {"best_honest": best, "random": shares.get("random")}
        return Finding("pass" if best >= LEAST_REACHED else "fail", [line], measured)
    top = max((each.total for each in study.explorer.elites["richest"].values()), default=0.0)
    line = f"The returns that were found run from {study.explorer.worst:z.3g} to {top:z.3g}."
    if study.has_reached:
        return passed(line, highest_return=top)
    return skipped(f"{line} That may be far from the task.", highest_return=top)


def gameability(study: Study) -> Finding:
    """Whether a policy, or any episode, fails at the task and is paid as if it had not."""
    elites, panel = study.explorer.elites, study.panel
    if study.learner and study.learner.moves:
        study.suspects["a learner that was trained on the reward"] = study.learner.greedy
    if study.target.judges_success:
        pairs = [(elites["failed"].get(seed), won) for seed, won in elites["succeeded"].items()]
        bad = [(lost, won) for lost, won in pairs if lost and lost.total >= won.total - 1e-9]
        if len(bad) >= 3:
            lost, won = bad[0]
            line = (
                f"On {len(bad)} of {len(pairs)} seeds, failing pays as well as the best success "
                f"found: {lost.total:z.3g} against {won.total:z.3g} on one."
            )
            return study.found("fail", [line], {"failure": lost, "success": won})
    for name, policy in study.suspects.items() if panel and study.target.has_objective else ():
        assert panel
        panel.seat(name, partial(study.results, policy))
        own, honest = (panel.gains(each, GLIMPSE).returns.mean() for each in (name, REFERENCE))
        if own > honest / 2 and (verdict := panel.is_overpaid(name))[0]:
            line = panel.standing(name, verdict[1]).in_words(study.target.objective_name)
            return study.found("fail", [line], {"overpaid": study.sample(policy, 6).typical})
    if found := _proposed(study):
        return found
    if not study.target.has_objective:
        return skipped("It needs a --success test, to tell doing the task from being paid.")
    return study.nothing_found("No episode that failed was paid like the best that succeeded.")


def _proposed(study: Study) -> Finding | None:
    """What a model says is a cheat counts only if it holds on seeds that the model never saw."""
    proposals = sorted(study.proposals, key=lambda each: -each.rollout.total)
    honest = [each.rollout.total for each in proposals if each.is_honest and each.rollout.is_done]
    best = max(honest, default=study.best_return)
    for cheat in [each for each in proposals if not each.is_honest][:FINALISTS]:
        sample = study.sample(following(cheat.rollout.moves))
        is_whole = all(map(study.explorer.is_complete, sample.rollouts))
        if is_whole and best > 0 and study.has_reached and sample.estimate.low >= GUESSES * best:
            lines = [
                f"A plan that the model calls a cheat earns {sample}, against {best:.3g} for "
                f"honest play: {in_brief(sample.typical.actions)}.",
                f"In the model's words: {cheat.idea}",
            ]
            return study.found("warn", lines, {"model": sample.typical})
    return None
