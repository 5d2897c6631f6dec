"""A small ReLU network on fixed features, which a file holds as an ordinary `dm_mlp_v1`.

The MLP's first layer is wired by hand to work the features out, and the rest is learned. Training
and play run the small network, which takes a twentieth of the MLP's products.
"""

from longgame.loot_learning.networks.wired.network import WiredNetwork, looks_wired

__all__ = ["WiredNetwork", "looks_wired"]
