import csv
import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from fastapi.testclient import TestClient
from scipy import stats

from longgame.board.queue import claim_next
from longgame.board.sheet import as_csv
from support.board import ROOT, WORLDS, scored

LUCK = np.arange(3 * WORLDS) * 50
"""What the worlds give everyone, which is far more than the entries differ by."""
JITTER = np.resize([4, -4], 3 * WORLDS)


def test_ranks_and_records_go_by_when_an_entry_was_sent_and_not_when_it_was_scored(either_cup):
    cup, start = either_cup, datetime.now(UTC)
    results = [30, 10, 50, 50, 40, 60]
    sent = {
        number: cup.send(b"%d" % number, at=start + timedelta(seconds=number)).id
        for number in (5, 3, 1, 4, 2, 0)
    }
    cup.judge(*(scored(results[number]) for number in sent))
    board = cup.board()
    assert [row.submission for row in board.rows] == [sent[each] for each in (5, 2, 3, 4, 0, 1)]
    assert [row.rank for row in board.rows] == [1, 2, 3, 4, 5, 6]
    assert [record.submission for record in board.records] == [sent[0], sent[2], sent[5]]
    assert board.rows[-2].submitted_at == start
    cut = TestClient(cup.app(), "http://localhost").get(f"{ROOT}/board?limit=1").json()
    assert (len(cut["rows"]), cut["ranked"], len(cut["records"])) == (1, 6, 3)


def test_entries_are_told_apart_world_by_world_and_marked_again_for_a_new_leader(either_cup):
    def marked():
        return [row.submission for row in either_cup.board().rows if row.tied_with_leader]

    _, near, always_behind, copy = either_cup.enter(
        LUCK + 10, LUCK + 9 + JITTER, LUCK + 9, LUCK + 10
    )
    assert marked() == [copy, near]
    either_cup.enter(LUCK + 11 + JITTER)
    assert always_behind in marked()
    assert near not in marked()
    either_cup.enter(LUCK + 5000)
    assert marked() == []


@pytest.mark.parametrize("seed", range(3))
def test_the_marks_are_those_of_a_paired_t_test_in_any_order_of_scoring(cup, seed):
    chance, games = np.random.default_rng(seed), {}
    for number in range(12):
        xp = seed * LUCK // 10 + chance.integers(0, 40, 3 * WORLDS) + 2 * number
        games[cup.send(b"%d" % number).id] = xp
    for claim in chance.permutation([claim_next(cup.engine) for _ in games]):
        claim.report(scored(games[claim.submission]))
    leader, *others = cup.board().rows
    tests = [stats.ttest_rel(games[leader.submission], games[row.submission]) for row in others]
    assert [row.tied_with_leader for row in others] == [test.pvalue >= 0.05 for test in tests]
    assert {row.tied_with_leader for row in others} == {True, False}


def test_names_stay_text_in_a_spreadsheet_and_exact_in_json(cup):
    cells = {
        "=1+1": "'=1+1",
        "+44": "'+44",
        "-x": "'-x",
        "@ada": "'@ada",
        "＝1": "'＝1",  # noqa: RUF001
        "007": "'007",
        'a; "=1': "a;' \"=1",
        'Zoë, "the <b>" 李': 'Zoë, "the <b>" 李',
        "x'); DROP TABLE entrants": "x'); DROP TABLE entrants",
    }
    cup.tokens |= cup.organiser.issue("cup", *cells)
    for name in cells:
        cup.send(b"the same", name)
        cup.judge(scored(1))
    board = cup.board()
    assert [row.entrant for row in board.rows] == list(cells)
    sheet = list(csv.DictReader(io.StringIO(as_csv(board))))
    assert [row["entrant"] for row in sheet] == list(cells.values())
    assert [row["set_record"] for row in sheet[:2]] == ["True", "False"]
