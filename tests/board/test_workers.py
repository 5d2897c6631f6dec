import hashlib
import itertools
import os

import numpy as np
import psutil
import pytest
from sqlalchemy import select

from longgame.board import queue, scoring, worker
from longgame.board.evaluator import Allowance, Evaluator
from longgame.board.jobs import Refused, ScoringJob
from longgame.loot_learning.formats.architectures import StoredModel
from longgame.loot_learning.formats.archive import write_archive
from longgame.store import StoreError
from longgame.store.tables import scorings
from support.board import brawler, scored
from support.entries import small_model
from support.server import eventually


def job_for(archive, **changes):
    fields = {"banks": ["1", "2", "3"], "worlds": 2, "rules_version": 1, "is_secret": False}
    return ScoringJob(sha256=hashlib.sha256(archive).hexdigest(), **fields | changes)


def evaluators():
    return [
        each
        for each in psutil.process_iter(["ppid", "cmdline"])
        if each.info["ppid"] == os.getpid() and scoring.__name__ in (each.info["cmdline"] or [])
    ]


@pytest.mark.parametrize(
    ("allowance", "words"), [({"seconds": 0.01}, "0.01 seconds"), ({"megabytes": 1}, "1 MB")]
)
def test_a_limit_ends_the_evaluator_and_leaves_the_entry_waiting(cup, allowance, words):
    sent = cup.send(brawler())
    with worker.working(cup.engine, Allowance(**allowance)):
        assert words in eventually(lambda: cup.organiser.queue("cup")[0].fault)
    assert cup.sender().submission(sent.id).status == "queued"
    eventually(lambda: not evaluators())


def test_a_crash_is_a_fault_and_the_next_job_gets_a_new_process():
    def crash():
        for process in evaluators():
            process.kill()
        return True

    evaluator = Evaluator(Allowance())
    assert "status -9" in evaluator.run(job_for(brawler()), brawler(), crash).fault
    assert evaluator.run(job_for(b"junk"), b"junk", lambda: True).reason.startswith("Rule 1")
    evaluator.close()


def test_a_worker_that_is_stopped_hands_its_entry_back_at_once(cup, monkeypatch):
    monkeypatch.setattr(queue, "LEASE_SECONDS", 3600)
    cup.send(brawler())
    with worker.working(cup.engine, Allowance()):
        eventually(lambda: cup.organiser.queue("cup")[0].attempts)
    assert eventually(lambda: queue.claim_next(cup.engine)).attempt == 2
    assert evaluators() == []


def test_a_worker_renews_its_lease_and_drops_an_entry_that_has_gone_to_another(cup, monkeypatch):
    def look_at(column):
        with cup.engine.connect() as connection:
            return connection.scalar(select(column))

    def run(evaluator, job, archive, is_wanted):
        leased_until = look_at(scorings.c.due_at)
        eventually(lambda: is_wanted() and look_at(scorings.c.due_at) > leased_until)
        with cup.engine.begin() as connection:
            connection.execute(scorings.update().values(attempts=2))
        dropped.append(eventually(lambda: not is_wanted()))

    dropped = []
    monkeypatch.setattr(Evaluator, "run", run)
    monkeypatch.setattr(worker, "RENEWALS_PER_LEASE", 1000)
    cup.send(b"one")
    with worker.working(cup.engine, Allowance()):
        eventually(lambda: dropped)
    assert look_at(scorings.c.status) == "queued"


def test_a_verdict_outlives_a_database_that_is_away(cup, monkeypatch, caplog):
    def flaky(function):
        calls = itertools.count()

        def call(*arguments):
            if next(calls) < 2:
                raise StoreError("The database is away.")
            return function(*arguments)

        return call

    verdicts = [scored(7)]
    monkeypatch.setattr(Evaluator, "run", lambda *_: verdicts.pop())
    monkeypatch.setattr(worker, "TROUBLE_SECONDS", 0)
    monkeypatch.setattr(queue, "claim_next", flaky(queue.claim_next))
    monkeypatch.setattr(queue.Claim, "report", flaky(queue.Claim.report))
    cup.send(b"one")
    with worker.working(cup.engine, Allowance()):
        assert eventually(lambda: cup.board().rows)[0].mean_xp == 7
    assert caplog.text.count("The database is away.") == 4


def test_other_rules_and_a_damaged_copy_are_faults():
    assert "version 0" in scoring.evaluate(job_for(b"x", rules_version=0), b"x").fault
    assert "damaged" in scoring.evaluate(job_for(b"x"), b"y").fault


def test_weights_that_overflow_are_the_entrys_own_failing():
    model = small_model()
    huge = {
        name: np.full_like(each, 3e38) for name, each in model.tensors.items() if "proj" in name
    }
    archive = write_archive(StoredModel(model.architecture, model.tensors | huge))
    verdict = scoring.evaluate(job_for(archive), archive)
    assert (type(verdict), "overflow" in verdict.reason) == (Refused, True)


@pytest.mark.parametrize("is_secret", [False, True])
def test_a_bug_is_a_fault_that_quotes_no_secret_seed(monkeypatch, is_secret):
    def fail(model, sha256, banks, *_):
        raise KeyError(banks)

    monkeypatch.setattr(scoring, "score_model", fail)
    job = job_for(brawler(), banks=["123456789012"], is_secret=is_secret)
    fault = scoring.evaluate(job, brawler()).fault
    assert ("KeyError" in fault, "123456789012" in fault) == (True, not is_secret)
