"""Checkpoints, as bytes: our own, and death-gym's."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from longgame.core.errors import quote
from longgame.loot_learning.formats.architectures import (
    LEGAL,
    LSTM,
    MLP,
    TRANSFORMER,
    Architecture,
    EntryError,
    StoredModel,
    Tensors,
)
from longgame.loot_learning.formats.archive import LENGTH_BYTES, check_names, check_values

FORMAT_VERSION = 1
OUR_KEY = "longgame"
MODEL_PREFIX = "model."

Arrays = Mapping[str, NDArray[Any]]


def write_checkpoint(model: StoredModel, extras: Arrays | None = None) -> bytes:
    """`extras` are what a trainer needs beside the weights."""
    description = {"format_version": FORMAT_VERSION, "training": model.training}
    description |= model.architecture.to_json()
    tensors = {MODEL_PREFIX + name: value for name, value in model.tensors.items()}
    # One key, since the library writes several in no fixed order.
    return safetensors.numpy.save({**tensors, **(extras or {})}, {OUR_KEY: json.dumps(description)})


def read_checkpoint(data: bytes) -> tuple[StoredModel, Arrays]:
    """The model, and every array that is no part of it."""
    try:
        arrays = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError):
        raise EntryError(
            "It is neither a ZIP archive nor a whole safetensors file of float32 weights."
        ) from None
    header_end = LENGTH_BYTES + int.from_bytes(data[:LENGTH_BYTES], "little")
    metadata = json.loads(data[LENGTH_BYTES:header_end]).get("__metadata__") or {}
    prefix = MODEL_PREFIX if any(name.startswith(MODEL_PREFIX) for name in arrays) else ""
    names = [name for name in arrays if name.startswith(prefix)]
    tensors = {name.removeprefix(prefix): arrays.pop(name) for name in sorted(names)}
    if OUR_KEY in metadata:
        model = _our_model(_json_object(metadata[OUR_KEY]), tensors)
    else:
        model = _foreign_model(metadata.get("arch", ""), tensors)
    _check_tensors(model)
    return model, arrays


def _json_object(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    return {}


def _our_model(description: dict[str, Any], tensors: Tensors) -> StoredModel:
    if (version := description.get("format_version")) != FORMAT_VERSION:
        raise EntryError(
            f"It has checkpoint format {quote(version)}, and this Longgame reads {FORMAT_VERSION}."
        )
    return StoredModel(Architecture.read(description), tensors, description.get("training", {}))


def _foreign_model(stated: str, tensors: Tensors) -> StoredModel:
    """Sizes are taken from the shapes, wherever those show them."""
    name = next((name for name in LEGAL if name in stated), None)
    config = _json_object(stated)
    try:
        if "cls_token" in tensors:
            inner, width = tensors["encoder.layers.0.linear1.weight"].shape
            depth = sum(name.endswith(".linear1.weight") for name in tensors)
            config |= {"d_model": width, "n_layers": depth, "ff_dim": inner}
            name = TRANSFORMER
        else:
            hidden, embed = tensors["input_trunk.proj.weight"].shape
            blocks = sum(name.endswith(".fc1.weight") for name in tensors)
            config |= {"embed_dim": embed, "hidden_dim": hidden, "num_trunk_blocks": blocks}
            name = name or (LSTM if np.any(tensors.get("lstm_gate", 0)) else MLP)
    except (KeyError, ValueError):
        raise EntryError("Its tensors are not those of a Loot Survivor network.") from None
    if name == MLP:
        # death-gym keeps an unused LSTM in an MLP's checkpoint.
        tensors = {key: value for key, value in tensors.items() if not key.startswith("lstm")}
    return StoredModel(Architecture.read(config | {"architecture": name}), tensors)


def _check_tensors(model: StoredModel) -> None:
    shapes = {}
    if model.architecture.name in LEGAL:
        check_names(model.tensors, model.architecture)
        shapes = model.architecture.shapes()
    for name, tensor in model.tensors.items():
        shape = shapes.get(name, tensor.shape)
        if tensor.dtype != np.float32 or tensor.shape != shape:
            raise EntryError(
                f"{quote(name)} must be float32 of shape {list(shape)}, "
                f"not {tensor.dtype} of shape {list(tensor.shape)}.",
                17,
            )
    check_values(model.tensors, model.architecture)
