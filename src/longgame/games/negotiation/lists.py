"""Lists of named values as people type them, such as `$120,000, 24 months and NET 30`."""

import re
from collections.abc import Callable, Mapping, Sequence

from longgame.core import IllegalMoveError
from longgame.core.errors import quote, unknown_name
from longgame.games.negotiation.clauses import CLAUSES

SHORT_NAMES: dict[str, str] = {clause.name: clause.short_name for clause in CLAUSES}
CLAUSE_KEYS: dict[str, str] = {
    key: clause.name
    for clause in CLAUSES
    for key in (clause.name, clause.short_name, clause.name.partition("_")[0])
}
FILLERS = {"about", "and", "at", "contract", "of", "terms", "the", "usd", "with"}

_WORDS_THAT_ARE_VALUES = (*CLAUSES[-1].values, "nan", "inf")
# A number with its currency, thousands and unit, or else a word.
_TOKEN = re.compile(
    r"(?:\$ ?)?-?(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+|(?=\.[0-9]))(?:\.[0-9]+)?(?:e-[0-9]+)?"
    r"(?: ?(?:%|(?:k|usd|dollars?|days?|d|months?|mo|years?|yrs?|hours?|hrs?|h)\b))?"
    r"(?:(?: ?/ ?| a | per )(?:year|yr)\b)?"
    r"|net-|[^\s\d,:=()\[\]{}\"']+"
)


def read_list(
    text: str,
    keys: Mapping[str, str],
    order: Sequence[str],
    fits: Callable[[str, str], bool] | None = None,
) -> dict[str, str]:
    """Values, each after its name. One with no name takes the first free name that it `fits`."""
    found: dict[str, str] = {}
    unnamed = []
    key = None
    for token in _TOKEN.findall(text):
        if named := keys.get(token.rstrip("-")):
            # Two names for one thing may stand together, as in `payment net 30`.
            if key not in (None, named):
                raise IllegalMoveError(f"{key} has no value.")
            key = named
        elif token in FILLERS or (key and token in key.split("_")):
            continue
        elif key in found:
            raise IllegalMoveError(f"{key} is given twice.")
        elif key:
            found[key], key = token, None
        elif token.isalpha() and token not in _WORDS_THAT_ARE_VALUES:
            names = [SHORT_NAMES.get(name, name) for name in order]
            raise IllegalMoveError(unknown_name("name", token, names))
        else:
            unnamed.append(token)
    if key:
        raise IllegalMoveError(f"{key} has no value.")
    free = [name for name in order if name not in found] if unnamed else []
    for value in unnamed:
        if not free:
            raise IllegalMoveError(f"{quote(value)} is one value too many.")
        name = next((each for each in free if fits(each, value)), free[0]) if fits else free[0]
        found[name] = value
        free.remove(name)
    return found
