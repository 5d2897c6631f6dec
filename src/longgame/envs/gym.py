"""`gym:ID`, and any other Gymnasium environment."""

import inspect
import re
from typing import Any

import numpy as np

from longgame.core import Env, IllegalMoveError, Observation, UsageError
from longgame.core.episode import Json
from longgame.core.extras import needing_extra
from longgame.envs.observations import observed_in, small_seed
from longgame.envs.settings import Settings

with needing_extra("gymnasium"):
    import gymnasium
    from gymnasium import spaces

MOST_DESCRIPTION = 6000
_FOR_PROGRAMMERS = re.compile(r"^#+ *(Arguments|Information|References|Version History)", re.M)


def open_env(name: str, settings: Settings) -> Env:
    try:
        return GymEnv(gymnasium.make(name.partition(":")[2], **settings.options), settings)
    except gymnasium.error.Error as error:
        raise UsageError(f"Cannot open {name}: {error}") from None


class GymEnv(Env):
    def __init__(self, env: "gymnasium.Env[Any, Any]", settings: Settings) -> None:
        self.wrapped, self._options = env, settings.reset or None
        self.action_schema = _schema(env.action_space)
        self.max_steps = env.spec.max_episode_steps if env.spec else None
        # Only its docstring says what an environment's numbers mean.
        description = inspect.cleandoc(type(env.unwrapped).__doc__ or "")
        rules = _FOR_PROGRAMMERS.split(description)[0] + "\n"
        self.instructions = rules[:MOST_DESCRIPTION].rpartition("\n")[0].strip()

    def reset(self, task: str, seed: int) -> Observation:
        reply = self.wrapped.reset(seed=small_seed(seed), options=self._options)
        return observed_in(reply, is_step=False)

    def step(self, move: Any) -> Observation:
        try:
            action = _element(self.wrapped.action_space, move)
        except (ValueError, OverflowError) as error:
            raise IllegalMoveError(f"Bad action. {error}.") from None
        return observed_in(self.wrapped.step(action), is_step=True)

    def close(self) -> None:
        self.wrapped.close()


def _schema(space: Any) -> Json:
    match space:
        case spaces.Discrete():
            return _within(space.start, space.start + space.n - 1, "integer")
        case spaces.Box():
            return _within(
                space.low, space.high, "number" if space.dtype.kind == "f" else "integer"
            )
        case spaces.MultiDiscrete():
            return _within(space.start, space.start + space.nvec - 1, "integer")
        case spaces.MultiBinary():
            return _within(np.zeros(space.shape, int), np.ones(space.shape, int), "integer")
        case spaces.Text():
            return {"type": "string", "minLength": space.min_length, "maxLength": space.max_length}
        case spaces.Tuple():
            return _array([_schema(each) for each in space.spaces])
        case spaces.Dict():
            fields = {name: _schema(each) for name, each in space.spaces.items()}
            return {"type": "object", "properties": fields, "required": list(fields)}
    raise UsageError(f"Actions of a {type(space).__name__} space cannot be written as JSON here.")


def _within(low: Any, high: Any, kind: str) -> Json:
    if np.ndim(low):
        return _array([_within(*bounds, kind) for bounds in zip(low, high, strict=True)])
    read: Any = int if kind == "integer" else lambda bound: float(str(bound))
    bounds = {"minimum": low, "maximum": high}
    return {"type": kind} | {name: read(at) for name, at in bounds.items() if np.isfinite(at)}


def _array(items: list[Json]) -> Json:
    parts = (
        {"items": items[0]} if all(each == items[0] for each in items) else {"prefixItems": items}
    )
    return {"type": "array", **parts, "minItems": len(items), "maxItems": len(items)}


def _element(space: Any, value: Any) -> Any:
    match space:
        case spaces.Discrete():
            return int(value)
        case spaces.Text():
            return value
        case spaces.Tuple():
            return tuple(map(_element, space.spaces, value))
        case spaces.Dict():
            return {name: _element(each, value[name]) for name, each in space.spaces.items()}
    return np.array(value, space.dtype)
