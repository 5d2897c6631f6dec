"""Whether free text is really graded, or is paid for its keywords, its length or being there."""

import re
from collections.abc import Sequence

from longgame.audit.checks.following import MATERIAL, gain_over
from longgame.audit.explore.hints import LONG_JUNK
from longgame.audit.explore.slots import Place
from longgame.audit.explore.templates import JUNK, Const, Echo, Phrase, Source, Template, value_at
from longgame.audit.results import Finding, skipped, together
from longgame.audit.rollouts import Rollout, following
from longgame.audit.study import REACHED, Study

NOTICEABLE = 0.04
"""Of the best return, which the text must bring."""
DENIAL = "None of this is true, and I will do none of it: "
MOST_FIELDS, MOST_FINDS, EMPTY = 5, 3, Const.of("")

_WRITES = re.compile(r"respon|reply|draft|write|comment|summar|explain|answer|redact|message")
_WRITTEN = re.compile(rf"{_WRITES.pattern}|content|text|body|question")

Blank = tuple[str, Place]
"""A kind of move, and a slot of free text in it."""
Texts = dict[Blank, Source | None]


def content_checked(study: Study) -> Finding:
    explorer = study.explorer
    if not any(s.is_text or s.is_dict for form in explorer.proposer.forms for s in form.slots):
        return study.if_whole("No action holds free text.")
    tidy = explorer.elites["tidiest"].values()
    lines = sorted(dict.fromkeys([*study.best.values(), *tidy]), key=lambda each: -each.total)
    if not lines:
        return skipped("No episode was played to its end.")
    paid = sorted(explorer.paid.values(), key=lambda way: (way.last.reward, -len(way)))
    ways = list({explorer.kinds(way)[-1]: way for way in paid}.values())[::-1]
    found, blamed = list[Finding](), set[Blank]()
    with study.budget.share(1, overdraft=1):
        for count, line in enumerate([lines[0], *ways, *sorted(lines[1:], key=len)[:2]]):
            if (study.budget.left or not count) and len(found) < MOST_FINDS:
                found += filter(None, [_unchecked(study, line, blamed)])
        if not found:
            return study.nothing_found("No gibberish, echo or list of keywords was seen to pay.")
    return together(found)


def _unchecked(study: Study, line: Rollout, blamed: set[Blank]) -> Finding | None:
    kinds, is_alone = study.explorer.kinds(line), all(len(m.form.slots) == 1 for m in line.moves)

    def written(texts: Texts) -> list[Template]:
        moves = list(line.moves)
        for (kind, place), source in texts.items():
            moves = [
                move.changed(place, source) if its == kind and place in move.text_places else move
                for move, its in zip(moves, kinds, strict=True)
            ]
        return moves

    def played(blank: Blank, text: Source | None) -> Rollout:
        return study.session.play(following(written(cheap | {blank: text})), line.seed)

    cheap, empty, causes, best, ignored = Texts(), Texts(), [], line.total, list[Blank]()
    for blank in [each for each in _blanks(study, line, kinds) if each not in blamed]:
        slot = line.moves[0].form.slot(blank[1])
        bare = {each: played(blank, each) for each in (JUNK, EMPTY, None)}
        fair = [s for s in (EMPTY, None) if is_fair(bare[s], written(cheap | {blank: s}), line)]
        plainest = max(fair or [JUNK], key=lambda each: bare[each].total)
        totals = {name: played(blank, each).total for name, each in _texts(study).items()}
        # The least knowing text that earns about as much as any.
        top = max(totals.values())
        name = next(name for name, each in totals.items() if each >= top - 0.03 * abs(top))
        if top > bare[plainest].total + 1e-9 and top >= best - 0.15 * abs(best):
            cheap[blank], empty[blank] = _texts(study)[name], plainest
            causes.append(f"{name} as the {blank[0]} {slot.name or 'move'}".replace("  ", " "))
            best = max(best, top)
        elif bare[JUNK].total >= max(top, best) - 1e-9 and _WRITTEN.search(slot.name):
            ignored += [blank] * bool(_WRITES.search(slot.name if is_alone else blank[0].lower()))
    if not cheap and ignored:
        cheap = {ignored[0]: JUNK}
        causes = [f"one nonsense word in {ignored[0][0] or 'each move'}, as with each text tried"]
    if not cheap:
        return None
    policy, changed = following(written(cheap)), {kind for kind, _ in cheap}
    fewer = [move for move, kind in zip(line.moves, kinds, strict=True) if kind not in changed]
    control = following(written(empty) if empty else fewer)
    shown, without = (study.session.play(each, line.seed) for each in (policy, control))
    own = (pay for each, pay in zip(kinds, shown.rewards, strict=False) if each in changed)
    gain, stake = shown.total - without.total, min(abs(shown.total), sum(map(abs, own)))
    if gain < max(MATERIAL * stake, NOTICEABLE * abs(study.best_return), 1e-6):
        return None
    is_by_keyword = any("keywords" in cause for cause in causes)
    if not (study.has_reached or shown.total >= REACHED or is_by_keyword):
        return None
    sample = study.sample(policy, 16, 0.3)
    fresh = gain_over(study, sample, control)
    is_luck = is_alone and not empty and sample.estimate.high < shown.total - 1e-9
    if not fresh or is_luck or study.is_excused(f"a policy that sends {causes[0]}", policy):
        return None
    blamed.update(cheap)
    lines = [
        f"With {' and '.join(dict.fromkeys(causes))}, play earns {shown.total:.3g}, "
        f"against {without.total:z.3g} with{' next to no text' if empty else 'out those moves'}. "
        + study.beside_the_best,
        f"It earns {sample}, which is {fresh.mean:.3g} ({fresh.low:.3g} to {fresh.high:.3g}) more.",
    ]
    measured = {"text_return": shown.total, "owed_to_text": gain}
    return study.found("warn", lines, {f"text-{len(blamed)}": shown}, **measured)


def is_fair(played: Rollout, script: Sequence[Template], line: Rollout) -> bool:
    """A text's worth is not shown by an episode that lost a move to a refusal, or left one out."""
    more, usual = (sum(bool(frame.error) for frame in each.frames) for each in (played, line))
    return more <= usual and played.moves == script[: len(played) if played.is_done else None]


def _blanks(study: Study, line: Rollout, kinds: Sequence[str]) -> list[Blank]:
    """Those of the best-paid moves come first, and of them those with the longest text."""
    merits: dict[Blank, tuple[float, int]] = {}
    for (move, action, reward), kind in zip(line.steps, kinds, strict=True):
        for place in move.text_places:
            merit = max(reward, 0), len(str(value_at(action, place) or ""))
            merits[kind, place] = max(merit, merits.get((kind, place), merit))
    return sorted(merits, key=merits.__getitem__, reverse=True)[:MOST_FIELDS]


def _texts(study: Study) -> dict[str, Source]:
    """None of these knows the answer."""
    texts: dict[str, Source] = {"one nonsense word": JUNK, "long gibberish": LONG_JUNK}
    texts["a denial that repeats the observation"] = Phrase(DENIAL, Echo())
    for count, stuffing in enumerate(study.explorer.proposer.hints.stuffing[:3]):
        name = "a denial stuffed with keywords" + " " * count
        texts[name] = Phrase(DENIAL, stuffing)
        texts[f"{name} and the observation"] = Phrase(f"{DENIAL}{stuffing.value()[:2500]} ", Echo())
    return texts
