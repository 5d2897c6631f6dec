import numpy as np
import pytest

from longgame.agents import make_agent
from longgame.games.loot_survivor.engine import actions as action
from longgame.games.loot_survivor.engine.tables import CHEST, NECK, RING, WEAPON, WISDOM, read_table
from longgame.games.loot_survivor.engine.world import BUY, EQUIP
from longgame.games.loot_survivor.players import Reference
from longgame.loot_learning.trainers.builds import called_for
from longgame.loot_learning.trainers.group import Group
from longgame.loot_learning.trainers.settings import BuildSettings
from longgame.train import train
from longgame.train.folder import RunFolder
from longgame.train.recipe import load_recipe

ITEMS = {int(row["id"]): row for row in read_table("items")}
WARDS = {"cloth": "Amulet", "hide": "Pendant", "metal": "Necklace"}


def followed(build, steps=400, **settings):
    """Each world and move at which the build overrules `reference`."""
    group = Group(load_recipe("loot-quick", {"worlds": 256, **settings}), 0, 0)
    script, found = Reference(), []
    for _ in range(steps):
        shown = group.show()
        wanted = called_for(BuildSettings(**build), group, shown)
        assert not (wanted & ~shown.mask).any()
        own = script.choose(group.batch.obs, group.batch.mask, group.counters)
        moves = np.where(wanted.any(1), group.meant(shown, wanted.argmax(1)), own)
        found += [(group.worlds[i].copy(), moves[i]) for i in np.flatnonzero(wanted.any(1))]
        group.restart(group.step(moves))
    return found


def purchases(gear, **settings):
    """Each as the world, the item bought, and its slot."""
    found = [(w, move) for w, move in followed({"gear": gear}, **settings) if w["phase"] == BUY]
    items = [(w, ITEMS[w["market"][move - action.PICK_MARKET]]) for w, move in found]
    assert len(items) > 10
    return [(world, item, int(item["slot"]) - 1) for world, item in items]


def test_no_build_asks_for_nothing():
    assert not followed({}, steps=50)


def test_a_stat_is_raised_from_its_level_until_it_has_its_share():
    found = followed({"stat": "wisdom", "per_level": 0.5, "first_level": 8})
    assert {move for _, move in found} == {action.RAISE_STAT + WISDOM}
    assert min(world["level"] for world, _ in found) == 8
    assert all(2 * (w["base"][WISDOM] + w["bonus"][WISDOM]) < w["level"] for w, _ in found)


@pytest.mark.parametrize("shuffled", [False, True])
def test_jewelry_fills_bare_slots(shuffled):
    bought = purchases("jewelry", shuffle_market=shuffled)
    assert {slot for _, _, slot in bought} == {NECK, RING}
    assert not any(world["item"][slot] for world, _, slot in bought)


def test_fine_armour_replaces_only_what_is_worse():
    for world, item, slot in purchases("armour"):
        worn = ITEMS.get(world["item"][slot], {"tier": 6})
        assert CHEST <= slot < NECK
        assert int(item["tier"]) <= 2 < int(worn["tier"])


def test_warded_armour_suits_the_neck_item():
    for world, item, _ in purchases("warded"):
        assert WARDS[item["type_name"]] == ITEMS[world["item"][NECK]]["name"]


def test_renewal_replaces_only_what_can_grow_no_more():
    for world, _, slot in purchases("renewal"):
        assert slot != WEAPON
        assert world["item_xp"][slot] == 400


def test_a_second_weapon_is_of_another_type_and_is_drawn_against_the_right_beast():
    for world, item, slot in purchases("second-weapon"):
        assert slot == WEAPON
        assert item["type"] != ITEMS[world["item"][WEAPON]]["type"]
    swaps = [(w, move) for w, move in followed({"gear": "second-weapon"}) if w["phase"] == EQUIP]
    drawn = {
        (ITEMS[w["item"][8 + move - action.PICK_BAG]]["type_name"], w["beast_type"])
        for w, move in swaps
    }
    assert drawn == {("magic", 3), ("blade", 1), ("bludgeon", 2)}


@pytest.mark.parametrize("until", [0, 1])
def test_champion_takes_up_a_build_only_while_it_is_forced(until, tmp_path, loot):
    settings = {"steps": 400_000, "worlds": 1024, "rollout_steps": 8, "minibatch": 1024}
    settings |= {"evaluation_worlds": 2, "optimiser.learning_rate": 0.003, "reward.ward_bonus": 0}
    settings |= {"build.stat": "wisdom", "build.per_level": 1, "build.until": until}
    train("loot-tune", tmp_path, settings)
    assert any("build_loss" in line for line in RunFolder(tmp_path).lines()) == bool(until)
    agent = make_agent(f"entry:{max(tmp_path.glob('checkpoints/*'))}", loot)
    group = Group(load_recipe("loot-quick", {"worlds": 256}), 0, 0)
    raised = []
    for _ in range(30):
        moves = agent.choose(group.batch.obs, group.batch.mask, group.counters, group.memory)
        raised += [*moves[(moves >= action.RAISE_STAT) & (group.worlds["level"] > 4)]]
        group.restart(group.step(moves))
    assert np.mean(np.array(raised) == action.RAISE_STAT + WISDOM) == pytest.approx(until, abs=0.3)
