"""The models at one row's table: each reply is paid for, saved, and checked as it comes."""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from longgame.core import AgentError, Decision, Episode, LonggameError, Player, Trace, Turn
from longgame.core.agent import Costly, Lost
from longgame.core.errors import LostEpisodeError, quote
from longgame.evaluate.budget import Budget
from longgame.evaluate.cache import EpisodeFolder
from longgame.match import Match
from longgame.match.journal import Journal

CUT_OFF_SHARE = 0.1
"""Of a row's episodes: the most in which our own limit on tokens may cut off a reply."""
CUT_OFFS_TO_JUDGE = 8
"""With so many, the row stops at once if they are most of the replies."""

_log = logging.getLogger(__name__)


@dataclass
class Run:
    """What the rows of one ladder share."""

    budget: Budget = field(default_factory=Budget)
    names: dict[str, str] = field(default_factory=dict)
    """The name under which each model answers, by its identity."""


class ModelMonitor:
    """When it sets `stop`, replies that are on their way are still saved, and `error` says why."""

    def __init__(
        self,
        run: Run,
        folder: EpisodeFolder | None,
        players: Mapping[str, Player],
        costs: Mapping[str, Costly],
        episodes: int,
    ) -> None:
        self._run, self._folder, self._players = run, folder, players
        self._costs, self._episodes = costs, episodes
        self._journals: WeakKeyDictionary[Match, Journal] = WeakKeyDictionary()
        self._lock = threading.Lock()
        self._replies, self._cut_offs = Counter[str](), defaultdict[str, list[int]](list)
        self.stop = threading.Event()
        self.error: LonggameError | None = None
        """One that makes the row unfit to show, even if all its episodes have ended."""
        for cost in costs.values():
            if cost.served_as:
                run.names.setdefault(cost.identity, cost.served_as)

    def earlier(self, seeds: Sequence[int]) -> Iterable[Episode]:
        """The episodes, ended or not, that an earlier call played with these same models."""
        if (folder := self._folder) is None:
            return
        reused = dropped = 0
        for episode in filter(None, map(folder.find, seeds)):
            changes = (self._change(turn.seat, turn.trace) for turn in episode.turns)
            if change := next(filter(None, changes), None):
                if folder.is_kept:
                    raise AgentError(
                        f"{change[1]} played the episodes in {folder.path}, and the server now "
                        f"answers as {change[0]}. Name another folder, or bring that model back."
                    )
                dropped += 1
                continue
            reused += 1
            self._count_replies(episode.seed, episode.turns)
            yield episode
        if dropped:
            _log.warning("Another model played %d saved episodes, so they start again.", dropped)
        if reused:
            _log.warning(
                "Reusing %d episodes in %s. Delete it if another model has taken the same name.",
                reused,
                folder.path,
            )

    def on_move(self, match: Match, seat: str, decision: Decision) -> None:
        if seat not in self._costs:
            return
        self._run.budget.charge(decision.trace, self._costs[seat])
        self.check_budget()
        if isinstance(decision.move, Lost):
            return
        if change := self._change(seat, decision.trace):
            self._fail(
                f"The model behind {self._players[seat].spec} changed from {change[0]} to "
                f"{change[1]}, and one row is one model. Bring the first back to go on."
            )
            raise LostEpisodeError("Another model answered.")
        self._count_replies(match.seed, match.turns[-1:])
        if self._folder and match.outcome is None and match.turns:
            if match not in self._journals:
                self._journals[match] = Journal(self._folder.journal(match.seed), self._players)
            with self._folder.saving():
                self._journals[match].extend(match)

    def check_budget(self) -> None:
        if self._costs and self._run.budget.objection():
            self.stop.set()

    def _change(self, seat: str, trace: Trace | None) -> tuple[str, str] | None:
        """The name that was expected and the one that was given, if they differ."""
        if seat not in self._costs or not (trace and trace.model):
            return None
        expected = self._run.names.setdefault(self._costs[seat].identity, trace.model)
        return None if expected == trace.model else (quote(expected), quote(trace.model))

    def _count_replies(self, seed: int, turns: Sequence[Turn]) -> None:
        for turn in turns:
            seat, cost = turn.seat, self._costs.get(turn.seat)
            if not (cost and cost.has_default_budget and turn.trace):
                continue
            with self._lock:
                self._replies[seat] += 1
                if turn.trace.finish != "cut_off":
                    continue
                self._cut_offs[seat].append(seed)
                cuts, replies = len(self._cut_offs[seat]), self._replies[seat]
                episodes = len(set(self._cut_offs[seat]))
            is_usual = cuts >= CUT_OFFS_TO_JUDGE and 2 * cuts > replies
            if is_usual or episodes > max(1, CUT_OFF_SHARE * self._episodes):
                self._fail(
                    f"{cuts:,} of {replies:,} replies of {self._players[seat].spec} were cut off "
                    "at the default limit on tokens, which would decide its score. Add "
                    ",max_tokens=N to the spec: a higher limit to let it finish, or the same to "
                    f"score it as it is. {turn.error or ''}".strip()
                )

    def _fail(self, message: str) -> None:
        self.error = self.error or AgentError(message)
        self.stop.set()
