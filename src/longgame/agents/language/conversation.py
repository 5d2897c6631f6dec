"""One seat's talk with a model: the two prompt styles, and the rule for a long history."""

import json
import re
from collections import defaultdict
from itertools import accumulate, chain, islice, zip_longest
from typing import Any

from longgame.agents.language.models import Message
from longgame.agents.language.replies import without_thinking
from longgame.agents.language.settings import Settings
from longgame.core import AnyPlayable, Request, Trace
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
_REMINDER = "End your reply with a line of the form `Move: YOUR MOVE`."
_CONTROL_TOKEN = re.compile(r"<(?=[^\s\d=])|\[(?=/?[A-Z_]{3,}\])")


class Conversation:
    def __init__(self, game: AnyPlayable, settings: Settings, schema: Json | None) -> None:
        self._game, self._settings, self.schema = game, settings, schema
        self.messages: list[Message] = []
        self.illegal_in_a_row = 0
        self._last_view: Any = None
        self._tokens = 0.0
        self._story: list[str] = []
        """Where views are not whole: the first message, and then each reply and what followed."""

    @property
    def is_fresh(self) -> bool:
        return len(self.messages) == 1

    def tell(self, request: Request, recorded: Trace | None = None) -> None:
        """Add what is new, or start afresh if the history would be too long or the record did."""
        if self.messages:
            self._add("user", self._text(request, self._last_view))
            if self._story:
                reply, news = (message["content"] for message in self.messages[-2:])
                self._story.append(f"You answered: {reply}\n\n{news}")
        is_due = self._tokens > self._settings.history
        if recorded and recorded.is_fresh_start is not None:
            is_due = recorded.is_fresh_start
        if is_due or not self.messages:
            self.start_afresh(request)
        self._last_view = request.view

    def start_afresh(self, request: Request) -> None:
        """A whole view holds all that a seat knows, so only the model's own words are forgotten."""
        text = self._recap() if self._story else self._text(request, None)
        if not (self._game.has_whole_views or self._story):
            self._story.append(text)
        self.messages, self._tokens = [], 0.0
        # There is no system message, because some chat templates refuse one.
        self._add("user", text)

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
        # A reply that was cut off may be all thinking, with no tag to show it. It is shortened and
        # not replaced, because small models copy a placeholder as their next move.
        most = CUT_OFF_CHARACTERS if trace.finish == "cut_off" else None
        kept = without_thinking(trace.raw or "")[:most]
        self._add("assistant", kept or "(no move)")

    def _add(self, role: str, text: str) -> None:
        # Tokenizers obey `<|im_end|>` and its kin wherever they stand, even in a player's words.
        text = _CONTROL_TOKEN.sub(r"\g<0> ", text).encode(errors="backslashreplace").decode()
        self.messages.append({"role": role, "content": text})
        self._tokens += len(text) / CHARACTERS_PER_TOKEN

    def _text(self, request: Request, previous: Any) -> str:
        game, view = self._game, request.view
        feedback = request.error and f"Illegal move. {request.error}"
        if replaced := request.replaced:
            feedback = f"Your move was replaced by: {replaced.move}\nWhy: {replaced.reason}"
        if self._settings.style == "compact":
            return "\n".join(filter(None, [feedback, game.condense(view, previous)]))
        parts = [feedback, game.describe(view, previous)]
        if previous is None:
            how = _AS_JSON + json.dumps(self.schema) if self.schema else _AS_TEXT
            parts = [game.instructions(view), how, *parts]
        if (previous is None or feedback) and not self.schema:
            parts += [self._some_moves(view), _REMINDER]
        return "\n\n".join(filter(None, parts))

    def _some_moves(self, view: Any) -> str:
        """The kinds of move take turns, so that a long list leaves none of them out."""
        by_verb = defaultdict(list)
        for spelling in map(self._game.spell, self._game.moves(view)):
            by_verb[spelling.partition(" ")[0]].append(spelling)
        in_turns = filter(None, chain.from_iterable(zip_longest(*by_verb.values())))
        shown = sorted(islice(in_turns, MOST_MOVES_SHOWN))
        return "\n".join(["Some legal moves:", *shown]) if shown else ""
