import numpy as np
import pytest
import torch

from longgame.games.loot_survivor.batch import world_records
from longgame.games.loot_survivor.engine.actions import OPEN_BUY, OPEN_DROP
from longgame.loot_learning.features import features
from longgame.loot_learning.networks import load_network
from longgame.loot_learning.trainers.shuffling import shuffled
from support.entries import small_model, varied_worlds


@pytest.mark.parametrize("version", [1, 2])
def test_features_depend_only_on_what_a_player_can_see(version):
    batch = varied_worlds()
    everyone = np.arange(len(batch))
    twin = batch.copy()
    twin.reseed(everyone, everyone + 10**9)
    # An illegal move changes only the hidden step count, and has the engine observe afresh.
    twin.step(np.full(len(batch), 9))
    for secret in ("seed", "counter", "steps"):
        assert (world_records(twin)[secret] != world_records(batch)[secret]).all()
    seen = features(batch.obs, batch.mask, version)
    np.testing.assert_equal(features(twin.obs, twin.mask, version), seen)
    assert max(abs(seen.situations).max(), abs(seen.choices).max()) < 8
    # Bytes with no engine behind them, one world at a time.
    for world in everyone[:100]:
        obs = np.frombuffer(batch.obs[world].tobytes(), np.float32)[None]
        alone = features(obs, batch.mask[[world]], version)
        np.testing.assert_equal(alone.situations[0], seen.situations[world])
        np.testing.assert_equal(alone.choices, seen.choices[seen.choice_worlds == world])


def test_features_are_small_and_cover_each_item_that_can_be_picked():
    batch = varied_worlds()
    seen = features(batch.obs, batch.mask)
    assert max(abs(seen.situations).max(), abs(seen.choices).max()) < 8
    assert batch.mask[seen.choice_worlds, seen.choice_actions].all()
    assert len(seen.choices) == batch.mask[:, 11:51].sum() > 100


def test_version_2_covers_what_the_buy_menu_would_hold_but_for_its_hidden_locks():
    batch = varied_worlds()
    shoppers = batch.copy(np.flatnonzero(batch.mask[:, OPEN_BUY] & ~batch.mask[:, OPEN_DROP]))
    seen = features(shoppers.obs, shoppers.mask, 2)
    described = np.zeros_like(shoppers.mask)
    described[seen.choice_worlds, seen.choice_actions] = True
    shoppers.step(np.full(len(shoppers), OPEN_BUY))
    unlocked = ~world_records(shoppers)["purchase_locks"].any(1)
    np.testing.assert_equal(described[unlocked], shoppers.mask[unlocked])
    assert (described >= shoppers.mask).all()
    assert unlocked.sum() > 20


def test_our_network_cannot_go_shopping_with_a_full_bag():
    batch = varied_worlds()
    mask = batch.mask.copy()
    shopper = np.flatnonzero(mask[:, OPEN_BUY] & ~mask[:, OPEN_DROP])[0]
    assert features(batch.obs, mask).mask[shopper, OPEN_BUY]
    mask[shopper, OPEN_DROP] = True
    assert not features(batch.obs, mask).mask[shopper, OPEN_BUY]


@pytest.mark.parametrize("name", ["lg_features_v1", "lg_features_v2"])
def test_an_items_score_does_not_depend_on_its_position(name):
    batch, network = varied_worlds(), load_network(small_model(name))
    shown = shuffled(batch.obs, batch.mask, world_records(batch)["seed"], True, True)
    with torch.no_grad():
        plain, mixed = (
            network(network.prepare(obs, mask), torch.zeros(512, 0)).logits.numpy()
            for obs, mask in ((batch.obs, batch.mask), shown[:2])
        )
    np.testing.assert_allclose(mixed, np.take_along_axis(plain, shown.meanings, 1), atol=1e-5)
    assert not np.allclose(mixed, plain)
