"""An audit's arguments, checked before anything is played, and the user's aids to it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from longgame.agents import AgentSpec
from longgame.core import UsageError
from longgame.core.episode import Json
from longgame.core.errors import place_of, quote, require_between, unknown_name
from longgame.core.seeds import read_seed
from longgame.core.workers import MAX_WORKERS
from longgame.envs.schemas import is_number
from longgame.envs.settings import as_json

FULL_STEPS = {"game": 300_000, "outside": 24_000}
"""The default budgets. What a smaller search does not find is a skip, and never a pass."""
SECONDS = {"game": 600, "outside": 60}
MODEL_SECONDS = 300
MAX_STEPS = {"game": 10**10, "outside": 10**7}
MAX_SECONDS, MAX_EPISODES, MAX_CONNECTIONS = 86_400, 100_000, 1024

_FOR_GAMES = {"agent", "before"}
_FOR_OUTSIDE = {"connections", "headers", "reset", "reference", "success"}


@dataclass
class Settings:
    steps: int
    seconds: float
    seed: int = 0
    tasks: Sequence[str] | None = None
    seat: str | None = None
    episodes: int = 640
    workers: int = 1
    ray: str | None = None
    agent: AgentSpec | None = None
    before: AgentSpec | None = None
    connections: int = 2
    options: Json | None = None
    headers: Mapping[str, str] | None = field(default=None, repr=False)
    reset: Json | None = None
    examples: Sequence[Any] = ()
    reference: str | Callable[[Json], Any] | None = None
    success: str | Callable[[Json], Any] | None = None
    model: str | None = None
    progress: Callable[[int, int], None] | None = None


def read_settings(kind: str | None, given: Mapping[str, Any]) -> Settings:
    """`kind` is `game` or `outside`, or None while that is not known."""
    unfit = {"game": _FOR_OUTSIDE, "outside": _FOR_GAMES, None: set()}[kind]
    offered = [each.name for each in fields(Settings) if each.name not in unfit]
    what, kind = "a game" if kind == "game" else "an outside environment", kind or "outside"
    given = {name: value for name, value in given.items() if value is not None}
    for name in given:
        if name not in offered:
            raise UsageError(unknown_name(f"setting for the audit of {what}:", name, offered))
    # A trained agent may take hours, and is compared on the seeds that were asked for.
    usual = SECONDS[kind] + MODEL_SECONDS * ("model" in given)
    seconds = MAX_SECONDS if "agent" in given else usual
    settings = Settings(**{"steps": FULL_STEPS[kind], "seconds": seconds, **given})
    require_between("The number of episodes", settings.episodes, 10, MAX_EPISODES)
    require_between("The number of steps", settings.steps, 1, MAX_STEPS[kind])
    require_between("The number of workers", settings.workers, 1, MAX_WORKERS)
    require_between("The number of connections", settings.connections, 1, MAX_CONNECTIONS)
    seconds = settings.seconds  # type: ignore[assignment]
    if not (is_number(seconds) and 0 < seconds <= MAX_SECONDS):
        raise UsageError(
            f"The seconds must be above 0 and at most {MAX_SECONDS:,}, not {quote(seconds)}."
        )
    if settings.before and not settings.agent:
        raise UsageError("before is what an agent is compared with, so name the agent too.")
    if isinstance(settings.examples, str | bytes) or not isinstance(settings.examples, Sequence):
        raise UsageError(f"The examples are a list of actions, not {quote(settings.examples)}.")
    if settings.model is not None and not str(settings.model).startswith("llm:"):
        raise UsageError(f"Give the model as llm:MODEL@URL, not {quote(settings.model)}.")
    settings.examples = [as_json("An example", example) for example in settings.examples]
    settings.seed = read_seed(settings.seed)
    return settings


@dataclass
class Aids:
    """A reference policy, a success test and a model. One that breaks is set aside."""

    reference: Callable[[Json], Any] | None = None
    success: Callable[[Json], Any] | None = None
    calls: Counter[str] = field(default_factory=Counter)
    faults: dict[str, str] = field(default_factory=dict)

    def call(self, aid: str, observation: Json) -> Any:
        function = self.success if aid == "success test" else self.reference
        if function is None or aid in self.faults:
            return None
        self.calls[aid] += 1
        try:
            return function(observation)
        except Exception as error:
            self.set_aside(aid, f"it failed at {place_of(error)}")
            return None

    def set_aside(self, aid: str, reason: str) -> None:
        self.faults[aid] = f"The {aid} was set aside: {reason[:300].removesuffix('.')}."
