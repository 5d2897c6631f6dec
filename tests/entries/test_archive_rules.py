import json
import stat
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longgame.entries import EntryError
from longgame.loot_learning.formats.archive import read_archive
from support.entries import CONFIG, WEIGHTS, joined_weights, members, split_weights, zipped

GOOD = members()
BIAS = "policy_head.bias"
MIB = 2**20


def with_member(name, content=b"x"):
    return zipped(GOOD | {name: content})


def with_config(**changes):
    config = json.loads(GOOD[CONFIG]) | changes
    return with_member(CONFIG, json.dumps({k: v for k, v in config.items() if v is not ...}))


def with_params(**params):
    return with_config(training={"params": params})


def with_header(change, tail=b"", size=0):
    header, body = split_weights(GOOD[WEIGHTS])
    change(header)
    return with_member(WEIGHTS, joined_weights(header, body + tail, size))


def with_bias(**changes):
    return with_header(lambda header: header[BIAS].update(changes))


def with_value(name, value):
    header, body = split_weights(GOOD[WEIGHTS])
    at = header[name]["data_offsets"][0]
    body = body[:at] + struct.pack("<f", value) + body[at + 4 :]
    return with_member(WEIGHTS, joined_weights(header, body))


def as_link():
    link = zipfile.ZipInfo(CONFIG)
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped([(WEIGHTS, GOOD[WEIGHTS]), (link, GOOD[CONFIG])])


def declaring(size):
    data = bytearray(zipped(GOOD))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02", -200) + 24, size)
    return bytes(data)


def with_a_flipped_bit():
    data = bytearray(zipped(GOOD))
    data[100_000] ^= 1
    return bytes(data)


def nested(depth):
    return [nested(depth - 1)] if depth else 0


BROKEN = {
    "1 no zip": lambda: b"hello",
    "1 empty": lambda: b"",
    "1 cut short": lambda: zipped(GOOD)[:-30],
    "1 too large": lambda: bytes(64 * MIB) + zipped(GOOD),
    "1 bzip2": lambda: zipped(GOOD, zipfile.ZIP_BZIP2),
    "2 pickle": lambda: with_member("archive/data.pkl"),
    "3 many": lambda: zipped(GOOD | dict.fromkeys("abcdefg", b"")),
    "3 twice": lambda: zipped([*GOOD.items(), (CONFIG, b"{}")]),
    "4 folder": lambda: with_member("entry/", b""),
    "4 link": as_link,
    "5 parent": lambda: with_member(".."),
    "5 absolute": lambda: with_member("/config.json"),
    "5 drive": lambda: with_member("C:config.json"),
    "5 backslash": lambda: with_member("a\\b"),
    "6 extra": lambda: with_member("README"),
    "6 missing": lambda: zipped({WEIGHTS: GOOD[WEIGHTS]}),
    "7 ratio": lambda: zipped(GOOD | {WEIGHTS: bytes(MIB)}, zipfile.ZIP_DEFLATED),
    "8 declared": lambda: declaring(65 * MIB),
    "9 long config": lambda: with_member(CONFIG, GOOD[CONFIG].ljust(65_537)),
    "9 long weights": lambda: with_member(WEIGHTS, bytes(21_037_057)),
    "9 understated": lambda: declaring(1000),
    "9 crc": with_a_flipped_bit,
    "10 syntax": lambda: with_member(CONFIG, b"{"),
    "10 list": lambda: with_member(CONFIG, b"[]"),
    "10 bytes": lambda: with_member(CONFIG, b"\xff{}"),
    "10 nan": lambda: with_params(rate=float("nan")),
    "10 header": lambda: with_member(WEIGHTS, (8).to_bytes(8, "little") + b"not json"),
    "11 deep": lambda: with_config(training=nested(8)),
    "11 very deep": lambda: with_member(CONFIG, b"[" * 60_000),
    "11 metadata": lambda: with_header(lambda header: header.update(__metadata__=nested(8))),
    "12 string": lambda: with_params(note="é" * 257),
    "12 key": lambda: with_config(**{"k" * 257: 1}),
    "13 just shallow enough": lambda: with_config(training=nested(7)),
    "13 missing": lambda: with_config(training=...),
    "13 extra": lambda: with_config(n_heads=4),
    "13 ours": lambda: with_config(architecture="lg_features_v1"),
    "13 version": lambda: with_config(format_version=2),
    "13 size": lambda: with_config(hidden_dim=192),
    "13 float size": lambda: with_config(hidden_dim=128.0),
    "13 text size": lambda: with_config(hidden_dim="128"),
    "13 true size": lambda: with_config(num_trunk_blocks=True),
    "13 part": lambda: with_config(training={"notes": {}}),
    "13 key": lambda: with_params(**{"rate\n": 1}),
    "13 many keys": lambda: with_params(**{f"k{n}": n for n in range(129)}),
    "13 null": lambda: with_params(rate=None),
    "13 long text": lambda: with_params(note="x" * 65),
    "13 large": lambda: with_params(seed=10**12 + 1),
    "14 short": lambda: with_member(WEIGHTS, b"1234"),
    "14 long header": lambda: with_header(len, size=65_544),
    "14 past the end": lambda: with_member(WEIGHTS, GOOD[WEIGHTS][:500]),
    "15 like a zip": lambda: with_header(len, size=19_280),
    "15 like a pickle": lambda: with_member(WEIGHTS, joined_weights({}, b"", 640)),
    "16 no value head": lambda: with_header(lambda header: header.pop("value_head.bias")),
    "16 lstm in an mlp": lambda: with_member(WEIGHTS, members("dm_lstm_v1")[WEIGHTS]),
    "16 lstm without": lambda: with_config(architecture="dm_lstm_v1"),
    "17 dtype": lambda: with_bias(dtype="F16"),
    "17 shape": lambda: with_bias(shape=[57, 1]),
    "17 float shape": lambda: with_bias(shape=[57.0]),
    "17 scalar": lambda: with_header(lambda header: header["value_head.bias"].update(shape=[])),
    "17 no object": lambda: with_header(lambda header: header.update({BIAS: 3})),
    "18 span": lambda: with_bias(data_offsets=[0, 4]),
    "18 negative": lambda: with_bias(data_offsets=[-228, 0]),
    "18 outside": lambda: with_bias(data_offsets=[10**9, 10**9 + 228]),
    "19 overlap": lambda: with_bias(data_offsets=[0, 228]),
    "19 tail": lambda: with_header(len, tail=bytes(4)),
    "20 total": lambda: with_header(len, tail=bytes(20 * MIB - 4 * 141_399 + 4)),
    "21 nan": lambda: with_value(BIAS, np.nan),
    "21 infinity": lambda: with_value(BIAS, -np.inf),
    "22 copies": lambda: with_value("encoder.beast_encoder.sp2_emb.weight", 9),
}

ALLOWED = {
    "deflated and reversed": lambda: zipped([*GOOD.items()][::-1], zipfile.ZIP_DEFLATED),
    "floats for the fixed keys": lambda: with_config(format_version=3.0, obs_dim=463.0),
    "a repeated key": lambda: with_member(CONFIG, b'{"hidden_dim": 1,' + GOOD[CONFIG][1:]),
    "saved on Windows": lambda: with_member(
        CONFIG, b"\xef\xbb\xbf" + GOOD[CONFIG].replace(b"\n", b"\r\n")
    ),
    "a record at its limits": lambda: with_params(a=True, b="x" * 64, c=-(10**12)),
    "metadata": lambda: with_header(lambda header: header.update(__metadata__={"a": "b"})),
    "the longest header": lambda: with_header(len, size=65_536),
}


def test_every_rule_has_a_case():
    assert {int(case.split()[0]) for case in BROKEN} == set(range(1, 23))


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_rule_is_named(case):
    with pytest.raises(EntryError, match=f"^Rule {case.split()[0]}: "):
        read_archive(BROKEN[case]())


@pytest.mark.parametrize("case", ALLOWED)
def test_what_the_rules_allow_opens_as_the_same_network(case):
    opened, plain = read_archive(ALLOWED[case]()), read_archive(zipped(GOOD))
    assert opened.architecture == plain.architecture
    np.testing.assert_equal(opened.tensors, plain.tensors)


@settings(max_examples=400)
@given(st.lists(st.tuples(st.integers(-450, 80), st.integers(0, 255)), min_size=1, max_size=4))
def test_damage_to_the_zip_structure_is_refused_or_harmless(edits):
    data = bytearray(zipped(GOOD))
    for position, byte in edits:
        data[position] = byte
    try:
        opened = read_archive(bytes(data))
    except EntryError:
        return
    np.testing.assert_equal(opened.tensors, read_archive(zipped(GOOD)).tensors)


@pytest.mark.parametrize(
    ("folder", "extra", "cause"),
    [
        ("entry/", ["entry/"], "a folder was zipped."),
        ("entry\\", ["entry\\Thumbs.db"], "a folder was zipped and macOS or Windows added"),
        ("", ["__MACOSX/._config.json", ".DS_Store"], "It seems that macOS or Windows added"),
        ("", ["notes.txt"], "'notes.txt'"),
    ],
)
def test_an_archive_from_a_desktop_is_refused_with_the_cause_and_the_fix(folder, extra, cause):
    files = {folder + name: content for name, content in GOOD.items()} | dict.fromkeys(extra, b"")
    with pytest.raises(EntryError, match=r"python -m zipfile -c entry\.zip") as refusal:
        read_archive(zipped(files))
    assert cause in refusal.value.reason
