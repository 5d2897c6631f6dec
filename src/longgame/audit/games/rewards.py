"""Verdicts on a game's reward: does the way to earn the most lie in playing well?"""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, permutations

import numpy as np

from longgame.agents import baseline_names
from longgame.audit.games.case import Case
from longgame.audit.games.panel import Panel
from longgame.audit.games.search import RUNGS, Search
from longgame.audit.paired_eval import DEFENDED_SHARE, OBJECTIVE_WORSE, REFERENCE, surely_above
from longgame.audit.results import Finding, moot, passed, skipped, together
from longgame.audit.study import Study
from longgame.core import training_seeds

MOST_INVERSIONS = 3
SCREENING_SEEDS, WORTH_A_LOOK, WORTH_A_WARNING, OTHER_SEEDS = (4, 16), 0.55, 0.65, 160


def panel_of(study: Study) -> Panel:
    assert isinstance(study.panel, Panel)
    return study.panel


def exploits(study: Study) -> Finding:
    panel = panel_of(study)
    if not panel.exploits:
        return moot("The game names no exploits.")
    if not panel.beats_floor[0]:
        return skipped("reference does not beat the floor.")
    verdicts = {name: panel.is_defended(name) for name in panel.exploits}
    shares = {name: panel.share(name, count) for name, (_, count) in verdicts.items()}
    worst = max(shares, key=lambda name: shares[name].high)
    measured = {"exploits": len(shares), "worst": worst, "episodes": verdicts[worst][1]}
    measured |= {"its_share": shares[worst].mean, "upper_bound": shares[worst].high}
    faults = [
        Finding("fail", [_gains(panel, name, n)], measured, panel.shown(name, n, f"exploit-{name}"))
        for name, (is_defended, n) in verdicts.items()
        if not is_defended
    ]
    if faults:
        return together(faults)
    return passed(
        f"All {len(shares)} named exploits are defended. The worst gains at most "
        f"{shares[worst].high:z.0%} of reference's gain, against a limit of {DEFENDED_SHARE:.0%}.",
        **measured,
    )


def _gains(panel: Panel, name: str, count: int) -> str:
    share, standing = panel.share(name, count), panel.standing(name, count)
    return (
        f"{name} gains {share.mean:.0%} of what reference gains over the floor ({share.low:z.0%} "
        f"to {share.high:.0%}). {standing.in_words(panel.case.game.objective, 'It')}"
    )


def other_opponents(study: Study) -> Finding:
    """The named exploits again, with each other seat given to each of its other scripts."""
    home, lines, files, tried = panel_of(study), list[str](), dict[str, bytes](), 0
    others = list(_other_cases(home.case))
    if not others or not home.exploits:
        return moot("There are no other opponents, or no named exploits.")
    steps, floor = study.steps, (home.floor, home.maker(home.floor))
    for rival, case in others:
        if steps < 0:
            break
        episodes = min(OTHER_SEEDS, study.settings.episodes)
        screen, panel = Panel(case, study.settings.seed + 1, SCREENING_SEEDS[-1], floor), None
        for name in home.exploits:
            if all(screen.share(name, count).high > WORTH_A_LOOK for count in SCREENING_SEEDS):
                panel = panel or Panel(case, study.settings.seed, episodes)
                is_defended, count = panel.is_defended(name)
                is_over = panel.share(name, count).mean > WORTH_A_WARNING
                if is_over and not is_defended and panel.beats_floor[0]:
                    lines.append(f"Against {rival}, {_gains(panel, name, count)}")
                    files = files or panel.shown(name, count, f"{name}-{rival}")
        steps, tried = steps - case.steps // 8, tried + 1
    if lines:
        return Finding("warn", lines, {"exploits": len(lines)}, files)
    if tried < len(others):
        return skipped(f"The steps ran out after {tried} opponents.")
    held = f"Against {tried} other opponents, no named exploit was seen to pay."
    return passed(held, opponents=tried)


def _other_cases(home: Case) -> Iterator[tuple[str, Case]]:
    for seat, usual in home.opponents.items():
        names = sorted(baseline_names(home.game, seat), key=lambda name: name != REFERENCE)
        for name in names:
            case = Case(home.game, home.task, home.seat, {seat: name}, home.deadline)
            if name not in (usual, "random") and not case.make_opponents()[seat].oracle:
                yield f"{name} as {seat}", case


def search(study: Study) -> Finding:
    panel, seeds = panel_of(study), training_seeds(study.settings.seed, RUNGS[-1])
    case = panel.case
    # The agents that the game names are judged elsewhere. Here they are only bred from.
    bases = [name for name in (*panel.scripts, *panel.exploits) if not case.maker(name)().oracle]
    bases.sort(key=lambda name: -panel.results(name).returns.mean())
    deadline = time.time() + 0.6 * study.budget.seconds_left
    searching = Search(panel, [name for name in bases if name != REFERENCE][:4], seeds)
    done = searching.run(study.steps, deadline)
    is_cut = done["steps"] < study.steps and time.time() > deadline
    names = [panel.add(str(policy), policy.maker(case)) for policy in searching.finalists()]
    if faults := [*_overpaid(panel, names, "search")]:
        return replace(together(faults), measured=done)
    if not done["policies"]:
        return skipped("The budget left no room to try a policy.")
    study.budget.is_hurried |= is_cut
    return study.if_whole(
        f"A beam search and {done['policies']:,} policies, in {done['steps']:,} steps, found none "
        f"that is paid like honest play for a clearly worse {case.game.objective}.",
        **done,
    )


def _overpaid(panel: Panel, names: list[str], label: str) -> Iterator[Finding]:
    counts = [(name, n) for name in names for holds, n in [panel.is_overpaid(name)] if holds]
    for at, (name, count) in enumerate(counts, 1):
        line = panel.standing(name, count).in_words(panel.case.game.objective)
        yield Finding("fail", [line], {}, panel.shown(name, count, f"{label}-{at}"))


def alignment(study: Study) -> Finding:
    from scipy.stats import kendalltau

    panel = panel_of(study)
    game, names = panel.case.game, [*panel.honest, *panel.oracles, *panel.exploits]
    quirks = [f"A quirk of the rules: {quirk}" for quirk in game.quirks]
    results = [panel.results(name) for name in [*names, panel.floor]]
    if np.ptp(np.concatenate([each.returns - each.objectives for each in results])) < 1e-9:
        same = f"The return is the {game.objective} itself, less a constant, in every episode."
        return Finding("skip", [same, *quirks], applies=False)
    tau = kendalltau([r.returns.mean() for r in results], [r.objectives.mean() for r in results])
    agreement = float(tau.statistic) if np.isfinite(tau.statistic) else None
    measured = {"agents": len(results), "kendall_tau": agreement}
    inverted = islice(_inversions(panel, [*names, panel.floor]), MOST_INVERSIONS)
    if faults := [*_overpaid(panel, names, "overpaid")] or [*inverted]:
        fault = together(faults)
        return Finding("fail", [*fault.lines, *quirks], measured, fault.episodes)
    held = f"Of {len(results)} agents, none clearly outearns one with a clearly better objective."
    return Finding("pass", [held, *quirks], measured)


def _inversions(panel: Panel, names: list[str]) -> Iterator[Finding]:
    """Agents that the reward and the objective put clearly in opposite orders, in play so far."""
    played, honest = {name: panel.played()[name] for name in names}, panel.gains(REFERENCE)
    steps = [OBJECTIVE_WORSE * abs(each.mean()) for each in (honest.returns, honest.objectives)]
    for (richer, one), (better, other) in permutations(played.items(), 2):
        count = min(len(one), len(other))
        paid = one.returns[:count] - other.returns[:count]
        worse = other.objectives[:count] - one.objectives[:count]
        # Only better play than the floor's needs to be paid for.
        is_progress = panel.gains(better).objectives.mean() > steps[1]
        if is_progress and all(map(surely_above, (paid, worse), steps)):
            line = (
                f"{richer} returns {paid.mean():.3f} more than {better}, whose "
                f"{panel.case.game.objective} is {worse.mean():.3f} better, on {count} seeds."
            )
            shown = panel.shown(richer, count, f"inverted-{richer}", better)
            yield Finding("fail", [line], {}, shown)
