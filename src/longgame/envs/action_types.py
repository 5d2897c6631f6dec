"""The type of a class's actions, from its annotations or from the models that it imports."""

import dataclasses
import inspect
import typing
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from pydantic import TypeAdapter, create_model

from longgame.core.episode import Json
from longgame.envs.schemas import simplify


def action_type(
    env: object, step: Any, known: Any = None
) -> tuple[TypeAdapter[Any] | None, Json | None, Callable[[Any], Any]]:
    """What turns JSON into an action, the schema of that JSON, and the step that takes it."""
    parameters = _parameters(step)
    if known is None and sum(each.default is each.empty for each in parameters) > 1:
        fields: Json = {
            each.name: (
                _hint(step, each) or Any,
                ... if each.default is each.empty else each.default,
            )
            for each in parameters
        }
        return *_adapted(create_model("Action", **fields)), lambda action: step(**dict(action))
    declared = known or (_hint(step, parameters[0]) if parameters else None)
    is_open = declared is None or dict in (declared, typing.get_origin(declared))
    is_base = getattr(declared, "__module__", "").startswith("openenv")
    if (is_open or is_base) and (model := _model_for(type(env))):
        adapter, schema = _adapted(model)
        return adapter if is_base or declared is None else None, schema, step
    return *_adapted(declared), step


def fields_taken(function: Any) -> dict[str, Json]:
    return {
        each.name: simplify(_adapted(_hint(function, each))[1] or {})
        | ({"default": each.default} if type(each.default) in (str, int) else {})
        for each in _parameters(function)
    }


def _adapted(annotation: Any) -> tuple[TypeAdapter[Any] | None, Json | None]:
    with suppress(Exception):
        if annotation is not None:
            adapter = TypeAdapter(annotation)
            return adapter, adapter.json_schema() or None
    return None, None


def _parameters(function: Any) -> list[inspect.Parameter]:
    found = inspect.signature(function).parameters.values()
    return [each for each in found if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _hint(function: Any, parameter: inspect.Parameter) -> Any:
    """One at a time, since another may name what is never imported."""
    with suppress(Exception):
        holder = SimpleNamespace(__annotations__={"it": parameter.annotation})
        found = typing.get_type_hints(holder, inspect.unwrap(function).__globals__)["it"]
        return None if found in (parameter.empty, Any) else found
    return None


def _model_for(kind: type) -> Any:
    """The action class among its generic arguments or, if there is only one, near its module."""
    arguments = [
        argument
        for parent in kind.__mro__
        for base in vars(parent).get("__orig_bases__", ())
        for argument in typing.get_args(base)
    ]
    imported = list(getattr(inspect.getmodule(kind), "__dict__", {}).values())
    homes = {inspect.getmodule(each) for each in imported if hasattr(each, "model_fields")}
    siblings = [each for home in homes if home for each in vars(home).values()]
    for candidates in (arguments, imported, siblings):
        if len(found := set(filter(_is_an_action, candidates))) == 1:
            return found.pop()
    return None


def schema_of_the_action(candidates: list[Any]) -> Json | None:
    found = set(filter(_is_an_action, candidates))
    return _adapted(found.pop())[1] if len(found) == 1 else None


def _is_an_action(found: object) -> bool:
    if not inspect.isclass(found) or found.__module__.startswith("openenv"):
        return False
    has_fields = hasattr(found, "model_fields") or dataclasses.is_dataclass(found)
    return has_fields and any(each.__name__.endswith("Action") for each in found.__mro__)
