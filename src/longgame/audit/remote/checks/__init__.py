"""One module for each kind of fault. A check fails only on an episode that shows the fault."""

from longgame.audit.results import Check

OUT_OF_BUDGET = "The budget ran out before this could be judged. Allow more seconds or steps."
UNREPEATABLE = "Nothing showed, but episodes do not repeat, so chance could hide a fault."


def skipped(check: str, reason: str = OUT_OF_BUDGET) -> Check:
    return Check(check, "skip", [reason])
