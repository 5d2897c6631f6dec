"""A move as a tool call: the tools on offer, and how a call stands in a reply's text."""

import json
import re
from contextlib import suppress
from typing import Any

from longgame.core.episode import Json

PLAY, GIVE_UP = "play", "give_up"
_MOVE = {"type": "string", "description": "The move, spelled as the rules spell it."}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": PLAY,
            "description": "Make one move in the game. The result says what is new.",
            "parameters": {"type": "object", "properties": {"move": _MOVE}, "required": ["move"]},
        },
    },
    {
        "type": "function",
        "function": {
            "name": GIVE_UP,
            "description": "Leave the game for good, and take what it pays for that.",
            "parameters": {"type": "object", "properties": {}},
        },
    },
]

SENT_BACK = "\n<sent_back>"
"""What follows it, to the end of a reply, is JSON that the server needs with later calls."""
_CALL = re.compile(r"<tool_call>((?:(?!<tool_call>).)*?)</tool_call>", re.S)


def written(name: str, arguments: Any) -> str:
    """A call in the form that many chat templates use, and that some servers leave unparsed."""
    call = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    return "<tool_call>" + call.replace("<", "\\u003c") + "</tool_call>"


def as_object(text: Any) -> Json | None:
    with suppress(ValueError, RecursionError):
        data = json.loads(text or "{}") if isinstance(text, str) else text
        return data if isinstance(data, dict) else None
    return None


def calls_in(text: str) -> list[tuple[str, Json | None]]:
    """Each call's name, and its arguments if they are a JSON object."""
    calls = [as_object(each) or {} for each in _CALL.findall(text)]
    if not calls and (bare := as_object(text) or {}).get("name") in (PLAY, GIVE_UP):
        # Llama writes a call as the whole reply. An environment's own action may have a name too.
        calls = [bare] if bare.keys() & {"arguments", "parameters"} else []
    return [
        (
            str(call.get("name", "")).removeprefix("functions."),
            as_object(call.get("arguments", call.get("parameters"))),
        )
        for call in calls
    ]


def without_calls(text: str) -> str:
    return _CALL.sub("", text).strip()


def sent_back(reply: str) -> Json:
    return as_object(reply.partition(SENT_BACK)[2]) or {}
