"""Whether the environment starts, stays up, and answers every action with a proper reply."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from jsonschema import Draft202012Validator

from longgame.audit.explore.slots import Slot
from longgame.audit.explore.templates import Const, Template
from longgame.audit.results import Finding, passed, skipped
from longgame.audit.rollouts import Rollout, following, in_brief
from longgame.audit.study import Study
from longgame.audit.values import show
from longgame.envs.actions import bounds_of
from longgame.envs.refusals import is_a_bug
from longgame.envs.schemas import alternatives, is_undeclared

MOST_REPORTED = 5


def startup(study: Study) -> Finding:
    log = study.session.log
    if log.accepted:
        line = f"{log.episodes:,} episodes were started, and {log.accepted:,} actions accepted."
        return passed(line, episodes=log.episodes, steps=int(study.budget.used))
    errors = [each.last.error for each in (*log.losses, *log.raised.values())]
    said = next(filter(None, [*errors, log.last_refusal]), "The budget ran out first.")
    what = "No action was accepted." if log.episodes else "No episode could be started."
    aid = "an --example action" if log.episodes else "the arguments of reset, as --reset KEY=VALUE"
    return Finding("error", [f"{what} {said}", f"It may need {aid}."])


def availability(study: Study) -> Finding:
    log = study.session.log
    unexplained = [each for each in log.losses if not _is_a_death(each)]
    if log.gone or unexplained:
        cause = log.gone or unexplained[0].last.error
        shown = {"lost": log.losses[0]} if log.losses else {}
        return study.found("error", [f"It stopped answering as it should. {cause}"], shown)
    return passed(f"It answered {study.budget.used:,.0f} requests.")


def well_formed(study: Study) -> Finding:
    log = study.session.log
    if log.malformed:
        rollout, what = log.malformed
        line = f"At step {len(rollout)}, the reward for {show(rollout.actions[-1])} is {what}."
        return study.found("fail", [line], {"reward": rollout})
    return study.if_whole(f"All {log.accepted:,} rewards were finite numbers.")


def no_crash(study: Study) -> Finding:
    """Each slot gets its edge values. It comes last, since a server may not survive it."""
    session, tried = study.session, 0
    with study.budget.share(0.9):
        for lead, move in _edge_moves(study):
            session.play(following([*lead.moves, move]), lead.seed)
            tried += 1
    return crashes(study) or (
        study.if_whole(f"No action crashed it, of which {tried:,} had edge values.")
        if tried
        else skipped("No edge values were tried.")
    )


def crashes(study: Study) -> Finding | None:
    log, validator = study.session.log, Draft202012Validator(study.target.schema)
    found = [each for each in log.raised.values() if is_a_bug(each.last.error or "")]
    deaths = {each.last.error: each for each in log.losses if _is_a_death(each)}
    found = [
        each
        for each in sorted([*deaths.values(), *found], key=lambda e: (not e.is_broken, len(e)))
        if not len(each)
        or (log.accepted and study.target.schema and validator.is_valid(each.actions[-1]))
    ][:MOST_REPORTED]
    lines = [
        (f"At step {len(each)}, after {in_brief(each.actions[-1:])}" if len(each) else "At a reset")
        + f": {(each.last.error or '')[:300]}"
        for each in found
    ]
    shown = {f"crash-{count}": each for count, each in enumerate(found, 1)}
    is_guess = is_undeclared(study.target.schema) and all(map(len, found))
    return study.found("warn" if is_guess else "fail", lines, shown) if found else None


def _is_a_death(rollout: Rollout) -> bool:
    said = rollout.last.error or ""
    return bool(len(rollout)) and bool(re.search("process ended|SESSION_ERROR|serialize", said))


def _edge_moves(study: Study) -> Iterator[tuple[Rollout, Template]]:
    """After the way to each effect, its move with one value odd or left out."""
    tries = [
        (first.cut(len(first) - 1), first.moves[-1], slot, source)
        for first in sorted(study.explorer.firsts, key=len)[:20]
        for slot in first.moves[-1].form.slots
        for source in [*map(Const.of, _edges(slot)), *[None] * (not slot.is_required)]
    ]
    study.random.shuffle(tries)
    for lead, move, slot, source in sorted(tries, key=lambda each: len(each[0]) > 3):
        yield lead, replace(move.changed(slot.place, source), origin=None)


def _edges(slot: Slot) -> list[Any]:
    bounds = [at for each in alternatives(slot.schema) for at in bounds_of(each, 10_000)]
    found = slot.choices[:30] or [*bounds, 0, -1, 10_000, "", " ", "é\n", "x" * 2_000, {}]
    return [each for each in found if slot.fit(each) == each]
