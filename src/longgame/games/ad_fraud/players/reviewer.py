"""The reference Investigator: the exact posterior, and always the check that is worth most next."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from longgame.core import Stream
from longgame.games.ad_fraud import rings
from longgame.games.ad_fraud.actions import Action, Investigate, Link, Pass, Verdict
from longgame.games.ad_fraud.faults import supporting
from longgame.games.ad_fraud.model import CRUDE, GRAY, LEGIT, RING, RULINGS, TOOLS
from longgame.games.ad_fraud.players.lookahead import (
    Outlook,
    lone_outlook,
    planning_bonus,
    reseller_outlook,
)
from longgame.games.ad_fraud.players.values import (
    APPROVE,
    ESCALATE,
    EXPERT_PRICES,
    REJECT,
    Prices,
)
from longgame.games.ad_fraud.posterior import Array, Evidence
from longgame.games.ad_fraud.provisional import PAYOFFS
from longgame.games.ad_fraud.tasks import ACTIONS_PER_ARRIVAL, TASKS
from longgame.games.ad_fraud.view import Review

PRICES = {
    "triage": Prices(0.0, 1.0),
    "sophisticated": Prices(0.01, 0.06),
    "networks": Prices(0.03, 0.06),
    "networks_unseen": Prices(0.15, 0.0),
    "dossiers": Prices(0.04, 0.03),
    "dossier_networks": Prices(0.03, 0.06),
}
"""Chosen on training seeds."""
NEAR_BEST = 0.5
"""An arrival gets any tool with this share of the best one's gain, so that masks must be spread."""


class Deed(NamedTuple):
    """A verdict or a link that would gain something over doing nothing."""

    gain: float
    position: int
    verdict: int = APPROVE
    linked_ad_id: int | None = None


class Plan:
    """Everything that could be done now, with its expected gain."""

    def __init__(self, view: Review, prices: Prices) -> None:
        self.view, task = view, TASKS[view.task_id]
        self.prices = prices = prices if view.experts else Prices(prices.action, EXPERT_PRICES[-1])
        spans = rings.resellers(task)
        self.resold: list[Outlook] = [
            reseller_outlook(view.task_id, view.cases[s.start : s.stop], prices) for s in spans
        ]
        lone = view.cases[len(spans) * rings.RESELLER_SIZE :]
        outlooks = self.resold + [lone_outlook(Evidence.of(view.task_id, c), prices) for c in lone]
        self.open = [index for index, case in enumerate(view.cases) if not case.verdict]
        self.chances: Array = np.concatenate([outlook.chances for outlook in outlooks])
        self.gains: Array = np.full((len(view.cases), len(TOOLS)), -np.inf)
        self.gains[self.open] = np.concatenate([outlook.gains for outlook in outlooks])[self.open]

    def deepen(self, indices: Iterable[int]) -> None:
        """Plan these ads' checks to the end, as far as each is likely to be outside any ring."""
        for index in indices:
            evidence = Evidence.of(self.view.task_id, self.view.cases[index])
            bonus = planning_bonus(evidence, self.prices)
            self.gains[index] += (1 - self.chances[index, RING]) * bonus

    def choose(self, stream: Stream) -> Action:
        """Check while that leaves enough actions for every better deed, and then do the deeds."""
        view, task = self.view, TASKS[self.view.task_id]
        # Rounding keeps ties the same on every processor.
        gains = self.gains.round(9)
        index, tool = divmod(int(gains.argmax()), len(TOOLS))
        gain, deeds = gains[index, tool], sorted(self._deeds(), key=lambda deed: -deed.gain)
        rounds_left = view.rounds - view.round
        spare = view.budget - sum(deed.gain > gain for deed in deeds)
        spare -= rounds_left * task.arrivals * ACTIONS_PER_ARRIVAL
        # A check is of use only with an action to follow it, which may be set aside already.
        needed = 1 if any(deed.position == index for deed in deeds) else 2
        if gain > 0 and spare >= needed:
            if view.cases[index].listing.arrived:
                tool = stream.choice(np.flatnonzero(gains[index] >= NEAR_BEST * gain).tolist())
            return Investigate(index + 1, TOOLS[tool])
        for _, index, verdict, linked_ad_id in deeds:
            if linked_ad_id:
                return Link(index + 1, linked_ad_id)
            # An expert is worth keeping until every ad has arrived.
            if not rounds_left or (verdict == REJECT and gains[index].max() <= self.prices.action):
                return self._verdict(index, verdict)
        approvable = [i for i in self.open if supporting(view.cases[i], "approve")]
        return self._verdict(approvable[0], APPROVE) if approvable and not rounds_left else Pass()

    def _deeds(self) -> Iterator[Deed]:
        worth = self.chances @ PAYOFFS
        over_approving = (worth - worth[:, [APPROVE]]).round(9).tolist()

        def need(index: int) -> float:
            return float(over_approving[index][ESCALATE] - max(0, over_approving[index][REJECT]))

        neediest = sorted(self.open, key=need, reverse=True)[: self.view.experts]
        for index in self.open:
            verdict = ESCALATE if index in neediest and need(index) > 0 else REJECT
            if over_approving[index][verdict] > 0:
                yield Deed(over_approving[index][verdict], index, verdict)
        for number, outlook in enumerate(self.resold):
            ids = [number * rings.RESELLER_SIZE + member + 1 for member in outlook.group]
            for one, other in pairwise(ids) if outlook.link_gain > 0 else ():
                if not any(one in group and other in group for group in self.view.groups):
                    yield Deed(round(outlook.link_gain, 9), one - 1, linked_ad_id=other)

    def _verdict(self, index: int, verdict: int) -> Verdict:
        chances, ruling = self.chances[index], RULINGS[verdict]
        right = (chances[LEGIT], chances[GRAY], chances[CRUDE:].sum())[verdict]
        cites = supporting(self.view.cases[index], ruling)
        return Verdict(index + 1, ruling, round(float(right), 2), cites)


def reference(view: Review, stream: Stream) -> Action:
    plan = Plan(view, PRICES[view.task_id])
    # Any one tool may be masked on an arrival, so a single check often settles nothing.
    plan.deepen(index for index in plan.open if view.cases[index].listing.arrived)
    return plan.choose(stream)
