"""Your own TRL script, with a Longgame game as its rollouts and its reward.

python examples/trl_grpo.py [--url http://127.0.0.1:8000]
"""

import argparse

import torch
from peft import AutoPeftModelForCausalLM, LoraConfig
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

import longgame
from longgame.interop.trl import Rollouts, episode_return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--adapter", help="a warm start, such as runs/heist/adapter/crew")
    parser.add_argument("--url", help="a running `longgame serve`")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--out", default="runs/my-grpo")
    given = parser.parse_args()

    rollouts = Rollouts(longgame.make("heist"), url=given.url)
    has_gpu = torch.cuda.is_available()
    warm = given.adapter and AutoPeftModelForCausalLM.from_pretrained(
        given.adapter, is_trainable=True
    )
    trainer = GRPOTrainer(
        model=warm or given.model,
        peft_config=None if warm else LoraConfig(r=4, lora_alpha=32, target_modules="all-linear"),
        rollout_func=rollouts,
        train_dataset=rollouts.dataset(given.steps, ["level_1"]),
        reward_funcs=episode_return,
        args=GRPOConfig(
            output_dir=given.out,
            max_steps=given.steps,
            num_generations=4,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=4,
            learning_rate=1e-4,
            logging_steps=1,
            use_cpu=not has_gpu,
            bf16=has_gpu and torch.cuda.is_bf16_supported(including_emulation=False),
        ),
    )
    trainer.train()
    trainer.save_model()
    print(f"Play it with --agent hf:{given.out},style=compact,keep_tokens=true,think=false")


if __name__ == "__main__":
    main()
