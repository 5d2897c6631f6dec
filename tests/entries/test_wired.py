import numpy as np
import pytest
import torch

from longgame.games.loot_survivor.batch import load_worlds, world_records
from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.world import BAG_PLACES, MARKET
from longgame.loot_learning.agent import NetworkAgent
from longgame.loot_learning.formats.architectures import WIRED, StoredModel, sharpened
from longgame.loot_learning.formats.archive import read_archive, write_archive
from longgame.loot_learning.formats.sources import open_source
from longgame.loot_learning.networks import load_network, new_network
from longgame.loot_learning.networks.dense import DenseNetwork
from longgame.loot_learning.networks.wired import WiredNetwork
from support.entries import varied_worlds


def noisy_network():
    network, noise = new_network(WIRED, 0, wired=True), torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data += 0.05 * torch.randn(weight.shape, generator=noise)
    return network


def literally(model):
    network = DenseNetwork(WIRED, recurrent=False, scale_inputs=False)
    network.load_tensors(model.tensors)
    return network


def predict(network, batch):
    logits, values = NetworkAgent(network).predict(
        batch.obs, batch.mask, np.zeros((len(batch), 0), np.float32)
    )
    return torch.tensor(logits).softmax(1).numpy(), values


def deep_worlds():
    """The champion's own games, of every age."""
    batch, seeds = varied_worlds().copy(), np.arange(512, dtype=np.uint64)
    agent = NetworkAgent(load_network(open_source("champion").model))
    for _ in range(250):
        batch.step(agent.choose(batch.obs, batch.mask, seeds, np.zeros((512, 0), np.float32)))
    assert world_records(batch)["level"].max() > 30
    return batch


@pytest.mark.parametrize("is_trained", [False, True])
def test_the_stored_mlp_plays_as_the_small_network_does(is_trained):
    if is_trained:
        model, batch = open_source("champion").model, deep_worlds()
    else:
        model, batch = StoredModel(WIRED, noisy_network().tensors()), varied_worlds()
    small = load_network(read_archive(write_archive(model)))
    assert type(small) is WiredNetwork
    for ours, theirs in zip(predict(small, batch), predict(literally(model), batch), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=5e-3, rtol=0)
        assert np.abs(ours - theirs).mean() < 5e-4


def test_its_weights_come_back_bit_for_bit_however_sharp():
    network = noisy_network()
    again = load_network(sharpened(StoredModel(WIRED, network.tensors()), 3))
    expected = network.state_dict() | {"sharpness": torch.tensor([3.0])}
    torch.testing.assert_close(again.state_dict(), expected, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("name", "at"),
    [
        ("encoder.gate.bias", 3),
        ("input_trunk.proj.weight", (5, 5)),
        ("input_trunk.blocks.1.fc1.weight", (300, 0)),
        ("policy_head.bias", action.OPEN_BUY),
    ],
)
def test_with_any_weight_changed_it_is_played_as_a_plain_mlp(name, at):
    tensors = noisy_network().tensors()
    tensors[name][at] += 1
    assert type(load_network(StoredModel(WIRED, tensors))) is DenseNetwork


def test_the_stored_mlp_never_shops_with_a_full_bag_however_much_it_wants_to():
    network, batch = noisy_network(), varied_worlds().copy()
    network.logit_biases().data[[action.OPEN_BUY, action.OPEN_EQUIP, action.OPEN_DROP]] = 1000
    keen = literally(StoredModel(WIRED, network.tensors()))
    worlds = world_records(batch).copy()
    rows = np.flatnonzero(batch.mask[:, action.OPEN_BUY] & ~batch.mask[:, action.OPEN_DROP])
    assert (predict(keen, batch)[0][rows, action.OPEN_BUY] == 1).all()
    worlds["item"][:, 8:], worlds["filled"] = range(20, 35), worlds["filled"] | BAG_PLACES
    load_worlds(batch, np.arange(len(batch)), worlds)
    assert (batch.mask[:, action.OPEN_BUY] & (worlds["phase"] == MARKET)).sum() > 50
    assert not predict(keen, batch)[0][:, action.OPEN_EQUIP : action.OPEN_BUY + 1].any()
