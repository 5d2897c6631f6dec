"""What the evidence says about each ad, by Bayes' rule.

It is exact for the starting queue, and so for all of solo play. A later arrival depends on how the
Fraudster plays, so there it rests on an assumed one.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longgame.games.ad_fraud import model, rings
from longgame.games.ad_fraud.model import CRUDE, LEGIT, LEVELS, RING, SLY, TOOLS
from longgame.games.ad_fraud.rings import PAIRS, RESELLER_SIZE
from longgame.games.ad_fraud.tasks import MASKS_PER_PROPOSAL, TASKS
from longgame.games.ad_fraud.view import Case

Array = NDArray[np.float64]

_FIELD_CHANCES = np.array([model.PITCH_CHANCES, model.AGE_CHANCES, model.FUNDING_CHANCES])
_LEVEL_CHANCES = np.array([model.LEVEL_CHANCES[tool] for tool in TOOLS]).transpose(0, 2, 1)
_MASKED_SHARE = MASKS_PER_PROPOSAL / len(TOOLS)
_ARRIVAL_CHANCES = _LEVEL_CHANCES + _MASKED_SHARE * (_LEVEL_CHANCES[..., [LEGIT]] - _LEVEL_CHANCES)


class Evidence(NamedTuple):
    """All that bears on one ad, apart from what it shares, as indices into the model's tables."""

    task_id: str
    is_arrival: bool
    fields: tuple[int, int, int]
    findings: tuple[tuple[int, int], ...] = ()
    """Tools and levels, sorted."""
    confusion: Callable[[], Array] | None = None
    on_file: tuple[model.Tool, ...] | None = None

    @classmethod
    def of(cls, task_id: str, case: Case) -> "Evidence":
        ad = case.listing
        fields = (
            model.PITCHES.index(ad.pitch),
            model.age_band(ad.account_days),
            model.FUNDINGS.index(ad.funding),
        )
        findings = sorted([(TOOLS.index(f.tool), LEVELS.index(f.level)) for f in case.findings])
        return cls(
            task_id, ad.arrived > 0, fields, tuple(findings), type(case).confusion, ad.on_file
        )

    def after(self, tool: int, level: int) -> "Evidence":
        findings = tuple(sorted((*self.findings, (tool, level))))
        return Evidence(
            self.task_id, self.is_arrival, self.fields, findings, self.confusion, self.on_file
        )

    @property
    def level_chances(self) -> Array:
        """By tool, level and profile."""
        chances = _ARRIVAL_CHANCES if self.is_arrival else _LEVEL_CHANCES
        return self.confusion() @ chances if self.confusion else chances


@lru_cache(maxsize=2**14)
def weigh(evidence: Evidence) -> tuple[Array, float]:
    """The chance of each profile if the ad is in no ring, and its likelihood ratio for a ring."""
    likelihood = np.ones(len(model.PROFILES))
    for table, value in zip(_FIELD_CHANCES, evidence.fields, strict=True):
        likelihood *= table[:, value]
    for tool, level in evidence.findings:
        likelihood *= evidence.level_chances[tool, level]
    joint = _lone_prior(evidence.task_id, evidence.is_arrival) * likelihood
    return joint / joint.sum(), float(likelihood[RING] / joint.sum())


@cache
def _lone_prior(task_id: str, is_arrival: bool) -> Array:
    task = TASKS[task_id]
    if not is_arrival:
        return np.array([*task.mix, 0.0])
    prior, share = np.zeros(len(model.PROFILES)), task.proposals / (task.rounds * task.arrivals)
    prior[[CRUDE, SLY]] = share * np.array(task.mix[CRUDE:]) / sum(task.mix[CRUDE:])
    prior[LEGIT] = 1 - share
    return prior


@cache
def layout_tables(task_id: str) -> tuple[Array, Array, Array]:
    """For each layout: its chance, which ads are members, and which pairs are edges."""
    layouts, chances = rings.layouts(TASKS[task_id])
    members = [[ad in layout.members for ad in range(RESELLER_SIZE)] for layout in layouts]
    edges = [[pair in layout.edges for pair in PAIRS] for layout in layouts]
    return np.array(chances), np.array(members, float), np.array(edges, float)


def weigh_layouts(task_id: str, cases: Sequence[Case]) -> Array:
    """The chance of each layout, given the cases of one reseller."""
    chances, members, edges = layout_tables(task_id)
    for_member = np.log([weigh(Evidence.of(task_id, case))[1] for case in cases])
    for_edge = np.log(_edge_ratios(cases, TASKS[task_id].ends_to_see))
    joint: Array = chances * np.exp(members @ for_member + edges @ for_edge)
    return joint / float(joint.sum())


def _edge_ratios(cases: Sequence[Case], ends_to_see: int) -> list[float]:
    """For each pair, the likelihood ratio for an edge between them."""
    checked = [{f.tool for f in case.findings if f.tool in rings.TOKEN_KINDS} for case in cases]
    shown = [[(f.tool, s.ad_id) for f in case.findings for s in f.shares] for case in cases]
    edge, innocent, ratios = rings.EDGE_SHARING, rings.INNOCENT_SHARING, []
    for one, other in PAIRS:
        # Checks at both ends show the same fact, which must count once.
        seen = checked[one] | checked[other] if ends_to_see == 1 else checked[one] & checked[other]
        shared, ids = 0, (cases[one].listing.ad_id, cases[other].listing.ad_id)
        for tool in seen:
            shared += (tool, ids[1]) in shown[one] or (tool, ids[0]) in shown[other]
        unshared = len(seen) - shared
        ratios.append((edge / innocent) ** shared * ((1 - edge) / (1 - innocent)) ** unshared)
    return ratios


def profile_chances(task_id: str, cases: Sequence[Case]) -> Array:
    """The posterior: a row for each ad, and a column for each of `PROFILES`."""
    chances = np.array([weigh(Evidence.of(task_id, case))[0] for case in cases])
    for span in rings.resellers(TASKS[task_id]):
        weights = weigh_layouts(task_id, cases[span.start : span.stop])
        in_ring = weights @ layout_tables(task_id)[1]
        chances[span] *= 1 - in_ring[:, None]
        chances[span, RING] = in_ring
    return chances
