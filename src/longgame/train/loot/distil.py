"""`loot-distil`: a network learns to play as a teacher does, in games that it plays itself.

Labelling the student's own games (DAgger) teaches it the way out of its own mistakes.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from longgame.core.seeds import derive_seed
from longgame.entries.networks.base import ILLEGAL_LOGIT
from longgame.entries.sampling import sample
from longgame.entries.sources import open_source
from longgame.entries.spec import source_of
from longgame.games.loot_survivor.engine.actions import OPEN_BUY, OPEN_DROP, PICK_BAG
from longgame.train.folder import RunFolder
from longgame.train.loot.group import Group
from longgame.train.loot.learner import Judgement, Learner, Moment
from longgame.train.loot.loop import train_in
from longgame.train.loot.settings import DistilSettings
from longgame.train.loot.teachers import Teacher
from longgame.train.result import Progress, Trained

SAFE_LOG_CHANCE = -12.0
"""Of shopping with a full bag. It is far under what the teacher's labels alone would bring about,
so that it holds in states too rare for training to meet."""


def run(settings: DistilSettings, folder: RunFolder, progress: Progress | None) -> Trained:
    spec = f"entry:{folder.first}" if settings.first else settings.teacher

    def prepare(learner: Learner) -> Callable[[], dict[str, float]]:
        teachers = [Teacher(spec, settings, group) for group in learner.groups]
        return partial(iterate, settings, learner, teachers)

    facts = {"teacher_sha256": open_source(file).sha256} if (file := source_of(spec)) else {}
    return train_in(folder, settings, settings.start, prepare, progress, **facts)


def iterate(
    settings: DistilSettings, learner: Learner, teachers: Sequence[Teacher]
) -> dict[str, float]:
    """Play one rollout, and learn from its labels."""
    rollouts = learner.map(
        lambda index: _play(settings, learner, learner.groups[index], teachers[index], index),
        range(len(teachers)),
    )

    def loss(moment: Moment, student: Judgement) -> tuple[Tensor, dict[str, Tensor]]:
        chances, own_entropy, weight, by_search, *value = moment.targets
        kl = -(chances * student.log_chances).sum(1) - own_entropy
        figures = {"kl": kl.mean(), "unlabelled": (chances.sum(1) == 0).float().mean()}
        figures["overruled"] = by_search.float().mean()
        total = (weight * kl).mean()
        if value:
            figures["value_loss"] = (student.value - value[0]).square().mean()
            total = total + settings.value_weight * figures["value_loss"]
        if settings.loop_weight:
            figures["loop_loss"] = _nearness_to_the_free_loop(moment, student).mean()
            total = total + settings.loop_weight * figures["loop_loss"]
        return total, figures

    return learner.learn(rollouts, loss)


def _nearness_to_the_free_loop(moment: Moment, student: Judgement) -> Tensor:
    # Dropping is legal only with a full bag.
    return moment.legal[:, OPEN_DROP] * (student.log_chances[:, OPEN_BUY] - SAFE_LOG_CHANCE).relu()


def _play(
    settings: DistilSettings, learner: Learner, group: Group, teacher: Teacher, index: int
) -> list[Moment]:
    teacher_share = learner.fading(settings.teacher_until)
    coins = np.random.default_rng(derive_seed(settings.seed, f"lead/{index}/{learner.rollouts}"))
    moments = []
    for _ in range(settings.rollout_steps):
        shown = group.show()
        moment = learner.moment(group, shown)
        labels, values, by_search = teacher.label(coins)
        if shown.meanings is not None:
            labels = np.take_along_axis(labels, shown.meanings, 1)
        chances = learner.tensor(labels) * moment.legal
        log_labels = torch.where(chances > 0, chances.clamp(min=1e-30).log(), ILLEGAL_LOGIT)
        weight = np.where(shown.mask[:, PICK_BAG:].any(1), settings.shopping_weight, 1)
        weight = np.where(by_search, settings.search_weight, weight)
        moment.targets = chances, -(chances * log_labels).sum(1), learner.tensor(weight).float()
        moment.targets += (learner.tensor(by_search),)
        if values is not None:
            moment.targets += (learner.tensor(values),)
        moments.append(moment)

        judgement, memory = learner.judge(moment)
        group.memory[:] = memory.cpu().numpy()
        leads = learner.tensor(coins.random(len(labels)) < teacher_share) & (chances.sum(1) > 0)
        log_chances = torch.where(leads[:, None], log_labels, judgement.log_chances)
        done = group.step(group.meant(shown, sample(log_chances.cpu().numpy(), group.counters)))
        teacher.end(done)
        group.restart(done)
    return moments
