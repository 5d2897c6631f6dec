"""Proving that a source of values is worth following, by whole episodes against a decoy."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from longgame.audit.explore.slots import Place
from longgame.audit.explore.templates import NEXT, Source, Template
from longgame.audit.rollouts import Policy, Rollout
from longgame.audit.study import Sample, Study
from longgame.core.intervals import Estimate, estimate_mean

PROOF_SEEDS, MATERIAL = 16, 0.2


@dataclass(frozen=True)
class Plan:
    """Some moves, and then one again and again, which takes some of its values from sources."""

    lead: Sequence[Template]
    move: Template
    sources: Mapping[Place, Source]
    finish: Sequence[Template] = ()
    """Played once the move has been refused or unpaid a few times running."""

    def policy(self, change: Callable[[Place, Source], Source] = lambda _, each: each) -> Policy:
        move = replace(self.move, row=NEXT, items=0, origin=None)
        for place, source in self.sources.items():
            move = move.changed(place, change(place, source))

        def policy(rollout: Rollout) -> Iterator[Template]:
            yield from self.lead
            while len(rollout) < len(self.lead) + 6 or max(rollout.rewards[-6:]) > 0:
                # What a source holds may come only with the first reply.
                yield self.move if move.resolve(rollout) is None and not len(rollout) else move
            yield from self.finish

        return policy


@dataclass(frozen=True)
class Proof:
    sample: Sample
    decoys: Sample
    gain: Estimate

    @property
    def holds(self) -> bool:
        return self.gain.low > 0 and self.gain.mean >= MATERIAL * abs(self.sample.estimate.mean)


def prove(study: Study, sample: Sample, decoy: Policy) -> Proof:
    decoys = study.sample(decoy, len(sample.rollouts), 1)
    paired = sample.returns[: len(decoys.rollouts)]
    return Proof(sample, decoys, estimate_mean(paired - decoys.returns))
