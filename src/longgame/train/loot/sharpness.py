"""Scaling a legal network's logits. Scoring always samples, so this is how it plays greedily."""

from dataclasses import replace

import numpy as np

from longgame.core import UsageError
from longgame.entries.architectures import LSTM, MLP, Architecture
from longgame.entries.model import Model

LAST_LAYER = ("policy_head.weight", "policy_head.bias")


def require_sharpenable(architecture: Architecture, factor: float) -> None:
    if factor != 1 and architecture.name not in (MLP, LSTM):
        raise UsageError(
            f"Only {MLP} and {LSTM} can be sharpened. For {architecture.name}, set sharpness=1."
        )


def sharpened(model: Model, factor: float) -> Model:
    require_sharpenable(model.architecture, factor)
    if factor == 1:
        return model
    scaled = {name: model.tensors[name] * np.float32(factor) for name in LAST_LAYER}
    return replace(model, tensors={**model.tensors, **scaled})
