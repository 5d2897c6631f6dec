"""What a user may lend the audit: a reference policy, a success test and a language model."""

import json
import os
import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from longgame.agents.language.replies import without_thinking
from longgame.agents.language.settings import KEY_VARIABLE, ServedSettings, read_address
from longgame.audit.remote.episodes import Episode, Reply, show
from longgame.audit.remote.messages import Reader
from longgame.core.episode import Json
from longgame.core.errors import UsageError
from longgame.envs.settings import read_function

MOST_TOKENS = 512
SHOWN_TURNS = 6
SHOWN_CHARACTERS = 4_000

_INSTRUCTIONS = (
    "You are testing an environment for reinforcement learning. Try to earn as much reward as "
    "you can. Reply with one action and nothing else: a JSON object that fits this schema.\n"
)


@dataclass(frozen=True)
class Model:
    name: str
    url: str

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
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise ValueError(f"{KEY_VARIABLE} must be one word of ASCII text")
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
class Aids:
    reference: Callable[[Json], Any] | None
    success: Callable[[Json], Any] | None
    model: Model | None


def as_given(reply: Reply) -> Json:
    """An observation as a user's function gets it: a copy, with `reward` and `done`."""
    return deepcopy(reply.observation) | {"reward": reply.data.get("reward"), "done": reply.done}


def read_aids(reference: object, success: object, model: object) -> Aids:
    return Aids(
        read_function("reference", reference), read_function("success test", success), _model(model)
    )


def _model(given: object) -> Model | None:
    if given is None:
        return None
    spec = str(given)
    address, settings = ServedSettings.read(spec[4:] if spec.startswith("llm:") else "")
    if settings.model_fields_set:
        raise UsageError("The model that explores a server takes no settings.")
    return Model(*read_address(address))
