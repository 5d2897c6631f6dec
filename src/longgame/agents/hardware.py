"""Which device a network runs on, and in what precision."""

import torch

from longgame.core import UsageError


def find_device(name: str) -> torch.device:
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UsageError(
            f"There is no device {name}: PyTorch sees {torch.cuda.device_count()} GPUs."
        )
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise UsageError("There is no device mps on this machine.")
    return device


def is_fast_at_bfloat16(device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is emulated, and many times slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
