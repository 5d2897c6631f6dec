import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from longgame.board import BoardError, queue, worker
from longgame.board.competitions import find, lock
from longgame.board.evaluator import Allowance, Evaluator
from longgame.board.jobs import Fault, Refused
from longgame.board.queue import claim_next
from longgame.store import StoreError, database
from support.board import ROOT, Cup, opened, scored
from support.postgres import new_postgres_database
from support.server import eventually


@pytest.fixture
def wait(monkeypatch):
    """Move the queue's clock on."""

    def wait(seconds):
        clock = queue.shared_clock
        monkeypatch.setattr(
            queue, "shared_clock", lambda at: clock(at) + timedelta(seconds=seconds)
        )

    return wait


def test_a_lease_that_runs_out_passes_on_and_only_the_last_attempt_counts(either_cup, wait):
    cup, most = either_cup, 3600
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(queue, "LEASE_SECONDS", most)
        cup.send(b"one")
        stalled = claim_next(cup.engine)
        wait(most / 2)
        assert stalled.renew()
        wait(most * 0.75)
        assert claim_next(cup.engine) is None
        wait(most / 2)
        fresh = claim_next(cup.engine)
    assert not stalled.renew()
    for verdict in (scored(1), Refused(reason="no"), Fault(fault="late")):
        assert not stalled.report(verdict)
    assert (fresh.report(scored(2)), fresh.report(scored(3))) == (True, False)
    assert [row.mean_xp for row in cup.board().rows] == [2]


def test_workers_that_race_each_other_and_the_close_leave_nothing_out(either_cup):
    cup = either_cup
    for number in range(12):
        cup.send(b"%d" % number)
    taken = []

    def work():
        while claim := claim_next(cup.engine):
            taken.append((claim.submission, claim.stage))
            assert claim.report(scored(claim.number))
            if claim.number == 6:
                cup.organiser.close("cup", early=True)

    with ThreadPoolExecutor(4) as pool:
        for each in [pool.submit(work) for _ in range(4)]:
            each.result()
    assert len(taken) == len(set(taken)) == 24
    assert (cup.board().stage, cup.board().ranked) == ("final", 12)


def test_a_fault_holds_up_the_result_but_no_other_entry_and_costs_nothing(either_cup, wait):
    cup = either_cup
    unlucky, _ = cup.send(b"one"), cup.send(b"two")
    cup.judge(Fault(fault="The disk\0 at /srv is full."), scored(5))
    seen = cup.sender().submission(unlucky.id)
    assert (seen.status, "does not count" in seen.reason) == ("queued", True)
    assert "/srv" not in seen.model_dump_json()
    assert [each.fault for each in cup.organiser.queue("cup")] == ["The disk\\x00 at /srv is full."]
    assert cup.organiser.close("cup", early=True).waiting == 2
    for _ in range(12):
        wait(queue.LONGEST_RETRY_SECONDS)
        cup.judge(Fault(fault="Still."))
    assert cup.board().competition.phase == "closing"
    wait(queue.LONGEST_RETRY_SECONDS)
    cup.judge(scored(9), scored(9), scored(9))
    assert (cup.board().stage, cup.board().rows[0].submission) == ("final", unlucky.id)
    assert cup.sender().submission(unlucky.id).reason is None


def test_an_entry_that_has_failed_waits_behind_those_that_have_not(either_cup, wait):
    unlucky = either_cup.send(b"one")
    either_cup.judge(Fault(fault="Too slow."))
    wait(queue.LONGEST_RETRY_SECONDS)
    later = either_cup.send(b"two")
    assert [claim_next(either_cup.engine).submission for _ in range(2)] == [later.id, unlucky.id]


def test_a_result_that_the_database_refuses_holds_up_no_other_entry(cup, monkeypatch):
    with cup.engine.begin() as connection:
        connection.exec_driver_sql(
            "CREATE TRIGGER picky BEFORE UPDATE ON scorings WHEN NEW.mean_xp = 13 "
            "BEGIN SELECT RAISE(ABORT, 'unlucky'); END"
        )
    monkeypatch.setattr(worker, "TROUBLE_SECONDS", 0)
    monkeypatch.setattr(Evaluator, "run", lambda self, job, archive, _: scored(int(archive)))
    cup.send(b"13")
    cup.send(b"7")
    with worker.working(cup.engine, Allowance()):
        assert [row.mean_xp for row in eventually(lambda: cup.board().rows)] == [7]
    assert "refused its result" in cup.organiser.queue("cup")[0].fault


def test_no_secret_gets_out_until_the_last_entry_is_scored(cup, caplog):
    caplog.set_level(logging.INFO)
    best, stalls, _ = cup.enter(10, 20, 30)
    with cup.engine.connect() as connection:
        stored = find(connection, "cup")
    secrets = [*stored.secret_banks, stored.salt, "987654", "Disqualified"]
    sha256 = cup.board().rows[0].sha256
    app = cup.app()
    http = TestClient(app, "http://localhost", headers={"Entrant-Token": cup.tokens["Ada"]})
    routes = [
        path.format(id="cup", submission=submission, sha256=sha256) + query
        for path, methods in app.openapi()["paths"].items()
        for submission in (best, stalls)
        for query in ("", "?stage=final", "?stage=public")
        if "get" in methods
    ]

    def all_that_is_said():
        commands = cup.organiser.competitions(), cup.organiser.queue("cup")
        return "".join(http.get(route).text for route in routes) + caplog.text + repr(commands)

    cup.organiser.close("cup", early=True)
    for verdict in (scored(987654), Refused(reason="Disqualified")):
        claim = claim_next(cup.engine)
        assert (claim.job.banks, claim.report(verdict)) == (stored.secret_banks, True)
        worker._tell(claim, verdict)
    said = all_that_is_said()
    assert [secret for secret in secrets if secret in said] == []
    for route in ("board?stage=final", "board.csv?stage=final", f"archives/{sha256}"):
        assert http.get(f"{ROOT}/{route}").status_code == 409

    cup.judge(scored(1))
    said = all_that_is_said()
    assert [secret for secret in secrets if secret in said] == secrets
    assert [row.public_xp for row in cup.board().rows] == [10, 30]
    assert "Disqualified" not in http.get(f"{ROOT}/board").text
    assert http.get(f"{ROOT}/archives/{sha256}").content == b"entry 2"


def test_closing_one_competition_leaves_the_others_and_can_be_repeated(cup):
    other = Cup(cup.organiser, "other")
    other.enter(7)
    refused = cup.send(b"junk")
    cup.judge(Refused(reason="Rule 1"))
    with pytest.raises(BoardError, match="not yet"):
        cup.organiser.final_board("cup")
    closed = cup.organiser.close("cup", early=True)
    assert (closed.phase, cup.board().rows) == ("final", [])
    assert cup.organiser.close("cup").published_at == closed.published_at
    assert (other.board().competition.phase, claim_next(cup.engine)) == ("open", None)
    http = TestClient(cup.app(), "http://localhost")
    for sha256 in (refused.sha256, other.board().rows[0].sha256, "%00"):
        assert http.get(f"{ROOT}/archives/{sha256}").status_code == 404


def test_a_machine_that_vanishes_with_the_lock_does_not_keep_it(monkeypatch):
    def vanish(cup):
        monkeypatch.setattr(database, "ABANDONED_SECONDS", 3)
        with database.writing(cup.engine) as connection:
            lock(connection, "cup")
            monkeypatch.undo()
            cup.send(b"one")

    with new_postgres_database() as url, opened(url) as cup:
        with pytest.raises(StoreError, match="Cannot write"):
            vanish(cup)
        assert cup.board().competition.entries == 1
