"""The one rule by which a move is read from a model's reply."""

import json
import re
from typing import Any

from longgame.agents.language.tools import GIVE_UP, SENT_BACK, calls_in
from longgame.core import AnyPlayable, GiveUp
from longgame.core.agent import Unreadable
from longgame.core.lookalikes import fold, fold_json, rest_as_written
from longgame.core.playable import move_field

_LABEL = re.compile(
    r"^[ \t>#*_`-]*(?:(?:my|your|final|next) )*move(?: \d+)?[*_`]*:[*_]*", re.I | re.M
)
_THINKING_START = re.compile(r"<think(?:ing)?>|\[THINK\]")
_THINKING_END = re.compile(r"</think(?:ing)?>|\[/THINK\]")
_FENCE = re.compile(r"```(?:[\w-]*[ \t]*\n)?(.*?)```", re.S)
_OBJECT_START = re.compile(r"^\{", re.M)
_DECORATION = " \t`*"


def without_thinking(reply: str) -> str:
    """Some templates open the block themselves, so that a reply holds only its end."""
    said = reply.partition(SENT_BACK)[0]
    return _THINKING_START.split(_THINKING_END.split(said)[-1])[0].strip()


def move_in(reply: str, game: AnyPlayable | None = None) -> Any:
    """The move as text or JSON data, for the game to read. Nothing is searched for in prose."""
    unwrap = game.move_in_json if game else move_field
    text = without_thinking(reply).replace("\r\n", "\n")
    if not text:
        reason = "holds thinking but no move" if reply.strip() else "is empty"
        return Unreadable("", f"The reply {reason}.")
    match calls_in(text):
        case [(name, _)] if name == GIVE_UP:
            return GiveUp()
        case [(_, dict(arguments))] if arguments:
            # A model that was offered no tools cannot know their names.
            return unwrap(arguments)
        case [_]:
            return Unreadable(text, 'The tool call holds no move. Its form is {"move": "…"}.')
        case [_, _, *_]:
            return Unreadable(text, "The reply calls several tools. Make one move at a time.")
    if labels := list(_LABEL.finditer(fold(text))):
        text = rest_as_written(text, labels[-1].end()).strip()
        if not fold(text).lstrip().startswith(("{", "```")):
            text = text.partition("\n")[0]
    if fences := _FENCE.findall(text):
        text = fences[-1].strip()
    if (fields := _closing_object(text)) is not None:
        return unwrap(fields)
    return text if fences else text.rpartition("\n")[2].strip(_DECORATION)


def _closing_object(text: str) -> dict[str, Any] | None:
    """The JSON object that begins a line and ends the text, if there is one."""
    text = text.strip(_DECORATION)
    starts = [found.start() for found in _OBJECT_START.finditer(fold(text))]
    try:
        return dict(json.loads(fold_json(rest_as_written(text, starts[-1])))) if starts else None
    except (ValueError, RecursionError):
        return None
