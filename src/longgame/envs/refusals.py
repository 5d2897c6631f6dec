"""Whether an error that a step raised is the environment's way to refuse a move, or a bug."""

import re

_BUG = re.compile(
    r"line \d+: (Key|Index|Type|Attribute|ZeroDivision|Name|UnboundLocal|Overflow|Recursion"
    r"|Validation|StopIteration)\w*: |answered 500: "
)
_BAD_REPLY = re.compile(r"validation errors? for (its reply|\w*(Obs|Reward|State|Result))")
# OpenEnv sends an exception's text without its type, so the wording must tell a bug from a refusal.
_PYTHON_ERROR = re.compile(
    r"^$|^'[^']*'$|^-?[\d.]+$|^None$|^\(.*\)$|by zero|index out of range|NoneType|has no attribute"
    r"|invalid literal for|could not convert|unsupported operand|not supported between"
    r"|values to unpack|object is not|object cannot be|has no len|indices must be|unhashable"
    r"|math domain|math range|expected a (positive|nonnegative) input|maximum recursion"
    r"|from (an )?empty|empty (sequence|range)|argument is empty|not in (list|tuple)$"
    r"|substring not found|is not defined|not associated with a value|can only concatenate"
    r"|positional argument|keyword argument|out of bounds for|cannot convert float|codec can't"
    r"|Expecting (value|property)|Extra data|invalid syntax|was never closed|unterminated"
    r"|\(<(string|unknown)>, line|\[Errno|Traceback|Unable to serialize|\(\) (expected|argument)"
    r"|(?i:\b(internal|crash(ed)?|fatal|panic|corrupt(ed)?|segfault|unhandled|bug)\b)"
)
_REFUSAL = re.compile(
    r"n't\b|\b(invalid|illegal|un(known|recogni[sz]ed|supported|available)|must|should|cannot|not"
    r"|no|only|already|expected|requires?|required|needs?|missing|choose|use|try|please|too|out of"
    r"|outside|between|exceeds?|insufficient|full|empty|occupied|taken|locked|blocked|over|ended"
    r"|finished|reset|bad|wrong|malformed|forbidden|denied|refused|rejected|at (most|least))\b",
    re.IGNORECASE,
)


def repeats_the_move(error: str, move: str) -> bool:
    """Whether an error is about the move: a `ValueError` or a `KeyError` that repeats it."""
    said = re.split(r"\b(?:Value|Key)Error: ", error, maxsplit=1)[1:]
    quoted = [repr(part) for part in (move, *move.split())] + [move] * (len(move) > 3)
    return any(part in words for words in said for part in quoted)


def is_a_bug(error: str) -> bool:
    if _BAD_REPLY.search(error):
        return True
    if found := _BUG.search(error):
        said = error[found.end() :]
        return "Validation" not in found[0] and not (
            found[1] in ("Key", "Type", "Index", None) and _is_explained(said)
        )
    if typed := re.search(r"line \d+: \w+: ", error):
        return bool(_PYTHON_ERROR.search(error[typed.end() :])) and reads_as_bug(
            error[typed.end() :]
        )
    return reads_as_bug(error.removeprefix("It answered: ").removesuffix("."))


def _is_explained(message: str) -> bool:
    words = message.strip("'\". ")
    return " " in words and not reads_as_bug(words)


def reads_as_bug(message: str) -> bool:
    text = message[:500].strip()
    if found := _PYTHON_ERROR.search(text):
        # "Invalid move: invalid literal for int()" was caught, and is explained.
        return not _REFUSAL.search(text[: found.start()].rpartition(": ")[0])
    return not _REFUSAL.search(text)
