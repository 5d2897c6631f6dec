"""Every path that a GPU takes, at a tiny size and with no download."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch
import transformers
from safetensors.torch import load_file

from longgame.agents.hardware import find_device
from longgame.agents.language.cpu import SWITCH
from longgame.agents.language.rollouts import TokenPlayer, play_rollouts
from longgame.agents.language.settings import TRAINED, LocalSettings
from longgame.agents.language.transcripts import Transcript
from longgame.agents.language.weights import Weights, load_weights
from longgame.core import LonggameError
from longgame.envs import load
from longgame.match.loop import EpisodeSpec
from longgame.train import train
from longgame.train.language.policy import Policy
from longgame.train.language.scoring import score
from longgame.train.language.settings import SftSettings
from longgame.train.result import Status

TOLERANCES = {"float32": 0.01, "bfloat16": 0.2, "float16": 0.05}
"""Of a token's log-probability, against the CPU's in float32."""
LEAST_COSINE = 0.98
"""Between a gradient and the CPU's."""
LANGUAGE = {"game": "heist", "tasks": "level_1", "max_tokens": 40, "patience": 1, "steps": 2}
LANGUAGE |= {"warm_start.episodes": 4, "warm_start.batch": 1, "warm_start.learning_rate": 0.01}
LANGUAGE |= {"dagger.episodes": 2, "checkpoint_every": 2, "evaluation_episodes": 2, "kl": 0.1}
LANGUAGE |= {"comparison.episodes": 0}
LOOT = {"steps": 1024, "worlds": 32, "group_size": 16, "minibatch": 128, "checkpoint_every": 256}
LOOT |= {"rollout_steps": 8, "epochs": 1, "evaluation_worlds": 8}


@dataclass(frozen=True)
class PathResult:
    name: str
    passed: bool
    detail: str
    seconds: float


def check_device(device: str = "cuda") -> Iterator[PathResult]:
    """One failure does not stop the rest. On `cpu`, the code that a GPU would run is used."""
    find_device(LocalSettings.read(f",device={device}")[1].device.replace("auto", "cuda"))
    with TemporaryDirectory() as scratch, patch.dict(os.environ, {SWITCH: "0"}), _quiet():
        model = _tiny_model(Path(scratch, "model"))
        grpo = LANGUAGE | {"model": model, "trainer": "lm-grpo", "group_size": 2}
        ppo = LANGUAGE | {"model": model, "trainer": "lm-ppo", "episodes": 2}
        runs: dict[str, tuple[str, dict[str, Any]]] = {
            "imitation and GRPO": ("", grpo),
            "imitation and PPO": ("", ppo),
            "QLoRA": ("", grpo | {"lora.quantize": "nf4"}),
            **{name: (name, LOOT) for name in ("loot-quick", "loot-public", "loot-distil")},
        }
        (blank := Path(scratch, "blank.toml")).touch()
        checks: dict[str, Callable[[], str]] = {
            **{f"hf: in {dtype}": partial(_play, model, device, dtype) for dtype in TOLERANCES},
            "a gradient": partial(_learn, model, device),
            **{
                name: partial(_train, recipe or blank, Path(scratch, name), changes, device)
                for name, (recipe, changes) in runs.items()
            },
        }
        for name, check in checks.items():
            began = time.perf_counter()
            try:
                passed, detail = True, check()
            except Exception as error:
                passed, detail = False, f"{type(error).__name__}: {error}"
            yield PathResult(name, passed, detail, round(time.perf_counter() - began, 1))


@contextmanager
def _quiet() -> Iterator[None]:
    """A model so small makes no legal move, which each run would warn of."""
    logger = logging.getLogger("longgame")
    usual = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(usual)


def _tiny_model(folder: Path) -> str:
    """Random weights, with a token for each byte."""
    blank: Any = transformers.GPT2Tokenizer(vocab={"<|endoftext|>": 0}, merges=[])
    tokenizer = blank.train_new_from_iterator([""], 257, show_progress=False)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1}
    config = transformers.AutoConfig.for_model(
        "llama", vocab_size=len(tokenizer), num_attention_heads=2, initializer_range=0.1, **sizes
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        Weights(transformers.AutoModelForCausalLM.from_config(config), tokenizer, [0]).save(folder)
    return str(folder)


def _play(model: str, device: str, dtype: str) -> str:
    chosen = {"device": device, "dtype": dtype, "temperature": 1, "max_tokens": 8, "patience": 2}
    settings = LocalSettings.model_validate(TRAINED | chosen)
    player = TokenPlayer(load("heist"), load_weights(model, settings), settings)
    played = play_rollouts(player, "crew", {}, [EpisodeSpec(f"level_{n}", n) for n in (1, 5)])
    rows = [row for rollout in played for row in rollout.transcripts]
    plain = load_weights(model, LocalSettings(device="cpu", dtype="float32")).network
    sampled = torch.tensor([each for row in rows for each in row.logprobs])
    gap = (score(plain, rows).logprobs - sampled).abs().max().item()
    if not gap < TOLERANCES[dtype]:
        raise LonggameError(f"Its log-probabilities are up to {gap:.2g} from the CPU's.")
    return f"log-probabilities within {gap:.1g} of the CPU's"


def _learn(model: str, device: str) -> str:
    """The runs below may tie in every group, and so would pass with no gradient from RL."""
    rows, gradients = [Transcript([*range(1, 65)], [range(20, 30), range(50, 64)])], []
    for place in ({"device": device}, {"device": "cpu", "dtype": "float32"}):
        policy = Policy(
            SftSettings.model_validate({"trainer": "", "game": "", "model": model} | place)
        )
        loss = score(policy.network, rows).logprobs.sum()
        parts = torch.autograd.grad(loss, policy.parameters)
        gradients.append(torch.cat([part.flatten().cpu() for part in parts]))
    cosine = torch.cosine_similarity(gradients[0], gradients[1], dim=0).item()
    if not cosine > LEAST_COSINE:
        raise LonggameError(f"Its cosine with the CPU's is only {cosine:.3f}.")
    return f"its cosine with the CPU's is {cosine:.3f}"


def _train(recipe: Path | str, out: Path, changes: dict[str, Any], device: str) -> str:
    """It is stopped before its end, and resumed."""

    def stop(status: Status) -> None:
        if status.step >= 0.7 * status.steps:
            raise InterruptedError

    with suppress(InterruptedError):
        train(recipe, out, changes | {"device": device}, progress=stop)
    resumed = train(recipe, out, changes | {"device": device})
    if not 0 < resumed.resumed_from < resumed.steps:
        raise LonggameError("It did not resume from a checkpoint.")
    first, *_, last = map(load_file, sorted(out.glob("checkpoints/**/*.safetensors")))
    if all(first[name].equal(last[name]) for name in first):
        raise LonggameError("Its weights did not move.")
    if not all(each.isfinite().all() for each in last.values()):
        raise LonggameError("Its weights are not finite.")
    return f"{resumed.steps:,} steps, resumed from {resumed.resumed_from:,}"
