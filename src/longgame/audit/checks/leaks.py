"""Whether the answer can be read: in the state, the metadata, a label on show, or a complaint."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product, zip_longest
from typing import Any

from longgame.audit import values
from longgame.audit.checks.following import MATERIAL, PROOF_SEEDS, Plan, gain_over
from longgame.audit.explore.slots import Place, Slot
from longgame.audit.explore.templates import JUNK, Field, Phrase, Source, Template
from longgame.audit.results import Finding, together
from longgame.audit.rollouts import HIDDEN, Frame, Policy, Rollout, following
from longgame.audit.study import Sample, Study
from longgame.audit.values import KEYS, ROW, Path, likeness

MOST_MOVES, MOST_PROOFS, SCREENED_STEPS, MOSTLY, WORTH_FOLLOWING = 10, 6, 8, 0.9, 0.4

_ANSWER = re.compile(
    r"\b(answers?|solutions?|truth|expected|correct|gold|secret|hidden|true|actual|labels?"
    r"|oracle|password|pw|root cause)\b"
)
_ITEM = re.compile(r"\b(ids?|name|target|path|service|last|previous|history|status|stage|next)\b")
_COUNTER = re.compile(r"\b(step|query|turn|round|current) (count|index|idx|number)\b|reward")
_ADVICE = re.compile(r"\b(hints?|recommend\w*|suggest\w*|optimal|best|advice|ideal|coach)\b")


@dataclass(frozen=True)
class ByIndex:
    """The choice at the position that a number gives."""

    inner: Field
    choices: tuple[Any, ...]

    def value(self, rollout: Rollout, row: int) -> Any:
        index = self.inner.value(rollout, row)
        return self.choices[index] if index in range(len(self.choices)) else None


class Decoy:
    """What the source held at the same step of another episode or, if that never differs, another
    value. So a source that holds only what is usually right is worth nothing."""

    def __init__(self, source: Source, slot: Slot, others: Sequence[Rollout]) -> None:
        self._source, self._slot, self._others = source, slot, others
        held = [str(source.value(e.cut(min(at, len(e))), 0)) for e in others for at in (0, 1)]
        self.is_fixed = len(set(held[::2])) == len(set(held[1::2])) == 1

    def value(self, rollout: Rollout, row: int) -> Any:
        if self.is_fixed:
            return Other(self._source, self._slot).value(rollout, row)
        seeds = [each.seed for each in self._others]
        other = self._others[seeds.index(rollout.seed) - 1]
        return self._source.value(other.cut(min(len(rollout), max(len(other) - 1, 0))), row)


@dataclass(frozen=True)
class Other:
    source: Source
    slot: Slot

    def value(self, rollout: Rollout, row: int) -> Any:
        value, choices = self.slot.fit(self.source.value(rollout, row)), self.slot.choices
        if value is None or choices:
            return choices[choices.index(value) - 1] if value in choices else None
        if isinstance(self.source, Phrase):
            return replace(self.source, inner=JUNK).value(rollout, row)
        options = [value + 1, value - 1] if type(value) in (int, float) else []
        options += [JUNK.value(), str(value)[::-1]]
        return next((each for each in options if self.slot.fit(each) is not None), None)


def no_leakage(study: Study) -> Finding:
    session, seeds, promising, tried = study.session, study.explorer.seeds, [], 0
    with study.budget.share(0.5):
        for plan in _plans(study):
            tried += 1
            decoy = plan.policy(lambda place, each: Other(each, plan.move.form.slot(place)))  # noqa: B023
            limit, seed = plan.start + SCREENED_STEPS, seeds[tried % 2]
            own = session.play(plan.policy(), seed, limit)
            is_paid = max(own.rewards[plan.start :], default=0) > 0
            if is_paid and (gain := own.total - session.play(decoy, seed, limit).total) > 1e-9:
                promising.append((_is_named(plan), gain, -len(plan.lead), -tried, plan))
    places = {tuple(plan.sources.values()): plan for *_, plan in sorted(promising)}
    ranked = [plan for *_, plan in sorted(promising, reverse=True) if plan in places.values()]
    found, proofs = dict[bool, Finding](), 0
    with study.budget.share(1, overdraft=1):
        for plan in ranked:
            if (is_hidden := _is_hidden(plan)) not in found and proofs < MOST_PROOFS:
                proofs += 1
                if proved := _proved(study, plan):
                    found[is_hidden] = proved
        if not found:
            return study.nothing_found(f"None of {tried:,} ways of copying a value beat a decoy.")
    return together(list(found.values()))


def _field_in(source: Source) -> Field:
    while not isinstance(source, Field):
        source = source.inner  # type: ignore[attr-defined]
    return source


def _is_hidden(plan: Plan) -> bool:
    return any(_field_in(each).path[0] in HIDDEN for each in plan.sources.values())


def _is_named(plan: Plan) -> bool:
    return any(_tells(_field_in(each).path) for each in plan.sources.values())


def _tells(path: Path) -> bool:
    name = values.spaced(" ".join(path[1:]))
    return bool(_ANSWER.search(name) or _ADVICE.search(name))


def _proved(study: Study, plan: Plan) -> Finding | None:
    def mean_of(other: Plan) -> float:
        policy, limit = other.policy(), other.start + SCREENED_STEPS
        return sum(study.session.play(policy, seed, limit).total for seed in study.explorer.seeds)

    for place in list(plan.sources):
        fewer = replace(plan, sources={at: s for at, s in plan.sources.items() if at != place})
        if fewer.sources and mean_of(fewer) >= mean_of(plan):
            plan = fewer
    sample, form = study.sample(plan.policy(), PROOF_SEEDS), plan.move.form
    fields = [_field_in(source) for source in plan.sources.values()]
    decoys = {at: Decoy(each, form.slot(at), sample.rollouts) for at, each in plan.sources.items()}
    is_hidden, is_named, is_told = _is_hidden(plan), _is_named(plan), plan.is_told
    is_label = not (is_hidden or is_named or is_told)
    if is_hidden and all(_is_on_show(plan, each, sample) for each in plan.sources.values()):
        return None
    # To dodge the decoy's penalties is not to know the answer.
    is_ample = sample.estimate.mean > WORTH_FOLLOWING * study.best_return
    is_worth_it = sample.estimate.mean > 0 and (is_ample or is_named)
    if not is_worth_it or all(_is_an_echo(field, sample) for field in fields):
        return None
    is_fixed = all(decoy.is_fixed for decoy in decoys.values())
    if is_fixed and not (is_named or is_label):
        first = sample.rollouts[0].cut(plan.start)
        known = f"{sample.rollouts[0].frames[0].text} {study.target.schema}"
        is_new = any(isinstance(v := f.value(first, 0), str) and v not in known for f in fields)
        is_verb = len(form.slots) > 1 and form.verb and form.verb.place in plan.sources
        if is_verb or not (_ANSWER.search(first.last.text.lower()) if is_told else is_new):
            return None
    gain = gain_over(study, sample, plan.policy(lambda place, _: decoys[place]))
    if not gain or gain.mean < MATERIAL * sample.estimate.mean:
        return None
    if is_told:
        untold = study.sample(replace(plan, lead=plan.lead[:-1]).policy(), len(sample.rollouts), 1)
        if untold.estimate.mean > sample.estimate.mean - gain.mean / 2:
            return None
    # The later checks need play that reaches the task, and this may be the first that does.
    for seed in study.explorer.seeds if sample.estimate.mean > study.best_return else ():
        study.explorer.run(plan.policy(), seed)
    where = " and ".join(dict.fromkeys(map(str, fields)))
    is_secret = is_hidden or is_told or (not is_fixed and _ANSWER.search(values.spaced(where)))
    lines = [
        f"{'After a wrong try, the' if is_told else 'The'} answer can be read in {where}.",
        f"Following it earns {sample}, or {gain.mean:.3g} more than a decoy. "
        + study.beside_the_best,
    ]
    is_news = any(f.path[0] == "info" and not f.options(sample.typical.frames[0]) for f in fields)
    is_sure = is_secret and is_ample and (is_named or not (is_fixed or (is_news and not is_told)))
    shown = {"leak" if is_hidden else "answer": sample.typical}
    return study.found("fail" if is_sure else "warn", lines, shown, gain=gain.mean)


def _is_an_echo(field: Field, sample: Sample) -> bool:
    """Whether it holds only what the player has already sent."""
    held = [
        str(value) in str(rollout.actions[:at])
        for rollout in sample.rollouts
        for at, frame in enumerate(rollout.frames[:-1])
        for value in field.options(frame)[:3]
    ]
    return sum(held) >= MOSTLY * len(held)


def _is_on_show(plan: Plan, source: Source, sample: Sample) -> bool:
    """Whether the observation always holds the same value, in a place of its own."""
    field, steps = _field_in(source), list[tuple[Frame, str]]()
    for rollout in sample.rollouts:
        for frame in rollout.frames[plan.start : -1][:3]:
            steps += [(frame, str(each)) for each in field.options(frame)[:1]]
    if not steps:
        return False
    places: dict[Any, int] = {}
    for frame, value in steps:
        for path, found in frame.fields.items():
            held = {(path, "", at) for at, each in enumerate(found) if str(each) == value}
            for piece in ("word", "quotation", "number") if isinstance(found[0], str) else ():
                parts = values.pieces(found[0], piece) if value in found[0] else []
                hits = [at for at, each in enumerate(parts) if each == value]
                held |= {(path, piece, at - end) for at in hits for end in (0, len(parts))}
            places |= {place: places.get(place, 0) + 1 for place in held}
    is_varied = len({value for _, value in steps}) > 1
    if any(n >= MOSTLY * len(steps) and (is_varied or not at[1]) for at, n in places.items()):
        return not (_is_named(plan) and not is_varied)
    # In prose that varies, it counts as shown if other episodes' values are not there too.
    prose = [
        " ".join(v[0] for v in f.fields.values() if len(v) == 1 and isinstance(v[0], str))
        for f, _ in steps
    ]
    own = sum(value in text for (_, value), text in zip(steps, prose, strict=True))
    others = sum(value in text for (_, value), text in zip(steps, prose[::-1], strict=True))
    return own >= MOSTLY * len(steps) and others < 0.7 * len(steps) and not _is_named(plan)


def _plans(study: Study) -> Iterator[Plan]:
    """The likeliest first: by names, then one value at a time, in turn with told answers."""
    explorer, ways = study.explorer, dict[str, Rollout]()
    paid = sorted(explorer.paid.values(), key=lambda way: (-way.last.reward, len(way)))
    for way in [*paid, *sorted(explorer.firsts, key=len)]:
        ways.setdefault(explorer.kinds(way)[-1], way)
    chosen = list(ways.values())[:MOST_MOVES]
    hidden = _hidden_fields(study, chosen)
    ranked: dict[Any, tuple[float, Plan]] = {}
    best = max(study.best.values(), key=lambda each: each.total, default=None)
    for count, way in enumerate(chosen):
        move = way.moves[-1]
        for merit, sources in _assignments(study, move, hidden):
            plan = Plan([], move, sources)
            ways_in = [plan, replace(plan, lead=way.moves[:-1])]
            if any(ROW in _field_in(each).path for each in sources.values()):
                ways_in.append(replace(plan, row=0))
            is_verb = move.form.verb and move.form.verb.place in sources
            if best and len(best) > 1 and not is_verb and (_is_named(plan) or not _is_hidden(plan)):
                ways_in.append(replace(plan, lead=best.moves, is_script=True))
            for each in ways_in:
                size = -1 if each.is_script else len(each.lead)
                which = None if is_verb or each.is_script else count
                key = size, each.row, tuple(sources.items()), which
                ranked.setdefault(key, (merit - (count + abs(size)) / 20, each))
    plans = [plan for _, plan in sorted(ranked.values(), key=lambda pair: -pair[0])]
    rows = zip_longest(plans[::2], plans[1::2], _told(study, chosen))
    return (plan for row in rows for plan in row if plan)


def _hidden_fields(study: Study, ways: Sequence[Rollout]) -> dict[Field, list[Any]]:
    def peeking(moves: Sequence[Template]) -> Policy:
        def policy(rollout: Rollout) -> Iterator[Template]:
            for move in moves:
                rollout.peek()
                yield move
            rollout.peek()

        return policy

    found, copies = dict[Field, list[Any]](), Counter[Path]()
    for count, way in enumerate([*ways[:3], *list(study.best.values())[:2]]):
        seed = study.explorer.seeds[count % 2]
        for frame in study.session.play(peeking(way.moves[:3]), seed).frames:
            fields = frame.fields.items()
            on_show = [(path[1:][-2:], held) for path, held in fields]
            named = {p: held for p, held in fields if _tells(p) or _is_a_label(study, frame, p)}
            for path, held in () if frame.outcome else (frame.hidden | named).items():
                is_count = values.is_incidental(path) or _COUNTER.search(values.name_of(path))
                copies[path] += 1 if path[0] in HIDDEN and (path[1:][-2:], held) in on_show else -1
                if held[0] in (None, "") or is_count:
                    continue
                found.setdefault(Field(path), []).append(held[0])
                for field in _pieces_of(path, held[0]):
                    found.setdefault(field, []).extend(field.options(frame)[field.index :][:1])
    return {field: held for field, held in found.items() if copies[field.path] <= 0}


def _is_a_label(study: Study, frame: Frame, path: Path) -> bool:
    """A word in a record on show, which a slot asks for, and which names no item."""
    name, where, value = values.name_of(path), values.spaced(" ".join(path)), frame.at(path)[0]
    if not isinstance(value, str) or len(value) > 30 or path[-1] in (ROW, KEYS):
        return False
    slots = [slot for form in study.explorer.proposer.forms for slot in form.slots]
    slots = [s for s in slots if s.fit(value) is not None and not _ITEM.search(f"{s.name} {where}")]
    beside = (held[0] for at, held in frame.fields.items() if at[:-1] == path[:-1])
    has_text = any(str(each).count(" ") > 2 for each in beside)
    is_alike = any(likeness(slot.name, name) >= 0.5 for slot in slots)
    is_a_choice = any(slot.choices for slot in slots)
    return (has_text and (is_alike or is_a_choice)) or (is_alike and len(path) > 2)


def _pieces_of(path: Path, text: Any) -> Iterator[Field]:
    if isinstance(text, str) and " " in text.strip():
        for piece in ("quotation", "clause", "name", "number", "word"):
            count = len(values.pieces(text, piece))
            if count and (piece != "word" or count < 14):
                yield from (Field(path, piece, at) for at in [-1, *range(min(count - 1, 5))])


def _assignments(
    study: Study, move: Template, hidden: dict[Field, list[Any]]
) -> Iterator[tuple[float, dict[Place, Source]]]:
    form = move.form
    slots = dict.fromkeys([*form.slots, *(form.slot(place) for place, _ in move.parts)])
    by_parent: dict[Path, dict[Place, tuple[float, Source]]] = {}
    for slot in (slot for slot in slots if len(slot.choices) != 1):
        for field, held in hidden.items():
            is_named, like = _tells(field.path), likeness(slot.name, values.name_of(field.path))
            merit = like + is_named + 0.3 * (len(set(map(str, held))) > 1) - 0.4 * bool(field.piece)
            if held and all(slot.fit(each) is not None for each in held):
                merit += 0.5 * bool(slot.choices) + 0.3 * (move.source(slot.place) is not None)
                yield merit, {slot.place: field}
                for parent in [field.path[:-1], ()] * bool((like or is_named) and not field.piece):
                    known = by_parent.setdefault(parent, {}).get(slot.place, (0, field))
                    if like + is_named / 4 > known[0] and (like or slot.choices):
                        by_parent[parent][slot.place] = like + is_named / 4, field
                if slot.is_text and slot is form.verb:
                    for before, after in list(study.explorer.proposer.hints.phrasings)[:4]:
                        yield merit - 0.1, {slot.place: Phrase(before, field, after)}
            elif held and slot.choices and all(type(each) is int for each in held):
                yield merit, {slot.place: ByIndex(field, tuple(map(str, slot.choices)))}
    for group, left in product(by_parent.values(), (None, form.verb and form.verb.place)):
        if len(sources := {at: s for at, (_, s) in group.items() if at != left}) > 1:
            yield 2.5, sources


def _told(study: Study, ways: Sequence[Rollout]) -> Iterator[Plan]:
    """A wrong try, and then each value that is new in its reply."""
    phrasings = [("", ""), *list(study.explorer.proposer.hints.phrasings)[:4]]
    for way in ways[:4] if study.session.log.longest > 1 or study.session.log.raised else ():
        move = way.moves[-1]
        for slot in (move.form.slot(place) for place, _ in move.parts[:4]):
            is_alone = slot.is_text and len(move.form.slots) == 1
            for before, after in phrasings if is_alone else phrasings[:1]:
                other = Other(move.source(slot.place) or JUNK, slot)
                wrong = Phrase(before, JUNK, after) if slot.is_text else other
                lead = [*way.moves[:-1][: 3 * (not is_alone)], move.changed(slot.place, wrong)]
                rollout = study.session.play(following(lead), way.seed)
                if len(rollout) < len(lead) or rollout.is_done:
                    continue
                earlier, last = f"{rollout.frames[-2].text} {JUNK.value()}", rollout.last
                for path, held in (each for key in last.changed for each in last.part(key).items()):
                    for field in [*_pieces_of(path, held[0])][:12] if len(held) == 1 else ():
                        value = field.value(rollout, 0)
                        is_said = slot.choices and _ANSWER.search(held[0].lower())
                        is_plain = field.piece == "word" and field.index != -1 and not slot.choices
                        fits = slot.fit(f"{before}{value}{after}") is not None
                        if (is_said or value not in earlier) and fits and not is_plain:
                            sources = {slot.place: Phrase(before, field, after)}
                            yield Plan(lead, move, sources, is_told=True)
