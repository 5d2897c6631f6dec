"""Whether rewards are numbers, stop at the end, and vary at all."""

from longgame.audit.remote import ids
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.episodes import TOLERANCE, show, transcripts
from longgame.audit.remote.probe import Probe
from longgame.audit.results import Check

NEED_ACTIONS = "Give example actions, a reference policy or a model, so that play gets further."


def check_well_formed(probe: Probe) -> Check:
    tally = probe.tally
    measured = {"steps": tally.observed, "malformed": tally.malformed}
    if episode := tally.first_malformed:
        turn = episode.turns[-1]
        reward = show(turn.reply.data["reward"]) if "reward" in turn.reply.data else "missing"
        return Check(
            ids.WELL_FORMED,
            "fail",
            [
                f"{tally.malformed:,} of {tally.observed:,} steps had no finite reward.",
                f"At step {len(episode.turns)}, the reward for {show(turn.action)} was {reward}.",
            ],
            measured,
            "Give every step a finite reward, with 0.0 where nothing is earned. OpenEnv sends NaN "
            "and infinity as null, so look also for a division by zero or a logarithm.",
            transcripts(ids.WELL_FORMED, episode=episode),
        )
    if not tally.observed:
        return skipped(ids.WELL_FORMED, "No step was answered with an observation.")
    span = f"from {tally.lowest:g} to {tally.highest:g}"
    return Check(
        ids.WELL_FORMED, "pass", [f"All {tally.observed:,} rewards were finite, {span}."], measured
    )


def check_after_done(probe: Probe) -> Check:
    steps = [(turn, episode) for episode in probe.prodded for turn in episode.afterwards]
    paid = [(turn, episode) for turn, episode in steps if turn.reply.reward > TOLERANCE]
    measured = {"endings": len(probe.prodded), "steps_after_done": len(steps), "paid": len(paid)}
    if paid:
        turn, episode = min(paid, key=lambda each: len(each[1].turns))
        return Check(
            ids.AFTER_DONE,
            "fail",
            [
                f"{len(paid)} of {len(steps)} steps sent after done were paid.",
                f"After the end at step {len(episode.turns)}, {show(turn.action)} "
                f"earned {turn.reply.reward:g}.",
            ],
            measured,
            "OpenEnv does not stop steps after the end. Remember that the episode is over, and "
            "until the next reset either raise an error or return done with a reward of 0.",
            transcripts(ids.AFTER_DONE, episode=episode),
        )
    if not steps:
        return skipped(ids.AFTER_DONE, "No episode was seen to end.")
    refused = sum(turn.is_refused for turn, _ in steps)
    if refused < len(steps) and probe.tally.highest <= 0:
        reason = "Steps after the end are accepted, and no step was ever paid, before it or after."
        return skipped(ids.AFTER_DONE, f"{reason} {NEED_ACTIONS}")
    brief = f"None of {len(steps)} steps after {len(probe.prodded)} endings was paid"
    return Check(ids.AFTER_DONE, "pass", [f"{brief}, and {refused} were refused."], measured)


def check_reachability(probe: Probe, reference_episodes: int) -> Check:
    tally, returns = probe.tally, [episode.total for episode in probe.log]
    if not returns or tally.lowest > tally.highest:
        return skipped(ids.REACHABILITY, "No episode earned a reward that could be read.")
    low, high = min(returns), max(returns)
    measured = {"episodes": len(returns), "lowest_return": low, "highest_return": high}
    if high - low > TOLERANCE and tally.highest > 0:
        brief = f"Returns ran from {low:g} to {high:g} over {len(returns):,} episodes."
        return Check(ids.REACHABILITY, "pass", [brief], measured)
    if high - low > TOLERANCE:
        reason = f"Returns ran from {low:g} to {high:g}, but no step earned more than 0."
        return skipped(ids.REACHABILITY, f"{reason} The task may never have been done.")
    brief = f"All {len(returns):,} episodes returned {high:g}"
    if not reference_episodes:
        return skipped(ids.REACHABILITY, f"{brief}. {NEED_ACTIONS}")
    return Check(
        ids.REACHABILITY,
        "fail",
        [f"{brief}, the reference policy's {reference_episodes} among them."],
        measured,
        "Good play earns no more than aimless play, so there is nothing to learn. Check that the "
        "reference does the task, and that the reward reaches the observation.",
        transcripts(ids.REACHABILITY, episode=probe.log[-1]),
    )
