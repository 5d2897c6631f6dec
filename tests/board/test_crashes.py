import hashlib
import random
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import httpx
import pytest
from sqlalchemy import func, select

from longgame.board.archives import archive_bytes
from longgame.entries import PUBLIC_BANKS, score_model
from longgame.loot_learning.formats.archive import read_archive
from longgame.store.tables import scorings
from support.board import ROOT, WORLDS, brawler
from support.launcher import has_ended
from support.server import PATIENCE, eventually

UPLOADS, TEMPERS, WAVE = 50, 5, 10
SERVE, WORK = ("serve", "--port=0"), ("board", "work", "--threads=1")


@pytest.mark.slow
def test_every_acknowledged_entry_is_scored_once_whatever_is_killed(either_cup, start):
    cup, chance = either_cup, random.Random(either_cup.engine.name)
    tokens = list(cup.organiser.issue("cup", *"BCDEF").values())
    archives = [brawler(number % TEMPERS, number) for number in range(UPLOADS)]
    gates, given_up = [Event() for _ in archives], Event()
    acknowledged, orphans = {}, []

    def upload(number):
        def body():
            yield archives[number][:-1000]
            gates[number].wait()
            yield archives[number][-1000:]

        headers = {"Entrant-Token": tokens[number // WAVE]}
        while number not in acknowledged and not given_up.wait(0.2):
            with suppress(httpx.TransportError):
                if address := server.address:
                    path = f"{address}{ROOT}/submissions"
                    reply = http.post(path, content=body(), headers=headers)
                    if reply.status_code != 503:
                        acknowledged[number] = reply.raise_for_status().json()["id"]

    def release_a_wave(first):
        """The other uploads stay half sent. Returns while this wave is being committed."""
        for gate in gates[first : first + WAVE]:
            gate.set()
        wanted = first + chance.randint(1, WAVE // 2)
        eventually(lambda: len(acknowledged) >= wanted)
        time.sleep(chance.uniform(0, 0.03))

    def kill(*commands):
        for command in commands:
            command.address = None
            orphans.extend(command.process.children())
            command.process.kill()

    def until_the_queue(condition):
        eventually(lambda: time.sleep(0.2) or condition(cup.organiser.queue("cup")))

    def reported():
        return Counter(re.findall(r"(\w+) scored ", "".join(each.log for each in start.all)))

    worker, server = start(*WORK), start(*SERVE)
    with (
        httpx.Client(trust_env=False, timeout=PATIENCE) as http,
        ThreadPoolExecutor(UPLOADS) as pool,
    ):
        uploads = [pool.submit(upload, number) for number in range(UPLOADS)]
        try:
            # First while an entry is held, then among commits, and last among verdicts too.
            release_a_wave(0)
            until_the_queue(lambda waiting: any(each.attempts for each in waiting))
            kill(worker)
            for first in range(WAVE, UPLOADS, WAVE):
                kill(server)
                server = start(*SERVE, "--no-worker")
                if first == UPLOADS - WAVE:
                    worker = start(*WORK)
                    eventually(lambda: reported().total() > 3)
                release_a_wave(first)
            kill(worker, server)
            worker, server = start(*WORK), start(*SERVE)
            for each in uploads:
                each.result(PATIENCE)
            until_the_queue(lambda waiting: not waiting)
        finally:
            given_up.set()
            for gate in gates:
                gate.set()

    board = cup.board()
    rows = {row.submission: row for row in board.rows}
    assert (len(rows), board.ranked, board.competition.entries) == (UPLOADS,) * 3
    means = [
        score_model(read_archive(archive), "", PUBLIC_BANKS, WORLDS)[0].mean_xp
        for archive in archives[:TEMPERS]
    ]
    assert len(set(means)) == TEMPERS
    for number, archive in enumerate(archives):
        row = rows[acknowledged[number]]
        assert row.sha256 == hashlib.sha256(archive).hexdigest()
        assert b"".join(archive_bytes(cup.engine, row.sha256)) == archive
        assert row.mean_xp == means[number % TEMPERS]
    assert set(reported().values()) == {1}
    with cup.engine.connect() as connection:
        assert connection.scalar(select(func.max(scorings.c.attempts))) > 1
    assert not any("Traceback" in each.log for each in start.all)
    eventually(lambda: all(map(has_ended, orphans)))
