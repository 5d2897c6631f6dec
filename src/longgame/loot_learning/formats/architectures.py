"""The networks' names and sizes, and the tensors that each holds in a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longgame.core import LonggameError, UsageError
from longgame.core.errors import quote, unknown_name

OBS_SIZE, ACTIONS = 463, 57

MLP, LSTM, TRANSFORMER = "dm_mlp_v1", "dm_lstm_v1", "dm_transformer_v1"
FEATURE_VERSIONS = {"lg_features_v1": 1, "lg_features_v2": 2}
LEGAL = (MLP, LSTM, TRANSFORMER)

_WIDTHS = (128, 256, 512)
_DENSE_SIZES = {"embed_dim": _WIDTHS, "hidden_dim": _WIDTHS, "num_trunk_blocks": (1, 2, 3)}
_OUR_SIZES = {
    "embed_dim": (16, 32, 64, 128),
    "hidden_dim": (64, 96, 128, 192, 256, 384, 512, 1024),
    "num_trunk_blocks": (1, 2, 3, 4, 5, 6),
}
SIZES: Mapping[str, Mapping[str, Sequence[int]]] = {
    MLP: _DENSE_SIZES,
    LSTM: _DENSE_SIZES,
    TRANSFORMER: {
        "d_model": (128, 256),
        "n_layers": (2, 4),
        "n_heads": (4, 8),
        "ff_dim": (512, 1024),
    },
    **dict.fromkeys(FEATURE_VERSIONS, _OUR_SIZES),
}

SHARED_TABLES = {"type_emb": (6, 3), "sp1_emb": (17, 3), "sp2_emb": (70, 2), "sp3_emb": (19, 2)}
TABLE_HOLDERS = ("encoder", "encoder.item_encoder", "encoder.beast_encoder")
"""Each holds a copy of every shared table."""
ENCODED_SIZE = 615
TOKENS = 52

Shapes = dict[str, tuple[int, ...]]


class EntryError(LonggameError):
    """An archive or a checkpoint that is refused."""

    def __init__(self, reason: str, rule: int | None = None) -> None:
        super().__init__(reason if rule is None else f"Rule {rule}: {reason}")
        self.reason, self.rule = reason, rule


@dataclass(frozen=True)
class Architecture:
    name: str
    sizes: Mapping[str, int]

    @classmethod
    def read(cls, config: Mapping[str, object], names: Sequence[str] = (*SIZES,)) -> "Architecture":
        """From the key `architecture` and that architecture's size keys."""
        name = config.get("architecture")
        if not isinstance(name, str) or name not in names:
            raise EntryError(unknown_name("architecture", name, names))
        sizes = {}
        for key, allowed in SIZES[name].items():
            size = config.get(key)
            if type(size) is not int or size not in allowed:
                given = f"not {quote(size)}" if key in config else "and is missing"
                choices = ", ".join(map(str, allowed))
                raise EntryError(f"{key} of {name} must be one of the integers {choices}, {given}.")
            sizes[key] = size
        return cls(name, sizes)

    def to_json(self) -> dict[str, object]:
        return {"architecture": self.name, **self.sizes}

    def __str__(self) -> str:
        return f"{self.name} {'/'.join(map(str, self.sizes.values()))}"

    def shapes(self) -> Shapes:
        """Every tensor of a legal architecture."""
        if self.name == TRANSFORMER:
            return _transformer_shapes(*self.sizes.values())
        return _dense_shapes(self.name == LSTM, *self.sizes.values())


WIRED = Architecture(MLP, {"embed_dim": 512, "hidden_dim": 512, "num_trunk_blocks": 3})
"""The one size that holds a wired network."""


def _layers(prefix: str, layers: Shapes) -> Shapes:
    """A linear layer is given as (out, in), and a norm as (width,)."""
    return {
        f"{prefix}{name}.{part}": size
        for name, shape in layers.items()
        for part, size in (("weight", shape), ("bias", shape[:1]))
    }


def _dense_shapes(recurrent: bool, *sizes: int) -> Shapes:
    embed, hidden, blocks = sizes
    shapes: Shapes = {
        f"{holder}.{table}.weight": shape
        for holder in TABLE_HOLDERS
        for table, shape in SHARED_TABLES.items()
    }
    shapes["encoder.phase_emb.weight"] = (6, 4)
    shapes["encoder.item_encoder.item_id_emb.weight"] = (102, 3)
    shapes["encoder.item_encoder.slot_emb.weight"] = (9, 3)
    encoder: Shapes = {
        "item_encoder.item_proj": (12, 19),
        "beast_encoder.scalar_proj.0": (6, 3),
        "beast_encoder.scalar_proj.2": (6, 6),
        "beast_encoder.out_proj.0": (12, 16),
        "adv_proj.0": (13, 13),
        "adv_proj.1": (13,),
        "sim_proj.0": (10, 10),
        "sim_proj.2": (10,),
        "gate": (ENCODED_SIZE, 4),
        "proj": (embed, ENCODED_SIZE),
    }
    shapes |= _layers("encoder.", encoder)
    shapes |= _layers("input_trunk.", {"proj": (hidden, embed), "out_norm": (hidden,)})
    for block in range(blocks):
        layers: Shapes = {"norm": (hidden,), "fc1": (hidden, hidden), "fc2": (hidden, hidden)}
        shapes |= _layers(f"input_trunk.blocks.{block}.", layers)
    shapes |= _layers("", {"policy_head": (ACTIONS, hidden), "value_head": (1, hidden)})
    if recurrent:
        for source in ("ih", "hh"):
            shapes[f"lstm.weight_{source}_l0"] = (4 * hidden, hidden)
            shapes[f"lstm.bias_{source}_l0"] = (4 * hidden,)
        shapes["lstm_gate"] = (1,)
    return shapes


def _transformer_shapes(*sizes: int) -> Shapes:
    width, depth, _heads, inner = sizes
    shapes: Shapes = {
        "cls_token": (1, 1, width),
        "type_emb.weight": (7, width),
        "slot_emb.weight": (TOKENS, width),
    }
    for part, inputs in (("player", 12), ("stats", 7), ("item", 9), ("beast", 17)):
        shapes |= _layers("", {f"{part}_proj": (width, inputs)})
    for layer in range(depth):
        prefix = f"encoder.layers.{layer}."
        shapes[f"{prefix}self_attn.in_proj_weight"] = (3 * width, width)
        shapes[f"{prefix}self_attn.in_proj_bias"] = (3 * width,)
        shapes |= _layers(prefix, {"self_attn.out_proj": (width, width)})
        shapes |= _layers(prefix, {"linear1": (inner, width), "linear2": (width, inner)})
        shapes |= _layers(prefix, {"norm1": (width,), "norm2": (width,)})
    shapes |= _layers("", {"ln_out": (width,)})
    heads = ("global", 1, 11), ("bag", 2, 1), ("market", 2, 1), ("upgrade", 2, 6), ("value", 1, 1)
    for head, tokens, outputs in heads:
        shapes |= _layers(f"{head}_head.", {"0": (width, tokens * width), "2": (outputs, width)})
    return shapes


Tensors = Mapping[str, NDArray[np.float32]]


@dataclass(frozen=True)
class StoredModel:
    """A network's weights, apart from any file or framework."""

    architecture: Architecture
    tensors: Tensors
    training: Mapping[str, Any] = field(default_factory=dict)
    """How the weights were made, in the form that `config.json` allows."""


LAST_LAYER = ("policy_head.weight", "policy_head.bias")


def require_sharpenable(architecture: Architecture, factor: float) -> None:
    if factor != 1 and architecture.name not in (MLP, LSTM):
        raise UsageError(
            f"Only {MLP} and {LSTM} can be sharpened. For {architecture.name}, set sharpness=1."
        )


def sharpened(model: StoredModel, factor: float) -> StoredModel:
    """Scale the logits. Scoring always samples, so this is how an entry plays greedily."""
    require_sharpenable(model.architecture, factor)
    if factor == 1:
        return model
    scaled = {name: model.tensors[name] * np.float32(factor) for name in LAST_LAYER}
    return replace(model, tensors={**model.tensors, **scaled})
