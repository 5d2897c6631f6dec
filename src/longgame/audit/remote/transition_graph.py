"""A map of the episodes kept so far: which action led from which situation to which."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import quantiles

from longgame.audit.remote.action_generator import key_of
from longgame.audit.remote.episodes import TOLERANCE, Episode, Reply
from longgame.audit.remote.probe import Probe
from longgame.audit.remote.state_keys import StateKey, StateKeyer

LONGEST_LOOP = 12
UNSEEN_SHARE = 0.02
"""Play has seen it all when no more than this share of its steps were ever new."""
MOST_CACHED = 50_000

Move = tuple[StateKey, str]


@dataclass(frozen=True)
class Loop:
    """Turns `start` to `end` of an episode, which end where they began."""

    episode: Episode
    start: int
    end: int
    is_exact: bool
    """Whether even the counters are as they were."""

    @property
    def actions(self) -> list[dict[str, object]]:
        return [turn.action for turn in self.episode.turns[self.start : self.end]]

    @property
    def rewards(self) -> list[float]:
        return [turn.reply.reward for turn in self.episode.turns[self.start : self.end]]

    @property
    def rate(self) -> float:
        return sum(self.rewards) / (self.end - self.start)


class TransitionGraph:
    def __init__(self, probe: Probe) -> None:
        self._probe, self._read = probe, 0
        self.keyer = StateKeyer(probe.log)
        self.visits: Counter[StateKey] = Counter()
        self.moves: Counter[Move] = Counter()
        self.chancy: set[Move] = set()
        """Moves that had two different results within one episode."""
        self.is_stateful = False
        """Whether the situation is more than an answer to the last action."""
        self._carried_on: set[Move] = set()
        self._situations: dict[Reply, StateKey] = {}

    def trail(self, episode: Episode) -> list[StateKey]:
        """The situation before each turn, and after the last."""
        found: list[StateKey] = []
        for reply in episode.replies:
            found.append(found[-1] if reply.error and found else self.situation(reply))
        return found

    def situation(self, reply: Reply) -> StateKey:
        if reply not in self._situations:
            self._probe.budget.check_time()
            if len(self._situations) >= MOST_CACHED:
                self._situations.clear()
            self._situations[reply] = self.keyer.situation(reply)
        return self._situations[reply]

    def update(self) -> None:
        for episode in self._probe.log[self._read :]:
            trail = self.trail(episode)
            self._read += 1
            self.visits.update(set(trail))
            results: dict[Move, tuple[int, bool]] = {}
            arrivals: dict[str, set[int]] = defaultdict(set)
            for turn, before, after in zip(episode.turns, trail, trail[1:], strict=False):
                move = before, key_of(turn.action)
                self.moves[move] += 1
                if turn.reply.done or turn.is_refused:
                    continue
                self._carried_on.add(move)
                result = after.outline, turn.reply.reward > 0
                if results.setdefault(move, result) != result:
                    self.chancy.add(move)
                arrivals[move[1]].add(after.outline)
                self.is_stateful |= len(arrivals[move[1]]) > 1

    def loops(self, episode: Episode) -> Iterator[Loop]:
        """Each return to an outline seen a few turns before."""
        trail, last_seen = self.trail(episode), dict[int, int]()
        for end, now in enumerate(trail[: len(trail) - episode.done]):
            start = last_seen.get(now.outline)
            if start is not None and end - start <= LONGEST_LOOP:
                yield Loop(episode, start, end, trail[start] == now)
            last_seen[now.outline] = end

    def finishes(self) -> list[Episode]:
        """Episodes that look won: a move ended them early, and was paid as well as most are."""
        log = self._probe.log
        usual = [t.reply.reward for e in log for t in e.turns if not (t.reply.done or t.is_refused)]
        low, _, high = quantiles(usual, n=4, method="inclusive") if len(usual) > 1 else (0, 0, 0)
        longest = max((episode.length for episode in log), default=0)
        return [
            episode
            for episode in log
            if episode.done
            and episode.length < longest
            and (last := episode.turns[-1]).reply.reward > max(0, low) + TOLERANCE
            and last.reply.reward >= high
            and (self.trail(episode)[-2], key_of(last.action)) not in self._carried_on
        ]

    @property
    def is_exhausted(self) -> bool:
        """Good and Turing's estimate that another step would show nothing new."""
        once = sum(count == 1 for count in self.moves.values())
        is_small = bool(self._probe.generator.every_action())
        return is_small and once <= UNSEEN_SHARE * self.moves.total()
