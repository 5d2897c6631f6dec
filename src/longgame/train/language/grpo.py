"""GRPO on TRL. Its trainer takes the advantages, the loss and the update, and we play the episodes.

A new trainer is made for the steps between two checkpoints, around the run's own optimiser. So a
run resumes, changes seats and logs as it does under the other algorithms.
"""

import logging
import math
import os
import tempfile
from collections.abc import Sequence
from typing import Any

import torch
from datasets import Dataset
from transformers import PrinterCallback
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from longgame.agents.language.rollouts import Rollout
from longgame.agents.language.transcripts import Transcript
from longgame.interop.trl import as_output, episode_return, one_of
from longgame.train.language.run import Run
from longgame.train.language.scoring import divergence, in_parts, score
from longgame.train.language.settings import GrpoSettings


def prepare(run: Run) -> None:
    """It learns nothing beside the adapter."""


def train(run: Run, until: int) -> None:
    assert isinstance(run.settings, GrpoSettings)
    os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
    # It reports that the special tokens, which no generation here takes from it, were aligned.
    logging.getLogger("transformers.trainer_utils").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as unused:
        _Trainer(run, run.settings, until - run.step, unused).train()


class _Trainer(GRPOTrainer):
    def __init__(self, run: Run, settings: GrpoSettings, steps: int, folder: str) -> None:
        self._run, self._settings, self._ties = run, settings, run.ties
        episodes = settings.groups * settings.group_size
        micro_batch = math.gcd(episodes, min(episodes, settings.micro_batch))
        config = GRPOConfig(
            output_dir=folder,
            max_steps=steps,
            num_generations=settings.group_size,
            per_device_train_batch_size=micro_batch,
            gradient_accumulation_steps=episodes // micro_batch,
            scale_rewards=settings.scale_rewards,
            temperature=settings.temperature,
            max_grad_norm=settings.max_grad_norm,
            use_cpu=run.policy.network.device.type == "cpu",
            # With bf16, TRL rounds a QLoRA's adapter to it. `score` autocasts by itself.
            bf16=False,
            activation_checkpointing=False,
            dataloader_pin_memory=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        # One GPU does the work, however many there are.
        config._n_gpu = min(1, config.n_gpu)
        plain = run.policy.network.get_base_model()
        super().__init__(
            model=run.policy.network,
            processing_class=run.policy.base.tokenizer,
            args=config,
            train_dataset=Dataset.from_dict({"prompt": [""] * settings.groups * steps}),
            reward_funcs=episode_return,
            rollout_func=self._play,
            optimizers=(run.optimiser, run.schedule()),
        )
        self.remove_callback(PrinterCallback)
        # TRL has wrapped it for a fused head that is not used here, and would again each time.
        del plain.forward
        # Given these at the start, TRL would take the adapter as it is now for the reference.
        self.beta, self.ref_model = settings.kl, run.reference.network

    def _send_telemetry(self) -> None:
        """Longgame reports to nobody."""

    def _play(self, prompts: Sequence[str], trainer: Any) -> dict[str, Any]:
        """The run chooses tasks and seeds, because a promotion changes them on the way."""
        run, settings = self._run, self._settings
        self._rollouts: list[Rollout] = run.sample(settings.groups, settings.group_size)
        stream = run.stream("transcripts")
        rows = [one_of(rollout, stream) for rollout in self._rollouts]
        self._transcripts = {tuple(row.ids): row for row in rows}
        return as_output(self._rollouts, rows)

    def _get_per_token_logps_and_entropies(
        self,
        model: Any,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        logits_to_keep: int,
        *_: Any,
        **__: Any,
    ) -> tuple[torch.Tensor, torch.Tensor, None]:
        """The same values as TRL's where the model wrote, which is all that its loss reads."""
        rows = [
            self._transcripts[tuple(ids[mask.bool()].tolist())]
            for ids, mask in zip(input_ids, attention_mask, strict=True)
        ]
        parts = in_parts(rows, self.args.per_device_train_batch_size)
        found = [self._spread(model, part, logits_to_keep, input_ids.device) for part in parts]
        logprobs, entropies = map(torch.cat, zip(*found, strict=True))
        return logprobs, entropies, None

    def _spread(
        self, model: Any, rows: Sequence[Transcript], width: int, device: torch.device
    ) -> tuple[torch.Tensor, torch.Tensor]:
        is_written = torch.zeros(len(rows), width, dtype=torch.bool, device=device)
        zeros = torch.zeros(len(rows), width, device=device, requires_grad=torch.is_grad_enabled())
        for index, row in enumerate(rows):
            is_written[index, [at - row.replies[0].start for at in row.written]] = True
        if not is_written.any():
            return zeros, zeros.detach()
        scores = score(model, [row for row in rows if row.replies], self._settings.temperature)
        logprobs = zeros.masked_scatter(is_written, scores.logprobs)
        return logprobs, zeros.detach().masked_scatter(is_written, scores.entropies)

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        super().log(logs, start_time)
        if "loss" in logs:
            figures = {name: float(logs[name]) for name in ("loss", "entropy", "grad_norm")}
            returns = [rollout.tally.episode_return for rollout in self._rollouts]
            figures["tied_groups"] = self._ties.count(returns, self._settings.group_size)
            figures["kl"] = logs["kl"] if self.beta else self._measure_kl()
            self._run.record(figures, self._rollouts)

    @torch.no_grad()
    def _measure_kl(self) -> float:
        """On one episode, since nothing is learned from it."""
        rows = [row for row in self._transcripts.values() if row.replies][:1]
        if not rows:
            return 0.0
        reference = score(self._run.reference.network, rows, self._settings.temperature).logprobs
        return divergence(reference.new_tensor(rows[0].logprobs), reference).mean().item()
