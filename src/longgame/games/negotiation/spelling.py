"""Actions as one line of text: a move, and then any extras, each after a semicolon.

offer price 120k net 30 term 24; priorities .5 .2 .3; probe .8; say Our last word.
"""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from longgame.core import IllegalMoveError
from longgame.core.errors import first_fault, quote, unknown_name
from longgame.core.lookalikes import split_folded
from longgame.core.text import plain_words
from longgame.games.negotiation.actions import (
    REPLIES,
    VERDICTS,
    Action,
    Ask,
    Offer,
    Ruling,
    TaggedAction,
)
from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    CLAUSES,
    Terms,
    has_unit_of,
    spell_value,
)
from longgame.games.negotiation.lists import CLAUSE_KEYS, FILLERS, SHORT_NAMES, read_list
from longgame.games.negotiation.speech import CLAUSES_NAMED, Act

_ACTIONS: TypeAdapter[Action] = TypeAdapter(TaggedAction)
_VERBS = {"offer": "offer", "accept": "accept", "ask": "ask", "walk": "walk_away", "rule": "rule"}
_PREDICTIONS = {
    "priorities": "priorities",
    "limits": "limits",
    "reservation": "reservation",
    "probe": "probe_accept",
    "next": "next_action",
}
EXTRAS = ("answer", *_PREDICTIONS, "say")
"""Those of the tasks that have no speech acts."""
_REPLY_KEYS: dict[str, str] = {reply: reply for reply in REPLIES}

_FIRST_WORD = re.compile(r"[\s`*\"']*([^\W_]*)(?:[-_ ]away\b)?[\s:=]*", re.I)
_TRAILING_MARKS = " `*\"'.!"
_BARE_RULING = re.compile(rf"\s*[0-9.]+(?:,[0-9]+)?%?,?\s+(?:{'|'.join(VERDICTS)})\b")
_SAY = re.compile(r"[;\n]\s*say\b:?", re.I)
_DECIMAL_COMMA = re.compile(r"(?<![0-9.,])([0-9]+),([0-9]+)(?![0-9]|[.,][0-9])")
# Only a price has tens of thousands, and only an uptime has decimals.
_THOUSANDS_SPACE = re.compile(r"[ '](?<=[0-9]0.)(?=000(?![0-9]))")
_THOUSANDS_POINT = re.compile(r"(?<![0-9,]{4})\.(?=000(?![0-9]| ?k))")
_UPTIME_COMMA = re.compile(r",(?<=(?<![0-9.,])99,)(?=(?:5|9|99)(?![0-9]))")
_EXTRA = re.compile(rf";|\n(?=[^\S\n]*(?:answer|{'|'.join(_PREDICTIONS)})\b)")


class ExtraError(IllegalMoveError):
    """A fault in an extra that only some tasks have, or that none has."""

    def __init__(self, word: str, reason: str) -> None:
        super().__init__(reason)
        self.word = word


def spell(action: Action) -> str:
    if isinstance(action, Ruling):
        parts, message = [f"rule {_share(action.score)} {action.verdict}"], action.reasons or None
    else:
        parts, message = [action.action_type.removesuffix("_away")], action.message
        if isinstance(action, Offer):
            parts[0] = f"offer {spell_terms(action.terms)}".rstrip()
        elif isinstance(action, Ask):
            parts[0] = f"ask {SHORT_NAMES[action.clause]}"
        if action.answer:
            parts.append(f"answer {action.answer}")
        for word, field in _PREDICTIONS.items() if action.prediction else ():
            if (guess := getattr(action.prediction, field)) is not None:
                order = REPLIES if field == "next_action" else CLAUSE_NAMES
                parts.append(f"{word} {_shares(guess, order)}")
        parts += map(spell_act, action.acts)
    if message is not None:
        is_plain = message.isprintable() and message == message.strip(' ":') != ""
        parts.append(f"say {message if is_plain else json.dumps(message)}")
    return "; ".join(parts)


def spell_act(act: Act) -> str:
    names = [SHORT_NAMES[name] for name in (act.clause, act.other) if name]
    words = [act.kind, *([" for ".join(names)] if act.kind == "trade" else names)]
    if act.value is not None:
        words.append(spell_value(CLAUSES[act.index], act.value) if act.clause else str(act.value))
    return " ".join(words)


@lru_cache(maxsize=2**14)
def spell_terms(terms: Terms) -> str:
    values = ((clause, getattr(terms, clause.name)) for clause in CLAUSES)
    return " ".join(f"{c.short_name} {spell_value(c, v)}" for c, v in values if v is not None)


def parse(text: str) -> Action:
    text, *said = split_folded(_SAY, text)
    first, *extras = _EXTRA.split(text.casefold())
    # Models take `rule` for a label and drop it. A score and a verdict can be nothing else.
    fields = _read_move(*_split_word(f"rule {first}" if _BARE_RULING.match(first) else first))
    for word, rest in (_split_word(extra) for extra in extras if extra.strip()):
        if word in CLAUSE_KEYS:
            raise IllegalMoveError(f"The clause {word} belongs before the first semicolon.")
        if word in CLAUSES_NAMED:
            fields.setdefault("acts", []).append(_read_act(word, rest))
            continue
        if word != "answer" and word not in _PREDICTIONS:
            raise ExtraError(word, unknown_name("extra", word, EXTRAS))
        holder = fields if word == "answer" else fields.setdefault("prediction", {})
        _put(holder, _PREDICTIONS.get(word, word), _read_extra(word, rest))
    if said:
        fields["reasons" if fields["action_type"] == "rule" else "message"] = _unquoted(said[0])
    return _ACTIONS.validate_python(fields)


def _split_word(text: str) -> tuple[str, str]:
    found = _FIRST_WORD.match(text := " ".join(text.split()))
    assert found
    return found[1], text[found.end() :].rstrip(_TRAILING_MARKS)


def _read_move(verb: str, rest: str) -> dict[str, Any]:
    if verb not in _VERBS:
        raise IllegalMoveError(unknown_name("move", verb, _VERBS))
    fields: dict[str, Any] = {"action_type": _VERBS[verb]}
    if verb == "offer":
        rest = _THOUSANDS_SPACE.sub(",", _UPTIME_COMMA.sub(".", rest))
        terms = fields["terms"] = read_list(rest, CLAUSE_KEYS, CLAUSE_NAMES, has_unit_of)
        if "." in terms.get("price", ""):
            terms["price"] = _THOUSANDS_POINT.sub(",", terms["price"])
    elif verb == "ask":
        fields["clause"] = _read_clause(rest)
    elif verb == "rule":
        score, _, fields["verdict"] = rest.partition(" ")
        fields["score"] = _read_share(score.rstrip(","))
    elif rest:
        raise IllegalMoveError(f"{quote(rest)} is left over. Extras go after a semicolon.")
    return fields


def _read_clause(text: str) -> str:
    """The clause that all the words name, as in `about the liability cap`."""
    words = [word for word in plain_words(re.sub("[?()]", " ", text)) if word not in FILLERS]
    name = CLAUSE_KEYS.get(words[0]) if words else None
    if name is None or not set(words) <= set(name.split("_")):
        raise IllegalMoveError(unknown_name("clause", " ".join(words), SHORT_NAMES.values()))
    return name


def _read_act(kind: str, rest: str) -> Act:
    try:
        fields: dict[str, Any] = {"kind": kind}
        if kind == "limit":
            limits = read_list(_UPTIME_COMMA.sub(".", rest), CLAUSE_KEYS, ())
            if len(limits) == 1:
                [(fields["clause"], fields["value"])] = limits.items()
        elif CLAUSES_NAMED[kind] == 1:
            fields["clause"] = _read_clause(rest)
        elif CLAUSES_NAMED[kind] == 2:
            found = (CLAUSE_KEYS[word] for word in plain_words(rest) if word in CLAUSE_KEYS)
            if len(names := dict.fromkeys(found)) == 2:
                fields["clause"], fields["other"] = names
        elif rest:
            fields["value"] = int(rest) if rest.isdecimal() else rest
        return Act(**fields)
    except ValueError as error:
        reason = f"{first_fault(error)}." if isinstance(error, ValidationError) else str(error)
        raise ExtraError(kind, reason) from None


def _read_extra(word: str, rest: str) -> object:
    if word == "answer":
        return rest
    if word in ("reservation", "probe"):
        return _read_share(rest)
    keys, order = (_REPLY_KEYS, REPLIES) if word == "next" else (CLAUSE_KEYS, CLAUSE_NAMES)
    shares = read_list(_with_points(rest), keys, order)
    return {key: _read_share(share) for key, share in shares.items()}


def _with_points(shares: str) -> str:
    """`0,5 0,2` has decimal commas, since 5 is no share. `1,0` and `0,1,0` are lists."""
    pairs = _DECIMAL_COMMA.findall(shares) if "," in shares else []
    if any(set(pair) - {"0", "1"} for pair in pairs):
        return _DECIMAL_COMMA.sub(r"\1.\2", shares)
    if ("0", "1") in pairs:
        raise IllegalMoveError("0,1 could be 0.1, or 0 and then 1. Write 0.1 or 0 1.")
    return shares


def _put(fields: dict[str, Any], key: str, value: object) -> None:
    if key in fields:
        raise IllegalMoveError(f"{key} is given twice.")
    fields[key] = value


def _read_share(text: str) -> float | str:
    """A fraction or a percentage. Anything else is passed on, to be refused under its field."""
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return text


def _unquoted(said: str) -> str:
    said = re.sub(r"^[\s:]+", "", said).rstrip()
    if said.startswith('"'):
        try:
            return str(json.loads(said))
        except ValueError:
            pass
    return said


def _share(share: float) -> str:
    text = repr(share + 0.0).removesuffix(".0")
    return text[1:] if text.startswith("0.") else text


def _shares(guess: float | Mapping[str, float], order: Sequence[str]) -> str:
    if isinstance(guess, float | int):
        return _share(guess)
    if set(guess) == set(order[: len(guess)]):
        return " ".join([_share(guess[key]) for key in order[: len(guess)]])
    return " ".join(f"{SHORT_NAMES.get(key, key)} {_share(share)}" for key, share in guess.items())
