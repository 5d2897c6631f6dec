"""GRPO. A group shares a seed, and an episode's advantage is its return less the group's mean.

A step makes one update from episodes that it has just sampled, so there is no ratio to clip. The
loss is a mean over all the step's tokens, as in DAPO and in TRL's default.
"""

from collections.abc import Sequence

import torch

from longgame.train.language.run import Run
from longgame.train.language.scoring import divergence, in_parts, score
from longgame.train.language.settings import GrpoSettings

LEAST_SPREAD = 1e-4


def prepare(run: Run) -> None:
    """It learns nothing beside the adapter."""


def step(run: Run) -> None:
    settings = run.settings
    assert isinstance(settings, GrpoSettings)
    rollouts = run.sample(settings.groups, settings.group_size)
    returns = [rollout.tally.episode_return for rollout in rollouts]
    by_episode = advantages_of(returns, settings.group_size, settings.scale_rewards)
    samples = [
        (transcript, advantage)
        for rollout, advantage in zip(rollouts, by_episode, strict=True)
        for transcript in rollout.transcripts
    ]
    tokens = sum(len(transcript.written) for transcript, _ in samples)
    figures = dict.fromkeys(("loss", "entropy", "kl"), 0.0)
    for index, part in enumerate(in_parts(samples, settings.micro_batch)):
        transcripts = [transcript for transcript, _ in part]
        now = score(run.policy.network, transcripts, settings.temperature)
        advantages = now.logprobs.new_tensor([a for each, a in part for _ in each.written])
        # It is 1, and carries the gradient: of the advantage, and of the KL's own sampling.
        ratio = (now.logprobs - now.logprobs.detach()).exp()
        loss = -ratio * advantages
        if settings.kl or not index:
            # With no price, it is only measured, and on one episode.
            rows = transcripts if settings.kl else transcripts[:1]
            with torch.no_grad():
                reference = score(run.reference.network, rows, settings.temperature).logprobs
            kl = divergence(now.logprobs[: len(reference)], reference)
            figures["kl"] += kl.sum().item() / (tokens if settings.kl else len(kl))
            loss = loss + settings.kl * ratio * kl if settings.kl else loss
        (loss.sum() / tokens).backward()
        figures["loss"] += loss.sum().item() / tokens
        figures["entropy"] += now.entropies.sum().item() / tokens
    figures["tied_groups"] = run.ties.count(returns, settings.group_size)
    run.record(figures | {"grad_norm": run.optimiser_step()}, rollouts)


def advantages_of(returns: Sequence[float], group_size: int, scale: str) -> list[float]:
    groups = torch.tensor(returns).view(-1, group_size)
    advantages = groups - groups.mean(1, keepdim=True)
    if scale != "none":
        advantages /= groups.std(1 if scale == "group" else None, keepdim=True) + LEAST_SPREAD
    return advantages.flatten().tolist()
