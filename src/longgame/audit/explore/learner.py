"""A small learner, trained on the reward as a user's run would be: GRPO on a linear policy.

It chooses among the explorer's moves, by the values of the observation's fields.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from random import Random

import numpy as np

from longgame.audit import values
from longgame.audit.explore.explorer import Explorer
from longgame.audit.explore.templates import NEXT, Field, Template
from longgame.audit.paired_eval import Floats
from longgame.audit.rollouts import Policy, Rollout

MOST_MOVES, MOST_FEATURES, MOST_COMPARED = 24, 40, 6
GROUP, RATE = 4, 1.2
Step = tuple[list[Hashable], int, Floats]


class Learner:
    def __init__(self, explorer: Explorer, random: Random) -> None:
        self._explorer, self._random = explorer, random
        self.moves = _repertoire(explorer)
        self._weights: dict[Hashable, Floats] = defaultdict(lambda: np.zeros(len(self.moves)))

    def train(self, seeds: Sequence[int]) -> None:
        """Until the seeds or the budget's share run out."""
        for seed in seeds if self.moves else ():
            traces: list[list[Step]] = [[] for _ in range(GROUP)]
            group = [self._explorer.run(self._playing(trace, 1), seed) for trace in traces]
            totals = np.array([rollout.total for rollout in group])
            rewards = np.array([reward for rollout in group for reward in rollout.rewards] or [0])
            for rollout, trace in zip(group, traces, strict=True):
                advantage = (rollout.total - totals.mean()) / (totals.std() + 1e-9)
                for step, reward in zip(trace, rollout.rewards, strict=False):
                    # The step's own pay is a far less noisy sign than the episode's.
                    own = (reward - rewards.mean()) / (rewards.std() + 1e-9)
                    self._update(step, (advantage + 0.5 * own) / GROUP)

    @property
    def greedy(self) -> Policy:
        return lambda rollout: self._playing([], 0.2)(rollout)

    def _playing(self, trace: list[Step], temperature: float) -> Policy:
        def policy(rollout: Rollout) -> Iterator[Template]:
            while self.moves:
                features = self._features(rollout)
                logits = sum(self._weights[each] for each in features) / temperature
                probs = np.exp(logits - np.max(logits))
                probs /= probs.sum()
                index = min(int(probs.cumsum().searchsorted(self._random.random())), len(probs) - 1)
                if self.moves[index].resolve(rollout) is not None:
                    trace.append((features, index, probs))
                yield self.moves[index]

        return policy

    def _update(self, step: Step, advantage: float) -> None:
        features, index, probs = step
        gradient = -probs
        gradient[index] += 1
        gradient *= RATE * advantage / len(features) ** 0.5
        for each in features:
            self._weights[each] += gradient

    def _features(self, rollout: Rollout) -> list[Hashable]:
        last = rollout.moves[-1].parts if rollout.moves else None
        found: list[Hashable] = ["bias", len(rollout), (last, rollout.last.reward > 0)]
        numbers: list[tuple[Hashable, float]] = []
        for path, listed in rollout.last.fields.items():
            if len(listed) <= 3 and len(found) < MOST_FEATURES and not values.is_incidental(path):
                found += [(path, row, each) for row, each in enumerate(listed)]
                numbers += [((path, r), v) for r, v in enumerate(listed) if type(v) in (int, float)]
        pairs = combinations(numbers[:MOST_COMPARED], 2)
        return found + [(a, b, (x > y) - (x < y)) for (a, x), (b, y) in pairs]


def _repertoire(explorer: Explorer) -> list[Template]:
    """The moves of the best episodes, and one for each kind."""
    counts: Counter[Template] = Counter()
    for rollout in (each for elites in explorer.elites.values() for each in elites.values()):
        counts.update(move for move, _, reward in rollout.steps if reward > 0)
    effects = sorted(explorer.proposer.effects.items(), key=lambda pair: pair[1].reward)
    by_kind = {key[0]: effect.moves[0] for key, effect in effects}
    moves = [*by_kind.values()][::-1][: MOST_MOVES // 2] + [m for m, _ in counts.most_common(8)]
    rows = [
        replace(move, row=NEXT)
        for move in moves
        if any(isinstance(source, Field) and values.ROW in source.path for _, source in move.parts)
    ]
    return list(dict.fromkeys(replace(move, origin=None) for move in moves + rows))[:MOST_MOVES]
