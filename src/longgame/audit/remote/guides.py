"""Putting the user's aids to work. One that breaks is set aside, and reported."""

from collections.abc import Callable, Sequence
from typing import Any

from longgame.audit.remote import ids
from longgame.audit.remote.aids import Aids, as_given
from longgame.audit.remote.budget import SpentError, within
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.episodes import Episode
from longgame.audit.remote.probe import Probe
from longgame.audit.results import Check
from longgame.core.episode import Json
from longgame.core.errors import UsageError
from longgame.envs.settings import as_json

REFERENCE, SUCCESS, MODEL = "reference policy", "success test", "model"
LONGEST_REFERENCE_EPISODE = 5_000
MODEL_EPISODES = 8
MODEL_TURNS = 12


class Guides:
    def __init__(self, probe: Probe, aids: Aids, schema: Json) -> None:
        self._probe, self._aids, self._schema = probe, aids, schema
        self.references: list[Episode] = []
        self._calls: dict[str, int] = {}
        self._faults: dict[str, str] = {}

    @property
    def has_success_test(self) -> bool:
        return self._aids.success is not None and SUCCESS not in self._faults

    def play(self, seeds: Sequence[int]) -> None:
        probe = self._probe
        with probe.budget.share(0.4 if self._aids.model else 1):
            for seed in seeds if self._aids.reference else ():
                episode = probe.play(probe.begin(seed), self._refer, LONGEST_REFERENCE_EPISODE)
                if REFERENCE in self._faults:
                    break
                self.references += [episode] * bool(episode.length)
                probe.keep(episode)
                probe.prod(episode)
        for seed in seeds[:MODEL_EPISODES] if self._aids.model else ():
            episode = probe.play(probe.begin(seed), self._suggest, MODEL_TURNS)
            probe.keep(episode)
            probe.prod(episode)
            probe.repertoire.examples += [t.action for t in episode.turns if not t.is_refused]

    def is_success(self, episode: Episode) -> bool:
        test = self._aids.success
        return test is not None and bool(
            self._call(SUCCESS, lambda: bool(test(as_given(episode.latest))))
        )

    def verdict(self) -> Check:
        if self._faults:
            lines = [f"The {aid} was set aside: {fault}" for aid, fault in self._faults.items()]
            return Check(ids.AIDS, "error", lines, remediation="Mend it, or audit without it.")
        # Never a pass, since it says nothing of the server.
        used = ", ".join(f"the {aid} {count:,} times" for aid, count in self._calls.items())
        return skipped(
            ids.AIDS, f"Asked {used}." if used else "No policy, success test or model was used."
        )

    def _refer(self, episode: Episode) -> Json | None:
        reference, repertoire = self._aids.reference, self._probe.repertoire
        assert reference is not None
        return self._call(  # type: ignore[no-any-return]
            REFERENCE,
            lambda: repertoire.action_for(
                as_json("Its action", reference(as_given(episode.latest)))
            ),
        )

    def _suggest(self, episode: Episode) -> Json | None:
        model, probe = self._aids.model, self._probe
        assert model is not None
        # The model's own timeout comes later than ours, which knows whose fault the wait is.
        move = self._call(
            MODEL, lambda: model.suggest(self._schema, episode, probe.budget.wait + 1)
        )
        try:
            return (
                None if move is None else probe.repertoire.action_for(as_json("Its action", move))
            )
        except UsageError:
            return probe.repertoire.propose(episode)

    def _call(self, aid: str, work: Callable[[], Any]) -> Any:
        if aid in self._faults:
            return None
        budget = self._probe.budget
        budget.check_time()
        wait = budget.wait
        self._calls[aid] = self._calls.get(aid, 0) + 1
        try:
            return within(wait, work)
        except Exception as error:
            if isinstance(error, TimeoutError) and wait < budget.patience:
                raise SpentError from None
            self._faults[aid] = f"{type(error).__name__}: {error}"[:300].removesuffix(".") + "."
            return None
