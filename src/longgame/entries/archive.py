"""Competition archives, as bytes. Nothing in one is ever run or unpickled."""

import io
import json
import stat
import zipfile

import safetensors.numpy

from longgame.entries.architectures import LEGAL, EntryError
from longgame.entries.json_rules import FIXED_KEYS, read_config, read_json
from longgame.entries.model import Model
from longgame.entries.tensor_rules import read_tensors
from longgame.entries.zip_rules import CONFIG, WEIGHTS, read_members

UNIX = 3


def read_archive(data: bytes) -> Model:
    """Apply all 22 rules."""
    members = read_members(data)
    architecture, training = read_config(read_json(CONFIG, members[CONFIG], "utf-8-sig"))
    return Model(architecture, read_tensors(members[WEIGHTS], architecture), training)


def write_archive(model: Model) -> bytes:
    """The same bytes on any machine: no clock, and no compressor whose output could change."""
    if model.architecture.name not in LEGAL:
        raise EntryError(
            f"{model.architecture.name} is not a legal entry. Distil it into one with: "
            "longgame train loot-distil --set teacher=entry:SOURCE --out DIR"
        )
    config = FIXED_KEYS | model.architecture.to_json() | {"training": model.training}
    members = {
        WEIGHTS: safetensors.numpy.save(dict(model.tensors)),
        CONFIG: json.dumps(config, indent=2, sort_keys=True).encode(),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = UNIX, (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, content)
    read_archive(buffer.getvalue())
    return buffer.getvalue()
