"""Whatever an outside environment returns, as an `Observation` of plain data and text."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from pydantic_core import from_json, to_json

from longgame.core import Observation, Outcome
from longgame.core.episode import Json
from longgame.core.errors import EnvError, quote

MOST_BYTES = 2**20
_MOVES = (
    "legal_moves",
    "legal_actions",
    "valid_moves",
    "valid_actions",
    "available_actions",
    "moves",
)
_SIGNALS = ("reward", "done", "terminated", "truncated")
_TOTALS = ("value", "reward", "step_reward", "total", "score", "total_reward", "total_score")
_ASIDES = ("info", "metadata")
_OUR_SERVERS = {"prompt", "components", "error"}
"""Elsewhere, an `error` is as often a program's output as an illegal move."""
_OBSERVATION = ("observation", "obs", "state")


class View(dict[str, Any]):
    """What an agent is given: the observation's fields or, if it has none, `observation`."""

    text = ""
    moves: tuple[Any, ...] = ()
    reward = 0.0

    @classmethod
    def of(cls, seen: Observation, reward: float) -> Self:
        view = cls(seen.view if isinstance(seen.view, dict) else {"observation": seen.view})
        view.text, view.moves, view.reward = seen.prompt or in_words(seen.view), seen.moves, reward
        if seen.moves and not seen.prompt and not _listed(view):
            view["legal_moves"] = list(seen.moves)
            view.text += f"\nLegal moves: {json.dumps(seen.moves, ensure_ascii=False)}"
        return view


def as_data(value: object) -> Any:
    """Plain JSON data, from arrays, dataclasses, models and ordinary objects too."""
    try:
        text = to_json(value, fallback=_plainer, inf_nan_mode="strings", bytes_mode="hex")
    except ValueError as error:
        raise EnvError(f"It returned something that cannot be made JSON: {error}.") from None
    if len(text) > MOST_BYTES:
        raise EnvError(f"It returned over {MOST_BYTES >> 20} MB of JSON at once.")
    return from_json(text)


def _plainer(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    fields = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}
    return fields or str(value)


def in_words(view: Any) -> str:
    """Text stays as it is, so that a board or a program keeps its lines."""
    if not isinstance(view, dict):
        return view if isinstance(view, str) else json.dumps(view, ensure_ascii=False)
    lines = [
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in view.items()
        if value not in (None, "", {})
    ]
    return "\n".join(lines) or "(an empty observation)"


def observed(
    view: Any, reward: Any = None, done: Any = False, truncated: Any = False, info: Any = None
) -> Observation:
    """`info` is for debugging and may hold secrets, so an agent gets only its legal moves."""
    view, info = as_data(view), _fields_of(info)
    fields = view if isinstance(view, dict) else {}
    try:
        components = {} if reward is None else {"reward": float(_total_in(reward))}
    except (TypeError, ValueError):
        raise EnvError(f"Its reward was {quote(reward)}, which is no number.") from None
    is_cut = bool(truncated or (done and fields.get("truncated") is True))
    outcome = Outcome("truncated" if is_cut else "done", {}, is_cut, {"info": info} if info else {})
    return Observation(
        view,
        moves=_listed(fields) or _listed(info),
        error=fields["error"] if fields.keys() >= _OUR_SERVERS else None,
        components=components,
        outcome=outcome if done or truncated else None,
        info=info,
    )


def _total_in(reward: Any) -> Any:
    """A reward may be an object, with its total beside its parts."""
    fields = {} if isinstance(reward, int | float) else _as_mapping(reward)
    return next((fields[name] for name in _TOTALS if name in fields), reward)


def _fields_of(info: Any) -> Json:
    """A field that cannot be kept, such as a whole frame, is left out."""
    kept: Json = {}
    if info is None or (isinstance(info, dict) and not info):
        return kept
    for name, value in (info if isinstance(info, Mapping) else _as_mapping(info)).items():
        with suppress(EnvError):
            kept[str(name)] = as_data(value)
    return kept


def _as_mapping(value: Any) -> Json:
    data = value._asdict() if hasattr(value, "_asdict") else as_data(value)
    return data if isinstance(data, dict) else {}


def observed_in(reply: Any, *, is_step: bool) -> Observation:
    """A reply in any of the usual shapes: Gymnasium's, Gym's, OpenEnv's, or one flat object."""
    if "reward" in getattr(reply, "_fields", ()):
        reply = reply._asdict()
    if isinstance(reply, tuple | list):
        last = reply[-1] if reply else None
        has_info = isinstance(last, Mapping) or bool(_as_mapping(last))
        match reply:
            case [view, reward, terminated, truncated, info] if is_step or has_info:
                return observed(view, reward, terminated, truncated and not terminated, info)
            case [view, reward, done, info] if is_step or has_info:
                return observed(view, reward, done, False, info)
            case [view, reward, done] if is_step:
                return observed(view, reward, done)
            case [view, reward] if is_step and "done" in (signals := _fields_of(reward)):
                return observed(view, signals, signals["done"], info=signals.get("info"))
            case [view, info] if has_info and not is_step:
                return observed(view, info=info)
    fields = dict(reply) if isinstance(reply, Mapping) else as_data(reply)
    if is_step and not (isinstance(fields, dict) and "reward" in fields):
        raise EnvError(
            f"Its step returned {quote(fields)}. Return an observation, a reward and whether the "
            "episode is done, as a tuple or as fields of those names."
        )
    if not isinstance(fields, dict):
        return observed(fields)
    view = {name: value for name, value in fields.items() if name not in (*_SIGNALS, *_ASIDES)}
    info = _fields_of(fields.get("metadata")) | _fields_of(fields.get("info"))
    if len(view) == 1 and view.keys() <= {*_OBSERVATION}:
        [view] = view.values()
    elif isinstance(view.get("observation"), Mapping):
        view, info = view.pop("observation"), _fields_of(view) | info
    done = fields.get("done") or fields.get("terminated")
    truncated = fields.get("truncated") and not fields.get("terminated")
    return observed(view, fields.get("reward"), done, truncated, info)


def _listed(fields: Json) -> tuple[Any, ...]:
    if isinstance(mask := fields.get("action_mask"), list):
        return tuple(
            index for index, is_legal in enumerate(mask) if is_legal is True or is_legal == 1
        )
    # Elsewhere, `moves` alone is as often the moves made so far.
    names = _MOVES if "prompt" in fields else _MOVES[:-1]
    return next((tuple(fields[n]) for n in names if isinstance(fields.get(n), list)), ())


def small_seed(seed: int) -> int:
    """Under 2**31, which every library takes. Training and held-out seeds stay apart."""
    return seed if seed < 2**31 else (seed >> 63 << 30) + seed % 2**30
