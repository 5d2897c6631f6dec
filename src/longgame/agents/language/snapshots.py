"""A LoRA network as it is now, frozen, while training goes on with the original."""

from copy import deepcopy
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from peft.utils.integrations import dequantize_module_weight
from torch import nn

from longgame.agents.language.packing import can_pack


class _Beside(nn.Module):
    def __init__(self, base: nn.Module, down: torch.Tensor, up: torch.Tensor) -> None:
        super().__init__()
        self.base, self.down, self.up = base, down, up

    def forward(self, inputs: torch.Tensor) -> Any:
        return self.base(inputs) + inputs @ self.down.T @ self.up.T


class _LaidOut(nn.Module):
    """In bfloat16 a CPU rearranges a matrix at every product, which is half of a token's time."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = torch.ops.mkldnn._reorder_linear_weight(layer.weight), layer.bias

    def forward(self, inputs: torch.Tensor) -> Any:
        inputs = inputs.to(self.weight.dtype)
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


def can_snapshot(network: Any) -> bool:
    """Whether it has one plain LoRA adapter, on linear layers only."""
    configs = list(getattr(network, "peft_config", {}).values())
    layers = [module for module in network.modules() if isinstance(module, LoraLayer)]
    return len(configs) == 1 and bool(layers) and all(map(_is_plain, layers))


@torch.no_grad()
def snapshot(network: Any, *, merge: bool | None = None) -> Any:
    """It shares all weights that training leaves alone.

    On a CPU the adapter is merged into full matrices, which is up to twice as fast. On a GPU, where
    memory is what is short, it stays beside them.
    """
    plain = network.get_base_model()
    merge = plain.device.type == "cpu" if merge is None else merge
    dtype = plain.get_input_embeddings().weight.dtype
    shared: dict[int, Any] = {id(each): each for each in (*plain.parameters(), *plain.buffers())}
    for layer in plain.modules():
        if isinstance(layer, LoraLayer):
            shared[id(layer)] = _frozen(layer, dtype, merge)
    frozen = deepcopy(plain, shared).eval()
    # A trainer's wrapper around `forward` would still call the original.
    vars(frozen).pop("forward", None)
    if merge and dtype == torch.bfloat16 and can_pack(frozen) and _can_lay_out():
        for name, layer in [*frozen.named_modules()]:
            if type(layer) is nn.Linear:
                frozen.set_submodule(name, _LaidOut(layer))
    return frozen


def _can_lay_out() -> bool:
    """These operators are PyTorch's own but not public, so a later version may lack them."""
    needed = ("_reorder_linear_weight", "_linear_pointwise", "_is_mkldnn_bf16_supported")
    has_all = all(hasattr(torch.ops.mkldnn, name) for name in needed)
    return has_all and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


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
