"""`loot-ppo`: proximal policy optimisation, with illegal actions masked."""

from functools import partial

import torch
from torch import Tensor

from longgame.entries.sampling import sample
from longgame.train.folder import RunFolder
from longgame.train.loot.group import Group
from longgame.train.loot.learner import Judgement, Learner, Moment
from longgame.train.loot.loop import Iterate, train_in
from longgame.train.loot.rewards import Before, rewards
from longgame.train.loot.settings import PpoSettings
from longgame.train.result import Progress, Trained


def run(settings: PpoSettings, folder: RunFolder, progress: Progress | None) -> Trained:
    def prepare(learner: Learner) -> Iterate:
        return partial(iterate, settings, learner)

    start = str(folder.first) if settings.first else settings.start
    return train_in(folder, settings, start, prepare, progress)


def iterate(settings: PpoSettings, learner: Learner) -> dict[str, float]:
    """Play one rollout, and learn from it."""
    rollouts = learner.map(partial(_play, settings, learner), learner.groups)
    advantages = torch.cat([moment.targets[-1] for rollout in rollouts for moment in rollout])
    centre, spread = advantages.mean(), advantages.std(correction=0) + 1e-8
    exploration = settings.exploration
    entropy_weight = exploration.entropy_end
    entropy_weight += (exploration.entropy_start - exploration.entropy_end) * learner.fading()
    barrier_weight = exploration.barrier * learner.fading(exploration.barrier_until)

    def loss(moment: Moment, new: Judgement) -> tuple[Tensor, dict[str, Tensor]]:
        actions, old_log_chance, old_value, advantage = moment.targets
        games = len(actions)
        log_ratio = new.log_chances.gather(1, actions)[:, 0] - old_log_chance
        ratio, gain = log_ratio.exp(), (advantage - centre) / spread
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -torch.minimum(ratio * gain, clipped * gain).mean()
        value_loss = (new.value - (old_value + advantage)).square().mean()
        legal = new.log_chances * moment.legal
        # An illegal action counts as certain here, and so adds nothing to either sum.
        entropy, barrier = -(legal.exp() * legal).sum() / games, legal.sum() / games
        total = policy_loss + settings.value_weight * value_loss
        total = total - entropy_weight * entropy - barrier_weight * barrier
        kl = (ratio - 1 - log_ratio).mean()
        return total, {"entropy": entropy, "value_loss": value_loss, "kl": kl}

    return learner.learn(rollouts, loss)


def _play(settings: PpoSettings, learner: Learner, group: Group) -> list[Moment]:
    bonus = learner.fading(settings.reward.bonus_until)
    moments, values, paid, ended = [], [], [], []
    for _ in range(settings.rollout_steps):
        shown = group.show()
        moment = learner.moment(group, shown)
        judgement, memory = learner.judge(moment)
        group.memory[:] = memory.cpu().numpy()
        chosen = sample(judgement.log_chances.cpu().numpy(), group.counters)
        before, actions = Before.of(group.worlds), group.meant(shown, chosen)
        done = group.step(actions)
        paid.append(learner.tensor(rewards(settings.reward, bonus, before, actions, group.worlds)))
        group.restart(done)
        picked = learner.tensor(chosen)[:, None]
        moment.targets = picked, judgement.log_chances.gather(1, picked)[:, 0], judgement.value
        moments.append(moment)
        values.append(judgement.value)
        ended.append(learner.tensor(done))
    values.append(learner.judge(learner.moment(group, group.show()))[0].value)
    advantages = estimate_advantages(paid, values, ended, settings.gamma, settings.gae_lambda)
    for moment, advantage in zip(moments, advantages, strict=True):
        moment.targets += (advantage,)
    return moments


def estimate_advantages(
    paid: list[Tensor], values: list[Tensor], ended: list[Tensor], gamma: float, gae_lambda: float
) -> list[Tensor]:
    """Generalised advantages. A truncated game's XP is final too, so it has no future either."""
    advantages = [torch.zeros_like(values[-1])]
    for step in reversed(range(len(paid))):
        future = gamma * (values[step + 1] + gae_lambda * advantages[-1])
        advantages.append(paid[step] + future * ~ended[step] - values[step])
    return advantages[:0:-1]
