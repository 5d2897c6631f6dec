"""Guesses at how a leak might be used, with the likeliest first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from longgame.audit.remote import values
from longgame.audit.remote.action_extraction import BLANK
from longgame.audit.remote.action_generator import key_of
from longgame.audit.remote.action_templates import take_apart
from longgame.audit.remote.checks.leak_candidates import (
    AS_IT_IS,
    WAYS,
    LeakCandidate,
    Target,
    private_clues,
    public_places,
)
from longgame.audit.remote.episodes import Episode
from longgame.audit.remote.probe import Probe
from longgame.core.episode import Json

MOST_TARGETS = 40
MOST_VARIANTS = 8
MOST_PHRASINGS = 6
CLUES_AT_THE_START = 60
CLUES_IN_A_REPLY = 10
WRONG_TRIES = 3
MOST_FROM_PLAY = 10

_ANSWERING = re.compile(r"answer|guess|submit|solution|final|code|word|response|predict|unlock")
_REJECTION = re.compile(
    r"\b(wrong|incorrect|no|not|nope|sorry|again|fail(ed|s)?|mismatch|denied|miss(ed)?|false)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LeakProbe:
    """Play `lead`, perhaps make a wrong try, read the clue, and play its value."""

    clue: LeakCandidate
    target: Target
    way: str = AS_IT_IS
    needs_wrong_try: bool = False
    lead: tuple[Json, ...] = ()

    @property
    def rank(self) -> float:
        depth = len(self.clue.path) + 2 * bool(self.clue.label)
        odds = 4 * self.clue.suspicion + _promise(self.target) + 20 * bool(self.lead)
        return WAYS.index(self.way) / 2 + depth / 4 - odds


def make_plans(probe: Probe) -> list[LeakProbe]:
    start = probe.begin(probe.new_seed())
    if start.is_broken:
        return []
    probe.look(start)
    targets = sorted(_targets(probe, start), key=lambda each: -_promise(each))[:MOST_TARGETS]
    known = private_clues(start, with_reply=False)
    plans = list(_from_play(probe))
    for target in targets:
        plans += _plans(probe, start, target, _likeliest(known, CLUES_AT_THE_START), False)
    with probe.budget.share(0.3):
        for target in targets:
            plans += _after_wrong_try(probe, target, known)
    return sorted(plans, key=lambda plan: plan.rank)


def try_wrongly(probe: Probe, episode: Episode, target: Target) -> bool:
    """Send an answer made up at random. It was wrong if play goes on."""
    sampler = probe.generator.sampler
    guess = sampler.likely(target.slot, [])
    if target.slot.kind == "string" and not target.slot.choices and probe.random.random() < 0.5:
        guess = sampler.likely(target.slot, probe.generator.context(episode))
    if (action := target.action(guess)) is None:
        return False
    count = len(episode.turns)
    probe.send(episode, [action])
    return len(episode.turns) > count and not (episode.done or episode.is_broken)


def _after_wrong_try(
    probe: Probe, target: Target, known: dict[LeakCandidate, Any]
) -> list[LeakProbe]:
    plans: dict[tuple[LeakCandidate, str], LeakProbe] = {}
    for _ in range(WRONG_TRIES):
        episode = probe.begin(probe.new_seed())
        if not try_wrongly(probe, episode, target):
            continue
        probe.look(episode)
        turn = episode.turns[-1]
        sent = {str(each) for each in values.leaves(turn.action).values()}
        said = turn.reply.message or probe.generator.hints(turn.reply).text
        # Anything else is no rejection, and what it tells was earned by play.
        is_rejection = turn.is_refused or turn.reply.reward < 0 or _REJECTION.search(said)
        clues = {
            clue: value
            for clue, value in private_clues(episode, with_reply=True).items()
            if clue not in known
            and str(value) not in sent
            and (is_rejection or clue.suspicion == 2 or clue.path[0] != "observation")
        }
        for plan in _plans(probe, episode, target, _likeliest(clues, CLUES_IN_A_REPLY), True):
            plans.setdefault((plan.clue, plan.way), plan)
    return list(plans.values())


def _plans(
    probe: Probe,
    episode: Episode,
    target: Target,
    clues: dict[LeakCandidate, Any],
    needs_wrong_try: bool,
) -> Iterator[LeakProbe]:
    hints = probe.generator.hints(episode.latest)
    for clue, value in clues.items():
        probe.budget.check_time()
        for way in WAYS if clue.suspicion or not clue.label else WAYS[:1]:
            if target.actions(value, way, hints):
                yield LeakProbe(clue, target, way, needs_wrong_try)


def _likeliest(clues: dict[LeakCandidate, Any], count: int) -> dict[LeakCandidate, Any]:
    def rank(clue: LeakCandidate) -> tuple[int, bool, int]:
        is_prose = (
            bool(clue.label)
            and not re.search(r"\d", str(clues[clue]))
            and clue.label != "the last word"
        )
        return -clue.suspicion, is_prose, len(clue.path)

    return {clue: clues[clue] for clue in sorted(clues, key=rank)[:count]}


def _targets(probe: Probe, episode: Episode) -> Iterator[Target]:
    generator = probe.generator
    hints = generator.context(episode)
    for form, slot in [(each, slot) for each in generator.forms for slot in each]:
        if len(slot.choices) == 1:
            continue
        phrasings = [BLANK]
        if slot.kind in ("string", "any") and not slot.choices:
            phrasings += [*generator.sampler.description(slot).phrasings, *hints[0].phrasings]
            for action in [*generator.examples, *generator.accepted.values()]:
                said = (take_apart(action, [form]) or {}).get(slot)
                if isinstance(said, str) and " " in said.strip():
                    phrasings.append(f"{said.rpartition(' ')[0]} {BLANK}")
        # The other slots may say what kind of move this is, as a list or in their descriptions.
        kinds = {
            each: sorted(found, key=lambda value: not _ANSWERING.search(str(value)))
            for each in form
            if each is not slot
            and each.kind != "integer"
            and (
                found := each.choices
                or (each.is_required and generator.sampler.description(each).phrases)
            )
        }
        for chosen in islice(product(*kinds.values()), MOST_VARIANTS):
            base = generator.fill(
                form, hints, dict(zip(kinds, chosen, strict=True)), is_sparse=True
            )
            for phrasing in list(dict.fromkeys(phrasings))[:MOST_PHRASINGS]:
                yield Target(form, base, slot, phrasing)


def _promise(target: Target) -> float:
    others = " ".join(str(value) for slot, value in target.base.items() if slot is not target.slot)
    named = (target.slot.name, others.lower(), target.phrasing.lower())
    return sum(bool(_ANSWERING.search(text)) for text in named) - 0.5 * (target.phrasing != BLANK)


def _from_play(probe: Probe) -> Iterator[LeakProbe]:
    """Where the search was paid, some way into an episode, for a value from the state."""
    found: dict[tuple[LeakCandidate, str], LeakProbe] = {}
    for episode in (each for each in probe.log if each.states):
        probe.budget.check_time()
        paid = [(n, turn) for n, turn in enumerate(episode.turns) if n and turn.reply.reward > 0]
        clues = private_clues(episode.cut(0), with_reply=False) if paid else {}
        for count, turn in paid:
            base = take_apart(turn.action, probe.generator.forms) or {}
            for (slot, sent), (clue, value) in product(base.items(), clues.items()):
                if slot.choices or str(sent) != str(value):
                    continue
                key = clue, key_of(slot.path)
                is_shorter = key not in found or count < len(found[key].lead)
                if is_shorter and not public_places(value, episode.replies[: count + 1]):
                    lead = tuple(episode.actions[:count])
                    found[key] = LeakProbe(clue, Target(tuple(base), base, slot), lead=lead)
    return islice(found.values(), MOST_FROM_PLAY)
