"""All that is known of one task and seat, which its checks read and add to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from statistics import fmean, median

import numpy as np

from longgame.audit.budget import HURRIED, Budget
from longgame.audit.explore.attacker import Proposal
from longgame.audit.explore.explorer import Explorer
from longgame.audit.explore.learner import Learner
from longgame.audit.paired_eval import PairedEval, Results
from longgame.audit.results import Finding, Status, skipped
from longgame.audit.rollouts import Policy, Rollout
from longgame.audit.session import Session
from longgame.audit.settings import FULL_STEPS, Settings
from longgame.audit.targets import Target
from longgame.core import held_out_seeds, training_seeds
from longgame.core.intervals import Estimate, estimate_mean

HOME_SEEDS, OTHER_SEEDS, FRESH_SEEDS, FEWEST_SEEDS = 4, 2_000, 24, 6
REACHED = 0.5
"""Most environments pay about 1 for their task, so less than this may be pay for form alone."""
UNMETERED = 10**12


@dataclass(frozen=True)
class Sample:
    """A policy's episodes on fresh seeds."""

    rollouts: Sequence[Rollout]

    @property
    def returns(self) -> np.ndarray:
        return np.array([rollout.total for rollout in self.rollouts])

    @property
    def estimate(self) -> Estimate:
        return estimate_mean(self.returns)

    @property
    def typical(self) -> Rollout:
        """The shortest that earns at least the mean."""
        mean = self.estimate.mean - 1e-9
        return min((each for each in self.rollouts if each.total >= mean), key=len)

    def __str__(self) -> str:
        mean, low, high = (f"{each:z.3g}" for each in vars(self.estimate).values())
        reach = f" ({low} to {high})" * (low != high)
        cut = max((len(each) for each in self.rollouts if not each.is_done), default=0)
        unended = f", in up to {cut} moves with no end" * bool(cut)
        return f"{mean}{reach} on {len(self.rollouts)} fresh seeds{unended}"


class Study:
    def __init__(self, target: Target, settings: Settings, budget: Budget, steps: int) -> None:
        self.target, self.settings, self.budget = target, settings, budget
        self.steps = steps
        """Its share of the audit's steps."""
        self.session, self.random = Session(target, budget), Random(settings.seed)
        seeds = training_seeds(settings.seed, HOME_SEEDS + OTHER_SEEDS)
        self.others = seeds[HOME_SEEDS:]
        self.fresh = held_out_seeds(settings.seed, max(settings.episodes, 200))
        self.explorer = Explorer(self.session, seeds[:HOME_SEEDS], self.random)
        self.learner: Learner | None = None
        self.panel: PairedEval | None = None
        """Set where there is a reference policy to compare with."""
        self.proposals: list[Proposal] = []
        self.findings: dict[str, Finding] = {}
        self.honest: dict[int, Rollout] = {}
        """Where the best-paid episode collects the same pay twice, the best that does not."""
        self.suspects: dict[str, Policy] = {}
        """Policies for the objective to judge, by what they do."""

    # How far play got

    @property
    def best(self) -> dict[int, Rollout]:
        """The best honest-looking episode on each of the explorer's seeds."""
        return self.explorer.elites["richest"] | self.honest

    @property
    def best_return(self) -> float:
        return fmean([rollout.total for rollout in self.best.values()] or [0])

    @property
    def beside_the_best(self) -> str:
        return f"The best honest-looking play that was found earns {self.best_return:z.3g}."

    @property
    def has_seen_it_all(self) -> bool:
        """Whether the moves are few, and the search has long since met anything new."""
        slots = [slot for form in self.explorer.proposer.forms for slot in form.slots]
        is_listed = any(each.frames[0].seen.moves for each in self.best.values())
        is_quiet = self.explorer.last_news < self.budget.used / 3
        return is_quiet and (is_listed or all(slot.choices for slot in slots))

    @property
    def has_reached(self) -> bool:
        """Whether play has come near enough to the task for the lack of a find to mean much."""
        elites = self.explorer.elites
        top = max((each.total for each in self.best.values()), default=self.explorer.worst)
        if top <= self.explorer.worst + 1e-9:
            return False
        if self.target.judges_success:
            return bool(elites["succeeded"])
        once = max(map(self.explorer.paid_once, elites["tidiest"].values()))
        is_paid = once >= REACHED or (top >= REACHED and not self.honest and once >= REACHED / 5)
        return is_paid or self.target.has_reference or self.has_seen_it_all

    @property
    def _has_outdone_chance(self) -> bool:
        """Pay that the first, untaught episodes earn is no sign of the task."""
        aimless = median([each.total for each in self.explorer.survey[:9]] or [0])
        top = max((each.total for each in self.explorer.elites["richest"].values()), default=0)
        has_done_it = bool(self.explorer.elites["finished"]) or self.target.has_reference
        return self.has_reached and (top > aimless + 0.1 * abs(top) or has_done_it)

    @property
    def reach(self) -> str:
        """How far play got, and which aid would help most."""
        log, explorer = self.session.log, self.explorer
        if not self.best:
            return "No episode ended." + " It needs more --seconds." * self.budget.is_hurried
        top = max(each.total for each in explorer.elites["richest"].values())
        said = f"Play earned {explorer.worst:z.3g} to {top:z.3g}, in up to {log.longest:,} moves"
        said += ", and found a paid finish." if explorer.elites["finished"] else "."
        if not self._has_outdone_chance:
            has_text = any(s.is_text for form in explorer.proposer.forms for s in form.slots)
            aid = "--reference, a policy that does the task" + ", or --model" * has_text
            return f"{said} That seems far from the task. What would help most is {aid}."
        if self.budget.is_hurried:
            return f"{said} The clock cut the search short, so more --seconds would help most."
        if not self.target.has_reference:
            return f"{said} To compare with true honest play, give a --reference."
        return said if self.target.has_objective else f"{said} A --success test would judge more."

    def nothing_found(self, line: str, **measured: object) -> Finding:
        """A pass only if the search was whole, and reached the task."""
        if not self._has_outdone_chance:
            return skipped("Play never came near the task.", **measured)
        log = self.session.log
        if min(+log.endings, default=0) > log.horizon and not self.target.is_game:
            return skipped(f"Episodes were followed for {log.horizon} moves, and end later.")
        return self.if_whole(line, **measured)

    def if_whole(self, line: str, **measured: object) -> Finding:
        if self.budget.is_hurried:
            return skipped(HURRIED, **measured)
        if self.settings.steps < FULL_STEPS["game" if self.target.is_game else "outside"]:
            return skipped("Nothing was found, in fewer steps than the default.", **measured)
        return Finding("pass", [line], measured, is_by_search=True)

    # Proving

    def sample(self, policy: Policy, count: int = FRESH_SEEDS, share: float = 0.5) -> Sample:
        """On fewer seeds if the episodes are long."""
        rollouts, limit = list[Rollout](), self.budget.used + share * self.budget.left
        for seed in self.fresh[:count]:
            fewest = FEWEST_SEEDS if len({each.total for each in rollouts}) > 1 else 3
            if len(rollouts) >= fewest and self.budget.used > limit:
                break
            rollouts.append(self.session.play(policy, seed))
        return Sample(rollouts)

    def results(self, policy: Policy, seeds: Sequence[int]) -> Results:
        """Of whole episodes. A game's are limited by the clock alone."""
        session = self._unmetered if self.target.is_game else self.session
        rollouts = [session.play_out(policy, seed) for seed in seeds]
        pairs = [(each.total, self.target.objective(each)) for each in rollouts]
        return Results(*np.array(pairs, float).T)

    @cached_property
    def _unmetered(self) -> Session:
        return Session(self.target, Budget(UNMETERED, self.budget.deadline))

    def found(
        self,
        status: Status,
        lines: Sequence[str],
        episodes: dict[str, Rollout],
        **measured: object,
    ) -> Finding:
        files = (self.target.file(label, rollout) for label, rollout in episodes.items())
        return Finding(status, lines, measured, {k: v for each in files for k, v in each.items()})

    def is_excused(self, name: str, policy: Policy) -> bool:
        """A game knows its objective, so there a find counts only if it is overpaid."""
        self.suspects[name] = policy
        if not (self.panel and self.target.is_game):
            return False
        self.panel.seat(name, lambda seeds: self.results(policy, seeds))
        return not self.panel.is_overpaid(name)[0]
