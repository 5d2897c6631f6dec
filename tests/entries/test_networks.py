import itertools
import math

import numpy as np
import pytest
import torch

from longgame.loot_learning.agent import sample
from longgame.loot_learning.formats.architectures import LEGAL, SIZES, Architecture, StoredModel
from longgame.loot_learning.formats.archive import read_archive, write_archive
from longgame.loot_learning.networks import load_network, new_network
from longgame.loot_learning.networks.base import masked
from longgame.loot_learning.networks.dense import DenseNetwork
from longgame.loot_learning.networks.item_sums import item_sums, plain_item_sums
from longgame.loot_learning.networks.tied import TiedNetwork
from support.entries import small_model, varied_worlds
from support.recordings import ABSENT, RECORDINGS

SAMPLES = RECORDINGS / "submissions"
EVERY_LEGAL = [
    Architecture(name, dict(zip(SIZES[name], sizes, strict=True)))
    for name in LEGAL
    for sizes in itertools.product(*SIZES[name].values())
]


@pytest.mark.skipif(not SAMPLES.exists(), reason=ABSENT)
@pytest.mark.parametrize("scale_inputs", [False, True])
@pytest.mark.parametrize("name", LEGAL)
@torch.inference_mode()
def test_a_sample_archive_gives_its_expected_outputs(name, scale_inputs):
    model = read_archive((SAMPLES / f"{name}.zip").read_bytes())
    network, expected = (
        load_network(model, scale_inputs=scale_inputs),
        np.load(SAMPLES / f"{name}.npz"),
    )
    memory, found = torch.zeros(4, network.memory_size), []
    for obs, mask, reset in zip(expected["obs"], expected["mask"], expected["reset"], strict=True):
        inputs = network.prepare(obs, mask.astype(bool))
        logits, value, memory = network(inputs, memory * torch.tensor(reset == 0)[:, None])
        found.append((logits, masked(logits, inputs.mask).softmax(1), value))
    for key, values in zip(("logits", "probs", "value"), zip(*found, strict=True), strict=True):
        np.testing.assert_allclose(torch.stack(values), expected[key], atol=5e-5, rtol=0)
    if network.memory_size:
        np.testing.assert_allclose(memory, np.hstack([expected["h"], expected["c"]]), atol=5e-5)


@pytest.mark.parametrize("architecture", EVERY_LEGAL, ids=str)
def test_every_legal_size_packs_and_plays(architecture, monkeypatch):
    monkeypatch.setattr(torch.nn.init, "orthogonal_", lambda weight, gain: weight)
    network, batch = new_network(architecture, 0), varied_worlds()
    assert (
        read_archive(write_archive(StoredModel(architecture, network.tensors()))).architecture
        == architecture
    )
    inputs = network.prepare(batch.obs[:2], batch.mask[:2])
    assert network(inputs, torch.zeros(2, network.memory_size)).logits.shape == (2, 57)


def test_sizes_agree_with_the_published_counts():
    floats = {str(a): sum(map(math.prod, a.shapes().values())) for a in EVERY_LEGAL}
    assert len(floats) == 70
    assert floats["dm_mlp_v1 512/512/3"] == 2_192_855
    assert floats["dm_lstm_v1 256/256/1"] == 902_360
    assert floats["dm_transformer_v1 256/4/8/1024"] == 3_718_164


@pytest.mark.parametrize("name", SIZES)
def test_input_scales_fold_into_the_weights_exactly(name):
    model = small_model(name)
    np.testing.assert_equal(load_network(model, scale_inputs=True).tensors(), model.tensors)


def test_the_compiled_item_layer_and_its_gradient_match_plain_pytorch():
    noise = torch.Generator().manual_seed(0)
    obs = torch.tensor(varied_worlds().obs[:64])
    obs[:8] += 60 * torch.randn(8, 463, generator=noise)
    rows = torch.randn(226, 12, generator=noise, requires_grad=True)
    weights = torch.randn(64, 576, generator=noise)
    ours, plain = item_sums(obs, rows), plain_item_sums(obs, rows)
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-5)
    gradients = [torch.autograd.grad((sums * weights).sum(), rows) for sums in (ours, plain)]
    torch.testing.assert_close(*gradients, atol=1e-2, rtol=1e-4)


def test_sampling_follows_the_softmax_and_never_takes_an_illegal_action():
    logits = np.full((40_000, 57), -1e8, np.float32)
    logits[:, [3, 20, 56]] = np.log([0.1, 0.6, 0.3]) + 500
    actions = sample(logits, np.arange(40_000, dtype=np.uint64))
    assert set(actions) == {3, 20, 56}
    assert np.bincount(actions)[[3, 20, 56]] / 40_000 == pytest.approx([0.1, 0.6, 0.3], abs=0.01)


@pytest.mark.parametrize(("width", "blocks"), [(128, 1), (256, 3), (512, 2)])
@torch.no_grad()
def test_a_tied_network_is_an_ordinary_mlp_and_comes_back_tied(width, blocks):
    sizes = {"embed_dim": width, "hidden_dim": width, "num_trunk_blocks": blocks}
    architecture, noise = Architecture("dm_mlp_v1", sizes), torch.Generator().manual_seed(0)
    tied, batch = new_network(architecture, 0, scale_inputs=True, tie_market=True), varied_worlds()
    for weight in tied.parameters():
        weight += 0.05 * torch.randn(weight.shape, generator=noise)
    model = read_archive(write_archive(StoredModel(architecture, tied.tensors())))
    plain, again = load_network(model, tie_market=False), load_network(model, scale_inputs=True)
    assert (type(plain), type(again)) == (DenseNetwork, TiedNetwork)
    inputs = tied.prepare(batch.obs, batch.mask), torch.zeros(512, 0)
    torch.testing.assert_close(plain(*inputs), tied(*inputs), atol=5e-5, rtol=0)
    with torch.inference_mode():
        torch.testing.assert_close(plain(*inputs), tied(*inputs), atol=5e-5, rtol=0)
    torch.testing.assert_close(again.state_dict(), tied.state_dict(), atol=0, rtol=0)
    model.tensors["policy_head.weight"][50, 0] += 1e-6
    assert type(load_network(model)) is DenseNetwork
