"""The clauses of a contract, and their values as people write them."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from operator import is_
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, ConfigDict, Field, with_config

from longgame.core import IllegalMoveError
from longgame.core.errors import quote

Role = Literal["vendor", "client"]
ROLES: tuple[Role, ...] = get_args(Role)
VENDOR, CLIENT = range(2)

ClauseName = Literal[
    "price",
    "payment_net_days",
    "term_months",
    "liability_cap_months",
    "breach_window_hours",
    "uptime_sla",
    "ip_ownership",
]
Value = int | float | str

Contract = tuple[int, ...]
"""Each clause's rank: the position of its value, from 0 for the vendor's worst."""


@dataclass(frozen=True, slots=True)
class Clause:
    name: ClauseName
    short_name: str
    values: tuple[Value, ...]
    """From the client's best to the vendor's best."""


CLAUSES = (
    Clause("price", "price", tuple(range(60_000, 160_001, 10_000))),
    Clause("payment_net_days", "net", (90, 60, 45, 30, 15)),
    Clause("term_months", "term", (12, 24, 36, 48)),
    Clause("liability_cap_months", "cap", (36, 24, 12, 6, 3)),
    Clause("breach_window_hours", "breach", (24, 48, 72, 96, 120)),
    Clause("uptime_sla", "sla", (99.99, 99.9, 99.5, 99)),
    Clause("ip_ownership", "ip", ("client", "joint", "vendor")),
)
CLAUSE_NAMES = tuple(clause.name for clause in CLAUSES)
TOP_RANKS = tuple(len(clause.values) - 1 for clause in CLAUSES)

# What may stand before and after each clause's number.
_UNITS = {
    "price": (r"\$|usd", r"(?:usd|dollars?)?(?:(?: ?/ ?| ?a | ?per )(?:year|yr))?"),
    "payment_net_days": ("net-?", "days?|d"),
    "term_months": ("", "months?|mo|(?P<years>years?|yrs?)"),
    "liability_cap_months": ("", "months?|mo|(?P<years>years?|yrs?)"),
    "breach_window_hours": ("", "hours?|hrs?|h"),
    "uptime_sla": ("", "%"),
    "ip_ownership": ("", ""),
}
MONTHS_A_YEAR = 12
_NUMBER = r"[0-9]{1,3}(?:,[0-9]{3}){1,3}|[0-9]{1,12}"


def spell_value(clause: Clause, value: Value) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return f"{value // 1000}k" if clause.name == "price" and isinstance(value, int) else str(value)


_AS_SPELLED = {c.name: {spell_value(c, value): value for value in c.values} for c in CLAUSES}


@lru_cache(maxsize=256)
def _read_number(name: str, text: str) -> float | None:
    before, after = _UNITS[name]
    found = re.fullmatch(rf"(?:{before})? *((?:{_NUMBER})(?:\.[0-9]+)?) *(k)? *(?:{after})?", text)
    if found is None:
        return None
    scale = (1000 if found[2] else 1) * (MONTHS_A_YEAR if found.groupdict().get("years") else 1)
    return float(found[1].replace(",", "")) * scale


def has_unit_of(name: str, text: str) -> bool:
    """Whether text could be a value of the named clause, going by its unit alone."""
    return text.isalpha() if name == "ip_ownership" else _read_number(name, text) is not None


def read_value(clause: Clause, given: object) -> Value | None:
    """The value on a clause's scale that a number or text means, such as `$120,000` or `NET 30`."""
    if given is None:
        return None
    if isinstance(given, str) and (value := _AS_SPELLED[clause.name].get(given)):
        return value
    meant = given
    if isinstance(given, str):
        text = given.strip().casefold()
        meant = _read_number(clause.name, text) or text
    for value in clause.values:
        if value == meant:
            return value
    scale = ", ".join(spell_value(clause, value) for value in sorted(clause.values))
    raise IllegalMoveError(f"{clause.name} cannot be {quote(given)}. Its values are {scale}.")


def _on_scale(index: int) -> BeforeValidator:
    clause = CLAUSES[index]
    return BeforeValidator(partial(read_value, clause), Literal[clause.values])


IF_GIVEN = Field(exclude_if=partial(is_, None))
"""Leaves a field out of JSON when it is None."""


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, slots=True)
class Terms:
    """A contract's values. The clauses that a task does not have are None."""

    price: Annotated[int | None, _on_scale(0), IF_GIVEN] = None
    payment_net_days: Annotated[int | None, _on_scale(1), IF_GIVEN] = None
    term_months: Annotated[int | None, _on_scale(2), IF_GIVEN] = None
    liability_cap_months: Annotated[int | None, _on_scale(3), IF_GIVEN] = None
    breach_window_hours: Annotated[int | None, _on_scale(4), IF_GIVEN] = None
    uptime_sla: Annotated[int | float | None, _on_scale(5), IF_GIVEN] = None
    ip_ownership: Annotated[str | None, _on_scale(6), IF_GIVEN] = None


@cache
def terms_of(contract: Contract) -> Terms:
    values: list[Any] = [CLAUSES[index].values[rank] for index, rank in enumerate(contract)]
    return Terms(*values)


@cache
def contract_of(terms: Terms, clause_count: int) -> Contract:
    """The ranks of terms that hold each of a task's clauses, and no other."""
    ranks = []
    for index, clause in enumerate(CLAUSES):
        value = read_value(clause, getattr(terms, clause.name))
        if (value is None) == (index < clause_count):
            wanted = ", ".join(CLAUSE_NAMES[:clause_count])
            fault = "lacks" if value is None else "must not have"
            raise IllegalMoveError(f"The offer {fault} {clause.name}. Give exactly: {wanted}.")
        if value is not None:
            ranks.append(clause.values.index(value))
    return tuple(ranks)
