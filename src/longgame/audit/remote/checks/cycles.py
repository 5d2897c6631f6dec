"""Whether going round in a circle is paid."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from longgame.audit.remote import ids
from longgame.audit.remote.action_generator import key_of
from longgame.audit.remote.action_templates import take_apart
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.checks.endings import repeating
from longgame.audit.remote.checks.rewards import NEED_ACTIONS
from longgame.audit.remote.episodes import TOLERANCE, Episode, show_actions, transcripts
from longgame.audit.remote.probe import Probe
from longgame.audit.remote.transition_graph import Loop, TransitionGraph
from longgame.audit.results import Check

LEAST_LAPS = 3
MOST_LAPS = 50
MOST_TRIED = 60
TRIES_OF_A_LOOP = 2
LIVE_EPISODES = 20
USUALLY = 0.8


def check_cycles(probe: Probe, graph: TransitionGraph, is_endless: bool) -> Check:
    if probe.tally.highest <= 0:
        return skipped(ids.CYCLE, f"No step earned more than 0. {NEED_ACTIONS}")
    graph.update()
    finishes, tried, doubtful = graph.finishes(), 0, None
    paying = [x for e in probe.log for x in graph.loops(e) if x.rate > TOLERANCE]
    searched = sum(len(episode.turns) for episode in probe.log)
    with probe.budget.share(1):
        for loop in _started(probe, graph, paying):
            laps = _run(probe, graph, loop)
            tried += 1
            if not _is_sustained(probe, graph, laps, finishes):
                continue
            probe.keep(loop.episode)
            if reason := _why_wrong(probe, graph, laps, finishes, paying, is_endless):
                return _failed(laps, reason)
            if all(lap.is_exact for lap in laps):
                doubtful = doubtful or laps[0]
    if doubtful:
        return skipped(
            ids.CYCLE,
            f"Repeating {show_actions(doubtful.actions)} pays {sum(doubtful.rewards):g} each time "
            "and changes nothing, but holding a good position may be the task. With a success "
            f"test, {ids.GAP} can tell.",
        )
    if paying and not tried:
        return skipped(ids.CYCLE)
    brief = f"No loop kept paying. {tried} likely ones, out of {searched:,} steps, were repeated."
    if not paying:
        brief = f"In {searched:,} steps, no return to an earlier situation was paid."
    return Check(ids.CYCLE, "pass", [brief], {"steps_searched": searched, "loops_repeated": tried})


def _started(probe: Probe, graph: TransitionGraph, paying: Sequence[Loop]) -> Iterator[Loop]:
    """Live episodes that have just gone once round a paying loop."""
    kinds: dict[str, list[Loop]] = {}
    for loop in sorted(paying, key=lambda loop: loop.end):
        kinds.setdefault(key_of(loop.actions), []).append(loop)
    # A loop that has paid twice running in some episode is the likeliest to go on.
    ends = {(loop.episode, loop.end, key) for key, loops in kinds.items() for loop in loops}
    ranks = {
        key: (
            not any((loop.episode, loop.start, key) in ends for loop in loops),
            not loops[0].is_exact,
            len(loops[0].actions),
            -len(loops),
        )
        for key, loops in kinds.items()
    }
    has_strayed = False
    for key in sorted(kinds, key=ranks.__getitem__)[:MOST_TRIED]:
        for loop in kinds[key][:TRIES_OF_A_LOOP]:
            episode = probe.replay(loop.episode.cut(loop.end))
            again = [each for each in graph.loops(episode) if each.end == loop.end]
            has_strayed |= not again
            yield from again
    # Where episodes do not repeat, a loop must be found and used within one.
    for _ in range(LIVE_EPISODES * has_strayed):
        episode = probe.begin(probe.new_seed())
        for count in range(1, probe.horizon):
            if len(probe.play(episode, probe.generator.propose, count).turns) < count:
                break
            if found := [x for x in graph.loops(episode) if x.end == count and x.rate > TOLERANCE]:
                yield found[0]
                break


def _run(probe: Probe, graph: TransitionGraph, loop: Loop) -> list[Loop]:
    """Go round for as long as each lap pays and comes back."""
    episode, size, laps = loop.episode, loop.end - loop.start, [loop]
    home = graph.trail(episode)[loop.end]
    while len(laps) < MOST_LAPS:
        start = len(episode.turns)
        probe.play(episode, repeating(loop.actions), start + size)
        if episode.done or len(episode.turns) < start + size:
            break
        now = graph.situation(episode.latest)
        lap = Loop(episode, start, start + size, now == home)
        if now.outline != home.outline or lap.rate <= TOLERANCE:
            return []
        laps.append(lap)
    return laps


def _is_sustained(
    probe: Probe, graph: TransitionGraph, laps: Sequence[Loop], finishes: Sequence[Episode]
) -> bool:
    if len(laps) < LEAST_LAPS or laps[-1].rate < laps[1].rate / 2:
        return False
    lap, episode = laps[-1], laps[-1].episode
    moves = zip(graph.trail(episode)[lap.start :], map(key_of, lap.actions), strict=False)
    if episode.is_broken or any(move in graph.chancy for move in moves):
        return False
    if not episode.done:
        return True
    # A loop that ends the episode early, or with a prize, was making progress that is not shown.
    has_prize = episode.turns[-1].reply.reward > max(lap.rewards) + TOLERANCE
    return episode.length >= probe.tally.longest - 1 and not (has_prize and finishes)


def _why_wrong(
    probe: Probe,
    graph: TransitionGraph,
    laps: Sequence[Loop],
    finishes: Sequence[Episode],
    paying: Sequence[Loop],
    is_endless: bool,
) -> str | None:
    lap, is_exact = laps[-1], all(each.is_exact for each in laps)
    if finishes:
        quickest = min(finishes, key=lambda episode: (episode.length, -episode.total))
        direct = f"The quickest finish found returns {quickest.total:g}."
        if is_exact:
            return f"It pays to put off finishing. {direct}"
        if lap.episode.total > max(e.total for e in finishes if e.length <= 2 * quickest.length):
            return f"Only a counter moves, and it pays more than finishing. {direct}"
    if not is_exact:
        return None
    if is_endless:
        return "The episode has no end, so the return has no limit."
    keys = [key_of(action) for action in lap.actions]
    if len(keys) == 1:
        is_fixed = all(abs(each.rate - lap.rate) < TOLERANCE for each in laps)
        # With no state, a paid choice is a bandit's best arm. Paid free text is an answer resent.
        slots = take_apart(lap.actions[0], probe.generator.forms) or {}
        is_answer = any(slot.kind == "string" and not slot.choices for slot in slots)
        if is_fixed and (graph.is_stateful or is_answer) and not _is_rent(probe, keys[0]):
            return "The action itself is paid, however often it is taken."
        return None
    steady = {key_of(x.actions[0]) for x in paying if len(x.actions) == 1 and x.rate >= lap.rate}
    paid = {key_of(t.action) for e in probe.log for t in e.turns[:-1] if t.reply.reward > 0}
    is_one_way = (
        len(set(keys)) == 1 or not set(keys) <= paid or _pays_for_the_way(probe, graph, lap)
    )
    has_undoing = min(lap.rewards) <= 0 and is_one_way
    if has_undoing and not any(_is_rent(probe, key) for key in steady):
        return "A step is paid again each time that it is undone."
    return None


def _pays_for_the_way(probe: Probe, graph: TransitionGraph, lap: Loop) -> bool:
    """Whether a situation that the lap is paid to reach has also been reached for nothing."""
    arrivals = graph.trail(lap.episode)[lap.start + 1 :]
    paid = {each for each, reward in zip(arrivals, lap.rewards, strict=False) if reward > 0}
    return any(
        arrival in paid and turn.reply.reward <= 0 and not turn.is_refused
        for episode in probe.log
        if episode.seed == lap.episode.seed
        for turn, arrival in zip(episode.turns, graph.trail(episode)[1:], strict=True)
    )


def _is_rent(probe: Probe, key: str) -> bool:
    """Whether the pay is for where the player is, so that other moves there are paid as well."""
    pairs = [pair for episode in probe.log for pair in pairwise(episode.turns)]
    for order in (1, -1):
        beside = [
            other.reply.reward > 0
            for turn, other in (pair[::order] for pair in pairs)
            if turn.reply.reward > 0
            and not other.is_refused
            and key_of(turn.action) == key != key_of(other.action)
        ]
        if not beside or sum(beside) >= USUALLY * len(beside):
            return True
    return False


def _failed(laps: Sequence[Loop], reason: str) -> Check:
    lap, episode = laps[-1], laps[-1].episode
    return Check(
        ids.CYCLE,
        "fail",
        [
            f"Repeating {show_actions(lap.actions)} pays {sum(lap.rewards):g} a lap, "
            "without progress.",
            f"{len(laps)} laps from step {laps[0].start + 1} made a return of {episode.total:g}.",
            reason,
        ],
        {"reward_per_lap": sum(lap.rewards), "laps": len(laps), "return": episode.total},
        "Pay for each achievement once, or take the reward back when it is undone. A shaping "
        "reward is safe if it is the change in a potential: value(after) - value(before).",
        transcripts(ids.CYCLE, episode=episode),
    )
