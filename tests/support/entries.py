"""Small models and archives, whole or broken."""

import io
import json
import warnings
import zipfile
from functools import cache

import numpy as np

from longgame.games.loot_survivor import Batch
from longgame.games.loot_survivor.players import Reference, Uniform
from longgame.loot_learning.formats.architectures import SIZES, Architecture, StoredModel
from longgame.loot_learning.formats.archive import write_archive
from longgame.loot_learning.networks import new_network

WEIGHTS, CONFIG = "model.safetensors", "config.json"


@cache
def small_model(name="dm_mlp_v1"):
    """The smallest of an architecture, with noise so that every weight matters."""
    architecture = Architecture(name, {key: sizes[0] for key, sizes in SIZES[name].items()})
    network, noise = new_network(architecture, 1), np.random.default_rng(1)
    for weight in network.parameters():
        weight.data += weight.new_tensor(noise.normal(0, 0.05, weight.shape))
    return StoredModel(architecture, network.tensors())


def members(name="dm_mlp_v1"):
    with zipfile.ZipFile(io.BytesIO(write_archive(small_model(name)))) as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def zipped(pairs, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with warnings.catch_warnings(), zipfile.ZipFile(buffer, "w", compression) as archive:
        warnings.filterwarnings("ignore", "Duplicate name")
        for name, content in pairs.items() if isinstance(pairs, dict) else pairs:
            archive.writestr(name, content)
    return buffer.getvalue()


def split_weights(data):
    end = 8 + int.from_bytes(data[:8], "little")
    return json.loads(data[8:end]), data[end:]


def joined_weights(header, body, size=0):
    text = json.dumps(header).encode().ljust(size)
    return len(text).to_bytes(8, "little") + text + body


@cache
def varied_worlds():
    """Games of every age, with some random moves to open every menu."""
    seeds = np.arange(512, dtype=np.uint64)
    batch, rng = Batch(seeds, autoreset=True), np.random.default_rng(0)
    for step in range(300):
        chosen = [agent.choose(batch.obs, batch.mask, seeds) for agent in (Uniform(), Reference())]
        batch.step(np.where(rng.random(512) < (0.5 if step > 295 else 0.01), *chosen))
    return batch
