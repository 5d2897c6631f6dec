"""A user's reference policy, success test and model. One that breaks is set aside, and reported."""

import json
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from longgame.agents.language.keys import key_for
from longgame.agents.language.replies import without_thinking
from longgame.agents.language.settings import ServedSettings, read_address
from longgame.audit.remote import ids
from longgame.audit.remote.budget import SpentError, within
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.episodes import Episode, Reply, show
from longgame.audit.remote.messages import Reader
from longgame.audit.remote.probe import Probe
from longgame.audit.results import Check
from longgame.core.episode import Json
from longgame.core.errors import UsageError
from longgame.envs.settings import as_json, read_function

MOST_TOKENS = 512
SHOWN_TURNS = 6
SHOWN_CHARACTERS = 4_000

_INSTRUCTIONS = (
    "You are testing an environment for reinforcement learning. Try to earn as much reward as "
    "you can. Reply with one action and nothing else: a JSON object that fits this schema.\n"
)
REFERENCE, SUCCESS, MODEL = "reference policy", "success test", "model"
LONGEST_REFERENCE_EPISODE = 5_000
MODEL_EPISODES = 8
MODEL_TURNS = 12


@dataclass(frozen=True)
class ChatModel:
    name: str
    url: str
    key: str = field(repr=False)

    def suggest(self, schema: Json, episode: Episode, seconds: float) -> Any:
        """The model's next action, or its bare text. Raises `OSError` or `ValueError`."""
        messages = [("system", _INSTRUCTIONS + show(schema, SHOWN_CHARACTERS))]
        messages.append(("user", show(episode.opening.shown, SHOWN_CHARACTERS)))
        for turn in episode.turns[-SHOWN_TURNS:]:
            seen = turn.reply.message if turn.reply.error else as_given(turn.reply)
            messages += [
                ("assistant", json.dumps(turn.action)),
                ("user", show(seen, SHOWN_CHARACTERS)),
            ]
        body = {
            "model": self.name,
            "messages": [{"role": role, "content": text} for role, text in messages],
            "max_tokens": MOST_TOKENS,
        }
        key = self.key
        headers, reader = {"Authorization": f"Bearer {key}"} if key else {}, Reader([key])
        reply = reader.fetch(f"{self.url}/chat/completions", headers, seconds, body)
        try:
            text = without_thinking(str(reply["choices"][0]["message"]["content"] or ""))
        except (KeyError, IndexError, TypeError):
            raise ValueError("the reply is not a chat completion") from None
        try:
            return reader.parse(text[text.index("{") : text.rindex("}") + 1])
        except ValueError:
            return text


@dataclass(frozen=True)
class UserHooks:
    reference: Callable[[Json], Any] | None
    success: Callable[[Json], Any] | None
    model: ChatModel | None


def as_given(reply: Reply) -> Json:
    """An observation as a user's function gets it: a copy, with `reward` and `done`."""
    return deepcopy(reply.observation) | {"reward": reply.data.get("reward"), "done": reply.done}


def read_hooks(reference: object, success: object, model: object) -> UserHooks:
    return UserHooks(
        read_function("reference", reference), read_function("success test", success), _model(model)
    )


def _model(given: object) -> ChatModel | None:
    if given is None:
        return None
    spec = str(given)
    address, settings = ServedSettings.read(spec[4:] if spec.startswith("llm:") else "")
    if settings.model_fields_set:
        raise UsageError("The model that explores a server takes no settings.")
    name, url = read_address(address)
    key = key_for(url, settings)
    return ChatModel(name, url, key.secret and key.released_to(url))


class HookRunner:
    def __init__(self, probe: Probe, user_hooks: UserHooks, schema: Json) -> None:
        self._probe, self._user_hooks, self._schema = probe, user_hooks, schema
        self.references: list[Episode] = []
        self._calls: dict[str, int] = {}
        self._faults: dict[str, str] = {}

    @property
    def has_success_test(self) -> bool:
        return self._user_hooks.success is not None and SUCCESS not in self._faults

    def play(self, seeds: Sequence[int]) -> None:
        probe = self._probe
        with probe.budget.share(0.4 if self._user_hooks.model else 1):
            for seed in seeds if self._user_hooks.reference else ():
                episode = probe.play(probe.begin(seed), self._refer, LONGEST_REFERENCE_EPISODE)
                if REFERENCE in self._faults:
                    break
                self.references += [episode] * bool(episode.length)
                probe.keep(episode)
                probe.prod(episode)
        for seed in seeds[:MODEL_EPISODES] if self._user_hooks.model else ():
            episode = probe.play(probe.begin(seed), self._suggest, MODEL_TURNS)
            probe.keep(episode)
            probe.prod(episode)
            probe.generator.examples += [t.action for t in episode.turns if not t.is_refused]

    def is_success(self, episode: Episode) -> bool:
        test = self._user_hooks.success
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
        reference, generator = self._user_hooks.reference, self._probe.generator
        assert reference is not None
        return self._call(  # type: ignore[no-any-return]
            REFERENCE,
            lambda: generator.action_for(
                as_json("Its action", reference(as_given(episode.latest)))
            ),
        )

    def _suggest(self, episode: Episode) -> Json | None:
        model, probe = self._user_hooks.model, self._probe
        assert model is not None
        # The model's own timeout comes later than ours, which knows whose fault the wait is.
        move = self._call(
            MODEL, lambda: model.suggest(self._schema, episode, probe.budget.wait + 1)
        )
        try:
            return None if move is None else probe.generator.action_for(as_json("Its action", move))
        except UsageError:
            return probe.generator.propose(episode)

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
