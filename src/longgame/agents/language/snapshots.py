"""A LoRA network as it is now, frozen, while training goes on with the original."""

from copy import deepcopy
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from peft.utils.integrations import dequantize_module_weight
from torch import nn

from longgame.agents.language import cpu


class _Beside(nn.Module):
    def __init__(self, base: nn.Module, down: torch.Tensor, up: torch.Tensor) -> None:
        super().__init__()
        self.base, self.down, self.up = base, down, up

    def forward(self, inputs: torch.Tensor) -> Any:
        return self.base(inputs) + inputs @ self.down.T @ self.up.T


def can_snapshot(network: Any) -> bool:
    """Whether it has one plain LoRA adapter, on linear layers only."""
    configs = list(getattr(network, "peft_config", {}).values())
    layers = [module for module in network.modules() if isinstance(module, LoraLayer)]
    return len(configs) == 1 and bool(layers) and all(map(_is_plain, layers))


@torch.no_grad()
def snapshot(network: Any) -> Any:
    """It shares all weights that training leaves alone.

    On a CPU the adapter is merged into full matrices, so 4 bits are unpacked once. On a GPU, where
    memory is what is short, it stays beside them.
    """
    plain = network.get_base_model()
    merge = cpu.serves(plain)
    dtype = plain.get_input_embeddings().weight.dtype
    shared: dict[int, Any] = {id(each): each for each in (*plain.parameters(), *plain.buffers())}
    for layer in plain.modules():
        if isinstance(layer, LoraLayer):
            shared[id(layer)] = _frozen(layer, dtype, merge)
    frozen = deepcopy(plain, shared).eval()
    # A trainer's wrapper around `forward` would still call the original.
    vars(frozen).pop("forward", None)
    return frozen


def _is_plain(layer: Any) -> bool:
    is_linear = isinstance(layer.get_base_layer(), nn.Linear)
    return is_linear and not layer.lora_variant and not any(layer.lora_bias.values())


def _frozen(layer: Any, dtype: torch.dtype, merge: bool) -> nn.Module:
    (name,), base = layer.lora_A, layer.get_base_layer()
    down, up = layer.lora_A[name].weight, layer.lora_B[name].weight * layer.scaling[name]
    if not merge:
        return _Beside(base, down.to(dtype, copy=True), up.to(dtype))
    weight = torch.addmm(dequantize_module_weight(base).float(), up.float(), down.float())
    merged = nn.Linear(base.in_features, base.out_features, bias=False, device="meta")
    merged.weight, merged.bias = nn.Parameter(weight.to(dtype), requires_grad=False), base.bias
    return merged
