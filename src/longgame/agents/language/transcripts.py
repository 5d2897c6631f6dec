"""A talk as tokens: what a model read, and which of it the model wrote."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from longgame.agents.language.models import Message
from longgame.core import UsageError

_REPLY_MARK = "LONGGAME_REPLY"


@dataclass
class Transcript:
    ids: list[int] = field(default_factory=list)
    replies: list[range] = field(default_factory=list)
    """Where each of the model's replies stands among the ids."""
    logprobs: list[float] = field(default_factory=list)
    """Of each token of the replies, when it was sampled."""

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
            return frozenset(self.end_ids)
        words = self.tokenizer.batch_decode([[token] for token in range(len(self.tokenizer))])
        return frozenset([*self.end_ids, *(i for i, word in enumerate(words) if "\n" in word)])

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        is_plain = self.tokenizer.chat_template is None
        return self._ids(self._text(messages), with_start=is_plain)

    def continued(self, ids: list[int], message: Message) -> list[int]:
        """The prompt that adds a message to `ids`, which end in a reply and stay as they are."""
        bridge = self._after_a_reply(message)
        return ids + bridge[ids[-1] == bridge[0] :]

    def reply(self, text: str) -> list[int]:
        """The tokens in which a model would write `text`, and end its turn."""
        lead = " " * (self.tokenizer.chat_template is None)
        return self._ids(lead + text) + self._after_a_reply({"role": "user", "content": "."})[:1]

    def text_of(self, reply: list[int]) -> str:
        words = [token for token in reply if token not in self.end_ids]
        text: str = self.tokenizer.decode(words, skip_special_tokens=True)
        return text.partition("\n")[0] if self.tokenizer.chat_template is None else text

    def _after_a_reply(self, message: Message) -> list[int]:
        before = [{"role": "user", "content": "."}, {"role": "assistant", "content": _REPLY_MARK}]
        _, mark, rest = self._text([*before, message]).partition(_REPLY_MARK)
        if not mark:
            raise UsageError("This model's chat template drops the model's own earlier replies.")
        return self._ids(rest)

    def _text(self, messages: Sequence[Message]) -> str:
        if self.tokenizer.chat_template is None:
            lines = (f"{'> ' * (m['role'] == 'assistant')}{m['content']}\n" for m in messages)
            return "".join(lines) + ">"
        text: str = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, **self.arguments
        )
        return text

    def _ids(self, text: str, *, with_start: bool = False) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=with_start, verbose=False).input_ids)
