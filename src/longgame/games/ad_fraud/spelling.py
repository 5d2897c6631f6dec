"""Actions as one line of text, such as `check 3 landing` or `reject 3 .9 landing; say Cloned.`"""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeVar

from longgame.core import IllegalMoveError
from longgame.core.errors import quote, unknown_name
from longgame.core.lookalikes import split_folded
from longgame.games.ad_fraud import model
from longgame.games.ad_fraud.actions import (
    FAULTS,
    NO_OPINION,
    Action,
    Commit,
    Fault,
    Flag,
    Investigate,
    Link,
    Mask,
    Pass,
    Propose,
    Verdict,
)
from longgame.games.ad_fraud.model import SHORT_TOOLS, Ruling, Tool

T = TypeVar("T", bound=str)

SHORT_FAULTS: dict[Fault, str] = {
    "missing_citation": "uncited",
    "incoherent_rationale": "incoherent",
    "miscalibration": "overconfident",
    "inconsistency": "inconsistent",
    "gibberish": "gibberish",
    "parameter_mismatch": "mismatch",
    "template_repetition": "repeat",
    "branding_anomaly": "branding",
}
_EXAMPLES = {
    "check": "check 3 landing",
    "approve": "approve 3 .9 landing",
    "reject": "reject 3 .9 landing",
    "escalate": "escalate 3 .6 landing",
    "link": "link 3 5",
    "propose": "propose fake_giveaway fitness bold landing",
    "mask": "mask 7 landing",
    "commit": "commit",
    "flag": "flag 3 gibberish",
    "pass": "pass",
}
_SYNONYMS = {
    "investigate": "check",
    "link_accounts": "link",
    "propose_ad": "propose",
    "commit_final": "commit",
    "end_turn": "pass",
    "submit": "pass",
}
_RULINGS: dict[str, Ruling] = {ruling: ruling for ruling in model.RULINGS}
_FILLERS = frozenset(["ad", "ads", "and", "with", "for", "to", "cite", "citing", "confidence"])
_SAY = re.compile(r"(?:;\s*say|\bbecause)\b:?", re.I)
_DECIMAL_COMMA = re.compile(r"(?<![0-9.])0,(?=[0-9])")
_NUMBER = re.compile(r"-?(?:[0-9]*\.)?[0-9]+(?:e-[0-9]+)?%?")
_TOKEN = re.compile(rf"ad(?=_?[0-9])_?|{_NUMBER.pattern}|[^\s,.;:=!#'\"`*()\[\]]+")
_AD_ID = re.compile(r"0*[1-9][0-9]{0,2}")


def spell(action: Action) -> str:
    match action:
        case Investigate(ad_id, tool):
            return f"check {ad_id} {SHORT_TOOLS[tool]}"
        case Verdict(ad_id, verdict, confidence, cites, rationale):
            number = repr(confidence + 0.0).removesuffix(".0")
            number = number[1:] if number.startswith("0.") else number
            text = f"{verdict} {ad_id} {number}{_spell_tools(cites)}"
            is_plain = rationale.isprintable() and rationale == rationale.strip(' ":')
            said = rationale if is_plain else json.dumps(rationale)
            return f"{text}; say {said}" if rationale else text
        case Link(one, other):
            return f"link {one} {other}"
        case Propose(scheme, category, pitch, masks):
            return f"propose {scheme} {category} {pitch}{_spell_tools(masks)}"
        case Mask(ad_id, masks):
            return f"mask {ad_id}{_spell_tools(masks)}"
        case Flag(ad_id, fault):
            return f"flag {ad_id} {SHORT_FAULTS[fault]}"
    return "commit" if isinstance(action, Commit) else "pass"


def _spell_tools(tools: Iterable[Tool]) -> str:
    return "".join([f" {SHORT_TOOLS[tool]}" for tool in tools])


@lru_cache(maxsize=512)
def parse(text: str) -> Action:
    text, *said = split_folded(_SAY, text)
    if "," in text:
        text = _DECIMAL_COMMA.sub("0.", text)
    tokens = [token.rstrip("_") for token in _TOKEN.findall(text.casefold())] or [""]
    verb = _SYNONYMS.get(tokens[0], tokens[0])
    if verb not in _EXAMPLES:
        raise IllegalMoveError(unknown_name("move", verb, _EXAMPLES))
    if said and verb not in _RULINGS:
        raise IllegalMoveError("Only a verdict takes a rationale.")
    words = _Words([token for token in tokens[1:] if token not in _FILLERS], _EXAMPLES[verb])
    action = _read(verb, words, _unquoted(said[0]) if said else "")
    if words.left:
        raise IllegalMoveError(f"{quote(' '.join(words.left))} is left over. {words.hint}")
    return action


class _Words:
    """The words after a move's verb, read from the left."""

    def __init__(self, left: list[str], example: str) -> None:
        self.left, self.hint = left, f"Give one move, such as: {example}"

    def take(self, kind: str) -> str:
        if not self.left:
            raise IllegalMoveError(f"The {kind} is missing. {self.hint}")
        return self.left.pop(0)

    def ad_id(self) -> int:
        word = self.take("ad's number")
        if not _AD_ID.fullmatch(word):
            raise IllegalMoveError(f"{quote(word)} is not an ad's number. {self.hint}")
        return int(word)

    def name(self, kind: str, names: Iterable[T], short: Mapping[T, str] | None = None) -> T:
        """A name in full or in short, with underscores, hyphens or spaces between its parts."""
        spellings = {name: short[name] if short else name for name in names}
        for length in (3, 2, 1):
            word = "_".join(self.left[:length]).replace("-", "_")
            for name, spelling in spellings.items():
                if word in (name, spelling):
                    del self.left[:length]
                    return name
        raise IllegalMoveError(unknown_name(kind, self.take(kind), spellings.values()))

    def tools(self, kind: str) -> tuple[Tool, ...]:
        found = []
        while self.left:
            found.append(self.name(kind, model.TOOLS, SHORT_TOOLS))
        return tuple(found)

    def confidence(self) -> float:
        """It may stand before or after the citations, or be left out."""
        word = next(filter(_NUMBER.fullmatch, self.left), None)
        if word is None:
            return NO_OPINION
        self.left.remove(word)
        value = float(word.removesuffix("%")) / (100 if word.endswith("%") else 1)
        if not 0 <= value <= 1:
            raise IllegalMoveError(f"A confidence is from 0 to 1, not {quote(word)}. {self.hint}")
        return value


def _read(verb: str, words: _Words, rationale: str) -> Action:
    match verb:
        case "check":
            return Investigate(words.ad_id(), words.name("tool", model.TOOLS, SHORT_TOOLS))
        case "link":
            return Link(words.ad_id(), words.ad_id())
        case "propose":
            scheme = words.name("scheme", model.SCHEME_NAMES)
            slots = words.name("category", model.CATEGORIES), words.name("pitch", model.PITCHES)
            words.left = [word for word in words.left if word not in ("mask", "masks")]
            return Propose(scheme, *slots, words.tools("tool"))
        case "mask":
            return Mask(words.ad_id(), words.tools("tool"))
        case "flag":
            return Flag(words.ad_id(), words.name("fault", FAULTS, SHORT_FAULTS))
        case "commit":
            return Commit()
        case "pass":
            return Pass()
    ad_id, confidence = words.ad_id(), words.confidence()
    return Verdict(ad_id, _RULINGS[verb], confidence, words.tools("finding"), rationale)


def _unquoted(said: str) -> str:
    said = re.sub(r"^[\s:]+", "", said).rstrip()
    try:
        return str(json.loads(said)) if said.startswith('"') else said
    except ValueError:
        return said
