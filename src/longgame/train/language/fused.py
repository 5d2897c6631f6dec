"""A LoRA layer as one operation, for a CPU, where moving tensors costs more than multiplying them.

PEFT scales the adapter's full-width product and then adds it, and autograd does as much again.
Here the narrow side is scaled, and the product is summed into place.
"""

from functools import partial
from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from peft.utils.integrations import dequantize_module_weight
from torch import Tensor, nn


def fuse(network: Any) -> None:
    """For plain adapters with no dropout, which are all that a recipe can ask for."""
    for layer in network.modules():
        if isinstance(layer, LoraLayer) and isinstance(layer.get_base_layer(), nn.Linear):
            base = layer.get_base_layer()
            vars(layer)["forward"] = partial(_forward, layer, dequantize_module_weight(base))


def _forward(layer: Any, weight: Tensor, inputs: Tensor) -> Any:
    (name,), bias = layer.lora_A, layer.get_base_layer().bias
    down, up = layer.lora_A[name].weight, layer.lora_B[name].weight * layer.scaling[name]
    rows, down, up = (each.to(weight.dtype) for each in (inputs.flatten(0, -2), down, up))
    outputs = _Product.apply(rows, weight, bias, down, up)  # type: ignore[no-untyped-call]
    return outputs.unflatten(0, inputs.shape[:-1])


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, rows: Tensor, weight: Tensor, bias: Tensor | None, down: Tensor, up: Tensor
    ) -> Tensor:
        narrow = rows @ down.T
        context.save_for_backward(rows, weight, down, up, narrow)
        return nn.functional.linear(rows, weight, bias).addmm_(narrow, up.T)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (wide,), (rows, weight, down, up, narrow) = gradients, context.saved_tensors
        through = wide @ up
        of_rows = (wide @ weight).addmm_(through, down) if context.needs_input_grad[0] else None
        return of_rows, None, None, through.T @ rows, (narrow.T @ wide).T
