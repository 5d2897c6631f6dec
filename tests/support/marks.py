import pytest


def slow_except(cases, *kept):
    """A study's cases, to parametrize. All are `slow` but those that begin with one of `kept`."""
    rows = [case if isinstance(case, tuple) else (case,) for case in cases]
    assert set(kept) <= {row[0] for row in rows}
    return [pytest.param(*row, marks=() if row[0] in kept else pytest.mark.slow) for row in rows]
