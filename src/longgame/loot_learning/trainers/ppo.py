"""`loot-ppo`: proximal policy optimisation, with illegal actions masked."""

from functools import partial

import torch
from torch import Tensor

from longgame.loot_learning.agent import sample
from longgame.loot_learning.trainers.builds import called_for
from longgame.loot_learning.trainers.group import Group
from longgame.loot_learning.trainers.learner import Learner, PolicyOutput, Transition
from longgame.loot_learning.trainers.loop import Iterate, train_in
from longgame.loot_learning.trainers.rewards import Before, step_rewards
from longgame.loot_learning.trainers.settings import PpoSettings
from longgame.train.folder import RunFolder
from longgame.train.result import Progress, Trained


def run(settings: PpoSettings, folder: RunFolder, progress: Progress | None) -> Trained:
    def prepare(learner: Learner) -> Iterate:
        return partial(iterate, settings, learner)

    start = str(folder.first) if settings.first else settings.start
    return train_in(folder, settings, start, prepare, progress)


def iterate(settings: PpoSettings, learner: Learner) -> dict[str, float]:
    """Play one rollout, and learn from it."""
    rollouts = learner.map(partial(_play, settings, learner), learner.groups)
    advantages = torch.cat([each.targets[3] for rollout in rollouts for each in rollout])
    centre, spread = advantages.mean(), advantages.std(correction=0) + 1e-8
    exploration = settings.exploration
    entropy_weight = exploration.entropy_end
    entropy_weight += (exploration.entropy_start - exploration.entropy_end) * learner.linear_decay()
    barrier_weight = exploration.barrier * learner.linear_decay(exploration.barrier_until)

    def loss(transition: Transition, new: PolicyOutput) -> tuple[Tensor, dict[str, Tensor]]:
        actions, old_log_prob, old_value, advantage, *wanted = transition.targets
        mean = transition.mean
        log_ratio = new.log_probs.gather(1, actions)[:, 0] - old_log_prob
        ratio, normalised = log_ratio.exp(), (advantage - centre) / spread
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -mean(torch.minimum(ratio * normalised, clipped * normalised))
        value_loss = mean((new.value - (old_value + advantage)).square())
        legal = new.log_probs * transition.legal
        # An illegal action counts as certain here, and so adds nothing to either sum.
        entropy, barrier = -mean((legal.exp() * legal).sum(1)), mean(legal.sum(1))
        total = policy_loss + settings.value_weight * value_loss
        total = total - entropy_weight * entropy - barrier_weight * barrier
        figures = {"entropy": entropy, "value_loss": value_loss, "kl": mean(ratio - 1 - log_ratio)}
        if wanted:
            figures["build_loss"] = -mean(_log_chance_of(wanted[0], new.log_probs))
            total = total + settings.build.weight * figures["build_loss"]
        return total, figures

    def thinned(index: int) -> list[Transition]:
        return [
            learner.thinned(each, _worth_learning(each, spread), f"sample/{index}/{step}")
            for step, each in enumerate(rollouts[index])
        ]

    return learner.learn(learner.map(thinned, range(len(rollouts))), loss)


def _log_chance_of(wanted: Tensor, log_probs: Tensor) -> Tensor:
    """Where no action is wanted, any will do."""
    unwanted = ~wanted & wanted.any(1, keepdim=True)
    return log_probs.masked_fill(unwanted, -torch.inf).logsumexp(1)


def _worth_learning(transition: Transition, spread: Tensor) -> Tensor:
    """About the size of each decision's gradient: the critic's part, and the policy's."""
    _, log_prob, _, advantage, *wanted = transition.targets
    surprise = advantage.abs() / spread
    worth = 0.35 * surprise + 3 * (1 - log_prob.exp()) * (surprise + 0.3)
    return worth + wanted[0].any(1) if wanted else worth


def _play(settings: PpoSettings, learner: Learner, group: Group) -> list[Transition]:
    bonus = learner.linear_decay(settings.reward.bonus_until)
    build = settings.build
    is_forced = (build.stat or build.gear) and learner.linear_decay(build.until)
    transitions, values, rewards, dones, wanted = [], [], [], [], []
    for _ in range(settings.rollout_steps):
        shown = group.show()
        transition = learner.transition(group, shown)
        if is_forced:
            # A wired network rules out some legal actions.
            wanted.append(learner.tensor(called_for(build, group, shown)) & transition.inputs.mask)
        output, memory = learner.predict(transition)
        group.memory[:] = memory.cpu().numpy()
        chosen = sample(output.log_probs.cpu().numpy(), group.counters)
        before, actions = Before.of(group.worlds), group.meant(shown, chosen)
        done = group.step(actions)
        rewards.append(
            learner.tensor(step_rewards(settings.reward, bonus, before, actions, group.worlds))
        )
        group.restart(done)
        picked = learner.tensor(chosen)[:, None]
        transition.targets = picked, output.log_probs.gather(1, picked)[:, 0], output.value
        transitions.append(transition)
        values.append(output.value)
        dones.append(learner.tensor(done))
    values.append(learner.predict(learner.transition(group, group.show()))[0].value)
    advantages = estimate_advantages(rewards, values, dones, settings.gamma, settings.gae_lambda)
    for step, transition in enumerate(transitions):
        transition.targets += advantages[step], *wanted[step : step + 1]
    return transitions


def estimate_advantages(
    rewards: list[Tensor],
    values: list[Tensor],
    dones: list[Tensor],
    gamma: float,
    gae_lambda: float,
) -> list[Tensor]:
    """Generalised advantages. A truncated game's XP is final too, so it has no future either."""
    advantages = [torch.zeros_like(values[-1])]
    for step in reversed(range(len(rewards))):
        future = gamma * (values[step + 1] + gae_lambda * advantages[-1])
        advantages.append(rewards[step] + future * ~dones[step] - values[step])
    return advantages[:0:-1]
