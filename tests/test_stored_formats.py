"""What earlier releases stored opens whole. Every later change must pass these as they are."""

import json
import shutil

import pytest

import longgame
from longgame import entries
from longgame.board.organiser import Organiser
from longgame.board.standings import read_board
from longgame.evaluate import play, replay
from longgame.loot_learning.formats.sources import open_source
from longgame.store import EpisodeStore, open_database
from longgame.train import RunError, report
from support.command import TESTS
from support.entries import CONFIG, members, zipped
from support.studies import read_findings

FORMATS = TESTS / "formats"
SAMPLE_XP = 29.64


@pytest.mark.parametrize("path", sorted(FORMATS.glob("episode-v1-*")), ids=lambda path: path.name)
def test_a_first_format_episode_keeps_its_rewards_and_claims_nothing_that_it_did_not_say(path):
    _, *turns, closing = map(json.loads, path.read_text().splitlines())
    result = replay(path)
    episode = result.episode
    assert (result.problem, result.verified) == (None, episode.game == "loot-survivor")
    assert [(t.move, t.rewards) for t in episode.turns] == [
        (t["move"], t["rewards"]) for t in turns
    ]
    assert episode.outcome.reason == closing["outcome"]["reason"]
    assert {episode.chosen_seed, *(player.advisers for player in episode.agents.values())} == {None}


def test_an_episode_under_the_first_rules_keeps_its_analysis_unless_it_was_altered(tmp_path):
    record = FORMATS / "episode-v1-negotiation.jsonl"
    analysis = replay(record).analysis
    assert analysis.pop("best_skills").keys() == {"vendor", "client"}
    assert analysis == json.loads((FORMATS / "analysis-negotiation.json").read_text())
    altered = tmp_path / "altered.jsonl"
    altered.write_text(record.read_text().replace('"seed": "', '"seed": "1', 1))
    assert replay(altered).analysis is None


def test_finished_episodes_return_what_they_did_under_the_first_rules():
    for case, returns in json.loads((FORMATS / "returns-rules-v1.json").read_text()).items():
        name, task, agent, seed = case.split()
        episode = play(longgame.make(name), agent, task=task, seed=seed)
        assert episode.returns == pytest.approx(returns, abs=1e-8), case


def test_a_stored_database_opens_with_its_episode_and_its_competition(tmp_path):
    with Organiser(shutil.copy(FORMATS / "database-v2.db", tmp_path)) as organiser:
        record = EpisodeStore(organiser.engine).record(f"{1:032x}")
        board = read_board(organiser.engine, "cup", None)
    assert record == (FORMATS / "episode-v1-heist.jsonl").read_bytes()
    assert [(row.entrant, row.mean_xp) for row in board.rows] == [("Ada", 310), ("Ada", 300)]


def test_of_a_stored_databases_episodes_no_help_is_claimed_or_denied(tmp_path):
    engine = open_database(shutil.copy(FORMATS / "database-v2.db", tmp_path))
    store = EpisodeStore(engine)
    [summary], _ = store.page(10)
    assert (summary.chosen_seed, summary.played) == (None, "unknown")
    assert [seat["advisers"] for seat in summary.seats.values()] == [None]
    assert (store.endings("unknown"), store.endings("unaided")) == (store.endings(), {})
    engine.dispose()


def test_a_stored_entry_keeps_its_rules_its_record_and_its_score():
    entry = FORMATS / "entry-v3.zip"
    assert entries.check(entry).sizes == {
        "embed_dim": 128,
        "hidden_dim": 128,
        "num_trunk_blocks": 1,
    }
    assert open_source(entry).model.training == {"params": {"note": "a sample"}}
    assert entries.score(entry, [1], 1000).mean_xp == pytest.approx(SAMPLE_XP, abs=0.5)


def test_a_stored_ledger_gives_its_findings():
    found = read_findings(FORMATS / "study-v1")
    assert [(row.rung, row.arm) for row in found.rows if row.kept and row.effect] == [
        ("screen", "bolder"),
        ("scale", "bolder"),
    ]
    assert found.public["truncated"] == 0


def test_a_newer_entry_or_run_is_refused_with_its_name_and_its_version(tmp_path):
    config = json.dumps(json.loads(members()[CONFIG]) | {"format_version": 4})
    (tmp_path / "new.zip").write_bytes(zipped(members() | {CONFIG: config}))
    with pytest.raises(entries.EntryError, match=r"new\.zip.*format_version.*4"):
        entries.check(tmp_path / "new.zip")
    (tmp_path / "run.json").write_text('{"format_version": 2}')
    with pytest.raises(RunError, match=f"{tmp_path.name}.*format version 2.*later Longgame"):
        report(tmp_path)
