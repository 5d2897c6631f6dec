import asyncio
import hashlib
import tempfile
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from longgame.board.archives import PART_BYTES, archive_bytes
from longgame.serve import uploads
from longgame.store.tables import competitions
from support.board import ROOT, Cup

MIB = 2**20
PATH = f"{ROOT}/submissions"


def client(cup, **limits):
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(cup.app(**limits)),
        base_url="http://localhost",
        headers={"Entrant-Token": cup.tokens["Ada"]},
    )


def post(cup, content, headers=None, path=PATH, **limits):
    return asyncio.run(client(cup, **limits).post(path, content=content, headers=headers))


async def never_read():
    pytest.fail("The body was read.")
    yield b""


async def interrupted_by(event):
    yield b"first half"
    event()
    yield b"second half"


def move(cup, **times):
    with cup.engine.begin() as connection:
        connection.execute(competitions.update().values(times))


def test_the_same_file_is_one_submission_even_when_sent_at_once(either_cup):
    content = bytes(range(256)) * (PART_BYTES // 100)

    async def rush():
        # Two applications, as two servers would be.
        servers = [client(either_cup), client(either_cup)]
        return await asyncio.gather(*(each.post(PATH, content=content) for each in servers * 3))

    replies = asyncio.run(rush())
    assert sorted(reply.status_code for reply in replies) == [200] * 5 + [201]
    ((sent, sha256),) = {(reply.json()["id"], reply.json()["sha256"]) for reply in replies}
    assert sha256 == hashlib.sha256(content).hexdigest()
    assert either_cup.send(content, "Grace").id != sent
    assert b"".join(archive_bytes(either_cup.engine, sha256)) == content


def test_an_endless_upload_is_cut_off_at_the_limit_and_a_declared_one_unread(cup):
    sent = []

    async def endless():
        while True:
            sent.append(MIB)
            yield bytes(MIB)

    assert (post(cup, endless()).status_code, sum(sent)) == (413, 65 * MIB)
    assert post(cup, never_read(), {"Content-Length": str(64 * MIB + 1)}).status_code == 413
    assert cup.board().competition.entries == 0


def test_a_trickle_and_a_stall_are_cut_off(cup, monkeypatch):
    async def trickle(pause):
        while True:
            yield b"x"
            await asyncio.sleep(pause)

    assert post(cup, trickle(0.01), upload_seconds=0.1).status_code == 408
    monkeypatch.setattr(uploads, "BODY_SECONDS", 0.1)
    assert post(cup, trickle(3600)).status_code == 408
    assert cup.board().competition.entries == 0


def test_the_hourly_limit_is_each_entrants_own_and_says_when_it_lifts(cup):
    now = datetime.now(UTC)
    move(cup, opens_at=now - timedelta(days=1))
    for minutes in (61, 30):
        cup.send(b"%d" % minutes, at=now - timedelta(minutes=minutes))
    assert post(cup, b"second", entries_per_hour=2).status_code == 201
    refused = post(cup, never_read(), entries_per_hour=2)
    assert refused.status_code == 429
    assert 25 * 60 < int(refused.headers["Retry-After"]) <= 30 * 60
    grace = {"Entrant-Token": cup.tokens["Grace"]}
    assert post(cup, b"first", grace, entries_per_hour=2).status_code == 201
    overtaken = interrupted_by(lambda: cup.send(b"through another server", "Grace"))
    assert post(cup, overtaken, grace, entries_per_hour=2).status_code == 429


@pytest.mark.parametrize(("limit", "status"), [("entries_per_hour", 429), ("uploads", 503)])
def test_an_upload_under_way_takes_up_a_place_until_it_ends(cup, limit, status):
    http, meanwhile = client(cup, **{limit: 1}), []

    async def slow():
        meanwhile.append(await http.post(PATH, content=never_read()))
        yield b""

    async def visit():
        return [await http.post(PATH, content=content) for content in (slow(), b"whole")]

    empty, whole = asyncio.run(visit())
    assert [each.status_code for each in (*meanwhile, empty, whole)] == [status, 422, 201]


def test_the_window_holds_at_the_first_byte_and_at_the_last(either_cup):
    cup, now, day = either_cup, datetime.now(UTC), timedelta(days=1)
    move(cup, opens_at=now + day / 2)
    early = post(cup, never_read(), {"Date": "Tue, 01 Jan 2999 00:00:00 GMT"})
    assert (early.status_code, "opens at" in early.text) == (409, True)
    move(cup, opens_at=now - day)
    late = post(cup, interrupted_by(lambda: move(cup, closes_at=datetime.now(UTC))))
    assert (late.status_code, "closed at" in late.text) == (409, True)
    assert post(cup, never_read()).status_code == 409
    assert (cup.board().competition.phase, cup.board().competition.entries) == ("ended", 0)
    assert cup.organiser.close("cup").phase == "final"


def test_a_close_or_a_revocation_stops_an_upload_under_way(cup):
    assert post(cup, interrupted_by(lambda: cup.organiser.revoke("cup", "Ada"))).status_code == 403
    closing = interrupted_by(lambda: cup.organiser.close("cup", early=True))
    assert post(cup, closing, {"Entrant-Token": cup.tokens["Grace"]}).status_code == 409
    assert cup.board().competition.entries == 0


def test_a_wrong_request_is_refused_unread(either_cup):
    elsewhere = Cup(either_cup.organiser, "other").tokens["Ada"]
    for headers, path, status in [
        ({"Entrant-Token": elsewhere}, PATH, 403),
        ({"Entrant-Token": ""}, PATH, 403),
        ({"Origin": "https://foreign.example"}, PATH, 403),
        ({"Content-Type": "multipart/form-data; boundary=x"}, PATH, 415),
        ({}, "/api/competitions/cap/submissions", 404),
        ({}, "/api/competitions/%00/submissions", 404),
    ]:
        assert post(either_cup, never_read(), headers, path).status_code == status
    assert asyncio.run(client(either_cup).get(f"{PATH}/%00")).status_code == 404


def test_no_room_for_an_upload_asks_for_a_retry(cup, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    reply = post(cup, b"an entry")
    assert (reply.status_code, str(tmp_path) in reply.text) == (503, False)
