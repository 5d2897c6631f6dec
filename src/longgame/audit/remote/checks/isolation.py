"""Whether one client's play can change another's episode."""

from contextlib import closing
from dataclasses import replace

from longgame.audit.remote import ids
from longgame.audit.remote.checks import UNREPEATABLE, skipped
from longgame.audit.remote.client import Connection, UnreachableError
from longgame.audit.remote.comparing import (
    Difference,
    Experiments,
    ObservedRun,
    Parts,
    changes,
    parts_of,
    run_of,
    scripts,
)
from longgame.audit.remote.episodes import Episode, Turn, transcripts
from longgame.audit.remote.probe import Probe, following
from longgame.audit.results import Check
from longgame.core.episode import Json

SCRIPT_LENGTH = 20
SLOT_SECONDS = 1.5
"""How long a full server is given to free the slot of a session that we have closed."""

REMEDY = (
    "Keep all of an episode's data on its own instance, and give create_app the class, not one "
    "shared object. Look for class attributes, module globals and `random.seed`, which seeds "
    "every session at once."
)


class _Street:
    """Our client and a neighbour, who plays a script of its own over and over."""

    def __init__(self, probe: Probe, link: Connection, script: Episode, *, is_fresh: bool) -> None:
        self._probe, self._link, self._script, self._is_fresh = probe, link, script, is_fresh
        self._neighbour: Episode | None = None

    def played(self, script: Episode, is_disturbed: bool) -> ObservedRun:
        episode, policy = self._probe.begin(script.seed, is_fresh=self._is_fresh), following(script)
        self._neighbour = None

        def taking_turns(now: Episode) -> Json | None:
            if is_disturbed:
                self._disturb()
            return policy(now)

        self._probe.play(episode, taking_turns, len(script.turns))
        return run_of(episode, self._neighbour)

    def watched(self, script: Episode, is_disturbed: bool) -> ObservedRun:
        """Which parts of the state change while our client does nothing. It needs no seed."""
        episode = self._probe.replay(script.cut(1), is_fresh=self._is_fresh)
        self._neighbour = None
        before = self._state_of(episode)
        for _ in range(2 * is_disturbed):
            self._disturb()
        return ObservedRun(episode, changes(before, self._state_of(episode)), self._neighbour)

    def _state_of(self, episode: Episode) -> Parts:
        state = parts_of({"state": self._probe.look(episode)})
        return {(len(episode.turns), path): value for path, value in state.items()}

    def _disturb(self) -> None:
        script, episode = self._script, self._neighbour
        if not episode or episode.done or episode.is_broken or episode.actions == script.actions:
            arguments = self._probe.arguments(script.seed)
            opening = self._link.reset(arguments, min(SLOT_SECONDS, self._probe.budget.wait))
            if opening.error:
                raise UnreachableError
            self._neighbour = episode = Episode(script.seed, arguments, opening)
        action = script.turns[len(episode.turns)].action
        episode.turns.append(Turn(action, self._link.ask("step", action), False))


def check_isolation(probe: Probe, clean_reset: Check) -> Check:
    if clean_reset.measured.get("reaches_other_clients"):
        brief = (
            f"What one client's episode leaves behind shows in another's. See {ids.CLEAN_RESET}."
        )
        return replace(clean_reset, id=ids.ISOLATION, evidence=[brief], remediation=REMEDY)
    if probe.settings.connections < 2:
        return skipped(ids.ISOLATION, "This takes two connections, and only one was allowed.")
    replays, states = Experiments(probe), Experiments(probe)
    chosen = list(scripts(probe, SCRIPT_LENGTH))
    with closing(probe.new_link()) as link, probe.budget.share(1):
        for count, script in enumerate(chosen):
            others = [each for each in chosen[count:] + chosen if each.seed != script.seed]
            # Now and then the neighbour plays the very same episode.
            other = others[0] if others and count % 4 != 3 else script
            street = _Street(probe, link, other, is_fresh=clean_reset.status == "fail")
            try:
                if found := replays.effect(street.played, script):
                    alone, beside = found.both
                    return _failed(f"is {alone} alone, but {beside} beside another client", found)
                if found := states.effect(street.watched, script):
                    return _failed("changed while only another client was playing", found)
            except UnreachableError:
                link.close()
                # If the first session cannot go on either, the server is gone.
                with probe.budget.overdraft():
                    probe.begin(script.seed)
                return skipped(ids.ISOLATION, "The server allows only one session at a time.")
    if replays.noisy:
        return skipped(ids.ISOLATION, UNREPEATABLE)
    if not replays.clean:
        return skipped(ids.ISOLATION)
    brief = f"{replays.clean} episodes went the same way with another client playing between steps."
    return Check(ids.ISOLATION, "pass", [brief], {"episodes_compared": replays.clean})


def _failed(what: str, found: Difference) -> Check:
    files = transcripts(
        ids.ISOLATION,
        alone=found.first.episode,
        disturbed=found.second.episode,
        neighbour=found.second.other,
    )
    brief = f"{found.where} {what}."
    return Check(ids.ISOLATION, "fail", [brief], {"differs": found.where}, REMEDY, files)
