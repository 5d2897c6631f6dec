"""One seat's talk with a model: the two prompt styles, and the rule for a long history."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, chain, islice, zip_longest
from typing import Any

from longgame.agents.language.models import Message
from longgame.agents.language.replies import without_thinking
from longgame.agents.language.settings import ServedSettings, Settings
from longgame.agents.language.tools import calls_in, sent_back, without_calls
from longgame.core import AnyPlayable, Episode, Request, Trace, UsageError
from longgame.core.episode import Json

CHARACTERS_PER_TOKEN = 2.5
"""Cautious, since the games' text is full of digits. It counts only what no model has counted."""
MOST_MOVES_SHOWN = 24
CUT_OFF_CHARACTERS = 200

_AS_TEXT = """\
Each of my messages says what is new, and you answer with exactly one move. You may think
first. End every reply with a line of this form:
Move: YOUR MOVE"""
_AS_JSON = """\
Each of my messages says what is new, and you answer with exactly one move. Do not use the
spellings above. Reply with JSON alone, which fits this schema:
"""
_AS_CALL = """\
Each of my messages says what is new, and you answer with exactly one move. You may think
first. Make the move by calling the tool `play` once."""
_CALL_REMINDER = "Call `play` with your move."
_REMINDER = "End your reply with a line of the form `Move: YOUR MOVE`."
_CONTROL_TOKEN = re.compile(r"<(?=[^\s\d=])|\[(?=/?[A-Z_]{3,}\])")


class Conversation:
    def __init__(self, game: AnyPlayable, settings: Settings, schema: Json | None) -> None:
        self._game, self._settings, self.schema = game, settings, schema
        self.messages: list[Message] = []
        self.illegal_in_a_row = 0
        self._last_view: Any = None
        self._tokens, self._said = 0.0, ""
        self.counted: int | None = None
        """The prompt tokens of the last call, unless the conversation has since started afresh."""
        self._has_tools = isinstance(settings, ServedSettings) and settings.tools
        self._story: list[str] = []
        """Where views are not whole: the first message, and then each reply and what followed."""

    @property
    def is_fresh(self) -> bool:
        return len(self.messages) == 1

    def tell(self, request: Request, recorded: Trace | None = None) -> None:
        """Add what is new, or start afresh if the history would be too long or the record did."""
        if self.messages:
            news = defused(self._text(request, self._last_view))
            self._add(_following(self.messages[-1], news))
            if self._story:
                self._story.append(f"You answered: {self._said}\n\n{news}")
        is_due = self._tokens > self._settings.history
        if recorded and recorded.is_fresh_start is not None:
            is_due = recorded.is_fresh_start
        if is_due or not self.messages:
            self.start_afresh(request)
        if recorded and recorded.prompt is not None:
            self.messages[-1]["content"] = recorded.prompt
        self._last_view = request.view

    def start_afresh(self, request: Request) -> None:
        """A whole view holds all that a seat knows, so only the model's own words are forgotten."""
        text = self._recap() if self._story else self._text(request, None)
        if not (self._game.has_whole_views or self._story):
            self._story.append(text)
        self.messages, self._tokens, self.counted = [], 0.0, None
        # There is no system message, because some chat templates refuse one.
        self._add({"role": "user", "content": defused(text)})

    def _recap(self) -> str:
        """The first message, which may hold the rules, and the latest turns that fit in half."""
        first, *turns = self._story
        room = min(self._tokens, self._settings.history) * CHARACTERS_PER_TOKEN / 2 - len(first)
        kept = max(1, sum(size <= room for size in accumulate(map(len, reversed(turns)))))
        gap = [f"({len(turns) - kept} turns are left out here.)"] * (kept < len(turns))
        return "\n\n".join([first, *gap, *turns[-kept:]])

    def hear(self, trace: Trace) -> None:
        # A server that has cached a prefix may count only the rest.
        self._tokens = max(trace.prompt_tokens or self._tokens, self._tokens / 2)
        self.counted, self._said = trace.prompt_tokens, defused(_in_words(trace))
        self._add(_answered(trace))

    def _add(self, message: Message) -> None:
        self.messages.append(message)
        size = sum(len(str(value)) for key, value in message.items() if key != "role")
        self._tokens += size / CHARACTERS_PER_TOKEN

    def _text(self, request: Request, previous: Any) -> str:
        game, view = self._game, request.view
        feedback = request.error and f"Illegal move. {request.error}"
        if replaced := request.replaced:
            feedback = f"Your move was replaced by: {replaced.move}\nWhy: {replaced.reason}"
        if self._settings.style == "compact":
            return "\n".join(filter(None, [feedback, game.condense(view, previous)]))
        parts = [feedback, game.describe(view, previous)]
        if previous is None:
            how = _AS_CALL if self._has_tools else _AS_TEXT
            how = _AS_JSON + json.dumps(self.schema) if self.schema else how
            parts = [game.instructions(view), how, *parts]
        if (previous is None or feedback) and not self.schema:
            parts += [self._some_moves(view), _CALL_REMINDER if self._has_tools else _REMINDER]
        return "\n\n".join(filter(None, parts))

    def _some_moves(self, view: Any) -> str:
        """The kinds of move take turns, so that a long list leaves none of them out."""
        by_verb = defaultdict(list)
        for spelling in map(self._game.spell, self._game.moves(view)):
            by_verb[spelling.partition(" ")[0]].append(spelling)
        in_turns = filter(None, chain.from_iterable(zip_longest(*by_verb.values())))
        shown = sorted(islice(in_turns, MOST_MOVES_SHOWN))
        return "\n".join(["Some legal moves:", *shown]) if shown else ""


def recorded_calls(episode: Episode, seat: str) -> Iterator[list[Message]]:
    """The messages that a seat's model was sent, for each of its replies in a record.

    ```
    for messages in recorded_calls(replay("game.jsonl").episode, "crew"): ...
    ```
    """
    messages: list[Message] = []
    for turn in episode.turns:
        if turn.seat != seat or not (trace := turn.trace) or trace.prompt is None:
            continue
        if trace.is_fresh_start is None:
            raise UsageError("This record does not say where its conversations start afresh.")
        if trace.is_fresh_start or not messages:
            messages = [{"role": "user", "content": trace.prompt}]
        else:
            messages = [*messages, _following(messages[-1], trace.prompt)]
        yield messages
        messages = [*messages, _answered(trace)]


def _answered(trace: Trace) -> Message:
    """A reply as the history keeps it."""
    reply = trace.raw or ""
    if "tool_calls" in (fields := sent_back(reply)):
        content = defused(without_calls(without_thinking(reply))) or None
        return {"role": "assistant", "content": content, **fields}
    return {"role": "assistant", "content": defused(_in_words(trace)), **fields}


def _in_words(trace: Trace) -> str:
    text = without_thinking(trace.raw or "")
    if trace.finish == "cut_off":
        # A reply that was cut off may be all thinking, with no tag to show it. It is shortened and
        # not replaced, because small models copy a placeholder as their next move.
        return text[:CUT_OFF_CHARACTERS] or "(no move)"
    match calls_in(text):
        case [(_, {"move": str(move)})]:
            return f"{without_calls(text)}\nMove: {move}".lstrip()
    return text or "(no move)"


def _following(reply: Message, news: str) -> Message:
    match reply:
        case {"tool_calls": [{"id": call}]}:
            return {"role": "tool", "tool_call_id": call, "content": news}
    return {"role": "user", "content": news}


def defused(text: str) -> str:
    """Tokenizers obey `<|im_end|>` and its kin wherever they stand, even in a player's words."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", text).encode(errors="backslashreplace").decode()
