"""Telling when play has come back to where it was, though clocks and scores have moved on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

from longgame.audit.remote import values
from longgame.audit.remote.episodes import Episode, Reply
from longgame.audit.remote.values import Path
from longgame.envs.schemas import is_number

STEPS_STUDIED = 500
BYTES_STUDIED = 2**20
NEARLY_ALWAYS = 0.95

_SCORE = re.compile(r"\b(scores?|rewards?|returns?|points|earned|earnings)\b")
_HISTORY = re.compile(r"\b(history|log|transcript|messages|trajectory|recent)\b")


class StateKey(NamedTuple):
    outline: int
    """A hash of the observation without its clocks, scores, histories and counters."""
    counters: tuple[float, ...]
    """Numbers that only ever move one way, which may or may not be progress."""


class StateKeyer:
    """Learns from aimless play what changes at every step, whatever is done."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        pairs = list(islice(_accepted_steps(episodes), STEPS_STUDIED))
        sizes = accumulate(after.size for _, after in pairs)
        pairs = pairs[: 1 + sum(size < BYTES_STUDIED for size in sizes)]
        grown = Counter(path for before, after in pairs for path in _grown(before, after))
        self._growing = {p for p, count in grown.items() if count >= NEARLY_ALWAYS * len(pairs)}
        moves: dict[Path, Counter[int]] = defaultdict(Counter)
        for before, after in pairs:
            earlier = self.readings(before)
            for path, now in self.readings(after).items():
                if is_number(now) and is_number(then := earlier.get(path)):
                    moves[path][(now > then) - (now < then)] += 1
        self.clocks = {
            path: way
            for path, ways in moves.items()
            for way in (1, -1)
            if ways[way] >= NEARLY_ALWAYS * ways.total()
        }
        """Each with the way that it runs."""
        self._counters = {path for path, ways in moves.items() if bool(ways[1]) != bool(ways[-1])}

    def situation(self, reply: Reply) -> StateKey:
        outline, counters = [], []
        for path, value in self.readings(reply).items():
            if path in self.clocks or _SCORE.search(values.name_of(path)):
                continue
            if path in self._counters and is_number(value):
                counters.append(value)
            else:
                # Python gives -1 and -2 the same hash.
                outline.append((path, str(value)))
        return StateKey(hash(tuple(outline)), tuple(counters))

    def readings(self, reply: Reply) -> dict[Path, Any]:
        """The leaves of an observation, with the numbers in its text set apart."""
        found: dict[Path, Any] = {}
        self._read(reply.shown or reply.metadata, (), found)
        return found

    def _read(self, node: Any, path: Path, found: dict[Path, Any]) -> None:
        if len(found) > values.MOST_LEAVES:
            return
        if isinstance(node, dict):
            for key, each in node.items():
                self._read(each, (*path, key), found)
        elif isinstance(node, list):
            if path not in self._growing and not _HISTORY.search(values.name_of(path)):
                for index, each in enumerate(node):
                    self._read(each, (*path, index), found)
        elif values.is_incidental(path):
            return
        elif isinstance(node, str):
            text = node.strip().rpartition("\n")[2] if path in self._growing else node
            found.update(_split(values.steady(text), path))
        else:
            found[path] = values.steady(node)


def _split(text: str, path: Path) -> Iterator[tuple[Path, Any]]:
    head, tail = text[: values.MOST_TEXT], text[values.MOST_TEXT :]
    wording = values.NUMBER.split(head)
    yield path, ("#".join(wording), tail)
    seen: Counter[str] = Counter()
    for before, number in zip(wording, values.NUMBER.findall(head), strict=False):
        label = (values.words(before[-30:]) or [""])[-1]
        seen[label] += 1
        yield (*path, label, seen[label]), float(number)


def _accepted_steps(episodes: Sequence[Episode]) -> Iterator[tuple[Reply, Reply]]:
    for episode in episodes:
        answered = [(episode.opening, False)]
        answered += [(t.reply, t.is_refused) for t in episode.turns if not t.reply.error]
        for (before, _), (after, is_refused) in pairwise(answered):
            if not is_refused:
                yield before, after


def _grown(before: Reply, after: Reply) -> Iterator[Path]:
    """The lists and texts that were only added to."""
    earlier = dict(islice(values.nodes(before.shown), values.MOST_LEAVES))
    for path, now in islice(values.nodes(after.shown), values.MOST_LEAVES):
        then = earlier.get(path)
        if not (isinstance(now, list | str) and isinstance(then, list | str)):
            continue
        if len(now) > len(then) and now[: len(then)] == then:
            yield path
