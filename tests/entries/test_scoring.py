import hashlib
import json
import shlex

import numpy as np
import pytest
import safetensors.numpy

from longgame import entries
from longgame.core import UsageError
from longgame.entries import EntryError
from longgame.evaluate import ladder, play
from longgame.games.loot_survivor.engine import actions as action
from longgame.loot_learning.agent import NetworkAgent
from longgame.loot_learning.formats.architectures import StoredModel
from longgame.loot_learning.formats.archive import read_archive, write_archive
from longgame.loot_learning.formats.checkpoint import write_checkpoint
from longgame.loot_learning.networks import load_network
from longgame.loot_learning.scoring import play_worlds
from support.entries import small_model

LEGAL = ("dm_mlp_v1", "dm_lstm_v1", "dm_transformer_v1")


@pytest.fixture
def lstm(tmp_path):
    (tmp_path / "my entry.zip").write_bytes(write_archive(small_model("dm_lstm_v1")))
    return tmp_path / "my entry.zip"


@pytest.fixture
def shopaholic(tmp_path):
    """The champion, changed to shop whenever it can, and never to drop an item."""
    model = entries.open_source("champion").model
    tensors = {name: tensor.copy() for name, tensor in model.tensors.items()}
    tensors["policy_head.bias"][[action.OPEN_BUY, action.OPEN_DROP]] += (1e6, -1e6)
    (tmp_path / "loop.zip").write_bytes(write_archive(StoredModel(model.architecture, tensors)))
    return tmp_path / "loop.zip"


@pytest.mark.slow
def test_the_champion_is_legal_and_beats_the_competitions_winner_with_no_truncated_game():
    assert entries.check("champion").architecture in LEGAL
    result = entries.score("champion", worlds=2048)
    assert (result.low > 350.94, result.truncated, result.warning) == (True, 0, None)
    assert list(result.per_seed) == ["3930", "7717", "20477"]
    assert result.mean_xp == pytest.approx(np.mean([*result.per_seed.values()]), abs=1e-3)


def test_a_banks_worlds_wrap_at_64_bits():
    assert entries.bank_seeds(2**64 - 1, 2) == [2**64 - 1, 1_315_423_910]


def test_threads_never_change_a_score_and_width_hardly_does():
    network, seeds = load_network(small_model("dm_lstm_v1")), range(600)
    narrow = play_worlds(network, seeds, width=37)[0]
    np.testing.assert_equal(play_worlds(network, seeds, threads=3, width=37)[0], narrow)
    assert (play_worlds(network, seeds)[0] == narrow).mean() > 0.99


def test_a_finished_world_costs_no_network_time(loot, monkeypatch):
    agent, rows = NetworkAgent(load_network(small_model())), []
    agent.network.register_forward_hook(lambda _, given, outputs: rows.append(len(outputs.logits)))
    assert sum(tally.moves for tally in loot.play_batched("dungeon", range(200), agent)) == sum(
        rows
    )


def test_play_shows_the_very_games_that_were_scored(lstm, loot):
    seeds = entries.bank_seeds(7, 12)
    played = [play(loot, f"entry:{lstm}", seed=seed).outcome.objectives for seed in seeds]
    mean = np.mean([objectives["adventurer"] for objectives in played])
    assert entries.score(lstm, [7], 12).mean_xp == pytest.approx(mean, abs=1e-3)


def test_an_entry_plays_in_a_ladder_of_its_own_game_only(lstm, loot, heist):
    rows = ladder(loot, [f"entry:{lstm}", "entry:champion"], episodes=50).rows
    assert {row.illegal_rate for row in rows} == {0}
    with pytest.raises(UsageError, match="not heist"):
        ladder(heist, ["entry:champion"], episodes=2)


def test_truncation_is_called_a_disqualification_and_stops_a_handoff(shopaholic, monkeypatch):
    result = entries.score(shopaholic, [1], 300)
    assert result.truncated > 0
    assert all(words in result.warning for words in ("disqualifies", "free loop", "section 21"))
    monkeypatch.setattr(entries, "BANK_WORLDS", 100)
    with pytest.raises(EntryError, match="Do not upload"):
        entries.handoff(shopaholic)


def test_a_handoff_gives_safe_commands_and_leaves_three_decisions(lstm, monkeypatch):
    monkeypatch.setattr(entries, "BANK_WORLDS", 10)
    result = entries.handoff(lstm, "7; rm x")
    assert result.entry.sha256 == hashlib.sha256(lstm.read_bytes()).hexdigest()
    assert [shlex.split(step.command)[1:] for step in result.steps] == [
        ["address"],
        ["legal", "status"],
        ["task", "get", "7; rm x"],
        ["task", "submit", "7; rm x", "--file", str(lstm), "--role", "final"],
        ["task", "my-submissions"],
    ]
    assert sum(step.decision is not None for step in result.steps) == 3


@pytest.mark.parametrize("name", LEGAL)
def test_a_death_gym_checkpoint_packs_to_the_same_bytes_as_our_own(name, tmp_path):
    model = small_model(name)
    unused = {k: v for k, v in small_model("dm_lstm_v1").tensors.items() if k.startswith("lstm")}
    weights = {**(unused if name == "dm_mlp_v1" else {}), **model.tensors}
    tensors = {f"model.{key}": value for key, value in weights.items()}
    tensors["optim.state.0.step"] = np.zeros(1, np.int64)
    metadata = {"arch": json.dumps(model.architecture.to_json())}
    safetensors.numpy.save_file(tensors, tmp_path / "theirs", metadata)
    (tmp_path / "ours").write_bytes(write_checkpoint(model))
    packed = [
        entries.pack(tmp_path / each, tmp_path / f"{each}.zip") for each in ("theirs", "ours")
    ]
    assert packed[0].sha256 == packed[1].sha256 == entries.check(tmp_path / "ours.zip").sha256
    opened = read_archive((tmp_path / "theirs.zip").read_bytes())
    np.testing.assert_equal(opened.tensors, model.tensors)


def test_our_own_network_is_scored_but_not_packed(tmp_path):
    path = tmp_path / "ours.safetensors"
    path.write_bytes(write_checkpoint(small_model("lg_features_v1")))
    assert not entries.score(path, [1], 5).is_archive
    with pytest.raises(EntryError, match=r"not a legal entry.*loot-distil"):
        entries.pack(path, tmp_path / "entry.zip")
    with pytest.raises(EntryError, match=r"Rule 1.*checkpoint"):
        entries.check(path)


def test_packing_never_replaces_its_source(lstm):
    with pytest.raises(UsageError, match="replace the source"):
        entries.pack(lstm, lstm)
    lstm.with_name("notes").write_text("mine")
    with pytest.raises(UsageError, match="not an archive"):
        entries.pack(lstm, lstm.with_name("notes"))


@pytest.mark.parametrize("banks", [[5, 5], [1_315_423_916, 5]])
def test_banks_that_share_worlds_are_refused(banks):
    with pytest.raises(UsageError, match="share worlds"):
        entries.score("champion", banks, 2)


def test_a_name_that_looks_like_a_home_folder_is_only_a_missing_file():
    with pytest.raises(EntryError, match="no such file"):
        entries.check("~old.zip")


def test_finite_weights_whose_outputs_overflow_are_refused(tmp_path):
    model = small_model()
    huge = {
        name: np.full_like(model.tensors[name], 3e38) for name in model.tensors if "proj" in name
    }
    (tmp_path / "a.zip").write_bytes(
        write_archive(StoredModel(model.architecture, model.tensors | huge))
    )
    with pytest.raises(EntryError, match="overflow"):
        entries.score(tmp_path / "a.zip", [1], 5)
