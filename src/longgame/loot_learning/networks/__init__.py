"""The networks, in PyTorch."""

import numpy as np
import torch

from longgame.loot_learning.formats.architectures import (
    FEATURE_VERSIONS,
    LSTM,
    TRANSFORMER,
    Architecture,
    StoredModel,
)
from longgame.loot_learning.networks.base import Inputs, Network, Outputs
from longgame.loot_learning.networks.compact import CompactNetwork
from longgame.loot_learning.networks.dense import DenseNetwork
from longgame.loot_learning.networks.tied import TiedNetwork, can_be_tied
from longgame.loot_learning.networks.transformer import TransformerNetwork
from longgame.loot_learning.networks.wired import WiredNetwork, looks_wired

__all__ = ["Inputs", "Network", "Outputs", "load_network", "new_network"]


def new_network(
    architecture: Architecture,
    seed: int,
    *,
    scale_inputs: bool = False,
    tie_market: bool = False,
    wired: bool = False,
) -> Network:
    """An untrained network. PyTorch's own random numbers are left as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if wired:
            return WiredNetwork()
        if architecture.name in FEATURE_VERSIONS:
            return CompactNetwork(architecture)
        if architecture.name == TRANSFORMER:
            return TransformerNetwork(architecture)
        if tie_market and can_be_tied(architecture):
            return TiedNetwork(architecture, scale_inputs)
        return DenseNetwork(architecture, architecture.name == LSTM, scale_inputs)


def load_network(
    model: StoredModel, *, scale_inputs: bool = False, tie_market: bool = True
) -> Network:
    """An MLP whose weights are exactly tied or wired is kept so, which takes far less work."""
    for wired, tied in ((looks_wired(model), tie_market), (False, False)):
        network = new_network(
            model.architecture, 0, scale_inputs=scale_inputs, tie_market=tied, wired=wired
        )
        network.load_tensors(model.tensors)
        if not isinstance(network, TiedNetwork | WiredNetwork) or _holds(network, model):
            break
    return network


def _holds(network: Network, model: StoredModel) -> bool:
    with np.errstate(all="ignore"):
        kept = network.tensors()
    return all(np.array_equal(kept[name], tensor) for name, tensor in model.tensors.items())
