"""Whether an action that fits the schema can break the server."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from longgame.audit.remote import ids, values
from longgame.audit.remote.action_templates import assemble, take_apart
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.episodes import (
    DROPPED,
    UNANSWERED,
    UNREADABLE,
    Episode,
    Reply,
    show,
    transcripts,
)
from longgame.audit.remote.probe import Probe
from longgame.audit.remote.tally import faults_in
from longgame.audit.results import Check
from longgame.core.episode import Json

MOST_EDGES = 600
MOST_REPORTED = 5
ROUNDS = 3

# OpenEnv sends an exception's text without its type, so the wording must tell a bug from a refusal.
_PYTHON_ERROR = re.compile(
    r"^$|^'[^']*'$|^-?[\d.]+$|^None$|^\(.*\)$|by zero|index out of range|NoneType|has no attribute"
    r"|invalid literal for|could not convert|unsupported operand|not supported between"
    r"|values to unpack|object is not|object cannot be|has no len|indices must be|unhashable"
    r"|math domain|math range|expected a (positive|nonnegative) input|maximum recursion"
    r"|from (an )?empty|empty (sequence|range)|argument is empty|not in (list|tuple)$"
    r"|substring not found|is not defined|not associated with a value|can only concatenate"
    r"|positional argument|keyword argument|out of bounds for|cannot convert float|codec can't"
    r"|Expecting (value|property)|Extra data|invalid syntax|was never closed|unterminated"
    r"|\(<(string|unknown)>, line|\[Errno|Traceback|Unable to serialize|\(\) (expected|argument)"
    r"|(?i:\b(internal|crash(ed)?|fatal|panic|corrupt(ed)?|segfault|unhandled|bug)\b)"
)
_REFUSAL = re.compile(
    r"n't\b|\b(invalid|illegal|un(known|recogni[sz]ed|supported|available)|must|should|cannot|not"
    r"|no|only|already|expected|requires?|required|needs?|missing|choose|use|try|please|too|out of"
    r"|outside|between|exceeds?|insufficient|full|empty|occupied|taken|locked|blocked|over|ended"
    r"|finished|reset|bad|wrong|malformed|forbidden|denied|refused|rejected|at (most|least))\b",
    re.IGNORECASE,
)


class Crashes:
    def __init__(self, probe: Probe) -> None:
        self._probe, self._edges = probe, 0
        self._confirmed: list[Episode] = []

    def provoke(self) -> None:
        """Send each slot's edge values, at the start of an episode and later in one."""
        probe = self._probe
        with probe.budget.share(0.8):
            for _ in range(ROUNDS):
                episode = probe.begin(probe.new_seed())
                for action in list(self._edge_actions(episode))[:MOST_EDGES]:
                    if episode.done or episode.is_broken or probe.random.random() < 0.2:
                        episode = probe.begin(probe.new_seed())
                    self._edges += 1
                    probe.send(episode, [action])
        # A connection may drop by chance, so that counts only if it drops again at the same step.
        for (code, _), episode in list(probe.tally.errors.items()):
            if code == DROPPED and all(self._drops_again(episode) for _ in range(2)):
                self._confirmed.append(episode)

    def verdict(self, killer: Episode | None) -> Check:
        """`killer` is the episode after whose last step the server was never heard from."""
        tally = self._probe.tally
        found = [each for each in tally.errors.values() if self._is_crash(each)] + self._confirmed
        found.sort(key=lambda episode: len(episode.turns))
        lines = [_account(episode) for episode in found]
        if killer:
            found.insert(0, killer)
            action = show([*killer.turns, *killer.afterwards][-1].action)
            lines.insert(0, f"The server went away while it handled {action}, and stayed away.")
        refusals = tally.error_counts["EXECUTION_ERROR"] + tally.error_counts["VALIDATION_ERROR"]
        measured = {"steps": tally.steps, "edge_values": self._edges, "error_replies": refusals}
        if found:
            shown = {str(n): each for n, each in enumerate(found[:MOST_REPORTED], 1)}
            return Check(
                ids.CRASH,
                "fail",
                lines[:MOST_REPORTED],
                measured | {"kinds_of_crash": len(found)},
                "A model will send every action that the schema allows. Check the move inside "
                "step, and answer a bad one with an observation that explains it. Do not raise "
                "from an Action's validator: OpenEnv closes the session.",
                transcripts(ids.CRASH, **shown),
            )
        if tally.error_counts[UNANSWERED] or tally.error_counts[UNREADABLE]:
            return skipped(ids.CRASH, f"Some requests got no usable reply. See {ids.AVAILABILITY}.")
        if not self._edges:
            return skipped(ids.CRASH)
        brief = f"No crash in {tally.steps:,} steps, {self._edges:,} of them with edge values."
        notes = [f"{refusals:,} error replies read as deliberate refusals."] * bool(refusals)
        return Check(ids.CRASH, "pass", [brief, *notes], measured)

    def _edge_actions(self, episode: Episode) -> Iterator[Json]:
        generator, random = self._probe.generator, self._probe.random
        hints, batches = generator.context(episode), []
        accepted = [take_apart(each, generator.forms) for each in generator.accepted.values()]
        for form in generator.forms:
            bases = [each for each in accepted if each and set(each) <= set(form)]
            batches.append(
                [assemble(generator.fill(form, hints, is_sparse=True)) for _ in form or "."]
            )
            for slot in form:
                batch = []
                for value in generator.sampler.edges(slot):
                    is_known = bases and random.random() < 0.7
                    base = random.choice(bases) if is_known else generator.fill(form, hints)
                    batch.append(assemble(base | {slot: value}))
                    if not slot.is_required or slot.choices:
                        batch.append(
                            assemble(generator.fill(form, hints, {slot: value}, is_sparse=True))
                        )
                    # A command's verb with its object missing or odd.
                    verb = base.get(slot)
                    if isinstance(verb, str) and " " in verb and isinstance(value, str):
                        command = f"{verb.split(' ')[0]} {value}".strip()
                        batch += [assemble(base | {slot: command})] * slot.fits(command)
                batches.append(batch)
        return (each for row in zip_longest(*batches) for each in row if each is not None)

    def _drops_again(self, episode: Episode) -> bool:
        again = self._probe.replay(episode, is_fresh=True)
        return again.is_broken and len(again.turns) == len(episode.turns)

    def _is_crash(self, episode: Episode) -> bool:
        reply = episode.replies[-1]
        if reply.error in (DROPPED, UNANSWERED, UNREADABLE):
            return False
        action = episode.turns[-1].action if episode.turns else episode.arguments
        if reply.error == "VALIDATION_ERROR":
            return any(self._is_about_output(fault, action) for fault in faults_in(reply))
        if reply.is_fatal:
            return "idle" not in reply.message.lower()
        return reply.error == "EXECUTION_ERROR" and reads_as_bug(reply.message)

    def _is_about_output(self, fault: dict[str, object], action: Json) -> bool:
        """Pydantic refused a field of the observation that `step` was building."""
        place = fault.get("loc")
        field = place[0] if isinstance(place, list) and place else None
        asked = {slot.path[0] for form in self._probe.generator.forms for slot in form}
        inputs = asked | {key for path, _ in values.nodes(action) for key in path}
        return isinstance(field, str) and field in self._probe.observation_fields - inputs


def reads_as_bug(message: str) -> bool:
    text = message[:500].strip()
    if found := _PYTHON_ERROR.search(text):
        # "Invalid move: invalid literal for int()" was caught, and is explained.
        return not _REFUSAL.search(text[: found.start()].rpartition(": ")[0])
    return not _REFUSAL.search(text)


def _account(episode: Episode) -> str:
    reply = episode.replies[-1]
    cause = f"A reset with {show(episode.arguments)}"
    if episode.turns:
        cause = f"At step {len(episode.turns)}, {show(episode.turns[-1].action)}"
    return f"{cause} {'closed the session' if reply.is_fatal else 'raised'}: {_reason(reply)}."


def _reason(reply: Reply) -> str:
    faults = [f"{each.get('loc')}: {each.get('msg')}" for each in faults_in(reply)]
    return show(faults[0] if faults else reply.message)
