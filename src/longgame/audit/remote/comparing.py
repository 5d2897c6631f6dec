"""Comparing two runs of an episode, and showing that a treatment, not chance, parts them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from longgame.audit.remote import values
from longgame.audit.remote.episodes import Episode, Reply, show
from longgame.audit.remote.probe import Probe

CONFIRMATIONS = 10
"""Chance alone survives this many rounds about once in a million tries."""
COST_OF_A_MISS = 1
"""A disturbance that is itself random sometimes changes nothing."""
MOST_OWED = CONFIRMATIONS + 2
SCRIPTS = 8
TURNS_FOLLOWED = 2
"""After the first difference, which may be chance's and not the treatment's."""
ABSENT = "(absent)"

_STATISTIC = re.compile(
    r"\b(total|all|cumulative|overall|global)\b.*\b(steps|actions|calls|requests|played)\b"
    r"|\b(wins|losses|ever|clients|connections|instances)\b"
)

Place = tuple[int, values.Path]
"""A turn, with 0 for the reset, and a path into the reply."""
Parts = Mapping[Place, Any]


@dataclass(frozen=True)
class ObservedRun:
    episode: Episode
    parts: Parts
    other: Episode | None = None
    """The episode that may have disturbed it."""


Trial = Callable[[Episode, bool], ObservedRun]
"""Plays a script, with the treatment or without."""


@dataclass(frozen=True)
class Difference:
    place: Place
    first: ObservedRun
    second: ObservedRun

    @property
    def where(self) -> str:
        turn, path = self.place
        return f"{values.spell(path)} after {f'step {turn}' if turn else 'the reset'}"

    @property
    def both(self) -> tuple[str, str]:
        first, second = (run.parts.get(self.place, ABSENT) for run in (self.first, self.second))
        if isinstance(first, str) and isinstance(second, str):
            same = next(
                (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), 0
            )
            if same > 40:
                first, second = "..." + first[same - 20 :], "..." + second[same - 20 :]
        return show(first, 60), show(second, 60)


def run_of(
    episode: Episode, other: Episode | None = None, *, with_state: bool = False
) -> ObservedRun:
    parts = {
        (turn, path): value
        for turn, reply in enumerate(episode.replies)
        for path, value in parts_of(_comparable(reply)).items()
    }
    for turn, state in episode.states.items() if with_state else ():
        parts |= {(turn, path): value for path, value in parts_of({"state": state}).items()}
    return ObservedRun(episode, parts, other)


def parts_of(value: Any) -> dict[values.Path, Any]:
    """What a seed should fix: each leaf, and each list's length, without ids and times."""
    found: dict[values.Path, Any] = {}
    for path, node in islice(values.nodes(value), values.MOST_LEAVES):
        if not (isinstance(node, dict) or values.is_incidental(path) or values.is_id(path)):
            is_list = isinstance(node, list)
            found[(*path, "length") if is_list else path] = (
                len(node) if is_list else values.steady(node)
            )
    return found


def differing(first: Parts, second: Parts) -> list[Place]:
    places = (p for p in {**first, **second} if first.get(p, ABSENT) != second.get(p, ABSENT))
    return sorted(places, key=lambda place: (place[0], place[1][0] != "reward"))


def difference(first: ObservedRun, second: ObservedRun) -> Difference | None:
    """The first place where they part. A lost connection is no difference."""
    if first.episode.is_broken or second.episode.is_broken:
        return None
    places = differing(first.parts, second.parts)
    return Difference(places[0], first, second) if places else None


class Experiments:
    """Counts the experiments that cleared the server, and those that chance left open."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self.clean = self.noisy = 0

    def effect(self, trial: Trial, script: Episode) -> Difference | None:
        """A place that is the same in every control run, and otherwise in most treated ones."""
        usual, disturbed = trial(script, False), trial(script, True)
        if usual.episode.is_broken or disturbed.episode.is_broken:
            return None
        if not (places := differing(usual.parts, disturbed.parts)):
            self.clean += 1
            return None
        last_turn = places[0][0] + TURNS_FOLLOWED
        # How many more treated runs must differ at each place.
        owed = {place: CONFIRMATIONS for place in places if place[0] <= last_turn}
        with self._probe.budget.overdraft():
            while owed and min(owed.values()):
                # Shuffled, so that a server which merely alternates cannot keep in step.
                odd = {
                    is_treated: set(
                        differing(usual.parts, trial(script.cut(last_turn), is_treated).parts)
                    )
                    for is_treated in self._probe.random.sample([True, False], 2)
                }
                owed = {
                    p: count - 1 if p in odd[True] else count + COST_OF_A_MISS
                    for p, count in owed.items()
                }
                owed = {p: n for p, n in owed.items() if p not in odd[False] and n <= MOST_OWED}
        self.noisy += not owed
        return Difference(min(owed, key=owed.__getitem__), usual, disturbed) if owed else None


def changes(before: Parts, after: Parts) -> Parts:
    """Where they differ, but for totals that the state keeps over a session's or server's life."""
    return {place: True for place in differing(before, after) if not _is_statistic(place[1])}


def scripts(probe: Probe, length: int) -> Iterator[Episode]:
    """Episodes worth playing again: by turns one that paid, one that did much, and any one."""
    played = [episode for episode in probe.log if episode.length]
    best = sorted((each for each in probe.best.values() if each.length), key=lambda e: -e.total)
    ordinary = probe.random.sample(played, min(len(played), SCRIPTS))
    busiest = sorted(
        played, key=lambda e: -len({str(t.action) for t in e.turns if not t.is_refused})
    )
    mixed = (each for group in zip(best, busiest, ordinary, strict=False) for each in group)
    for episode in islice(dict.fromkeys([*mixed, *ordinary]), SCRIPTS):
        yield episode.cut(length)


def _comparable(reply: Reply) -> dict[str, Any]:
    if reply.error:
        return {"error": reply.error}
    # Metadata is where timings go. It counts only if it is all that there is.
    shown = {"observation": reply.shown} if reply.shown else {"metadata": reply.metadata}
    return {"reward": reply.data.get("reward"), "done": reply.done, **shown}


def _is_statistic(path: values.Path) -> bool:
    return path[0] == "state" and bool(_STATISTIC.search(values.name_of(path)))
