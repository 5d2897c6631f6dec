"""Which trials are due and which verdicts, given a plan and its ledger. Nothing else is kept."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from longgame.core.episode import Json
from longgame.core.intervals import estimate_mean
from longgame.loot_learning.trainers.settings import LootSettings
from longgame.research.evaluator import scored_file
from longgame.research.ledger import RUN, VERDICT, Ledger, LedgerEntry, score_of
from longgame.research.plan import BASELINE, FORK, SCALE, SCREEN, SMOKE, SUBMIT, Screen, StudyPlan
from longgame.research.trials import Trial
from longgame.train.recipe import NO_FIRST, load_recipe

SCALED = 2
"""How many treatments climb from the screen."""


def missing_trials(plan: StudyPlan, ledger: Ledger, rungs: Sequence[str]) -> list[Trial]:
    """Lower rungs first. No treatment is scaled until all have been screened."""
    start = {}
    if (fork := plan.terms.fork).steps:
        if not (run := ledger.first(RUN, rung=FORK)):
            return [Trial(FORK, BASELINE, 0, plan.arms[BASELINE].settings, fork.steps, fork.worlds)]
        start["start"] = str(scored_file(ledger, run))
    settings = {name: arm.settings.model_copy(update=start) for name, arm in plan.arms.items()}

    def missing(rung: str, arms: Sequence[str]) -> list[Trial]:
        terms = plan.terms.rung(rung)
        trials = (
            Trial(rung, arm, number, settings[arm], terms.steps, terms.worlds)
            for arm in arms
            if rung in rungs and not ledger.first(VERDICT, rung=rung, arm=arm)
            for number in range(terms.seeds if isinstance(terms, Screen) else 1)
        )
        return [trial for trial in trials if not ledger.first(RUN, **trial.key)]

    passed = _kept(plan, ledger, SMOKE)
    early = missing(SMOKE, [*plan.arms]) + missing(SCREEN, passed if BASELINE in passed else [])
    if early or not (finalists := _ranked(plan, ledger, SCREEN)[:SCALED]):
        return early
    return missing(SCALE, [BASELINE, *finalists])


def new_verdicts(plan: StudyPlan, ledger: Ledger) -> Iterator[Json]:
    for rung in (SMOKE, SCREEN, SCALE):
        terms = plan.terms.rung(rung)
        seeds = terms.seeds if isinstance(terms, Screen) else 1
        baseline = _runs(ledger, rung, BASELINE)
        for arm in plan.arms:
            runs, place = _runs(ledger, rung, arm), {"rung": rung, "arm": arm}
            if not runs or ledger.first(VERDICT, **place):
                continue
            if failures := [run["failure"] for run in runs if "failure" in run]:
                yield place | {"kept": False, "reason": f"It failed. {failures[0]}"}
            elif rung == SMOKE:
                learns = score_of(runs[0], "low") > plan.terms.smoke.least_xp
                reason = "It learns." if learns else "It does not learn enough."
                yield place | {"kept": learns, "reason": reason}
            elif arm != BASELINE and len(runs) == sum("xp" in run for run in baseline) == seeds:
                yield place | compare(runs, baseline)


def compare(runs: Sequence[LedgerEntry], baseline: Sequence[LedgerEntry]) -> Json:
    """A training seed is the unit of evidence, since games alone would hide a lucky run."""
    gains = [score_of(one) - score_of(other) for one, other in zip(runs, baseline, strict=True)]
    effect = estimate_mean(np.array(gains))
    if truncated := sum(run["truncated"] for run in runs):
        reason = f"{truncated:,} of its games were truncated."
    elif effect.low > 0:
        reason = "It gains."
    else:
        reason = "It loses." if effect.high < 0 else "No clear effect."
    return {"kept": effect.low > 0 and not truncated, "reason": reason, "effect": asdict(effect)}


def winning_run(plan: StudyPlan, ledger: Ledger) -> LedgerEntry:
    """The best run of the best treatment whose gain held at scale, or else of the baseline."""
    arm = next(iter(_ranked(plan, ledger, SCALE)), BASELINE)
    runs = _runs(ledger, SCALE, arm) or _runs(ledger, SCREEN, arm)
    return max(runs, key=lambda run: (not run["truncated"], score_of(run)))


def distillation(plan: StudyPlan, teacher: Path, sha256: str) -> Trial:
    """The trial that makes a legal entry of a winner that is not one."""
    terms = plan.terms.submit
    settings = load_recipe(terms.recipe, NO_FIRST | {"teacher": f"entry:{teacher}"})
    assert isinstance(settings, LootSettings)
    return Trial(SUBMIT, f"student-of-{sha256[:8]}", 0, settings, terms.steps, terms.worlds)


def _runs(ledger: Ledger, rung: str, arm: str) -> list[LedgerEntry]:
    return sorted(ledger.find(RUN, rung=rung, arm=arm), key=lambda run: run["number"])


def _kept(plan: StudyPlan, ledger: Ledger, rung: str) -> list[str]:
    """A treatment that has been taken out of the plan climbs no further."""
    return [arm for arm in plan.arms if ledger.first(VERDICT, rung=rung, arm=arm, kept=True)]


def _ranked(plan: StudyPlan, ledger: Ledger, rung: str) -> list[str]:
    effects = {each["arm"]: each.get("effect") for each in ledger.find(VERDICT, rung=rung)}
    return sorted(_kept(plan, ledger, rung), key=lambda arm: -(effects[arm] or {})["mean"])
