"""Going back to a situation, in one call to the environment's process."""

import random
import sys
from collections.abc import Sequence
from typing import Any

from longgame.core import Env, Observation
from longgame.core.errors import EnvError


def replay(
    task: str, seed: int, moves: Sequence[Any], env: Env, *, is_pinned: bool = False
) -> Observation:
    """The last reply. Pinning seeds the generators that an unseeded environment may draw from."""
    if is_pinned:
        random.seed(seed)
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(seed % 2**32)
    seen, skip = env.reset(task, seed), getattr(env, "skip", None)
    read = None
    for move in moves:
        try:
            if skip:
                read = skip(move)
            else:
                seen = env.step(move)
        except Exception as error:
            # It was refused the first time too, unless the environment has been lost.
            if isinstance(error, EnvError) and not error.is_raised:
                raise
    return read() if read else seen
