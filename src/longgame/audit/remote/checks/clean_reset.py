"""Whether one episode leaves anything behind for the next."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from longgame.audit.remote import ids, values
from longgame.audit.remote.checks import UNREPEATABLE, skipped
from longgame.audit.remote.comparing import (
    ABSENT,
    Difference,
    Experiments,
    ObservedRun,
    changes,
    difference,
    run_of,
    scripts,
)
from longgame.audit.remote.episodes import Episode, transcripts
from longgame.audit.remote.probe import Probe, following
from longgame.audit.results import Check
from longgame.envs.schemas import is_number

SCRIPT_LENGTH = 40
EARLY_EPISODES = 5
OPENINGS_COMPARED = 100
DRIFT_RUNS = 9
"""Chance puts this many values in order once in 180,000 tries."""
SETTLED_RUNS = 120

REMEDY = (
    "Build all of an episode's data anew in reset. Look for fields that only __init__ sets, for "
    "lists and dicts on the class or the module, and for task data that is changed, not copied."
)


def check_clean_reset(probe: Probe) -> Check:
    """`measured` says whether what is left reaches other connections too."""
    openings, replays = Experiments(probe), Experiments(probe)
    with probe.budget.share(0.75):
        for script in scripts(probe, SCRIPT_LENGTH):
            if found := _in_opening(probe, openings, script):
                is_shared = False
                with probe.budget.overdraft(), probe.budget.share(1):
                    is_shared = bool(_in_opening(probe, openings, script, is_fresh=True))
                brief = f"Play changes {found.where}, for the same seed. Resets alone do not."
                return _failed(brief, found, is_shared)
            if found := _in_play(probe, replays, script, script):
                return _failed(_brief(found), found)
    with probe.budget.share(1):
        for count in _suspects(probe):
            before, script = probe.log[count - 1] if count else None, probe.log[count]
            if check := _since_first_played(probe, replays, before, script.cut(SCRIPT_LENGTH)):
                return check
    if replays.noisy:
        return skipped(ids.CLEAN_RESET, UNREPEATABLE)
    if not replays.clean:
        return skipped(ids.CLEAN_RESET)
    brief = f"{replays.clean} episodes went the same way after earlier play as in a new session."
    return Check(ids.CLEAN_RESET, "pass", [brief], {"episodes_compared": replays.clean})


def _suspects(probe: Probe) -> Iterator[int]:
    """Places in the log: the first where a seed opened in a new way, and the earliest."""
    openings: dict[int, ObservedRun] = {}
    for count, episode in enumerate(probe.log[:OPENINGS_COMPARED]):
        probe.budget.check_time()
        opening = run_of(episode.cut(0))
        if difference(openings.setdefault(episode.seed, opening), opening):
            yield count
            break
    yield from range(min(EARLY_EPISODES, len(probe.log)))


def _opened(probe: Probe, seed: int, *, is_fresh: bool = False) -> Episode:
    episode = probe.begin(seed, is_fresh=is_fresh)
    if not episode.is_broken:
        probe.look(episode)
    return episode


def _in_opening(
    probe: Probe, tests: Experiments, script: Episode, *, is_fresh: bool = False
) -> Difference | None:
    """Which parts of the opening change between two resets, with play between them or none."""

    def trial(_: Episode, is_played: bool) -> ObservedRun:
        earlier = _opened(probe, script.seed, is_fresh=True)
        before = run_of(earlier, with_state=True).parts
        probe.play(earlier, following(script), len(script.turns) * is_played)
        later = _opened(probe, script.seed, is_fresh=is_fresh)
        return ObservedRun(later, changes(before, run_of(later, with_state=True).parts), earlier)

    return tests.effect(trial, script)


def _in_play(
    probe: Probe, tests: Experiments, earlier: Episode, script: Episode
) -> Difference | None:
    def trial(part: Episode, is_played: bool) -> ObservedRun:
        played = probe.replay(earlier if is_played else earlier.cut(0), is_fresh=True)
        return run_of(probe.replay(part), played)

    return tests.effect(trial, script)


def _since_first_played(
    probe: Probe, tests: Experiments, before: Episode | None, script: Episode
) -> Check | None:
    """What outlives a connection shows only against the audit's first episodes."""

    def again() -> ObservedRun:
        return run_of(probe.replay(script, is_fresh=True))

    if not (found := difference(run_of(script), again())):
        return None
    if before and (carried := _in_play(probe, tests, before, script)):
        return _failed(_brief(carried), carried)
    script = script.cut(found.place[0])
    with probe.budget.overdraft():
        runs = [again() for _ in range(DRIFT_RUNS)]
    sizes = [_size(run.parts.get(found.place, ABSENT)) for run in runs]
    # At the reset itself, a drift may come from resets alone, which is the seed's fault.
    if (
        found.place[0]
        and len({(a < b) - (a > b) for a, b in pairwise(sizes)}) == 1
        and sizes[0] != sizes[1]
    ):
        brief = f"Each replay of an episode, even in a new session, moves {found.where} further."
        return _failed(brief, found, is_shared=True)
    with probe.budget.overdraft():
        if any(
            difference(runs[0], run) for run in chain(runs, (again() for _ in range(SETTLED_RUNS)))
        ):
            return None
    first, later = found.both
    brief = f"{found.where} was {first} once, and {later} in each of {SETTLED_RUNS} replays."
    return _failed(brief, found)


def _size(value: Any) -> tuple[float, ...]:
    if is_number(value):
        return (value,)
    return (*map(float, values.NUMBER.findall(str(value))), len(str(value)))


def _brief(found: Difference) -> str:
    clean, dirty = found.both
    return f"{found.where} is {clean} in a new session, but {dirty} after an earlier episode."


def _failed(brief: str, found: Difference, is_shared: bool = False) -> Check:
    files = transcripts(
        ids.CLEAN_RESET,
        clean=found.first.episode,
        earlier=found.second.other,
        after=found.second.episode,
    )
    lines = [brief, *["It outlives the connection, so other clients see it too."] * is_shared]
    measured = {"differs": found.where, "reaches_other_clients": is_shared}
    return Check(ids.CLEAN_RESET, "fail", lines, measured, REMEDY, files)
