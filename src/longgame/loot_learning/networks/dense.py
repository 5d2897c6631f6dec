"""`dm_mlp_v1` and `dm_lstm_v1`. Attributes are named as the format names their tensors."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from longgame.loot_learning.formats.architectures import (
    ACTIONS,
    ENCODED_SIZE,
    Architecture,
    Tensors,
)
from longgame.loot_learning.networks.base import Inputs, Network, Outputs, linear
from longgame.loot_learning.networks.encoder import InputEncoder, row_of


class _Encoder(InputEncoder):
    def __init__(self, width: int, scale_inputs: bool) -> None:
        super().__init__(scale_inputs)
        self.gate, self.proj = linear(4, ENCODED_SIZE), linear(ENCODED_SIZE, width)

    def forward(self, obs: Tensor) -> Tensor:
        gates = row_of(self.gate(self.phase_emb.weight).sigmoid(), obs[:, 0])
        encoded: Tensor = self.proj(torch.cat(self.encode(obs), 1) * gates)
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

    def logit_biases(self) -> Tensor:
        return self.policy_head.bias

    def hidden_matrices(self) -> list[nn.Parameter]:
        weights = [*self.encoder.proj.parameters(), *self.input_trunk.parameters()]
        return [weight for weight in weights if weight.ndim == 2]

    def tensors(self) -> Tensors:
        named = {_name_in_file(name): value for name, value in super().tensors().items()}
        return self.encoder.for_a_file(named)

    def load_tensors(self, tensors: Tensors) -> None:
        stored = self.encoder.from_a_file(tensors)
        super().load_tensors({name: stored[_name_in_file(name)] for name in self.state_dict()})


def _name_in_file(name: str) -> str:
    return f"{name}_l0" if name.startswith("lstm.") else name
