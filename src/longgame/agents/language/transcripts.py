"""A talk as tokens: what a model read, and which of it the model wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from longgame.agents.language.models import Message
from longgame.core import UsageError

_TODAY = datetime(2024, 7, 26)
"""The date that Llama's templates use where there is no clock."""
# A template can be handed only plain data, so its clock is stopped by a macro of the same name.
_STOPPED_CLOCK = "{% macro strftime_now(form) %}{{ form" + "".join(
    f" | replace('%{flag}{code}', '{_TODAY.strftime(f'%{code}').lstrip('0' if flag else '')}')"
    for code in "aAbBdeFHIjmMpSyY"
    for flag in ("", "-")
)
_STOPPED_CLOCK += " }}{% endmacro +%}"
_REPLY_MARK, _THINKING_MARK = "LONGGAME_REPLY", "LONGGAME_THINKING"
_USER = {"role": "user", "content": "."}
_REPLY = {"role": "assistant", "content": _REPLY_MARK}
_THINKING = dict.fromkeys(("thinking", "reasoning", "reasoning_content"), _THINKING_MARK)
# The channels of gpt-oss, Muse, Gemma, Inkling, Command and Mistral, in that order.
_THINKING_OPENS = re.compile(
    r"<\|channel\|>(?:analysis|commentary).*?<\|message\|>| to=self<\|message\|>"
    r"|<\|channel>(?:thought)?|<\|content_thinking\|>|<\|START_THINKING\|>|\[THINK\]"
)
_ANSWER_OPENS = re.compile(
    r"(?:<\|start\|>assistant)?(?:<\|channel\|>final.*?| to=user)<\|message\|>"
    r"|<channel\|>|<\|content_text\|>|<\|END_THINKING\|>|\[/THINK\]"
)


@dataclass
class Transcript:
    ids: list[int] = field(default_factory=list)
    replies: list[range] = field(default_factory=list)
    """Where each of the model's replies stands among the ids."""
    logprobs: list[float] = field(default_factory=list)
    """Of each token of the replies, when it was sampled."""
    labels: list[list[int]] = field(default_factory=list)
    """In DAgger, what the teacher would have written in place of each reply."""

    @property
    def written(self) -> list[int]:
        return [at for reply in self.replies for at in reply]

    def add(self, prompt: list[int], reply: list[int], logprobs: Sequence[float] = ()) -> None:
        """`prompt` is all that came before the reply, so it begins with the ids so far."""
        self.ids = prompt + reply
        self.replies.append(range(len(prompt), len(self.ids)))
        self.logprobs += logprobs


@dataclass
class ChatFormat:
    """A model's chat template or, for a model without one, plain lines with each move after `>`."""

    tokenizer: Any
    end_ids: Sequence[int]
    arguments: dict[str, bool]

    @cached_property
    def ends(self) -> frozenset[int]:
        """The tokens that end a reply."""
        if self.tokenizer.chat_template is not None:
            return frozenset([*self.end_ids, *self._closing[-1:]])
        words = self.tokenizer.batch_decode([[token] for token in range(len(self.tokenizer))])
        return frozenset([*self.end_ids, *(i for i, word in enumerate(words) if "\n" in word)])

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        is_plain = self.tokenizer.chat_template is None
        return self._ids(self._text(messages), with_start=is_plain)

    def continued(self, ids: list[int], message: Message) -> list[int]:
        """The prompt that adds a message to `ids`, which end in a reply and stay as they are."""
        bridge, closing = self._after_a_reply(message), self._closing
        is_closed = ids[-len(closing) :] == closing == bridge[: len(closing)]
        return ids + bridge[len(closing) if is_closed else ids[-1] == bridge[0] :]

    def reply(self, text: str) -> list[int]:
        """The tokens in which a model would write `text`, and end its turn."""
        lead = " " * (self.tokenizer.chat_template is None)
        return self._ids(lead + text) + self._closing

    def text_of(self, reply: list[int]) -> str:
        """Without control tokens, and with any channel of thinking as a `<think>` block."""
        words = [token for token in reply if token not in self.end_ids]
        if self.tokenizer.chat_template is None:
            return str(self.tokenizer.decode(words, skip_special_tokens=True)).partition("\n")[0]
        if words[-len(self._closing) :] == self._closing:
            words = words[: -len(self._closing)]
        text = _ANSWER_OPENS.sub("</think>", self.tokenizer.decode(words))
        text = _THINKING_OPENS.sub("<think>", text)
        for token in filter(None, map(self._added.get, dict.fromkeys(words))):
            if token.special and not re.fullmatch("</?think(ing)?>", token.content):
                text = text.replace(token.content, "")
        return text.removeprefix("</think>")

    @cached_property
    def _added(self) -> dict[int, Any]:
        return dict(self.tokenizer.added_tokens_decoder)

    @cached_property
    def _closing(self) -> list[int]:
        """What the template puts after a reply, up to the control token that ends the turn.

        A base model's settings do not name that token. One that also ends thinking will not do.
        """
        if self.tokenizer.chat_template is None:
            return self._after_a_reply(_USER)[:1]
        last = self._text([_USER, _REPLY | _THINKING], is_asking=False)
        before, _, after = last.partition(_REPLY_MARK)
        midway = self._ids(before.partition(_THINKING_MARK)[2])
        earlier = self._text([_USER, _REPLY, _USER], is_asking=False).partition(_REPLY_MARK)[2]
        for ids in map(self._ids, (earlier, after)):
            for at, token in enumerate(ids):
                if token in self._added and self._added[token].content.strip():
                    if token in self.end_ids or token not in midway:
                        return ids[: at + 1]
                elif self.tokenizer.decode([token]).strip():
                    break
        return list(self.end_ids[:1])

    def _after_a_reply(self, message: Message) -> list[int]:
        _, mark, rest = self._text([_USER, _REPLY, message]).partition(_REPLY_MARK)
        if not mark:
            raise UsageError("This model's chat template drops the model's own earlier replies.")
        return self._ids(rest)

    def _text(self, messages: Sequence[Message], *, is_asking: bool = True) -> str:
        if self.tokenizer.chat_template is None:
            lines = (f"{'> ' * (m['role'] == 'assistant')}{m['content']}\n" for m in messages)
            return "".join(lines) + ">"
        text: str = self.tokenizer.apply_chat_template(
            messages,
            add_generation_prompt=is_asking,
            tokenize=False,
            chat_template=_STOPPED_CLOCK + self.tokenizer.get_chat_template(),
            **self.arguments,
        )
        return text

    def _ids(self, text: str, *, with_start: bool = False) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=with_start, verbose=False).input_ids)
