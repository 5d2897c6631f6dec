"""The base model with the adapter that is learning, and adapters as files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from longgame.agents.language import adapters
from longgame.agents.language.snapshots import snapshot
from longgame.agents.language.weights import Weights, commit_of, load_weights
from longgame.core import UsageError
from longgame.core.files import expand_home, write_atomically
from longgame.core.seeds import derive_seed
from longgame.train.language.settings import SftSettings

Adapter = Mapping[str, torch.Tensor]
CONFIG = "adapter_config.json"


class Policy:
    def __init__(self, settings: SftSettings, revision: str | None = None) -> None:
        self._settings, lora = settings, settings.lora
        player = settings.player(device=settings.device, dtype=settings.dtype, revision=revision)
        if Path(settings.model, CONFIG).exists():
            raise UsageError(
                f"{settings.model} is an adapter. Name its base, and give it as start."
            )
        self.base = load_weights(settings.model, player)
        self.revision = commit_of(settings.model, revision)
        config = LoraConfig(
            r=lora.rank, lora_alpha=lora.alpha, target_modules="all-linear", task_type="CAUSAL_LM"
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(derive_seed(settings.seed, "adapter"))
            self.network = get_peft_model(self.base.network, config).train()
        module: Any
        for module in self.network.modules():
            # Autocast makes these copies of every input needless.
            if hasattr(module, "cast_input_dtype_enabled"):
                module.cast_input_dtype_enabled = False
        self.parameters = [each for each in self.network.parameters() if each.requires_grad]

    def adapter(self) -> Adapter:
        weights = get_peft_model_state_dict(self.network, save_embedding_layers=False)
        return {name: weight.detach().to("cpu", copy=True) for name, weight in weights.items()}

    def take(self, adapter: Adapter) -> None:
        set_peft_model_state_dict(self.network, dict(adapter))

    def frozen(self) -> Weights:
        return Weights(snapshot(self.network), self.base.tokenizer, self.base.end_ids)

    def read(self, name: str, seat: str) -> Adapter:
        """The adapter that a run or a checkpoint has for a seat."""
        folder, own = expand_home(adapters.folder_for(name, seat)), self.adapter()
        try:
            config = json.loads((folder / CONFIG).read_bytes())
            weights, alpha = load_file(folder / adapters.WEIGHTS), config["lora_alpha"]
        except (OSError, ValueError, TypeError, KeyError, SafetensorError):
            raise UsageError(f"Cannot start from {name}: it holds no whole adapter.") from None
        shapes = [{key: each.shape for key, each in found.items()} for found in (weights, own)]
        if shapes[0] != shapes[1] or alpha != self._settings.lora.alpha:
            raise UsageError(
                f"Cannot start from {name}: it has model={config.get('base_model_name_or_path')}, "
                f"lora.rank={config.get('r')} and lora.alpha={alpha}."
            )
        return {key: weight.float() for key, weight in weights.items()}

    def write(self, adapter: Adapter, folder: Path) -> None:
        """In PEFT's format, as float16, with the settings by which `hf:` is to play it."""
        config = self.network.peft_config["default"].to_dict() | {
            "inference_mode": True,
            "revision": self.revision,
        }
        if expand_home(self._settings.model).is_dir():
            config["base_model_name_or_path"] = str(expand_home(self._settings.model).resolve())
        halves = {name: weight.half() for name, weight in adapter.items()}
        write_atomically(folder / adapters.WEIGHTS, save(halves, {"format": "pt"}))
        write_atomically(folder / CONFIG, json.dumps(config, indent=2, default=sorted).encode())
        adapters.store_settings(folder, self._settings.player().model_dump(exclude_defaults=True))
