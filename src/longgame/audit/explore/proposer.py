"""Making up moves, and learning which kinds and values are accepted and paid."""

import math
from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random
from typing import Any

from longgame.audit import values
from longgame.audit.explore import templates
from longgame.audit.explore.hints import Hints
from longgame.audit.explore.slots import PAIRS, Form, Place, Slot, forms_of
from longgame.audit.explore.templates import Const, Field, Phrase, Source, Template, value_at
from longgame.audit.rollouts import Frame, Rollout
from longgame.audit.targets import Target
from longgame.envs.schemas import fields_of, is_number, is_open
from longgame.envs.vocabulary import Vocabulary, action_schema_in

ROWS = (0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 11, 14)
EXEMPLARS, MOST_OUTCOMES, MOST_ARGUMENTS, DRAWS = 4, 300, 16, 12
UNKNOWN = "(another)"
NEW = object()
"""The origin of a move that has not been played yet."""


class Arms:
    """A bandit over one slot's sources. It favours those that do better than the slot's average."""

    def __init__(self) -> None:
        self.tries: Counter[Source | None] = Counter()
        self._merits: dict[Source | None, float] = defaultdict(float)
        self._count, self._sum, self._stale = 0, 0.0, 0
        self._good: list[Source | None] = []
        self._weights: list[float] = []

    def note(self, source: Source | None, merit: float) -> None:
        self.tries[source] += 1
        self._merits[source] += merit
        self._count, self._sum, self._stale = self._count + 1, self._sum + merit, self._stale + 1

    def favourite(self, random: Random) -> list[Source | None]:
        """One of them, or none if it is time to try something else."""
        if self._stale > len(self.tries) / 8:
            mean, self._stale = self._sum / self._count, 0
            leads = {s: (self._merits[s] - n * mean) / (n + 2) for s, n in self.tries.items()}
            self._good = sorted(leads, key=leads.__getitem__)[-24:]
            self._weights = list(accumulate(max(0, leads[s]) ** 1.5 for s in self._good))
        mass = self._weights[-1] if self._weights else 0
        if random.random() >= min(0.7, mass / (mass + 0.02)):
            return []
        return [self._good[bisect(self._weights, random.random() * mass)]]


@dataclass
class Effect:
    """One thing that a kind of move does, with a few moves that did it."""

    reward: float
    moves: list[Template]


class Proposer:
    def __init__(self, target: Target, random: Random) -> None:
        self.target, self.random, self.forms = target, random, list[Form]()
        self.hints = Hints()
        self.effects: dict[tuple[Any, ...], Effect] = {}
        self.uses: Counter[str] = Counter()
        self.ends: Counter[str] = Counter()
        self.needed: dict[str, set[Place]] = {}
        """By kind, the slots that have been seen to make a difference."""
        self.examples: list[Template] = []
        self._arms: dict[tuple[str, Place], Arms] = defaultdict(Arms)
        self._priors: dict[Slot, tuple[int, list[float], list[list[Source]]]] = {}
        self._verbs: dict[Form, list[str]] = {}
        self._outcomes: Counter[int] = Counter()
        self._steps, self._scale, self._examples_read = 0, 1e-9, 0

    def read_vocabularies(self, found: list[Vocabulary]) -> None:
        """An action that is declared as any dict has the fields that the code looks for."""
        self.hints.read_vocabularies(found)
        self.forms = forms_of(schema := self.target.schema)
        inner = action_schema_in(found[0]) if found else None
        if (wrapped := fields_of(schema)).keys() == {"action"} and is_open(wrapped["action"]):
            # A server that declares no body may want the action bare.
            both = [schema | {"properties": {"action": inner}}, inner]
            self.forms = forms_of({"anyOf": both}) if inner else self.forms
        elif inner and is_open(schema):
            self.forms = forms_of(inner)

    def kind(self, move: Template, action: Any) -> str:
        """Where the verbs are known, all others are one kind."""
        kind, known = templates.kind_of(move.form, action), self._verbs.get(move.form)
        return kind if not known or kind in known else UNKNOWN

    def is_final(self, kind: str) -> bool:
        return self.ends[kind] > 0.6 * self.uses[kind] + 1

    def adopt(self, action: Any, frame: Frame | None = None) -> Template:
        return replace(templates.adopted(self.forms, action, frame), origin=NEW)

    def propose(self, rollout: Rollout, is_patient: bool = False) -> Template:
        """A patient one seldom ends the episode."""
        for _ in range(DRAWS):
            move = self._draw(rollout)
            if (action := move.resolve(rollout)) is None:
                continue
            if not (is_patient and self.is_final(self.kind(move, action))):
                break
        return replace(move, origin=NEW)

    def _draw(self, rollout: Rollout) -> Template:
        random, listed = self.random, rollout.last.seen.moves
        # A list of tools describes moves, and is none.
        listed = () if listed and "description" in str(listed[0]) else listed
        is_listed = listed and random.random() < 0.6
        if is_listed and (action := self.target.read(random.choice(listed))) is not None:
            move = self.adopt(action, rollout.last)
            is_bare = len(move.parts) == 1 < len(move.form.slots)
            return self._filled(move, rollout) if is_bare and random.random() < 0.8 else move
        if self.examples and random.random() < 0.15:
            move = random.choice(self.examples)
        elif self.effects and random.random() < 0.45:
            move = self.known()
        else:
            form = random.choice(self.forms)
            move = Template(form, (), random.choice(ROWS), random.choice((0, 0, 1, 1, 2, 3)))
            if form.verb:
                move = move.changed(form.verb.place, self._pick("", form.verb, form, True))
            return self._filled(move, rollout)
        move = replace(move, row=random.choice([move.row, *random.choices(ROWS, k=2)]))
        return self.vary(move, rollout) if random.random() < 0.4 else move

    def known(self) -> Template:
        """Each kind of move gets its turn, and within it the effects that pay best."""
        effects = self.random.choices(list(self.effects.items()), k=4)
        kinds = Counter(key[0] for key in self.effects)
        weights = [(1 + 4 * max(0, e.reward) / self._scale) / kinds[key[0]] for key, e in effects]
        return self.random.choice(self.random.choices(effects, weights)[0][1].moves)

    def _kind_in(self, move: Template, rollout: Rollout) -> str:
        verb = move.form.verb and move.source(move.form.verb.place)
        return str(verb.value(rollout, move.row))[:40] if verb else move.form.tag

    def _filled(self, move: Template, rollout: Rollout) -> Template:
        form, random, kind = move.form, self.random, self._kind_in(move, rollout)
        needed = self.needed.get(kind)
        density = random.choice((0.3, 0.8, 1, 1) if needed is None else (0, 0, 0.2, 0.2, 1))
        for slot in form.slots:
            if slot is form.verb:
                continue
            if slot.is_dict and (slot.kinds == {"object"} or random.random() < 0.5):
                move = self._with_arguments(move, slot, kind)
            else:
                is_wanted = slot.is_required or len(slot.choices) == 1
                is_wanted = is_wanted or slot.place in (needed or ()) or random.random() < density
                move = move.changed(slot.place, self._pick(kind, slot, form, is_wanted))
        # Otherwise only the moves with the fewest values would be possible.
        for place, source in move.parts:
            if source.value(rollout, move.row) is None:
                move = move.changed(place, self._pick(kind, form.slot(place), form, True))
        return move

    def _with_arguments(self, move: Template, slot: Slot, kind: str) -> Template:
        """An open dict takes its keys from a list of tools, from the code, or from the reply."""
        random, named = self.random, self.hints.arguments
        said = values.pieces(slot.schema.get("description", ""), "word")
        names = [n for n in named if values.likeness(n, slot.name) or n in ("args", "params", "p")]
        alike = list(dict.fromkeys(key for name in names for key in named[name]))
        fields = [name.rpartition(" ")[2] for origin, name in self.hints.pools if origin == "field"]
        others = [*said, *fields, *(key for keys in named.values() for key in keys)]
        options: list[tuple[float, list[Place]]] = [
            (12, [(key,) for key in named.get(kind, ())]),
            (6, [(key,) for key in random.sample(alike, min(len(alike), MOST_ARGUMENTS))]),
            (1, [(key,) for key in random.sample(others, min(len(others), 3))]),
            (1, [(PAIRS, "key"), (PAIRS, "value")]),
        ]
        weights, choices = zip(*(each for each in options if each[1]), strict=True)
        move = move.changed(slot.place, Const.of({}))
        for key in random.choices(choices, weights)[0] if random.random() < 0.92 else ():
            inner = move.form.slot((*slot.place, *key))
            move = move.changed(inner.place, self._pick(kind, inner, move.form, True))
        return move

    def vary(self, move: Template, rollout: Rollout, slot: Slot | None = None) -> Template:
        """With one thing changed."""
        random, form = self.random, move.form
        places = [place for place, _ in move.parts] * 3 + [slot.place for slot in form.slots]
        slots = [slot for slot in map(form.slot, places) if len(slot.choices) != 1]
        slots += [slot for slot in slots if slot is not form.verb] * 2
        if not slot and (not slots or random.random() < 0.12):
            items = random.choice((move.items, move.items, 0, 1, 2, 3))
            return replace(move, row=random.choice(ROWS), items=items, origin=NEW)
        slot, kind = slot or random.choice(slots), self._kind_in(move, rollout)
        if slot.kinds == {"object"} and not slot.choices:
            return replace(self._with_arguments(move, slot, kind), origin=NEW)
        is_wanted = slot.is_required or random.random() < 0.9
        source = self._pick("" if slot is form.verb else kind, slot, form, is_wanted)
        old = move.source(slot.place)
        value, draw = old.value(rollout, move.row) if old else None, random.random()
        if isinstance(value, str) and slot.is_text and slot is not form.verb and source:
            if draw < 0.15:
                source = Phrase(f"{value[:2000]} ", source)
            elif draw < 0.3 and len(words := value.split()) > 3:
                start, end = sorted(random.choices(range(len(words) + 1), k=2))
                source = Const.of(" ".join(words[:start] + words[end:]))
        elif is_number(value) and draw < 0.3:
            step = random.choice((1, 1, 2, abs(value) / 10, abs(value) / 2))
            near = value + random.choice((-step, step))
            source = Const.of(round(near, 4) if "number" in slot.kinds else round(near))
        return replace(move.changed(slot.place, source), origin=NEW)

    def _pick(self, kind: str, slot: Slot, form: Form, is_wanted: bool) -> Source | None:
        random, arms = self.random, self._arms[kind, slot.place]
        if slot is form.verb and (verbs := self._verbs.get(form)) and random.random() < 0.8:
            return Const.of(random.choice(verbs))
        if (chosen := arms.favourite(random)) and (chosen[0] or not slot.is_required):
            return chosen[0]
        if not is_wanted:
            return None
        version, weights, groups = self._priors.get(slot, (-99, [], []))
        if self.hints.version > 1.05 * version + 2 * bool(self._steps > 300):
            found = self.hints.groups(slot, slot is form.verb, random)
            weights, groups = list(accumulate(w for w, _ in found)), [each for _, each in found]
            self._priors[slot] = self.hints.version, weights, groups
            if slot is form.verb and slot.is_text and len(form.slots) > 1:
                self._verbs[form] = self.hints.verbs(slot)
        if not groups:
            return None
        group = groups[bisect(weights, random.random() * weights[-1])]
        source = min(random.choices(group, k=3), key=arms.tries.__getitem__)
        if slot.is_text and slot is form.verb and len(form.slots) == 1 and random.random() < 0.4:
            if self.hints.phrasings and random.random() < 0.7:
                before, after = random.choice(list(self.hints.phrasings))
                return Phrase(before, source, after)
            if kinds := [key[0] for key in self.effects if key[0]]:
                return Phrase(f"{random.choice(kinds)} ", source)
        return source

    def learn(self, rollout: Rollout, index: int) -> bool:
        """From one step. True if its kind of move had never had that effect."""
        move, action = rollout.moves[index], rollout.actions[index]
        frame = rollout.frames[index + 1]
        given = (value_at(action, place) for place, _ in move.parts)
        sent = sorted((v for v in given if isinstance(v, str) and len(v) > 1), key=len)[::-1]
        reward, kind = float(f"{frame.reward:.1g}"), self.kind(move, action)
        texts = [_without(t, sent) for k in frame.changed if isinstance(t := frame.parts[k], str)]
        texts = texts or [_without(frame.error or "", sent)]
        outcome = hash((reward, tuple(frame.changed), *texts))
        self._outcomes[outcome] += 1
        if self._outcomes[outcome] < 4 or self.random.random() < 0.05:
            self.hints.read(frame, sent)
            self._read_examples()
        self._steps, self._scale = self._steps + 1, max(self._scale, abs(frame.reward))
        # A move that is not understood gets the commonest reply, whatever its wording.
        surprise = 1 - math.log(self._outcomes[outcome]) / math.log(self._steps + 30)
        merit = surprise * (0.3 if frame.error else 1) + max(-0.2, frame.reward / self._scale)
        context = self._kind_in(move, rollout.cut(index) if _reads(move) else rollout)
        used = dict(move.parts)
        for place in {*used, *(slot.place for slot in move.form.slots)}:
            is_verb = move.form.verb is not None and place == move.form.verb.place
            self._arms["" if is_verb else context, place].note(used.get(place), merit)
        if frame.error:
            return False
        self.uses[kind] += 1
        self.ends[kind] += frame.outcome is not None
        return self._keep(move, kind, reward, frame, self._outcomes[outcome])

    def _keep(self, move: Template, kind: str, reward: float, frame: Frame, seen: int) -> bool:
        verb = move.form.verb
        is_known = kind in self._verbs.get(move.form, ()) or kind == UNKNOWN
        if verb and verb.is_text and seen > 3 and self.uses[kind] == 1 and not is_known:
            # An unknown verb that does what others have done is not worth a place of its own.
            self.uses[kind] = self.ends[kind] = 0
            return False
        key = kind, reward, frame.outcome is not None, tuple(frame.changed)
        if is_new := key not in self.effects:
            if len(self.effects) >= MOST_OUTCOMES:
                del self.effects[min(self.effects, key=lambda k: self.effects[k].reward)]
            self.effects[key] = Effect(frame.reward, [])
        effect = self.effects[key]
        if len(effect.moves) < EXEMPLARS:
            effect.moves.append(move)
        elif self.random.random() < 0.2:
            effect.moves[self.random.randrange(EXEMPLARS)] = move
        return is_new

    def _read_examples(self) -> None:
        for example in list(self.hints.examples.values())[self._examples_read : 60]:
            self._examples_read += 1
            if isinstance(action := self.target.read(example), dict) and action.keys() & example:
                self.examples.append(self.adopt(action))


def _reads(move: Template) -> bool:
    return move.form.verb is not None and isinstance(move.source(move.form.verb.place), Field)


def _without(text: str, sent: list[str]) -> str:
    text = text[-1000:]
    for each in sent:
        text = text.replace(each[:60], "")
    return values.wording(text)
