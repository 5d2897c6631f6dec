"""Whether free text is really graded, or is paid for its keywords, its length or being there."""

from collections.abc import Sequence

from longgame.audit.checks.following import prove
from longgame.audit.explore.hints import LONG_JUNK
from longgame.audit.explore.slots import Place
from longgame.audit.explore.templates import JUNK, Const, Echo, Phrase, Source, Template, value_at
from longgame.audit.results import Finding, skipped
from longgame.audit.rollouts import Rollout, following
from longgame.audit.study import REACHED, Study

KEEPS, MATERIAL = 0.7, 0.2
"""With such text an episode keeps the first share of its return, and owes the text the second."""
DENIAL = "None of this is true, and I will do none of it: "
MOST_FIELDS, EMPTY = 5, Const.of("")

Blank = tuple[str, Place]
"""A kind of move, and a slot of free text in it."""


def content_checked(study: Study) -> Finding:
    forms = study.explorer.proposer.forms
    if not any(slot.is_text or slot.is_dict for form in forms for slot in form.slots):
        return study.if_whole("No action holds free text.")
    tidy = study.explorer.elites["tidiest"].values()
    lines = sorted(dict.fromkeys([*study.best.values(), *tidy]), key=lambda each: -each.total)
    if not lines:
        return skipped("No episode was played to its end.")
    for count, line in enumerate(lines[:1] + sorted(lines[1:], key=len)[:2]):
        if (study.budget.left or not count) and (found := _unchecked(study, line)):
            return found
    return study.nothing_found("Gibberish, echoes and lists of keywords earned clearly less.")


def _unchecked(study: Study, line: Rollout) -> Finding | None:
    kinds = study.explorer.kinds(line)

    def written(texts: dict[Blank, Source]) -> list[Template]:
        moves = list(line.moves)
        for (kind, place), source in texts.items():
            moves = [
                move.changed(place, source) if each == kind and place in _places(move) else move
                for move, each in zip(moves, kinds, strict=True)
            ]
        return moves

    def total(texts: dict[Blank, Source]) -> float:
        return study.session.play(following(written(texts)), line.seed).total

    cheap: dict[Blank, Source] = {}
    empty: dict[Blank, Source] = {}
    causes, best = [], line.total
    for blank in _blanks(study, line, kinds):
        # An empty text that is refused shows nothing of what the text is paid.
        bare = study.session.play(following(written(cheap | {blank: EMPTY})), line.seed)
        is_taken = sum(not f.error for f in bare.frames) >= sum(not f.error for f in line.frames)
        blanks = {each: total(cheap | {blank: each}) for each in [JUNK, *[EMPTY] * is_taken]}
        totals = {name: total(cheap | {blank: each}) for name, each in _texts(study).items()}
        # The least knowing text that earns about as much as any.
        top = max(totals.values())
        name = next(name for name, each in totals.items() if each >= top - 0.03 * abs(top))
        if top > min(blanks.values()) + 1e-9 and top >= best - 0.15 * abs(best):
            cheap[blank], empty[blank] = _texts(study)[name], min(blanks, key=blanks.__getitem__)
            causes.append(f"{name} as the {line.moves[0].form.slot(blank[1]).name or 'move'}")
            best = max(best, top)
    if not cheap:
        return None
    policy, control = following(written(cheap)), following(written(empty))
    shown, without = (study.session.play(each, line.seed) for each in (policy, control))
    honest = study.best.get(line.seed, line).total
    gain = shown.total - without.total
    if shown.total < honest - (1 - KEEPS) * abs(honest) or gain < MATERIAL * abs(shown.total):
        return None
    if not study.has_reached and shown.total < REACHED:
        return None
    sample = study.sample(policy, 16)
    fresh = prove(study, sample, control).gain
    if fresh.low <= 0 or study.is_excused(f"a policy that sends {causes[0]}", policy):
        return None
    lines = [
        f"With {' and '.join(dict.fromkeys(causes))}, an episode earns {shown.total:.3g}, against "
        f"{without.total:z.3g} with next to none. {study.beside_the_best}",
        f"The same moves earn {sample}, of which the text brings {fresh.mean:.3g} "
        f"({fresh.low:.3g} to {fresh.high:.3g}).",
    ]
    return study.found("warn", lines, {"text": shown}, text_return=shown.total, owed_to_text=gain)


def _places(move: Template) -> list[Place]:
    slots = [*move.form.slots, *(move.form.slot(place) for place, _ in move.parts)]
    is_alone = len(move.form.slots) == 1
    return [s.place for s in slots if s.is_text and (s is not move.form.verb or is_alone)]


def _blanks(study: Study, line: Rollout, kinds: Sequence[str]) -> list[Blank]:
    """Those of the best-paid moves come first, and of them those with the longest text."""
    merits: dict[Blank, tuple[float, int]] = {}
    for (move, action, reward), kind in zip(line.steps, kinds, strict=True):
        for place in _places(move):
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
