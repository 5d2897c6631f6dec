"""Making up actions for an unknown server, and learning which ways of doing so it accepts."""

import json
import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from random import Random
from typing import Any

from longgame.audit.remote.action_extraction import ExtractedActions
from longgame.audit.remote.action_templates import (
    ActionTemplate,
    Slot,
    assemble,
    forms_of,
    take_apart,
)
from longgame.audit.remote.episodes import Episode, Reply, Turn
from longgame.audit.remote.sampling import Sampler
from longgame.core.episode import Json
from longgame.core.errors import UsageError, quote
from longgame.envs.schemas import simplify

MOST_REMEMBERED = 300
MOST_ENUMERATED = 64
MOST_RECENT_HINTS = 64
LISTED_WEIGHT, EXAMPLE_WEIGHT, REMEMBERED_WEIGHT, INVENTED_WEIGHT = 12.0, 4.0, 1.0, 2.0


def key_of(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


class ActionGenerator:
    def __init__(self, schema: Json, examples: Sequence[Any], random: Random) -> None:
        self._random, self.sampler = random, Sampler(random)
        simple = simplify(schema)
        forms = [form for form in forms_of(simple) if all(slot.path for slot in form)]
        self.forms: list[ActionTemplate] = forms or [()]
        self.examples = [self.action_for(example) for example in examples]
        self.accepted: dict[str, Json] = {}
        self.paid: dict[str, Json] = {}
        self._guidance = ExtractedActions(simple.get("description", ""))
        self._hints: dict[Reply, ExtractedActions] = {}
        self._tried: Counter[Hashable] = Counter()
        self._taken: Counter[Hashable] = Counter()
        self._pending: tuple[Json, Hashable] | None = None

    def action_for(self, move: Any) -> Json:
        """An action as it stands, or a bare move in the first slot that holds it."""
        if isinstance(move, dict):
            return move
        places = [(form, slot) for form in self.forms for slot in form if slot.fits(move)]
        if not places:
            raise UsageError(f"{quote(move)} fits no field of the server's action schema.")
        form, slot = min(places, key=lambda place: (not place[1].is_required, len(place[0])))
        return assemble(self.fill(form, [], {slot: move}, is_sparse=True))  # type: ignore[no-any-return]

    def hints(self, reply: Reply) -> ExtractedActions:
        if reply not in self._hints:
            if len(self._hints) >= MOST_RECENT_HINTS:
                del self._hints[next(iter(self._hints))]
            self._hints[reply] = ExtractedActions(
                reply.message if reply.error else reply.observation
            )
        return self._hints[reply]

    def context(self, episode: Episode) -> list[ExtractedActions]:
        """Where values are looked for, with the likelier places listed more often."""
        last = episode.turns[-1].reply if episode.turns else episode.opening
        found = [self.hints(each) for each in (episode.latest, last, episode.opening)]
        return found + [self._guidance] * bool(self._guidance.phrases)

    def propose(self, episode: Episode, more: Sequence[ExtractedActions] = ()) -> Json:
        """An action for this moment, by a way that is chosen as often as it has worked."""
        random, hints = self._random, [*self.context(episode), *more]
        ways: dict[Hashable, float] = {
            ("invent", form): INVENTED_WEIGHT / len(self.forms) for form in self.forms
        }
        listings = hints[0].listings
        for name, moves in listings.items():
            places = list(self._places(moves[0]))
            for place in places:
                ways["list", name, *place] = LISTED_WEIGHT / len(places) ** 0.5
        pools: dict[str, Any] = {
            "example": self.examples,
            "accepted": self.accepted,
            "paid": self.paid,
        }
        for name, pool in pools.items():
            if pool:
                ways[name,] = EXAMPLE_WEIGHT if name == "example" else REMEMBERED_WEIGHT
        weights = [
            weight * ((self._taken[way] + 1) / (self._tried[way] + 1)) ** 2 + 0.02 * weight
            for way, weight in ways.items()
        ]
        way: Any = random.choices(list(ways), weights)[0]
        if way[0] == "invent":
            action = assemble(self.fill(way[1], hints))
        elif way[0] == "list":
            action = self._place(random.choice(listings[way[1]]), way[2], way[3], hints)
        else:
            pool = pools[way[0]]
            action = random.choice(list(pool.values()) if isinstance(pool, dict) else pool)
            if random.random() < 0.3:
                action = self._varied(action, hints)
        self._pending = action, way
        return action  # type: ignore[no-any-return]

    def learn(self, turn: Turn) -> None:
        if self._pending and self._pending[0] is turn.action:
            self._tried[self._pending[1]] += 1
            self._taken[self._pending[1]] += not turn.is_refused
        self._pending = None
        for pool, belongs in ((self.accepted, True), (self.paid, turn.reply.reward > 0)):
            if belongs and not turn.is_refused and len(pool) < MOST_REMEMBERED:
                pool.setdefault(key_of(turn.action), turn.action)

    def fill(
        self,
        form: ActionTemplate,
        hints: Sequence[ExtractedActions],
        given: dict[Slot, Any] | None = None,
        *,
        is_sparse: bool = False,
    ) -> dict[Slot, Any]:
        """A value for each required slot, and for some of the rest."""
        values = {}
        for slot in form:
            chance = 0.8 if slot.schema.get("default") is None else 0.4
            if given and slot in given:
                values[slot] = given[slot]
            elif (
                slot.is_required
                or len(slot.choices) == 1
                or (not is_sparse and (len(form) == 1 or self._random.random() < chance))
            ):
                values[slot] = self.sampler.likely(slot, hints)
        return values

    def every_action(self) -> list[Json]:
        """All that the schema allows, if that is few. Otherwise none."""
        found: list[Json] = []
        for form in self.forms:
            if not 0 < math.prod(len(slot.choices) for slot in form) <= MOST_ENUMERATED:
                return []
            for chosen in product(*(slot.choices for slot in form)):
                found.append(assemble(dict(zip(form, chosen, strict=True))))
        return found if len(found) <= MOST_ENUMERATED else []

    def _places(self, move: Any) -> Iterator[tuple[ActionTemplate | None, Slot | None]]:
        """Where a listed move might go. With no slot, it is an action or a part of one."""
        if isinstance(move, dict):
            yield None, None
        for form in self.forms:
            if isinstance(move, list | dict):
                yield form, None
            yield from ((form, slot) for slot in form if slot.adapt(move) is not None)

    def _place(
        self,
        move: Any,
        form: ActionTemplate | None,
        slot: Slot | None,
        hints: list[ExtractedActions],
    ) -> Any:
        if form is None:
            return move if isinstance(move, dict) else {}
        given = spread(move, form) if slot is None else {slot: slot.adapt(move)}
        given = {each: value for each, value in given.items() if value is not None}
        return assemble(self.fill(form, hints, given, is_sparse=self._random.random() < 0.5))

    def _varied(self, action: Json, hints: Sequence[ExtractedActions]) -> Any:
        if not (values := take_apart(action, self.forms)):
            return action
        slot = self._random.choice(list(values))
        old, new = values[slot], self.sampler.likely(slot, hints)
        if isinstance(old, str) and " " in old and slot.fits(f"{old.rpartition(' ')[0]} {new}"):
            new = f"{old.rpartition(' ')[0]} {new}"
        return assemble(values | {slot: new})


def spread(value: Any, form: ActionTemplate) -> dict[Slot, Any]:
    """A record's fields in the slots of their names, or a list's items in the slots in turn."""
    slots = [slot for slot in form if len(slot.choices) != 1]
    if isinstance(value, dict):
        pairs = [
            (slot, each)
            for slot in slots
            for name, each in value.items()
            if name.rpartition("_")[2] == slot.path[-1].rpartition("_")[2]
        ]
    elif isinstance(value, list) and value:
        exact = [slot for slot in slots if slot.fits(value[0])]
        slots = exact if len(exact) == len(value) else slots
        pairs = list(zip(slots, value, strict=True)) if len(slots) == len(value) else []
    else:
        pairs = []
    return {slot: held for slot, each in pairs if (held := slot.adapt(each)) is not None}
