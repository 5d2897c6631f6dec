"""Loading a Hugging Face model, or an adapter on its base."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from peft import PeftConfig, PeftModel
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    BitsAndBytesConfig,
    GenerationConfig,
)
from transformers.utils import logging
from transformers.utils.peft_utils import find_adapter_config_file

from longgame.agents.hardware import find_device, is_fast_at_bfloat16
from longgame.agents.language.settings import LocalSettings
from longgame.agents.language.snapshots import can_snapshot, snapshot
from longgame.core import UsageError
from longgame.core.files import expand_home

MAX_CAUSE_LENGTH = 300


@dataclass(eq=False)
class Weights:
    network: Any
    tokenizer: Any
    end_ids: list[int]
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def context(self) -> int | None:
        return getattr(self.network.config.get_text_config(), "max_position_embeddings", None)

    def save(self, folder: Path) -> None:
        self.network.generation_config = GenerationConfig(eos_token_id=self.end_ids)
        with _without_bars():
            self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def stamp_of(name: str) -> str:
    """A hub name, or a folder and its files' ages, so that a retrained model is another one."""
    folder = expand_home(name)
    if not folder.is_dir():
        if folder.exists() or name.startswith((".", "/", "~")):
            raise UsageError(f"Cannot load hf:{name}: that is not a folder.")
        return name
    files = sorted(file for file in folder.iterdir() if file.suffix in (".safetensors", ".bin"))
    return f"{folder.resolve()} {[file.stat().st_mtime_ns for file in files]}"


def load_weights(name: str, settings: LocalSettings) -> Weights:
    """No code that comes with a model is run."""
    device, dtype = settings.device, settings.dtype
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    is_fast = is_fast_at_bfloat16(find_device(device))
    if dtype == "auto":
        dtype = "bfloat16" if is_fast else "float32"
    with _loading(name):
        weights = _load(str(expand_home(name)), device, getattr(torch, dtype), settings)
        if find_adapter_config_file(str(expand_home(name))):
            network = PeftModel.from_pretrained(weights.network, str(expand_home(name)))
            weights.network = (snapshot(network) if can_snapshot(network) else network).eval()
    return weights


def load_merged(adapter: str, settings: LocalSettings) -> tuple[Weights, str, str | None]:
    """An adapter merged into the base that it was trained on, and that base's name and revision."""
    with _loading(adapter):
        base, revision = base_of(adapter)
        dtype = AutoConfig.from_pretrained(base, revision=revision).dtype or torch.float32
        weights = _load(adapter, "cpu", dtype, settings)
        plain = weights.network.dequantize() if settings.quantize == "nf4" else weights.network
        weights.network = PeftModel.from_pretrained(plain, adapter).merge_and_unload()
    return weights, base, commit_of(base, revision)


def base_of(name: str) -> tuple[str, str | None]:
    """An adapter's base model, with any revision. A whole model is its own."""
    if find_adapter_config_file(name) is None:
        return name, None
    config = PeftConfig.from_pretrained(name)
    return str(config.base_model_name_or_path), config.revision


def commit_of(name: str, revision: str | None) -> str | None:
    """Of a hub's model that has been loaded. A folder has none."""
    if expand_home(name).is_dir():
        return None
    found = try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(found).parent.name if isinstance(found, str) else None


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with _without_bars():
            yield
    except ModuleNotFoundError:
        raise
    except Exception as error:
        # The libraries raise many kinds of error for a wrong name or a damaged file.
        cause = " ".join(str(error).split())[:MAX_CAUSE_LENGTH]
        raise UsageError(f"Cannot load hf:{name}: {cause}") from error


@contextmanager
def _without_bars() -> Iterator[None]:
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            logging.enable_progress_bar()


def end_ids_of(network: Any, tokenizer: Any) -> list[int]:
    ends = network.generation_config.eos_token_id
    return sorted({*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None})


def keep_trainable(network: Any) -> None:
    """On a CPU, a 4-bit layer repacks itself in eval mode, and no gradient passes again."""
    for layer in network.modules():
        if hasattr(layer, "support_avx512bf16_for_cpu"):
            layer.support_avx512bf16_for_cpu = False


def _load(name: str, device: str, dtype: torch.dtype, settings: LocalSettings) -> Weights:
    """Of an adapter, its base."""
    base, revision = base_of(name)
    source: dict[str, Any] = {"revision": settings.revision or revision, "trust_remote_code": False}
    four_bits = {"quantization_config": _four_bits(dtype)} if settings.quantize == "nf4" else {}
    network: Any = AutoModelForCausalLM.from_pretrained(
        base, dtype=dtype, device_map=device, **source, **four_bits
    )
    keep_trainable(network)
    has_tokenizer = Path(name, "tokenizer_config.json").exists()
    tokenizer = AutoTokenizer.from_pretrained(name if has_tokenizer else base, **source)
    end_ids = end_ids_of(network, tokenizer)
    # A model's own sampling settings would otherwise apply, and the spec would not show them.
    network.generation_config = GenerationConfig()
    return Weights(network.eval(), tokenizer, end_ids)


def _four_bits(dtype: torch.dtype) -> Any:
    import bitsandbytes  # noqa: F401

    return BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
    )
