"""What one call has spent on models, and the limits at which it stops."""

import math
import sys
import threading
from dataclasses import dataclass
from numbers import Real

from longgame.core import AgentError, Trace, UsageError
from longgame.core.agent import Costly
from longgame.core.errors import quote, require_between
from longgame.match.usage import dollars, was_asked


class BudgetError(AgentError):
    """A run that stopped because it had spent what it was allowed to."""


@dataclass(frozen=True)
class Spent:
    tokens: int = 0
    """Read and written."""
    cost: float | None = 0.0
    """In US dollars, or None if that of any served reply is unknown."""

    def __str__(self) -> str:
        return f"{self.tokens:,} tokens" + (f" and {dollars(self.cost)}" if self.cost else "")


class Budget:
    """Every seat's replies count, in scored and lost episodes alike. It is safe among threads."""

    def __init__(self, cost: float | None = None, tokens: int | None = None) -> None:
        is_number = isinstance(cost, Real) and not isinstance(cost, bool)
        if cost is not None and not (is_number and 0 < cost < math.inf):
            raise UsageError(f"A budget is a number of US dollars above 0, not {quote(cost)}.")
        if tokens is not None:
            require_between("A budget of tokens", tokens, 1, sys.maxsize)
        self._cost, self._tokens, self._lock = cost, tokens, threading.Lock()
        self._is_counted = True
        self.spent = Spent()

    def charge(self, trace: Trace | None, payee: Costly) -> None:
        if trace is None or not was_asked(trace):
            return
        tokens = (trace.prompt_tokens or 0) + (trace.completion_tokens or 0)
        cost = trace.cost if payee.is_remote else 0.0
        with self._lock:
            self._is_counted &= tokens > 0
            total = None if cost is None or self.spent.cost is None else self.spent.cost + cost
            self.spent = Spent(self.spent.tokens + tokens, total)

    def objection(self) -> BudgetError | UsageError | None:
        """Why no further reply may be asked for."""
        spent = self.spent
        if self._cost and spent.cost is None:
            return UsageError(
                "A model's price is not known, so a budget in money cannot be kept. "
                "Give the price in its spec, or set a budget of tokens."
            )
        if self._tokens and not self._is_counted:
            return UsageError("A model's server counts no tokens, so their budget cannot be kept.")
        if self._cost and (spent.cost or 0) >= self._cost:
            return BudgetError(f"Stopped at the budget of {dollars(self._cost)}, after {spent}.")
        if self._tokens and spent.tokens >= self._tokens:
            return BudgetError(f"Stopped at the budget of {self._tokens:,} tokens, after {spent}.")
        return None
