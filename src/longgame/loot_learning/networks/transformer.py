"""`dm_transformer_v1`."""

import torch
from torch import Tensor, nn

from longgame.loot_learning.formats.architectures import TOKENS, Architecture
from longgame.loot_learning.networks.base import Inputs, Network, Outputs

PHASES = 6
SUMMARY, STATS, BAG, MARKET = 0, 2, slice(11, 26), slice(27, 52)
KINDS = [0, 1, 2, *[3] * 8, *[4] * 15, 5, *[6] * 25]
FAINT_POSITION = 0.1


def _head(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, outputs))


class TransformerNetwork(Network):
    kinds: Tensor
    position_weights: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width, depth, heads, inner = architecture.sizes.values()
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.player_proj, self.stats_proj = nn.Linear(12, width), nn.Linear(7, width)
        self.item_proj, self.beast_proj = nn.Linear(9, width), nn.Linear(17, width)
        self.type_emb, self.slot_emb = nn.Embedding(7, width), nn.Embedding(TOKENS, width)
        layer = nn.TransformerEncoderLayer(
            width, heads, inner, dropout=0, activation="gelu", batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, depth, enable_nested_tensor=False)
        self.ln_out = nn.LayerNorm(width)
        self.global_head, self.value_head = _head(width, width, 11), _head(width, width, 1)
        self.bag_head, self.market_head = _head(2 * width, width, 1), _head(2 * width, width, 1)
        self.upgrade_head = _head(2 * width, width, 6)

        weights = torch.ones(TOKENS, 1)
        weights[BAG] = weights[MARKET] = FAINT_POSITION
        self.register_buffer("position_weights", weights, persistent=False)
        self.register_buffer("kinds", torch.tensor(KINDS), persistent=False)

    def forward(self, inputs: Inputs, memory: Tensor) -> Outputs:
        tokens = self.ln_out(self.encoder(self._tokens(inputs.values[0])))
        summary = tokens[:, SUMMARY]
        beside = torch.cat([summary[:, None].expand_as(tokens), tokens], 2)
        logits = [
            self.global_head(summary),
            self.bag_head(beside[:, BAG])[..., 0],
            self.market_head(beside[:, MARKET])[..., 0],
            self.upgrade_head(beside[:, STATS]),
        ]
        return Outputs(torch.cat(logits, 1), self.value_head(summary)[:, 0], memory)

    def logit_biases(self) -> Tensor:
        return self.get_parameter("global_head.2.bias")

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [weight for weight in self.encoder.parameters() if weight.ndim == 2]

    def _tokens(self, obs: Tensor) -> Tensor:
        phase = nn.functional.one_hot(obs[:, 0].clamp(0, PHASES - 1).long(), PHASES)
        items = self.item_proj(obs[:, 14:446].reshape(-1, 48, 9))
        contents = [
            self.cls_token.expand(len(obs), 1, -1),
            self.player_proj(torch.cat([obs[:, 1:7], phase], 1))[:, None],
            self.stats_proj(obs[:, 7:14])[:, None],
            items[:, :23],
            self.beast_proj(obs[:, 446:])[:, None],
            items[:, 23:],
        ]
        places: Tensor = self.type_emb(self.kinds) + self.position_weights * self.slot_emb.weight
        return torch.cat(contents, 1) + places
