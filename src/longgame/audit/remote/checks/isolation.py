"""Whether one client's play can change another's episode."""

from contextlib import closing
from dataclasses import replace
from functools import partial

from longgame.audit.remote import ids
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.comparing import Experiments, Run, differing, parts_of, run_of, scripts
from longgame.audit.remote.episodes import Episode, Turn, transcripts
from longgame.audit.remote.probe import Probe, following
from longgame.audit.remote.wire import Link, UnreachableError
from longgame.audit.results import Check

SCRIPT_LENGTH = 20
SLOT_SECONDS = 1.5
"""How long a full server is given to free the slot of a session that we have closed."""

REMEDY = (
    "Keep all of an episode's data on its own instance, and give create_app the class, not one "
    "shared object. Look for class attributes, module globals and `random.seed`, which seeds "
    "every session at once."
)


class _Neighbour:
    """A second client, which plays its own script and starts again when that ends."""

    def __init__(self, probe: Probe, link: Link, script: Episode) -> None:
        self._probe, self._link, self._script = probe, link, script
        self.episode = self._begin()

    def move(self) -> None:
        episode = self.episode
        if episode.done or episode.is_broken or len(episode.turns) >= len(self._script.turns):
            self.episode = episode = self._begin()
        action = self._script.turns[len(episode.turns)].action
        episode.turns.append(Turn(action, self._link.ask("step", action), False))

    def _begin(self) -> Episode:
        arguments = self._probe.arguments(self._script.seed)
        opening = self._link.reset(arguments, min(SLOT_SECONDS, self._probe.budget.wait))
        if opening.error:
            raise UnreachableError
        return Episode(self._script.seed, arguments, opening)


def check_isolation(probe: Probe, leftovers: Check) -> Check:
    if leftovers.measured.get("reaches_other_clients"):
        brief = f"What one client's episode leaves behind shows in another's. See {ids.LEFTOVERS}."
        return replace(leftovers, id=ids.ISOLATION, evidence=[brief], remediation=REMEDY)
    if probe.settings.connections < 2:
        return skipped(ids.ISOLATION, "This takes two connections, and only one was allowed.")
    replays, states = Experiments(probe.random), Experiments(probe.random)
    chosen = list(scripts(probe, SCRIPT_LENGTH))
    with closing(probe.new_link()) as link, probe.budget.share(1):
        for count, script in enumerate(chosen):
            others = [each for each in chosen[count:] + chosen if each.seed != script.seed]
            # By turns the neighbour plays another seed, and the very same episode.
            other = others[0] if others and count % 4 != 3 else script
            for tests, trial in ((replays, _played), (states, _watched)):
                run = partial(trial, probe, script, is_fresh=leftovers.status == "fail")
                try:
                    found = tests.effect(
                        partial(run, None), partial(run, partial(_Neighbour, probe, link, other))
                    )
                except UnreachableError:
                    link.close()
                    # If the first session cannot go on either, the server is gone.
                    probe.begin(script.seed)
                    return skipped(ids.ISOLATION, "The server allows only one session at a time.")
                if not found:
                    continue
                brief = f"{found.where} changed while only another client was playing."
                if tests is replays:
                    alone, beside = found.both
                    brief = (
                        f"{found.where} is {alone} alone, but {beside} while another client plays."
                    )
                files = transcripts(
                    ids.ISOLATION,
                    alone=found.first.episode,
                    disturbed=found.second.episode,
                    neighbour=found.second.other,
                )
                return Check(
                    ids.ISOLATION, "fail", [brief], {"differs": found.where}, REMEDY, files
                )
    if replays.noisy:
        reason = "No interference showed, but episodes do not repeat, so chance could hide some."
        return skipped(ids.ISOLATION, reason)
    if not replays.clean:
        return skipped(ids.ISOLATION)
    brief = f"{replays.clean} episodes went the same way with another client playing between steps."
    return Check(ids.ISOLATION, "pass", [brief], {"episodes_compared": replays.clean})


def _played(
    probe: Probe, script: Episode, arrive: "partial[_Neighbour] | None", *, is_fresh: bool
) -> Run:
    episode, policy = probe.begin(script.seed, is_fresh=is_fresh), following(script)
    neighbour = arrive() if arrive else None

    def disturbed(now: Episode) -> dict[str, object] | None:
        if neighbour:
            neighbour.move()
        return policy(now)

    probe.play(episode, disturbed, len(script.turns))
    return run_of(episode, neighbour.episode if neighbour else None)


def _watched(
    probe: Probe, script: Episode, arrive: "partial[_Neighbour] | None", *, is_fresh: bool
) -> Run:
    """Which parts of the state change while this client does nothing. No seed is needed for it."""
    episode = probe.replay(script.cut(1), is_fresh=is_fresh)
    before = parts_of({"state": probe.look(episode)})
    neighbour = arrive() if arrive else None
    for _ in range(2 if neighbour else 0):
        assert neighbour
        neighbour.move()
    after = parts_of({"state": probe.look(episode)})
    turn = len(episode.turns)
    changed = differing(
        *({(turn, path): v for path, v in each.items()} for each in (before, after))
    )
    return Run(episode, dict.fromkeys(changed, True), neighbour.episode if neighbour else None)
