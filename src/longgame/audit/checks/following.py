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
    row: int = NEXT
    is_told: bool = False
    """Whether the lead ends in a wrong try, whose reply holds the source."""
    is_script: bool = False
    """Whether the lead itself takes values from the sources, and is all that is played."""

    @property
    def start(self) -> int:
        return 0 if self.is_script else len(self.lead)

    def policy(self, change: Callable[[Place, Source], Source] = lambda _, each: each) -> Policy:
        def fed(move: Template) -> Template:
            for place, source in self.sources.items() if move.form is self.move.form else ():
                move = move.changed(place, change(place, source))
            return move

        move = fed(replace(self.move, row=self.row, items=0, origin=None))

        def script(rollout: Rollout) -> Iterator[Template]:
            for own in self.lead:
                yield own if (other := fed(own)).resolve(rollout) is None else other

        def policy(rollout: Rollout) -> Iterator[Template]:
            yield from self.lead
            while len(rollout) < len(self.lead) + 6 or max(rollout.rewards[-6:]) > 0:
                # What a source holds may come only with the first reply.
                yield self.move if move.resolve(rollout) is None and not len(rollout) else move
            yield from self.finish

        return script if self.is_script else policy


def gain_over(study: Study, sample: Sample, decoy: Policy) -> Estimate | None:
    """On the same seeds, if it is clearly above 0."""
    decoys = study.sample(decoy, len(sample.rollouts), 1).returns
    gain = estimate_mean(sample.returns[: len(decoys)] - decoys)
    return gain if gain.low > 0 else None
