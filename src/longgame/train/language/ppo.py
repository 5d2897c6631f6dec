"""PPO. A move is the action: it has one value and one advantage, which its tokens share.

The value head reads the hidden state of the frozen reference, in the pass that the KL penalty needs
anyway. So it costs almost nothing, its inputs never drift, and it cannot disturb the policy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import nn

from longgame.agents.language.rollouts import Rollout
from longgame.agents.language.transcripts import Transcript
from longgame.core.seeds import derive_seed
from longgame.train.language.run import Run
from longgame.train.language.scoring import divergence, in_parts, score
from longgame.train.language.settings import PpoSettings

VALUE_WIDTH = 64


@dataclass(frozen=True)
class Sample:
    """A transcript, and for each of its written tokens what the loss needs."""

    transcript: Transcript
    reference: torch.Tensor
    advantages: torch.Tensor


def prepare(run: Run) -> None:
    assert isinstance(run.settings, PpoSettings)
    size = run.policy.network.get_input_embeddings().weight.shape[1]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(derive_seed(run.settings.seed, "value head"))
        layers = (
            nn.LayerNorm(size),
            nn.Linear(size, VALUE_WIDTH),
            nn.GELU(),
            nn.Linear(VALUE_WIDTH, 1),
        )
    run.head = nn.Sequential(*layers).to(run.policy.network.device)
    rate = run.settings.value_learning_rate
    run.optimiser.add_param_group({"params": list(run.head.parameters()), "lr": rate})


def step(run: Run) -> None:
    settings = run.settings
    assert isinstance(settings, PpoSettings)
    rollouts = run.sample(settings.episodes)
    moved = [rollout for rollout in rollouts if rollout.transcripts]
    samples, figures = _judge(run, settings, moved) if moved else ([], {})
    stream, updates = run.stream("minibatches"), []
    for _ in range(settings.epochs if samples else 0):
        shuffled = stream.sample(samples, len(samples))
        size = -(-len(samples) // settings.minibatches)
        updates += [_update(run, settings, part) for part in in_parts(shuffled, size)]
    for name in updates[0] if updates else ():
        figures[name] = sum(update[name] for update in updates) / len(updates)
    run.record(figures, rollouts)


def advantages_of(
    rewards: Sequence[float], values: Sequence[float], discount: float, smoothing: float
) -> list[float]:
    """Generalised advantage estimation, over the moves of one whole episode."""
    advantages, advantage, following = [], 0.0, 0.0
    for reward, value in zip(reversed(rewards), reversed(values), strict=True):
        advantage = reward + discount * following - value + discount * smoothing * advantage
        advantages.append(advantage)
        following = value
    return advantages[::-1]


def _judge(
    run: Run, settings: PpoSettings, rollouts: Sequence[Rollout]
) -> tuple[list[Sample], dict[str, float]]:
    """Give every move its advantage, and then teach the value head."""
    assert run.head is not None
    transcripts = [each for rollout in rollouts for each in rollout.transcripts]
    lengths = [len(reply) for each in transcripts for reply in each.replies]
    with torch.no_grad():
        parts = in_parts(transcripts, settings.micro_batch)
        scores = [score(run.reference.network, part, settings.temperature) for part in parts]
        features = torch.cat([each.features for each in scores])[[0, *accumulate(lengths[:-1])]]
        values = run.head(features)[:, 0]

    def estimate(smoothing: float) -> torch.Tensor:
        by_episode = zip(rollouts, values.split([len(r.rewards) for r in rollouts]), strict=True)
        found = (
            advantages_of(r.rewards, v.tolist(), settings.discount, smoothing)
            for r, v in by_episode
        )
        return torch.tensor([each for episode in found for each in episode], device=values.device)

    advantages, to_come = estimate(settings.gae_lambda), values + estimate(1.0)
    for _ in range(settings.value_epochs):
        nn.functional.mse_loss(run.head(features)[:, 0], to_come).backward()
        run.optimiser.step()
        run.optimiser.zero_grad()
    advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-6)
    counts = [len(each.written) for each in transcripts]
    by_token = advantages.repeat_interleave(torch.tensor(lengths, device=advantages.device))
    references = torch.cat([each.logprobs for each in scores]).split(counts)
    samples = list(map(Sample, transcripts, references, by_token.split(counts)))
    missed = (to_come - values).square().mean().item()
    return samples, {"value_loss": missed, "value_variance": to_come.var(correction=0).item()}


def _update(run: Run, settings: PpoSettings, samples: Sequence[Sample]) -> dict[str, float]:
    tokens = sum(len(sample.advantages) for sample in samples)
    figures = dict.fromkeys(("loss", "kl", "entropy", "clipped"), 0.0)
    for part in in_parts(samples, settings.micro_batch):
        now = score(run.policy.network, [each.transcript for each in part], settings.temperature)
        sampled = now.logprobs.new_tensor([p for each in part for p in each.transcript.logprobs])
        advantages = torch.cat([each.advantages for each in part])
        ratio = (now.logprobs - sampled).exp()
        held = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        kl = divergence(now.logprobs, torch.cat([each.reference for each in part]))
        loss = settings.kl * kl - torch.minimum(ratio * advantages, held * advantages)
        (loss.sum() / tokens).backward()
        for name, values in zip(figures, (loss, kl, now.entropies, held != ratio), strict=True):
            figures[name] += values.sum().item() / tokens
    return figures | {"grad_norm": run.optimiser_step()}
