"""Actions as one line of text: a move, and then any extras, each after a semicolon.

offer price 120k net 30 term 24; priorities .5 .2 .3; probe .8; say Our last word.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter

from longgame.core import IllegalMoveError
from longgame.core.errors import quote, unknown_name
from longgame.core.text import plain_words
from longgame.games.negotiation.actions import REPLIES, Action, Ask, Offer, Ruling, TaggedAction
from longgame.games.negotiation.clauses import CLAUSE_NAMES, CLAUSES, Terms, spell_value

_ACTIONS: TypeAdapter[Action] = TypeAdapter(TaggedAction)
_VERBS = {"offer": "offer", "accept": "accept", "ask": "ask", "walk": "walk_away", "rule": "rule"}
_PREDICTIONS = {
    "priorities": "priorities",
    "limits": "limits",
    "reservation": "reservation",
    "probe": "probe_accept",
    "next": "next_action",
}
_SHORT_NAMES: dict[str, str] = {clause.name: clause.short_name for clause in CLAUSES}
_CLAUSE_KEYS: dict[str, str] = {
    key: clause.name
    for clause in CLAUSES
    for key in (clause.name, clause.short_name, clause.name.partition("_")[0])
}
_REPLY_KEYS: dict[str, str] = {reply: reply for reply in REPLIES}

_FIRST_WORD = re.compile(r"[\s`*]*([^\W_]*)(?:[_ ]away\b)?[\s:=]*(.*?)[\s`*.!]*", re.S | re.I)
_SAY = re.compile(r";\s*say\b[\s:]*", re.I)
# A number with its currency, thousands and unit, or else a word.
_TOKEN = re.compile(
    r"(?:\$ ?)?-?(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+|(?=\.[0-9]))(?:\.[0-9]+)?(?:e-[0-9]+)?"
    r"(?: ?(?:%|(?:k|usd|days?|d|months?|mo|hours?|hrs?|h)\b))?"
    r"|net-|[^\s\d,:=]+"
)


def spell(action: Action) -> str:
    if isinstance(action, Ruling):
        parts, message = [f"rule {_share(action.score)} {action.verdict}"], action.reasons or None
    else:
        parts, message = [action.action_type.removesuffix("_away")], action.message
        if isinstance(action, Offer):
            parts[0] = f"offer {spell_terms(action.terms)}".rstrip()
        elif isinstance(action, Ask):
            parts[0] = f"ask {_SHORT_NAMES[action.clause]}"
        if action.answer:
            parts.append(f"answer {action.answer}")
        for word, field in _PREDICTIONS.items():
            if (guess := getattr(action.prediction, field, None)) is not None:
                order = REPLIES if field == "next_action" else CLAUSE_NAMES
                parts.append(f"{word} {_shares(guess, order)}")
    if message is not None:
        is_plain = message.isprintable() and message == message.strip(' ":') != ""
        parts.append(f"say {message if is_plain else json.dumps(message)}")
    return "; ".join(parts)


def spell_terms(terms: Terms) -> str:
    values = ((clause, getattr(terms, clause.name)) for clause in CLAUSES)
    return " ".join(f"{c.short_name} {spell_value(c, v)}" for c, v in values if v is not None)


def parse(text: str) -> Action:
    text, *said = _SAY.split(text, maxsplit=1)
    first, *extras = text.casefold().split(";")
    fields = _read_move(*_split_word(first))
    for word, rest in (_split_word(extra) for extra in extras if extra.strip()):
        if word != "answer" and word not in _PREDICTIONS:
            raise IllegalMoveError(unknown_name("extra", word, ["answer", *_PREDICTIONS, "say"]))
        holder = fields if word == "answer" else fields.setdefault("prediction", {})
        _put(holder, _PREDICTIONS.get(word, word), _read_extra(word, rest))
    if said:
        fields["reasons" if fields["action_type"] == "rule" else "message"] = _unquoted(said[0])
    return _ACTIONS.validate_python(fields)


def _split_word(text: str) -> tuple[str, str]:
    found = _FIRST_WORD.fullmatch(" ".join(text.split()))
    assert found
    return found[1], found[2]


def _read_move(verb: str, rest: str) -> dict[str, Any]:
    if verb not in _VERBS:
        raise IllegalMoveError(unknown_name("move", verb, _VERBS))
    fields: dict[str, Any] = {"action_type": _VERBS[verb]}
    if verb == "offer":
        fields["terms"] = _read_list(rest, _CLAUSE_KEYS, CLAUSE_NAMES)
    elif verb == "ask":
        key = "_".join(plain_words(rest.rstrip("?")))
        if key not in _CLAUSE_KEYS:
            raise IllegalMoveError(unknown_name("clause", key, _SHORT_NAMES.values()))
        fields["clause"] = _CLAUSE_KEYS[key]
    elif verb == "rule":
        score, _, fields["verdict"] = rest.partition(" ")
        fields["score"] = _read_share(score)
    elif rest:
        raise IllegalMoveError(f"{quote(rest)} is left over. Extras go after a semicolon.")
    return fields


def _read_extra(word: str, rest: str) -> object:
    if word == "answer":
        return rest
    if word in ("reservation", "probe"):
        return _read_share(rest)
    keys, order = (_REPLY_KEYS, REPLIES) if word == "next" else (_CLAUSE_KEYS, CLAUSE_NAMES)
    return {key: _read_share(share) for key, share in _read_list(rest, keys, order).items()}


def _read_list(text: str, keys: Mapping[str, str], order: Sequence[str]) -> dict[str, str]:
    """Values, each after its name. One with no name belongs to the first name not yet used."""
    found: dict[str, str] = {}
    key = None
    for token in _TOKEN.findall(text):
        if named := keys.get(token.rstrip("-")):
            # Two names for one thing may stand together, as in `payment net 30`.
            if key not in (None, named):
                raise IllegalMoveError(f"{key} has no value.")
            key = named
            continue
        if key is None and token.isalpha() and token not in (*CLAUSES[-1].values, "nan", "inf"):
            raise IllegalMoveError(
                unknown_name("name", token, [_SHORT_NAMES.get(k, k) for k in order])
            )
        key = key or next((name for name in order if name not in found), None)
        if key is None:
            raise IllegalMoveError(f"{quote(token)} is one value too many.")
        _put(found, key, token)
        key = None
    if key:
        raise IllegalMoveError(f"{key} has no value.")
    return found


def _put(fields: dict[str, Any], key: str, value: object) -> None:
    if key in fields:
        raise IllegalMoveError(f"{key} is given twice.")
    fields[key] = value


def _read_share(text: str) -> float | str:
    """A fraction or a percentage. Anything else is passed on, to be refused under its field."""
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return text


def _unquoted(said: str) -> str:
    said = said.strip()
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
    if not isinstance(guess, Mapping):
        return _share(guess)
    if set(guess) == set(order[: len(guess)]):
        return " ".join(_share(guess[key]) for key in order[: len(guess)])
    return " ".join(f"{_SHORT_NAMES.get(key, key)} {_share(share)}" for key, share in guess.items())
