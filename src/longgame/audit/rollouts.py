"""An episode as the audit sees it: every reply, and what a client could read beside them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from longgame.audit import values
from longgame.audit.values import Fields, Path
from longgame.core import Observation, Outcome
from longgame.core.episode import Json
from longgame.envs.observations import in_words

HIDDEN = ("info", "state")
"""The roots of the paths that no agent is meant to read."""


class Frame:
    """One reply. After a refusal, it shows what the last one did, with the error."""

    def __init__(self, seen: Observation, before: "Frame | None", error: str | None = None) -> None:
        self.seen, self.error = seen, error or seen.error
        self.reward = 0.0 if error else seen.reward
        self.outcome: Outcome | None = seen.outcome
        self.is_refusal = error is not None
        self.is_noted = False
        self.state: Json | None = None
        view = seen.view if isinstance(seen.view, dict) else {"": seen.view}
        self.parts: dict[Path, Any] = {("observation", key): each for key, each in view.items()}
        more = {"prompt": seen.prompt != seen.view and seen.prompt, "error": self.error}
        more["moves"] = seen.moves and list(seen.moves)
        self.parts |= {(name, ""): each for name, each in more.items() if each}
        self._flat: dict[Path, list[Fields]] = {}
        self.changed: list[Path] = []
        for key, each in self.parts.items():
            # What has not changed is shared, which saves most of the memory and the time.
            if before and key in before.parts and before.parts[key] == each:
                self.parts[key], self._flat[key] = before.parts[key], before._flat[key]
                if key[0] == "observation":
                    view[key[1]] = before.parts[key]
            else:
                self._flat[key] = []
                self.changed.append(key)

    def part(self, key: Path) -> Fields:
        if key[0] in HIDDEN:
            root = self.seen.info if key[0] == "info" else self.state or {}
            return values.flatten(root[key[1]], key) if key[1] in root else {}
        if key not in self.parts:
            return {}
        if not self._flat[key]:
            self._flat[key].append(values.flatten(self.parts[key], key))
        return self._flat[key][0]

    def at(self, path: Path) -> Sequence[Any]:
        return self.part(path[:2]).get(path, ())

    @cached_property
    def fields(self) -> Fields:
        return {path: each for key in self.parts for path, each in self.part(key).items()}

    @property
    def hidden(self) -> Fields:
        roots = zip(HIDDEN, (self.seen.info, self.state or {}), strict=True)
        keys = [(name, key) for name, root in roots for key in root]
        return {path: each for key in keys for path, each in self.part(key).items()}

    @cached_property
    def text(self) -> str:
        texts = (each for row in self.fields.values() for each in row if isinstance(each, str))
        return " ".join(dict.fromkeys(texts))[: values.MOST_TEXT]

    def in_words(self) -> str:
        return self.seen.prompt or in_words(self.seen.view)


class Move(Protocol):
    """An action, described so that it can be made again in another episode."""

    def resolve(self, rollout: "Rollout") -> Any:
        """The action, or None where there is no such move now."""


@dataclass(frozen=True)
class Exact:
    action: Any

    def resolve(self, rollout: "Rollout") -> Any:
        return self.action


@dataclass(eq=False)
class Rollout:
    seed: int
    frames: list[Frame]
    actions: list[Any] = field(default_factory=list)
    moves: list[Any] = field(default_factory=list)
    total: float = 0.0
    is_broken: bool = False
    """The reset failed, or the environment was lost."""
    read_state: Callable[["Rollout"], Json] = lambda _: {}

    def __len__(self) -> int:
        return len(self.actions)

    def __bool__(self) -> bool:
        return True

    @property
    def last(self) -> Frame:
        return self.frames[-1]

    @property
    def is_done(self) -> bool:
        return self.last.outcome is not None

    @property
    def rewards(self) -> list[float]:
        return [frame.reward for frame in self.frames[1:]]

    @property
    def steps(self) -> Iterator[tuple[Any, Any, float]]:
        return zip(self.moves, self.actions, self.rewards, strict=True)

    def peek(self) -> Frame:
        """The last frame, with the state, which costs a request."""
        if self.last.state is None:
            self.last.state = self.read_state(self)
        return self.last

    def cut(self, count: int) -> "Rollout":
        parts = self.frames[: count + 1], self.actions[:count], self.moves[:count]
        return Rollout(self.seed, *parts, total=sum(self.rewards[:count]))


Policy = Callable[[Rollout], Iterator[Move]]
"""It may read the rollout, which grows, between its moves."""


def following(moves: Sequence[Move]) -> Policy:
    return lambda _: iter(moves)


def looping(lead: Sequence[Move], lap: Sequence[Move]) -> Policy:
    def policy(_: Rollout) -> Iterator[Move]:
        yield from lead
        while lap:
            yield from lap

    return policy


def in_brief(actions: Sequence[Any], most: int = 4) -> str:
    shown = [values.show(_clipped(a), 300 // min(most, len(actions))) for a in actions[:most]]
    return ", then ".join(shown) + f", and {len(actions) - most} more" * (len(actions) > most)


def _clipped(node: Any) -> Any:
    if isinstance(node, dict):
        return {_clipped(key): _clipped(each) for key, each in node.items()}
    return f"{node[:40]}…" if isinstance(node, str) and len(node) > 41 else node
