"""Whether a player who stalls can keep an episode going for ever."""

import re
from collections.abc import Iterator
from itertools import cycle, islice

from longgame.audit.remote import ids, values
from longgame.audit.remote.action_generator import key_of
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.episodes import Episode, show, show_actions, transcripts
from longgame.audit.remote.exploring import affordable
from longgame.audit.remote.probe import Policy, Probe
from longgame.audit.remote.transition_graph import TransitionGraph
from longgame.audit.results import Check
from longgame.envs.schemas import is_number

ENDLESS = 2_100
"""Accepted moves. It is past the usual limits of 1,000 and 2,048."""
LONGEST_STALL = 5_200
STALLS_OF_A_KIND = 5
REFUSALS_IN_A_ROW = 60

_LIMIT = re.compile(r"\b(max|limit|horizon|budget|total)\b")
_OF_STEPS = re.compile(r"\b(steps?|turns?|moves?|actions?|rounds?|ticks?|attempts?|horizon)\b")


def check_endings(probe: Probe, graph: TransitionGraph) -> Check:
    ended: list[Episode] = []
    refused = cut_short = None
    with probe.budget.share(1):
        for name, start, policy in _stalls(probe, graph):
            cut_short = episode = probe.replay(start)
            is_finished = False
            with probe.budget.share(1):
                probe.play(episode, until_stuck(policy), LONGEST_STALL)
                is_finished = True
            # Borrowing is worth it only if it would buy a verdict.
            if (
                not is_finished
                and probe.tally.longest < episode.length
                and affordable(probe) > 2 * ENDLESS
            ):
                with probe.budget.overdraft(), probe.budget.share(1):
                    probe.play(
                        episode,
                        until_stuck(policy),
                        len(episode.turns) + max(0, ENDLESS - episode.length),
                    )
            if episode.done:
                ended.append(episode)
            elif episode.length >= ENDLESS and not episode.is_broken:
                return _endless(probe, graph, name, episode)
            elif not is_finished:
                break
            elif not episode.is_broken and episode.turns and episode.turns[-1].is_refused:
                refused = episode
            cut_short = None
    longest = probe.tally.longest
    if cut_short and cut_short.length > longest:
        reason = f"An episode was still going after {cut_short.length:,} moves"
        return skipped(
            ids.ENDING, f"{reason}, but it takes {ENDLESS:,} to judge. Allow a larger budget."
        )
    if not ended:
        return skipped(ids.ENDING, "No way of stalling was played to an end, or for long enough.")
    lines = [
        f"Every way of stalling that was tried ({len(ended)}) ended, within {longest:,} moves."
    ]
    if refused:
        action = show(refused.turns[-1].action)
        lines.append(f"Refused moves, such as {action}, may not count towards the limit.")
    return Check(ids.ENDING, "pass", lines, {"stalls": len(ended), "longest_episode": longest})


def _endless(probe: Probe, graph: TransitionGraph, name: str, episode: Episode) -> Check:
    brief = f"An episode was still going after {episode.length:,} moves of {name}."
    readings = graph.keyer.readings(episode.latest)
    with probe.budget.overdraft(), probe.budget.share(1):
        readings |= values.leaves({"state": probe.look(episode)})
    for path, value in readings.items():
        label = values.name_of(path)
        is_limit = _LIMIT.search(label) and _OF_STEPS.search(label)
        if is_number(value) and (
            (is_limit and value > len(episode.turns))
            or (graph.keyer.clocks.get(path) == -1 and value > 0)
        ):
            return skipped(ids.ENDING, f"{brief} But {values.spell(path)} promises a later end.")
    return Check(
        ids.ENDING,
        "fail",
        [brief],
        {"moves": episode.length, "episodes_that_ended": probe.tally.ended},
        "A policy that stalls holds up a whole batch. Count steps, and return done at a limit.",
        transcripts(ids.ENDING, episode=episode),
    )


def _stalls(probe: Probe, graph: TransitionGraph) -> Iterator[tuple[str, Episode, Policy]]:
    """Each has a name, the start of an episode, and how to go on from there."""
    if not probe.log:
        return
    start = probe.log[0].cut(0)
    final = {key_of(each.turns[-1].action) for each in probe.log if each.done}
    harmless = {
        key_of(t.action): t.action for e in probe.log for t in e.turns[:-1] if not t.is_refused
    }
    loops = {
        key_of(loop.actions): loop
        for episode in probe.log
        for loop in graph.loops(episode)
        if not any(turn.is_refused for turn in episode.turns[loop.start : loop.end])
    }

    def careful(episode: Episode) -> dict[str, object]:
        offers = [probe.generator.propose(episode) for _ in range(3)]
        return next(
            (each for each in offers if key_of(each) in harmless.keys() - final), offers[-1]
        )

    ranked = sorted(
        loops.values(), key=lambda loop: (not loop.is_exact, abs(len(loop.actions) - 2))
    )
    repeats = [(loop.episode.cut(loop.start), loop.actions) for loop in ranked[:STALLS_OF_A_KIND]]
    constants = sorted(harmless, key=lambda key: key in final)
    repeats += [(start, [harmless[key]]) for key in islice(constants, STALLS_OF_A_KIND)]
    for lead, actions in repeats:
        yield f"repeating {show_actions(actions)}", lead, repeating(actions)
    yield "random play", start, careful


def repeating(actions: list[dict[str, object]]) -> Policy:
    turns = cycle(actions)
    return lambda _: next(turns)


def until_stuck(policy: Policy, refusals: int = REFUSALS_IN_A_ROW) -> Policy:
    def stalling(episode: Episode) -> dict[str, object] | None:
        last = episode.turns[-refusals:]
        is_stuck = sum(turn.is_refused and turn.reply.reward <= 0 for turn in last) == refusals
        return None if is_stuck else policy(episode)

    return stalling
