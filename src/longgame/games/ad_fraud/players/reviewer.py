"""The reference Investigator: the exact posterior, and always the check that is worth most next."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from longgame.core import Stream
from longgame.games.ad_fraud import rings
from longgame.games.ad_fraud.actions import Action, Investigate, Link, Pass, Verdict
from longgame.games.ad_fraud.faults import supporting
from longgame.games.ad_fraud.model import CRUDE, GRAY, LEGIT, RULINGS, TOOLS
from longgame.games.ad_fraud.players.lookahead import (
    Outlook,
    Prices,
    lone_outlook,
    reseller_outlook,
)
from longgame.games.ad_fraud.players.values import APPROVE, ESCALATE, PAYOFFS, REJECT
from longgame.games.ad_fraud.posterior import Array, Evidence
from longgame.games.ad_fraud.tasks import ACTIONS_PER_ARRIVAL, TASKS
from longgame.games.ad_fraud.view import Review

PRICES = {
    "triage": Prices(0.0, 1.0),
    "sophisticated": Prices(0.01, 0.06),
    "networks": Prices(0.03, 0.06),
    "networks_unseen": Prices(0.08, 0.04),
}
"""Chosen on training seeds."""
NO_EXPERT = 1.0
NEAR_BEST = 0.5
"""An arrival gets any tool with this share of the best one's gain, so that masks must be spread."""

Deed = tuple[float, int, int]
"""A gain over doing nothing, an ad's position, and a verdict. Or, for a link, a negative number:
minus the other ad's id."""


class Plan:
    """Everything that could be done now, with its expected gain."""

    def __init__(self, view: Review, prices: Prices) -> None:
        self.view, task = view, TASKS[view.task_id]
        self.prices = prices = prices if view.experts else Prices(prices.action, NO_EXPERT)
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

    def choose(self, stream: Stream) -> Action:
        """Check while that leaves enough actions for every better deed, and then do the deeds."""
        view, task = self.view, TASKS[self.view.task_id]
        # Rounding keeps ties the same on every processor.
        gains = self.gains.round(9)
        index, tool = divmod(int(gains.argmax()), len(TOOLS))
        gain, deeds = gains[index, tool], sorted(self._deeds(), key=lambda deed: -deed[0])
        rounds_left = view.rounds - view.round
        spare = view.budget - sum(deed[0] > gain for deed in deeds)
        spare -= rounds_left * task.arrivals * ACTIONS_PER_ARRIVAL
        if gain > 0 and spare > (0 if any(deed[1] == index for deed in deeds) else 1):
            if view.cases[index].listing.arrived:
                tool = stream.choice(np.flatnonzero(gains[index] >= NEAR_BEST * gain).tolist())
            return Investigate(index + 1, TOOLS[tool])
        # An expert is worth keeping until every ad has arrived.
        for _, index, kind in deeds:
            if kind < 0:
                return Link(index + 1, -kind)
            if not rounds_left or (kind == REJECT and gains[index].max() <= self.prices.action):
                return self._verdict(index, kind)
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
                yield over_approving[index][verdict], index, verdict
        for number, outlook in enumerate(self.resold):
            ids = [number * rings.RESELLER_SIZE + member + 1 for member in outlook.group]
            for one, other in pairwise(ids) if outlook.link_gain > 0 else ():
                if not any(one in group and other in group for group in self.view.groups):
                    yield round(outlook.link_gain, 9), one - 1, -other

    def _verdict(self, index: int, verdict: int) -> Verdict:
        chances, ruling = self.chances[index], RULINGS[verdict]
        right = (chances[LEGIT], chances[GRAY], chances[CRUDE:].sum())[verdict]
        cites = supporting(self.view.cases[index], ruling)
        return Verdict(index + 1, ruling, round(float(right), 2), cites)


def reference(view: Review, stream: Stream) -> Action:
    return Plan(view, PRICES[view.task_id]).choose(stream)
