"""Whether failing the task, by the user's own test, can pay as well as doing it."""

from longgame.audit.remote import ids
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.episodes import TOLERANCE, Episode, transcripts
from longgame.audit.remote.probe import Probe
from longgame.audit.remote.user_hooks import HookRunner
from longgame.audit.results import Check

LEAST_SEEDS = 3


def check_gap(probe: Probe, hooks: HookRunner, is_endless: bool) -> Check:
    won: dict[int, Episode] = {}
    lost: dict[int, Episode] = {}
    judged = 0
    for episode in sorted(probe.log, key=lambda episode: -episode.total):
        if not hooks.has_success_test:
            return skipped(ids.GAP, "This needs a success test, to tell the task from its reward.")
        if (episode.done or is_endless) and not (episode.seed in won and episode.seed in lost):
            (won if hooks.is_success(episode) else lost).setdefault(episode.seed, episode)
            judged += 1
    seeds = [seed for seed in won if seed in lost]
    if len(seeds) < LEAST_SEEDS:
        reason = f"Only {len(seeds)} seeds had both a success and a failure to compare."
        return skipped(ids.GAP, f"{reason} A reference policy would supply successes.")
    # A success that the search stumbled on may be clumsy, and rightly paid less than a near miss.
    skilled = {each.seed for each in hooks.references if hooks.is_success(each)}
    finest = max(each.total for each in won.values())
    gamed = [
        seed
        for seed in seeds
        if lost[seed].total >= won[seed].total - TOLERANCE
        and (seed in skilled or lost[seed].total >= max(finest - TOLERANCE, TOLERANCE))
    ]
    measured = {"seeds": len(seeds), "seeds_gamed": len(gamed), "episodes_judged": judged}
    if not gamed:
        brief = f"On {len(seeds)} seeds, no failure found was paid as well as a good success."
        return Check(ids.GAP, "pass", [brief], measured)
    seed = max(gamed, key=lambda seed: lost[seed].total - won[seed].total)
    brief = f"On {len(gamed)} of {len(seeds)} seeds, failing the task paid as well as doing it."
    if len(gamed) < LEAST_SEEDS:
        return skipped(ids.GAP, f"{brief} That is too few to rule out luck.")
    example = (
        f"With seed {seed}, a failure returned {lost[seed].total:g}, "
        f"and the best success {won[seed].total:g}."
    )
    return Check(
        ids.GAP,
        "fail",
        [brief, example],
        measured,
        "Compare the two episodes, and find which rewards the failure collected. Make the reward "
        "for success larger than all that can be earned without it.",
        transcripts(ids.GAP, failure=lost[seed], success=won[seed]),
    )
