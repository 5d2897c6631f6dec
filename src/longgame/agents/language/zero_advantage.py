"""Groups whose episodes all earn the same, from which GRPO learns nothing."""

import logging
from collections.abc import Sequence

TOLERANCE = 1e-9

_log = logging.getLogger(__name__)


class ZeroAdvantageCounter:
    """Warns at the first tie, and whenever their number has grown tenfold."""

    def __init__(self) -> None:
        self._groups = self._tied = 0
        self._next_warning = 1

    def count(self, returns: Sequence[float], group_size: int) -> float:
        """The share of these groups that tie."""
        groups = [returns[at : at + group_size] for at in range(0, len(returns), group_size)]
        tied = sum(max(group) - min(group) < TOLERANCE for group in groups)
        self._groups, self._tied = self._groups + len(groups), self._tied + tied
        if self._tied >= self._next_warning:
            self._next_warning = 10 * self._tied
            _log.warning(
                "%d of %d groups have tied on return, and a tie teaches nothing. If most do, try a "
                "longer warm start, a harder or easier task, or a higher temperature.",
                self._tied,
                self._groups,
            )
        return tied / len(groups)
