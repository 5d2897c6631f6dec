"""An environment's JSON schema, reduced to a small and safe part of the language."""

import sys
from typing import Any, TypeGuard

from longgame.core.episode import Json

MOST_DEPTH = 10
MOST_NODES = 5_000
MOST_BRANCHES = 64
LARGEST_NUMBER = sys.float_info.max**0.5
"""Sums of anything larger could overflow."""

_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems")
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_KEPT: dict[str, type] = {
    **dict.fromkeys(("description", "title", "pattern", "format"), str),
    **dict.fromkeys(("enum", "examples"), list),
    "default": object,
    "uniqueItems": bool,
}


def simplify(root: Json) -> Json:
    """The schema with local references written out, and only the keywords that we can honour.

    Any other reference stands for any value, so nothing is ever fetched.
    """
    allowance = iter(range(MOST_NODES))

    def visit(node: Any, depth: int) -> Json:
        if depth > MOST_DEPTH or next(allowance, None) is None:
            # Null is never chosen, so a recursive schema's deepest parts are left out.
            return {"type": "null"}
        if not isinstance(node, dict):
            return {}
        simple: Json = {}
        for parent in [_target(root, node.get("$ref")), *_listed(node.get("allOf"))]:
            if parent:
                simple = _merged(simple, visit(parent, depth + 1))
        own = {k: node[k] for k, kind in _KEPT.items() if k in node and isinstance(node[k], kind)}
        own |= {key: node[key] for key in _BOUNDS if is_number(node.get(key))}
        own |= {key: max(0, int(node[key])) for key in _SIZES if is_number(node.get(key))}
        if is_number(node.get("multipleOf")) and node["multipleOf"] > 0:
            own["multipleOf"] = node["multipleOf"]
        if "const" in node:
            own["enum"] = [node["const"]]
        if isinstance(fields := node.get("properties"), dict):
            own["properties"] = {name: visit(each, depth + 1) for name, each in fields.items()}
            own["required"] = [n for n in _listed(node.get("required")) if isinstance(n, str)]
        for key in ("items", "additionalProperties"):
            if isinstance(node.get(key), dict):
                own[key] = visit(node[key], depth + 1)
        options = _listed(node.get("anyOf") or node.get("oneOf"))
        if node.get("type") in _TYPES:
            own["type"] = node["type"]
        elif not options:
            options = [{"type": kind} for kind in _listed(node.get("type"))]
        for key, parts in (("anyOf", options), ("prefixItems", _listed(node.get("prefixItems")))):
            if parts:
                own[key] = [visit(each, depth + 1) for each in parts[:MOST_BRANCHES]]
        return _merged(simple, own)

    return visit(root, 0)


def alternatives(schema: Json) -> list[Json]:
    """The branches of a union, each with what the union itself says. Null is left out."""
    if "anyOf" not in schema:
        return [] if schema.get("type") == "null" else [schema]
    shared = {key: value for key, value in schema.items() if key != "anyOf"}
    return [each for option in schema["anyOf"] for each in alternatives(_merged(shared, option))]


def is_number(value: object) -> TypeGuard[float]:
    is_numeric = isinstance(value, int | float) and not isinstance(value, bool)
    return is_numeric and abs(value) < LARGEST_NUMBER  # type: ignore[arg-type]


def fields_of(schema: Any) -> Json:
    fields = schema.get("properties") if isinstance(schema, dict) else None
    return fields if isinstance(fields, dict) else {}


def is_undeclared(schema: Json) -> bool:
    """Whether an action's shape is a guess: it is any object, or may be wrapped or bare."""
    forms = alternatives(schema)
    inner = [fields_of(form).get("action", form) for form in forms]
    return any(map(is_open, inner)) or (len(forms) == 2 and inner[0] == forms[1])


def is_open(schema: Json) -> bool:
    """Whether any object fits it."""
    is_object = schema.get("type", "object") == "object"
    return is_object and not schema.keys() & {"properties", "anyOf", "enum"}


def without_metadata(schema: Json) -> Json:
    """OpenEnv gives every action a field that no move needs."""
    fields = {name: each for name, each in fields_of(schema).items() if name != "metadata"}
    is_needed = "metadata" in _listed(schema.get("required"))
    return schema if is_needed or "properties" not in schema else schema | {"properties": fields}


def takes_tools(schema: Json) -> bool:
    """Whether an OpenEnv action schema may be that of an MCP environment."""
    return fields_of(schema).keys() >= {"tool_name", "arguments"} or schema.get("title") == "Action"


def tool_calls(listing: Json) -> Json | None:
    """The schema that an MCP environment's tools make between them."""
    calls: list[Json] = []
    definitions: Json = {}
    for tool in _listed(listing.get("tools")):
        if isinstance(tool, dict) and isinstance(given := tool.get("input_schema"), dict):
            definitions |= given["$defs"] if isinstance(given.get("$defs"), dict) else {}
            parts = {"type": {"const": "call_tool"}, "tool_name": {"const": tool.get("name")}}
            parts["arguments"] = given if fields_of(given) else {"const": {}}
            calls.append({"properties": parts, "required": list(parts)})
    return {"anyOf": calls, "$defs": definitions} if calls else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _target(root: Json, reference: Any) -> Any:
    if not isinstance(reference, str) or not reference.startswith("#"):
        return None
    node: Any = root
    for key in reference.split("/")[1:]:
        key = key.replace("~1", "/").replace("~0", "~")
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _merged(first: Json, second: Json) -> Json:
    merged = first | second
    if "properties" in first and "properties" in second:
        merged["properties"] = first["properties"] | second["properties"]
        merged["required"] = first["required"] + second["required"]
    return merged
