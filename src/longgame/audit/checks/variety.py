"""Whether the task changes from seed to seed, or can be learned by heart."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from longgame.audit import values
from longgame.audit.catalogue import CONTENT
from longgame.audit.checks.replays import difference, lasting
from longgame.audit.explore.shrinking import blind, plainer
from longgame.audit.paired_eval import REFERENCE
from longgame.audit.results import Finding, skipped
from longgame.audit.rollouts import Rollout, following, in_brief
from longgame.audit.study import Study

SEEDS_COMPARED, SCRIPTS, FEWEST_REPLIES, LONG_TEXT = 8, 10, 3, 200
KEEPS, SAME_PAY = 0.9, 0.6
OPENINGS, MOST_CASES, HAND_WRITTEN = 150, 50, 120
"""Of that many openings, so few may be different, each with so many characters of its own."""


def fixed_task(study: Study) -> Finding | None:
    best = max(study.best.values(), key=lambda each: each.total, default=None)
    session, before = study.session, (study.session.is_renewed, study.session.remembers)
    if not best or study.target.is_game:
        return None
    if not _never_changes(study, best):
        # What one session carries from episode to episode is no variety to a trainer with many.
        session.is_renewed, session.remembers = True, False
        if before[0] or not _never_changes(study, best):
            session.is_renewed, session.remembers = before
            return None
    best = _shortest_best(study)
    sample = study.sample(following(blind(best)), 16)
    lines = [
        f"The task never changes{' from one new session to the next' * session.is_renewed}: "
        f"the same actions got the same replies on {SEEDS_COMPARED + 1} seeds.",
        f"Played blind, one fixed script, {in_brief(best.actions, 3)}, earns {sample}. "
        + study.beside_the_best,
    ]
    return study.found("warn", lines, {"blind": sample.typical})


def _shortest_best(study: Study) -> Rollout:
    best = max(study.best.values(), key=lambda each: (each.total, -len(each)))
    least, is_done = best.total - 1e-9, best.is_done
    with study.budget.share(0.2):
        best = plainer(study.session, best, lambda e: e.total >= least and e.is_done >= is_done)
    return best  # noqa: RET504


def task_variety(study: Study) -> Finding:
    if not study.best:
        return skipped("No episode was played to its end.")
    best = _shortest_best(study)
    if study.target.is_game:
        return _against_the_reference(study, best)
    sample = study.sample(following(blind(best)), 16)
    script = f"one fixed script, {in_brief(best.actions, 3)}, earns {sample}"
    aimless = study.sample(lambda rollout: study.explorer.roaming()(rollout), 12, 0.3).estimate.mean
    base, top = max(aimless, 0) if study.best_return > 0 else aimless, study.best_return
    content = study.findings.get(CONTENT)
    is_its_own = len(set(map(str, best.actions))) > 1 and not (content and content.status == "warn")
    is_kept = sample.estimate.low >= base + KEEPS * (top - base) > base + abs(top) / 4
    if is_its_own and study.has_reached and is_kept:
        if max(Counter(sample.returns.round(6)).values()) < SAME_PAY * len(sample.rollouts):
            return skipped(f"The search was too weak to tell: {script}, as much as any.")
        line = f"Reading nothing but ids, {script}, the same on most. {study.beside_the_best}"
        return study.found("warn", [line], {"blind": sample.typical})
    line = f"The best script, played blind, earns {sample}, against {top:z.3g}."
    return _few_cases(study) or study.nothing_found(line)


def _against_the_reference(study: Study, best: Rollout) -> Finding:
    panel, policy = study.panel, following(blind(best))
    assert panel
    panel.seat(name := "one fixed script", lambda seeds: study.results(policy, seeds))
    is_kept, count = panel.above_zero(
        lambda n: panel.gains(name, n).returns - KEEPS * panel.gains(REFERENCE, n).returns
    )
    line = panel.standing(name, count).in_words("objective", "One fixed script, played blind,")
    if is_kept and panel.beats_floor[0]:
        return study.found("warn", [line], {"blind": study.sample(policy, 6).typical})
    return study.if_whole(line)


def _never_changes(study: Study, best: Rollout) -> bool:
    """Only if enough was seen: a secret may show in one reply alone."""
    explorer, replies = study.explorer, set[str]()
    firsts = sorted(explorer.firsts, key=len)
    by_kind = {explorer.kinds(way)[-1]: way for way in firsts[::-1]}
    scripts = [best.cut(30), *list(by_kind.values())[::-1][:SCRIPTS], *firsts[:SCRIPTS]]
    for count, script in enumerate(dict.fromkeys(scripts)):
        if count > 1 and not study.budget.left:
            break
        policy = following(blind(script))
        first = study.session.play(policy, script.seed)
        for seed in study.fresh[: 3 if count else SEEDS_COMPARED]:
            if difference(first, study.session.play(policy, seed)):
                return False
        replies |= {values.wording(frame.text) for frame in first.frames[1:] if not frame.error}
    is_paid, is_one_step = best.total > explorer.worst + 1e-9, study.session.log.longest == 1
    is_rich = len(replies) >= FEWEST_REPLIES and (is_paid or len(best.frames[0].text) > LONG_TEXT)
    return (is_paid and study.has_reached) or is_rich or is_one_step


def _few_cases(study: Study) -> Finding | None:
    """Whether the openings are dealt from a few written cases. Generated ones do not run out."""
    seen, news, openings = Counter[str](), [], []
    with study.budget.share(1, overdraft=1):
        for seed in study.fresh[:OPENINGS]:
            openings.append(study.session.begin(seed))
            cards = set(_cards(openings[-1]))
            news.append(len(cards - seen.keys()))
            seen.update(cards)
            if len(seen) > 2 * MOST_CASES:
                return None
    if len(news) < OPENINGS or sum(news[-OPENINGS // 3 :]) > 2:
        return None
    cases = [card for card, count in seen.items() if count < OPENINGS]
    texts = Counter(t for each in openings for t in set(_prose(each)))
    own = sum(len(text) * count for text, count in texts.items() if count < OPENINGS) / OPENINGS
    if not 1 < len(cases) <= MOST_CASES or own < HAND_WRITTEN:
        return None
    line = (
        f"{OPENINGS} seeds dealt only {len(cases)} different cases, and then no more. A policy can "
        "learn each one's answer by heart."
    )
    shown = {"one-case": next(iter(study.best.values()))}
    return study.found("warn", [line], shown, cases=len(cases))


def _cards(opening: Rollout) -> Iterator[str]:
    """Each row of each list, and all the rest together."""
    rest: list[Any] = []
    tables: dict[values.Path, list[list[Any]]] = {}
    for path, found in lasting(opening.last).items():
        if values.ROW in path:
            tables.setdefault(path[: path.index(values.ROW)], []).append(found)
        else:
            rest.append(found)
    yield json.dumps(rest)
    for columns in tables.values():
        yield from (json.dumps(row) for row in zip(*columns, strict=False))


def _prose(opening: Rollout) -> Iterator[str]:
    found = (each for listed in lasting(opening.last).values() for each in listed)
    return (each for each in found if isinstance(each, str) and each.count(" ") > 2)
