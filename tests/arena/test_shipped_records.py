import os

import pytest

import longgame
from longgame.evaluate import ladder, play
from longgame.games import game_names
from longgame.serve.arena.result_index import ResultIndex
from longgame.shipped import FOLDER


@pytest.mark.parametrize("name", game_names())
def test_the_shipped_records_are_of_todays_rules(name):
    library, version = ResultIndex(None), longgame.make(name).rules_version
    assert {entry.content.rules_version for entry in library.ladders(name)} == {version}
    audits = [entry.content for entry in library.audits(name)]
    assert all(audit.effort.startswith(f"Rules version {version}") for audit in audits)
    assert audits[0].problem is None


def test_a_shipped_ladder_can_be_reproduced(heist):
    [record] = [
        entry.content for entry in ResultIndex(None).ladders("heist") if entry.name == "heist"
    ]
    row = record.rows[-3]
    [again] = ladder(heist, [row.agent], tasks=[row.task], episodes=record.episodes).rows
    assert again.episode_return.mean == pytest.approx(row.episode_return.mean)


def test_the_shipped_tournament_is_of_todays_rules_and_scripts(negotiation):
    [cup] = (entry.content for entry in ResultIndex(None).tournaments())
    assert cup.rules_version == negotiation.rules_version
    for lineup in cup.lineups:
        again = play(negotiation, lineup.agents, task=cup.task, seed=cup.seeds[0]).outcome
        first = {seat: objectives[0] for seat, objectives in lineup.objectives.items()}
        assert again.objectives == pytest.approx(first, abs=1e-5)


def test_a_damaged_or_foreign_file_is_left_out(tmp_path, caplog):
    for name, text in (("a/run.json", "{"), ("b/audit.json", "[]"), ("c.json", '{"rows": 1}')):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "notes.json").write_text("[1]")
    (tmp_path / "study.json").write_text('{"evaluator": "1", "rows": []}')
    (tmp_path / "comparison.json").write_bytes((FOLDER / "runs/heist/comparison.json").read_bytes())
    whole = (FOLDER / "ladders/heist.json").read_bytes()
    (tmp_path / "too-large.json").write_bytes(whole.ljust(2**23 + 1))
    library = ResultIndex(tmp_path)
    found = [*library.runs("heist"), *library.audits("heist"), *library.ladders("heist")]
    assert all(entry.is_shipped for entry in found)
    assert len(caplog.records) == 3


def test_a_file_that_was_seen_empty_is_read_again_even_with_the_same_time(tmp_path):
    file, found = tmp_path / "mine.json", []
    for content in (b"", (FOLDER / "ladders/heist.json").read_bytes()):
        file.write_bytes(content)
        os.utime(file, (1, 1))
        found.append("own/mine.json" in [e.id for e in ResultIndex(tmp_path).ladders("heist")])
    assert found == [False, True]
