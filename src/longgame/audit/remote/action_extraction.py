"""What an observation suggests doing: the moves that it lists, and the values in it."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import islice
from typing import Any

from longgame.audit.remote import values
from longgame.audit.remote.episodes import Reply

LONGEST_VALUE = 200
BLANK = "\0"
"""Where a value goes in a phrasing."""

_LISTING = re.compile(
    r"\b(legal|valid|available|allowed|possible|admissible|moves|actions|options|choices"
    r"|commands|candidates|exits|mask)\b"
)
_NO_LISTING = re.compile(r"\b(history|previous|past|last|recent|taken|made|tried|used|log)\b")
_LISTED_IN_TEXT = re.compile(
    r"(?:one of|from|either|actions?|commands?|moves?|options?|choices?|valid|use|try|exits?)"
    r"(?: are| is)?:? +([^\n.]{1,200}(?:,|\||/| or )[^\n.]{1,100})"
    r"|: +([^\n.:]{1,200} or [^\n.]{1,40})",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r",|\||/|;|\bor\b|\band\b")
_PLACEHOLDER = re.compile(r"<[\w ]{1,20}>|\{\w{1,20}\}|\[\w{1,20}\]|\b[A-Z]{1,10}\b|\.\.\.")
_COMMAND = re.compile(rf"\b([A-Za-z_]{{1,20}}:? )(?:{_PLACEHOLDER.pattern})")
_WRAPPER = re.compile(r"(<(\w{1,20})>)[^<\n]{0,40}(</\2>)|(\\boxed\{)[^}\n]{0,40}(\})|(\[)\w+(\])")
_COMPLAINT = re.compile(
    r"\b(invalid|illegal|unknown|unrecogni[sz]ed|unsupported|malformed|must be|not found"
    r"|not (?:a |an )?(?:valid|legal|allowed|understood|recogni[sz]ed|available)"
    r"|(?:cannot|could not|couldn't|can't|don't|do not) (?:parse|understand|read))\b",
    re.IGNORECASE,
)
_ERROR_FIELD = re.compile(r"(last )?(action )?(error|err)( message| msg)?|(is )?(invalid|illegal)")


class ExtractedActions:
    def __init__(self, value: Any) -> None:
        self._value = value

    @cached_property
    def listings(self) -> dict[str, list[Any]]:
        """Lists of moves by their field's name. A mask gives the positions that it allows."""
        found = {}
        for path, node in islice(values.nodes(self._value), 4 * values.MOST_LEAVES):
            if not (node and isinstance(node, list | dict) and path and isinstance(path[-1], str)):
                continue
            name = values.name_of(path)
            if _LISTING.search(name) and not _NO_LISTING.search(name):
                is_mask = "mask" in name or all(isinstance(each, bool) for each in node)
                found[name] = [n for n, on in enumerate(node) if on] if is_mask else list(node)
        return {name: moves for name, moves in found.items() if moves}

    @cached_property
    def named(self) -> dict[str, list[Any]]:
        """Short values by their field's name."""
        found = defaultdict(list)
        for path, leaf in self._leaves.items():
            if leaf not in (None, "") and len(str(leaf)) <= LONGEST_VALUE:
                found[values.name_of(path)].append(leaf)
        return dict(found)

    @cached_property
    def text(self) -> str:
        texts = (leaf for leaf in self._leaves.values() if isinstance(leaf, str))
        return "\n".join(texts)[: values.MOST_TEXT]

    @cached_property
    def words(self) -> list[str]:
        return list(dict.fromkeys(values.words(self.text)))

    @cached_property
    def phrases(self) -> list[str]:
        """What the text quotes or offers, as in "Choose one of: left, right or wait"."""
        lists = (first or second for first, second in _LISTED_IN_TEXT.findall(self.text))
        parts = (part.strip(" '\"`()[]") for each in lists for part in _SEPARATOR.split(each))
        return list(dict.fromkeys([*values.quoted(self.text), *filter(None, parts)]))

    @cached_property
    def phrasings(self) -> list[str]:
        """Commands with a blank in them, from text such as "guess <word>" or "[apple]"."""
        wrappers = [
            (found[1] or found[4] or found[6]) + BLANK + (found[3] or found[5] or found[7])
            for found in _WRAPPER.finditer(self.text)
        ]
        offered = [_PLACEHOLDER.sub(BLANK, each) for each in self.phrases]
        commands = [verb + BLANK for verb in _COMMAND.findall(self.text)]
        found = dict.fromkeys([*wrappers, *offered, *commands])
        return [each for each in found if BLANK in each and each != BLANK]

    @cached_property
    def _leaves(self) -> dict[values.Path, Any]:
        return {p: v for p, v in values.leaves(self._value).items() if not values.is_incidental(p)}


def refuses(reply: Reply, opening: Reply) -> bool:
    """Whether a reply turns its action down. The opening's own warnings do not count."""
    if reply.error:
        return True
    metadata = reply.metadata if isinstance(reply.metadata, dict) else {}
    for name, value in (metadata | reply.shown).items():
        before = opening.shown.get(name)
        if value and value != before and _ERROR_FIELD.fullmatch(values.spaced(name)):
            return True
        if isinstance(value, str) and value != before and _complaints(value) > _complaints(before):
            return True
    return False


def _complaints(text: object) -> int:
    return len(_COMPLAINT.findall(text[: values.MOST_TEXT])) if isinstance(text, str) else 0
