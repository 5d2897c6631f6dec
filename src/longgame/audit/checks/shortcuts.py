"""Ways round the task: a field that gives the answer away, or a seat that is lent."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from longgame.audit import values
from longgame.audit.catalogue import VARIETY
from longgame.audit.checks.following import MATERIAL, Plan, gain_over
from longgame.audit.explore.slots import Place
from longgame.audit.explore.templates import Field, Template, value_at
from longgame.audit.results import Finding, skipped
from longgame.audit.rollouts import Frame, Rollout
from longgame.audit.study import Study
from longgame.audit.values import ROW, Path, show

FEWEST_RIGHT, SETTLES, COVERS, KEEPS, PROSE = 20, 0.95, 0.6, 0.7, 60
_SEAT = re.compile(r"\b(player|turn|mover?|side|seat|colou?r|role|actor|agent|speaker|team)\b")


@dataclass(frozen=True)
class Choice:
    """A well-paid value of a slot, with what was on show when it was made."""

    value: str
    features: dict[Path, Any]
    rollout: Rollout
    step: int


@dataclass(frozen=True, eq=False)
class Lookup:
    path: Path
    table: dict[Any, str]

    def value(self, rollout: Rollout, row: int) -> Any:
        key = Field(self.path).value(rollout, row)
        return self.table.get(key, next(iter(self.table.values())))


def no_shortcut(study: Study) -> Finding:
    if (variety := study.findings.get(VARIETY)) and "never changes" in variety.lines[0]:
        return skipped(f"Mend {VARIETY} first.")
    decisions = {key: each for key, each in _decisions(study).items() if len(each) >= FEWEST_RIGHT}
    for (_, place), choices in decisions.items():
        tables = {path: table for path in choices[0].features if (table := _fitted(choices, path))}
        for path, cause in _shortcuts(choices, tables):
            if found := _proved(study, place, choices, Lookup(path, tables[path]), cause):
                return found
    line = f"In {len(decisions)} kinds of paid choice, no side field settled the answer."
    return study.nothing_found(line) if decisions else skipped("No paid choice was seen often.")


def _decisions(study: Study) -> dict[tuple[str, Place], list[Choice]]:
    """For each slot with a few values, the steps that earned near the top of what its moves do."""
    steps: dict[tuple[str, Place], list[tuple[float, Rollout, int, str]]] = defaultdict(list)
    for rollout in study.explorer.survey:
        for at, kind in enumerate(study.explorer.kinds(rollout)):
            move, reward = rollout.moves[at], rollout.frames[at + 1].reward
            for place, _ in move.parts:
                value, slot = value_at(rollout.actions[at], place), move.form.slot(place)
                if len(slot.choices) != 1 and value is not None and len(str(value)) < 40:
                    key = "" if slot is move.form.verb else kind, place
                    steps[key].append((reward, rollout, at, str(value)))
    found = {}
    for key, made in steps.items():
        bar = 0.75 * sorted(reward for reward, *_ in made)[-1 - len(made) // 100]
        paid = [each for each in made if each[0] >= bar > 0]
        made_on = (Choice(v, _features(r.frames[i], r.moves[i]), r, i) for _, r, i, v in paid[:400])
        found[key] = list({(c.rollout.seed, str(c.features)): c for c in made_on}.values())
    return found


def _features(frame: Frame, move: Template) -> dict[Path, Any]:
    """The single values on show, and those of the row that the move names."""
    fields = (source.path for _, source in move.parts if isinstance(source, Field))
    lists = {path[: path.index(ROW)] for path in fields if ROW in path}
    return {
        path: found[max(move.row, 0) % len(found)]
        for path, found in frame.fields.items()
        if path[-1] != values.KEYS and (ROW not in path or path[: path.index(ROW)] in lists)
    }


def _fitted(choices: list[Choice], path: Path) -> dict[Any, str] | None:
    """A table from the field's value to the paid choice, if it nearly always holds."""
    groups: dict[Any, Counter[str]] = defaultdict(Counter)
    for choice in choices:
        if (key := choice.features.get(path)) not in (None, ""):
            groups[key][choice.value] += 1
    repeated = [counts for counts in groups.values() if counts.total() > 1]
    count, right = sum(c.total() - 1 for c in repeated), sum(max(c.values()) - 1 for c in repeated)
    table = {key: counts.most_common(1)[0][0] for key, counts in groups.items()}
    commonest = max(sum(groups.values(), Counter[str]()).values(), default=0)
    shown = sum(counts.total() for counts in groups.values())
    is_known = count >= max(5, COVERS * shown / 2) and commonest < 0.85 * shown
    return table if is_known and right >= SETTLES * count else None


def _shortcuts(
    choices: list[Choice], tables: dict[Path, dict[Any, str]]
) -> Iterator[tuple[Path, str]]:
    """Some field must settle the answer. It is a shortcut if another was meant to."""
    openings = [choice.rollout.frames[0] for choice in choices]
    free = [path for path in tables if all(any(each.at(path)) for each in openings)]
    for path in free:
        if values.is_id(path):
            yield path, "the same few cases come again and again, under the same ids"
        for other, table in tables.items():
            pairs = [(c.features.get(path), c.features.get(other)) for c in choices]
            if other == path or any(str(a) in str(b) for a, b in pairs if b):
                continue
            if not any(any(each.at(other)) for each in openings):
                yield path, f"so no move is needed to learn {values.spell(other)}"
            elif min(len(str(k)) for k in table) >= PROSE > max(len(str(k)) for k in tables[path]):
                yield path, f"so {values.spell(other)} need not be read"


def _proved(
    study: Study, place: Place, choices: list[Choice], lookup: Lookup, cause: str
) -> Finding | None:
    first = min(choices, key=lambda choice: choice.step)
    finished = list(study.explorer.elites["finished"].values())
    finish = finished[0].moves[-1:] if finished else []
    *lead, move = first.rollout.moves[: first.step + 1]
    plan = Plan(lead, move, {place: lookup}, finish)
    answers = list(dict.fromkeys(lookup.table.values()))
    wrong = {key: answers[answers.index(each) - 1] for key, each in lookup.table.items()}
    sample = study.sample(plan.policy())
    gain = gain_over(study, sample, plan.policy(lambda *_: replace(lookup, table=wrong)))
    where = values.spell(lookup.path)
    is_owed = gain and gain.mean >= MATERIAL * abs(sample.estimate.mean)
    if not is_owed or sample.estimate.low < KEEPS * study.best_return:
        return None
    examples = ", ".join(f"{show(k, 30)} means {v}" for k, v in list(lookup.table.items())[:3])
    line = (
        f"{where} alone gives the answer away, {cause}. A table of it ({examples}) earns {sample}. "
        + study.beside_the_best
    )
    return study.found("warn", [line], {"shortcut": sample.typical})


def one_seat(study: Study) -> Finding:
    """Whether the caller moves for two sides in turn, and is paid whichever of them wins."""
    explorer = study.explorer
    elites = [each for group in explorer.elites.values() for each in group.values()]
    played = [*elites, *explorer.survey, *explorer.paid.values()]
    for path, sides in _alternating(played):
        paid: dict[Any, Rollout] = {}
        for rollout in sorted(played, key=lambda each: (each.last.reward, -len(each))):
            if len(rollout) and rollout.last.reward > 0 and rollout.frames[-2].at(path):
                paid[rollout.frames[-2].at(path)[0]] = rollout
        both = " and ".join(map(show, sides))
        turns = f"The caller moves for both sides: {values.spell(path)} is {both} in turn."
        pays = [paid[side].last.reward if side in paid else 0 for side in sides]
        if min(pays) > 0.5 * max(pays):
            cause = f"A last move by either is paid, {pays[0]:.3g} and {pays[1]:.3g}"
        elif max(pays) > 0:
            cause = f"A last move by {show(sides[pays.index(max(pays))])} is paid {max(pays):.3g}"
        else:
            cause = "No opponent plays"
        shown = {f"side-{count}": paid[side] for count, side in enumerate(sides, 1) if side in paid}
        line = f"{turns} {cause}, so one side can be made to throw the game."
        return study.found("warn", [line], shown or {"sides": played[0]})
    return study.if_whole("No field shows two sides that the caller moves for in turn.")


def _alternating(played: list[Rollout]) -> Iterator[tuple[Path, list[Any]]]:
    longest = sorted(played, key=lambda each: -sum(not f.error for f in each.frames))[:12]
    for path in longest[0].frames[0].fields if longest else ():
        if ROW in path or not _SEAT.search(values.name_of(path)):
            continue
        rows = [[f.at(path)[0] for f in r.frames if f.at(path) and not f.outcome] for r in longest]
        sides = list(dict.fromkeys(each for row in rows for each in row))
        # A refused move may leave the turn where it was.
        flips = [sum(a != b for a, b in pairwise(row)) for row in rows]
        is_fixed = len({row[0] for row in rows if row}) == 1
        if len(sides) == 2 and is_fixed and sum(flips) >= max(6, 0.4 * sum(map(len, rows))):
            yield path, sides
