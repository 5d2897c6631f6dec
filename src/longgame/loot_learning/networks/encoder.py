"""The narrow first layers of the MLP and the LSTM, named as the format names their tensors."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import one_hot, silu

from longgame.loot_learning.formats.architectures import SHARED_TABLES, TABLE_HOLDERS, Tensors
from longgame.loot_learning.networks.base import linear
from longgame.loot_learning.networks.item_sums import WIDTH, item_sums

PHASES = 6
ADVENTURER, BEAST_NUMBERS, FORECAST = slice(1, 14), slice(446, 449), slice(453, 463)
FIRST_BEAST_INDEX = 449

# Most games keep some inputs within a few percent of their range: XP is given over 32,767. These
# bring them to about 1. They are powers of two, so they fold into the weights exactly.
ADVENTURER_SCALES = (8, 4, 64, 8, 8, 8, 4, 4, 4, 4, 4, 4, 2)
FORECAST_SCALES = (0.25, 0.25, 0.5, 2, 2, 1, 1, 1, 1, 1)
RARELY_USEFUL = 0.05
"""Shrinks the first weights of tables whose random rows would drown an item's rank."""


def row_of(table: Tensor, values: Tensor) -> Tensor:
    """A lookup as a product, whose gradient is far quicker to take."""
    rows = len(table)
    return one_hot(values.clamp(0, rows - 1).long(), rows).float() @ table


class _ScaledLinear(nn.Linear):
    scales: Tensor

    def __init__(self, scales: Sequence[float], enabled: bool) -> None:
        super().__init__(len(scales), len(scales))
        self.load_state_dict(linear(len(scales), len(scales)).state_dict())
        used = torch.tensor(scales).float() if enabled else torch.ones(len(scales))
        self.register_buffer("scales", used, persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input * self.scales)


class _ItemEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.item_id_emb, self.slot_emb = nn.Embedding(102, 3), nn.Embedding(9, 3)
        self.item_proj = linear(19, WIDTH)

    def forward(self, obs: Tensor, shared: Sequence[nn.Embedding]) -> Tensor:
        kind, *specials = (table.weight for table in shared)
        number = kind.new_ones(1, 1)
        tables = self.item_id_emb.weight, number, kind, self.slot_emb.weight, *specials
        fields = torch.block_diag(*tables, number, number)  # type: ignore[no-untyped-call]
        rows = fields @ self.item_proj.weight.T
        # Every item takes exactly one row of the first table, which can so carry the bias.
        ids, others = rows.tensor_split([self.item_id_emb.num_embeddings])
        return item_sums(obs, torch.cat([ids + self.item_proj.bias, others]))


class _BeastEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scalar_proj = nn.Sequential(linear(3, 6), nn.SiLU(), linear(6, 6))
        self.out_proj = nn.Sequential(linear(16, 12), nn.SiLU())

    def forward(self, obs: Tensor, shared: Sequence[nn.Embedding]) -> Tensor:
        rows = [
            row_of(table.weight, obs[:, at]) for at, table in enumerate(shared, FIRST_BEAST_INDEX)
        ]
        beast: Tensor = self.out_proj(
            torch.cat([self.scalar_proj(obs[:, BEAST_NUMBERS]), *rows], 1)
        )
        return beast


class InputEncoder(nn.Module):
    def __init__(self, scale_inputs: bool) -> None:
        super().__init__()
        self.phase_emb = nn.Embedding(PHASES, 4)
        self.shared = [nn.Embedding(*shape) for shape in SHARED_TABLES.values()]
        for name, table in zip(SHARED_TABLES, self.shared, strict=True):
            self.add_module(name, table)
        self.item_encoder, self.beast_encoder = _ItemEncoder(), _BeastEncoder()
        self.adv_proj = nn.Sequential(
            _ScaledLinear(ADVENTURER_SCALES, scale_inputs), nn.LayerNorm(13)
        )
        self.sim_proj = nn.Sequential(
            _ScaledLinear(FORECAST_SCALES, scale_inputs), nn.SiLU(), nn.LayerNorm(10)
        )
        if scale_inputs:
            for table in (self.item_encoder.item_id_emb, *self.shared[1:]):
                table.weight.data *= RARELY_USEFUL

    def encode(self, obs: Tensor) -> list[Tensor]:
        """The phase, the adventurer, the items, the beast and the forecast: 615 values."""
        device = obs.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else obs.dtype
        # These layers gain nothing from half precision, and their inputs need every digit.
        with torch.autocast(device, enabled=False):
            parts = [
                row_of(self.phase_emb.weight, obs[:, 0]),
                self.adv_proj(obs[:, ADVENTURER]),
                silu(self.item_encoder(obs, self.shared).to(dtype)),
                self.beast_encoder(obs, self.shared),
                self.sim_proj(obs[:, FORECAST]),
            ]
        return [part.to(dtype) for part in parts]

    def for_a_file(self, tensors: Tensors) -> Tensors:
        """A network's tensors, with the scales folded in and the shared tables copied."""
        stored = {**tensors, **{name: tensors[name] * by for name, by in self._scales()}}
        for table in SHARED_TABLES:
            for holder in TABLE_HOLDERS:
                stored[f"{holder}.{table}.weight"] = tensors[f"encoder.{table}.weight"].copy()
        return stored

    def from_a_file(self, tensors: Tensors) -> Tensors:
        return {**tensors, **{name: tensors[name] / by for name, by in self._scales()}}

    def _scales(self) -> Iterator[tuple[str, NDArray[np.float32]]]:
        for name, layer in self.named_modules(prefix="encoder"):
            if isinstance(layer, _ScaledLinear):
                yield f"{name}.weight", layer.scales.cpu().numpy()
