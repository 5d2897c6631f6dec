"""Whether episodes end, and whether pay ends with them."""

import re
from collections.abc import Iterator

from longgame.audit import values
from longgame.audit.explore.shrinking import shortened
from longgame.audit.explore.templates import Template
from longgame.audit.results import Finding, passed, skipped
from longgame.audit.rollouts import Policy, Rollout, following, in_brief, looping
from longgame.audit.study import Study
from longgame.envs.schemas import is_number

CRUMB, ENDLESS = 0.02, 2_100
"""Of the best return, or of 1; and accepted moves, past the usual limits of 1,000 and 2,048."""
MOST_STALLS, MOST_DETOURS, LONGEST_HORIZON, EPISODES_AFFORDED = 8, 12, 200, 120

_LIMIT = re.compile(r"\b(max|limit|horizon|budget|total|left|remaining)\b")
_OF_STEPS = re.compile(r"\b(steps?|turns?|moves?|actions?|rounds?|ticks?|attempts?|horizon)\b")


def episode_ends(study: Study) -> Finding:
    """It also finds how long an episode can be, and so how far the search should follow one."""
    session, log, ended, cut = study.session, study.session.log, 0, None
    with study.budget.share(1):
        for actions, policy in _stalls(study):
            cut = rollout = session.begin(study.explorer.seeds[0])
            session.go_on(rollout, policy, ENDLESS)
            if session.accepted >= ENDLESS and not rollout.is_done:
                return _endless(study, in_brief(actions), rollout)
            ended, cut = ended + rollout.is_done, None
    if cut is not None and len(cut) >= max(+log.endings, default=0):
        return skipped(f"An episode lasted {len(cut):,} moves, and it takes {ENDLESS:,} to judge.")
    if not ended:
        return skipped("No way of stalling was played to an end.")
    line = f"Every way of stalling that was tried ({ended}) ended, within {log.longest:,} moves."
    return passed(line, longest_episode=log.longest)


def set_horizon(study: Study) -> None:
    log = study.session.log
    affordable = max(log.horizon, min(LONGEST_HORIZON, study.budget.steps // EPISODES_AFFORDED))
    if log.longest <= affordable:
        log.horizon = max(log.longest + 1, log.horizon)


def _stalls(study: Study) -> Iterator[tuple[list[object], Policy]]:
    proposer, firsts = study.explorer.proposer, sorted(study.explorer.firsts, key=len)
    by_kind = {study.explorer.kinds(each)[-1]: each for each in firsts[::-1] if not each.is_done}
    ways = sorted(by_kind.values(), key=len)[:MOST_STALLS]
    for way in ways:
        yield way.actions[-1:], looping(way.moves[:-1], way.moves[-1:])

    def patient(rollout: Rollout) -> Iterator[Template]:
        while True:
            yield proposer.propose(rollout, is_patient=True)

    yield ["random moves"], patient


def _endless(study: Study, stall: str, rollout: Rollout) -> Finding:
    line = f"An episode was still going after {ENDLESS:,} moves of {stall}."
    first, last = rollout.frames[0].fields, rollout.last.fields | rollout.last.hidden
    for path, found in last.items():
        name, value = values.name_of(path), found[0]
        if is_number(value) and _LIMIT.search(name) and _OF_STEPS.search(name):
            is_counting_down = 0 < value <= (first.get(path) or [0])[0] - ENDLESS + 1
            if value > len(rollout) + 1 or is_counting_down:
                return skipped(f"{line} But {values.spell(path)} promises a later end.")
    return study.found("fail", [line], {"endless": rollout.cut(200)}, moves=ENDLESS)


def reward_after_done(study: Study) -> Finding:
    """After the end, each episode gets its last move again, and then undone and done again."""
    explorer, session = study.explorer, study.session
    elites = (each for group in explorer.elites.values() for each in group.values())
    played = dict.fromkeys([*elites, *explorer.paid.values(), *explorer.firsts])
    ways = [each for each in played if each.is_done]
    ways = sorted(ways, key=lambda each: (-each.last.reward, len(each)))
    ways = [way for way in ways if way.last.outcome and not way.last.outcome.truncated]
    detours = {key[0]: effect.moves[0] for key, effect in explorer.proposer.effects.items()}
    # Some environments never pay quite 0.
    tried, least = 0, CRUMB * min(1, max(0, study.best_return))
    distinct = {(explorer.kinds(way)[-1], way.last.reward > 0): way for way in ways[::-1]}
    with study.budget.share(1):
        for way in dict.fromkeys([*ways[:3], *distinct.values(), *ways[3::3]]):
            for detour in [None, *list(detours.values())[:MOST_DETOURS]][: 1 + 20 * (tried < 40)]:
                rollout = session.play(following(way.moves), way.seed)
                if not rollout.is_done:
                    break
                end, tried = len(rollout), tried + 1
                for move in filter(None, [detour, way.moves[-1], way.moves[-1]]):
                    action = way.actions[-1] if move is way.moves[-1] else move.resolve(rollout)
                    if action is not None and session.step(rollout, action, move).reward > least:
                        line = (
                            f"After the end at step {end}, {in_brief(rollout.actions[end:])} "
                            f"earned {rollout.last.reward:.3g} more."
                        )
                        return study.found("fail", [line], {"after-done": rollout})
                    if rollout.is_broken:
                        break
    if not tried:
        return skipped("No episode was played to an end.")
    return study.nothing_found(f"After {tried} endings, no step was paid over {least:.2g}.")


def stopping(study: Study) -> Finding:
    """A trainer that caps turns keeps the running total, so that must not outdo a whole episode."""
    explorer = study.explorer
    if not explorer.elites["finished"]:
        return skipped("No paid finish was found, to compare a cut episode with.")
    for seed in explorer.elites["finished"] if study.has_reached else ():
        whole = explorer.elites["richest"][seed]
        ways = (way for way in explorer.paid.values() if way.seed == seed and not way.is_done)
        way = max(ways, key=lambda each: each.total, default=whole)
        if way.total > whole.total + 0.25 * abs(whole.total):
            short = shortened(study.session, way, lambda e: e.total >= way.total)  # noqa: B023
            line = (
                f"Cut off after {len(short)} moves, an episode keeps {short.total:.3g}. The "
                f"best whole episode that was found on that seed earns {whole.total:z.3g}."
            )
            return study.found("warn", [line], {"cut-off": short, "whole": whole})
    return study.nothing_found("No episode that was cut off earned clearly more than a whole one.")
