"""The strings and numbers in an environment's own code and data, like a fuzzer's dictionary.

It is read in the environment's process. It helps an audit to reach the task, and proves nothing.
"""

import ast
import inspect
import json
import sys
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from longgame.core.episode import Json
from longgame.envs.action_types import schema_of_the_action
from longgame.envs.schemas import simplify

MOST_VALUES, MOST_NODES, LONGEST_TEXT, MOST_SOURCE_BYTES = 200, 20_000, 600, 400_000
CODE, KEYS, DATA, LIVE = "code", "keys", "data", "live"
"""Compared with in the code, looked up in a dict, held by a module, or held by the episode."""

SCHEMA, PARTS = "schema", "parts"
_ACTION_NAMES = ("action", "action_dict", "raw_action", "act", "move")
_DICT_NAMES = {"parameters", "params", "arguments", "args", "payload"}

Vocabulary = dict[tuple[str, str], list[Any]]
"""Values by where they were found, and by the name under which they were."""


def vocabulary(env: object) -> Vocabulary:
    inner = getattr(env, "wrapped", env)
    modules = _own_modules(type(getattr(inner, "unwrapped", inner)))
    names = {module.__name__ for module in modules}
    found: dict[tuple[str, str], dict[Any, None]] = defaultdict(dict)
    parts = [_in_code(str(module.__file__)) for module in modules]
    parts.append([(LIVE, *each) for each in _in_objects([inner], names)])
    parts.append([(DATA, *each) for each in _in_objects([vars(each) for each in modules], names)])
    for origin, name, value in (each for part in parts for each in part):
        is_short = not isinstance(value, str) or 0 < len(value) <= LONGEST_TEXT
        if is_short and len(found[origin, name]) < MOST_VALUES:
            found[origin, name][value] = None
    models = [each for module in modules for each in vars(module).values()]
    if schema := schema_of_the_action(models):
        found[SCHEMA, ""] = {json.dumps(schema): None}
    return {key: list(values) for key, values in found.items()}


def action_schema_in(found: Vocabulary) -> Json | None:
    """That of its one action class or else, of the keys that its code looks up in an action."""
    if (SCHEMA, "") in found:
        return simplify(json.loads(found[SCHEMA, ""][0]))
    keys = [key for name in _ACTION_NAMES for key in found.get((KEYS, name), ())]
    if parts := next(filter(None, (found.get((PARTS, name)) for name in _ACTION_NAMES)), None):
        return {"type": "array", "prefixItems": [{"title": part} for part in parts]}
    fields: Json = {key: {} for key in keys if isinstance(key, str)}
    for name in fields.keys() & _DICT_NAMES:
        fields[name] = {"type": "object"}
    return {"type": "object", "properties": fields, "required": keys[:1]} if fields else None


def _own_modules(kind: type) -> list[ModuleType]:
    """Those that are loaded from the working folder, and the one that holds the class."""
    here, home = Path.cwd(), inspect.getmodule(kind)
    found = []
    for name, module in sorted(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if isinstance(file, str) and file.endswith(".py") and name.partition(".")[0] != "longgame":
            is_local = "site-packages" not in file and Path(file).is_relative_to(here)
            found += [module] * (module is home or is_local)
    return sorted(found, key=lambda module: module is not home)


@cache
def _in_code(file: str) -> list[tuple[str, str, Any]]:
    with suppress(OSError, SyntaxError, ValueError):
        if Path(file).stat().st_size <= MOST_SOURCE_BYTES:
            nodes = ast.walk(ast.parse(Path(file).read_bytes()))
            return [each for node in nodes for each in _uses(node)]
    return []


def _uses(node: ast.AST) -> Iterator[tuple[str, str, Any]]:
    match node:
        case ast.Compare(left=ast.Name(id="__name__")):
            pass
        case ast.Assign(targets=[ast.Tuple(elts=parts)], value=ast.Name(id=name)):
            yield from ((PARTS, name, _name_in(part)) for part in parts)
        case ast.Compare(left=left, comparators=[right, *_]):
            for constant, other in ((left, right), (right, left)):
                yield from ((CODE, _name_in(other), value) for value in _constants(constant))
        case ast.Match(subject=subject, cases=cases):
            patterns = (each for case in cases for each in ast.walk(case.pattern))
            values = (each.value for each in patterns if isinstance(each, ast.Constant))
            yield from ((CODE, _name_in(subject), value) for value in values)
        case ast.Call(func=ast.Attribute(value=owner, attr="get" | "pop"), args=[key, *_]):
            yield from ((KEYS, _name_in(owner), value) for value in _constants(key))
        case ast.Subscript(value=owner, slice=ast.Constant(value=str(key))):
            yield KEYS, _name_in(owner), key
        case ast.Call(func=ast.Attribute(value=owner, attr="startswith"), args=[prefix, *_]):
            yield from ((CODE, _name_in(owner), value) for value in _constants(prefix))
        case ast.comprehension(iter=ast.List() | ast.Tuple() | ast.Set() as listed):
            yield from ((CODE, "keywords", value) for value in _constants(listed))
        case ast.Assign(targets=[target], value=ast.List() | ast.Tuple() | ast.Set() as listed):
            yield from ((CODE, _name_in(target), value) for value in _constants(listed))
        case ast.Assign(targets=[target], value=ast.Dict(keys=keys)):
            yield from ((KEYS, _name_in(target), v) for key in keys for v in _constants(key))


def _constants(node: ast.AST | None) -> Iterator[Any]:
    match node:
        case ast.Constant(value=str() | int() | float() as value):
            yield value
        case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts):
            for part in parts:
                yield from _constants(part)


def _name_in(node: ast.AST) -> str:
    """What an expression is about: `verdict`, for `(action.verdict or "").strip()`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str(name))):
            return name
        case ast.Call(func=ast.Attribute(attr="get"), args=[ast.Constant(value=str(name)), *_]):
            return name
        case (
            ast.Call(func=ast.Attribute(value=inner))
            | ast.Call(args=[inner, *_])
            | ast.BoolOp(values=[inner, *_])
            | ast.Subscript(value=inner)
        ):
            return _name_in(inner)
    return ""


def _in_objects(roots: list[Any], modules: set[str]) -> Iterator[tuple[str, Any]]:
    """Breadth first, so that a large dataset cannot crowd out the rest."""
    queue, seen = deque[tuple[str, Any]](("", root) for root in roots), set[int]()
    for _ in range(MOST_NODES):
        if not queue:
            return
        name, node = queue.popleft()
        node = node.value if isinstance(node, Enum) else node
        if type(node) in (str, int, float):
            yield name, node
        elif id(node) not in seen:
            seen.add(id(node))
            queue.extend(_parts(name, node, modules))


def _parts(name: str, node: Any, modules: set[str]) -> Iterator[tuple[str, Any]]:
    if isinstance(node, Mapping):
        for key, value in list(node.items())[:MOST_VALUES]:
            if not str(key).startswith("__"):
                yield from [(name, key)] * bool(name)
                yield key if isinstance(key, str) else name, value
    elif isinstance(node, list | tuple | set | frozenset):
        items = node if isinstance(node, list | tuple) else sorted(node, key=str)
        yield from ((name, item) for item in items[:MOST_VALUES])
    elif inspect.isclass(node):
        if node.__module__ in modules:
            fields = vars(node).items()
            members = list(node) if issubclass(node, Enum) else []
            yield from ((node.__name__, member) for member in members)
            yield from (each for each in fields if each[0].isupper() or each[0][1:].isupper())
    elif type(node).__module__ in modules:
        yield from getattr(node, "__dict__", {}).items()
