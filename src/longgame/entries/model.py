"""A network's weights, apart from any file or framework."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.entries.architectures import Architecture

Tensors = Mapping[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Model:
    architecture: Architecture
    tensors: Tensors
    training: Mapping[str, Any] = field(default_factory=dict)
    """How the weights were made, in the form that `config.json` allows."""
