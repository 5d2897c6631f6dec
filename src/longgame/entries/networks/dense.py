"""`dm_mlp_v1` and `dm_lstm_v1`. Attributes are named as the format names their tensors."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot, silu

from longgame.entries.architectures import (
    ACTIONS,
    ENCODED_SIZE,
    SHARED_TABLES,
    TABLE_HOLDERS,
    Architecture,
)
from longgame.entries.model import Tensors
from longgame.entries.networks.base import Inputs, Network, Outputs, linear
from longgame.entries.networks.item_sums import WIDTH, item_sums

PHASES = 6
ADVENTURER, BEAST_NUMBERS, FORECAST = slice(1, 14), slice(446, 449), slice(453, 463)
FIRST_BEAST_INDEX = 449

# Most games keep some inputs within a few percent of their range: XP is given over 32,767. These
# bring them to about 1. They are powers of two, so they fold into the weights exactly.
ADVENTURER_SCALES = (8, 4, 64, 8, 8, 8, 4, 4, 4, 4, 4, 4, 2)
FORECAST_SCALES = (0.25, 0.25, 0.5, 2, 2, 1, 1, 1, 1, 1)
RARELY_USEFUL = 0.05
"""Shrinks the first weights of tables whose random rows would drown an item's rank."""


def _row(table: nn.Embedding, values: Tensor) -> Tensor:
    """A lookup as a product, whose gradient is far quicker to take."""
    rows = table.num_embeddings
    return one_hot(values.clamp(0, rows - 1).long(), rows).float() @ table.weight


class _ScaledLinear(nn.Linear):
    scales: Tensor

    def __init__(self, scales: Sequence[float], enabled: bool) -> None:
        super().__init__(len(scales), len(scales))
        self.load_state_dict(linear(len(scales), len(scales)).state_dict())
        used = torch.tensor(scales) if enabled else torch.ones(len(scales))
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
        rows = [_row(table, obs[:, at]) for at, table in enumerate(shared, FIRST_BEAST_INDEX)]
        beast: Tensor = self.out_proj(
            torch.cat([self.scalar_proj(obs[:, BEAST_NUMBERS]), *rows], 1)
        )
        return beast


class _Encoder(nn.Module):
    def __init__(self, width: int, scale_inputs: bool) -> None:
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
        self.gate, self.proj = linear(4, ENCODED_SIZE), linear(ENCODED_SIZE, width)
        if scale_inputs:
            for table in (self.item_encoder.item_id_emb, *self.shared[1:]):
                table.weight.data *= RARELY_USEFUL

    def forward(self, obs: Tensor) -> Tensor:
        phase = one_hot(obs[:, 0].clamp(0, PHASES - 1).long(), PHASES).float()
        gates = phase @ self.gate(self.phase_emb.weight).sigmoid()
        # These narrow layers gain nothing from half precision, and their inputs need every digit.
        with torch.autocast(obs.device.type, enabled=False):
            parts = [
                phase @ self.phase_emb.weight,
                self.adv_proj(obs[:, ADVENTURER]),
                silu(self.item_encoder(obs, self.shared).to(gates.dtype)),
                self.beast_encoder(obs, self.shared),
                self.sim_proj(obs[:, FORECAST]),
            ]
        encoded: Tensor = self.proj(torch.cat([part.to(gates.dtype) for part in parts], 1) * gates)
        return encoded


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.fc1, self.fc2 = linear(width, width), linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        change: Tensor = self.fc2(silu(self.fc1(self.norm(hidden))))
        return hidden + change


class _Trunk(nn.Module):
    def __init__(self, inputs: int, width: int, blocks: int) -> None:
        super().__init__()
        self.proj = linear(inputs, width)
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(blocks)))
        self.out_norm = nn.LayerNorm(width)

    def forward(self, encoded: Tensor) -> Tensor:
        hidden: Tensor = self.out_norm(self.blocks(silu(self.proj(encoded))))
        return hidden


class DenseNetwork(Network):
    def __init__(self, architecture: Architecture, recurrent: bool, scale_inputs: bool) -> None:
        super().__init__(architecture)
        embed, hidden, blocks = architecture.sizes.values()
        self.encoder = _Encoder(embed, scale_inputs)
        self.input_trunk = _Trunk(embed, hidden, blocks)
        self.policy_head, self.value_head = linear(hidden, ACTIONS, 0.01), linear(hidden, 1, 1)
        if recurrent:
            self.memory_size = 2 * hidden
            self.lstm = nn.LSTMCell(hidden, hidden)
            self.lstm_gate = nn.Parameter(torch.zeros(1))

    def forward(self, inputs: Inputs, memory: Tensor) -> Outputs:
        hidden = self.input_trunk(self.encoder(inputs.values[0]))
        if self.memory_size:
            # As in the public trainer, no gradient passes from the LSTM into the trunk.
            output, cell = self.lstm(hidden.detach(), memory.chunk(2, 1))
            hidden, memory = hidden + self.lstm_gate * output, torch.cat([output, cell], 1).float()
        return Outputs(self.policy_head(hidden), self.value_head(hidden)[:, 0], memory)

    def hidden_matrices(self) -> list[nn.Parameter]:
        weights = [*self.encoder.proj.parameters(), *self.input_trunk.parameters()]
        return [weight for weight in weights if weight.ndim == 2]

    def tensors(self) -> Tensors:
        tensors = {_name_in_file(name): value for name, value in super().tensors().items()}
        for name, scales in self._scaled_weights():
            tensors[name] *= scales.cpu().numpy()
        for table in SHARED_TABLES:
            for holder in TABLE_HOLDERS:
                tensors[f"{holder}.{table}.weight"] = tensors[f"encoder.{table}.weight"].copy()
        return tensors

    def load_tensors(self, tensors: Tensors) -> None:
        own = {name: tensors[_name_in_file(name)] for name in self.state_dict()}
        for name, scales in self._scaled_weights():
            own[name] = own[name] / scales.cpu().numpy()
        super().load_tensors(own)

    def _scaled_weights(self) -> Iterator[tuple[str, Tensor]]:
        for name, layer in self.named_modules():
            if isinstance(layer, _ScaledLinear):
                yield f"{name}.weight", layer.scales


def _name_in_file(name: str) -> str:
    return f"{name}_l0" if name.startswith("lstm.") else name
