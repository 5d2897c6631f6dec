import socket
import time
from urllib.parse import urlsplit

import psutil
import pytest
from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from longgame.serve.running import Stalls
from support.board import opened, scored
from support.server import eventually, serving


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    flags = "--no-worker", "--db=cup.db"
    with serving(tmp_path_factory.mktemp("stalled"), "limits.idle_seconds = 2", *flags) as live:
        yield live


def ask_for_observations(server, client):
    protocol = ClientProtocol(parse_uri("ws://localhost/env/ad-fraud/ws"))
    protocol.send_request(protocol.connect())
    client.sendall(b"".join(protocol.data_to_send()))
    protocol.receive_data(client.recv(4096))
    for _ in range(600):
        protocol.send_text(b'{"type":"reset","data":{"task":"networks","options":{"solo":true}}}')
    client.sendall(b"".join(protocol.data_to_send()))


def ask_for_events(server, client):
    body = {"agents": ["reference"] * 8, "seed": 4, "options": {"macros": False}}
    race = server.create("races", game="loot-survivor", **body)["id"]
    client.sendall(f"GET /api/races/{race}/events HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())


def ask_for_an_archive(server, client):
    with opened(server.folder / "cup.db") as cup:
        path = f"/api/competitions/cup/archives/{cup.send(bytes(2**24)).sha256}"
        cup.organiser.close("cup", early=True)
        cup.judge(scored(1), scored(1))
    client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    assert client.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize("ask", [ask_for_observations, ask_for_events, ask_for_an_archive])
def test_a_client_that_stops_reading_is_dropped_and_frees_its_place(impatient, ask):
    def is_held():
        held = psutil.Process(impatient.process.pid).net_connections()
        return client.getsockname() in [tuple(each.raddr) for each in held]

    address, logged = urlsplit(impatient.url), len(impatient.log)
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.connect((address.hostname, address.port))
        eventually(is_held)
        ask(impatient, client)
        eventually(lambda: not is_held())
        eventually(lambda: impatient.open_episodes() == 0)
    assert "Traceback" not in impatient.log[logged:]


@pytest.mark.parametrize(
    ("backlogs", "is_dropped"),
    [
        ([90, 80, 70, 60, 50, 40], False),
        ([9, 9, 0, 9, 9, 9], False),
        ([9, 9, 9, 9], True),
        ([9, 15, 21, 27], True),
    ],
)
def test_only_a_backlog_that_never_shrinks_is_a_stall(monkeypatch, backlogs, is_dropped):
    class Transport:
        is_aborted = False

        def get_write_buffer_size(self):
            return backlogs[now]

        def abort(self):
            self.is_aborted = True

    stalls, transport = Stalls(3), Transport()
    for now in range(len(backlogs)):
        monkeypatch.setattr(time, "monotonic", lambda now=now: now)
        stalls.sweep([transport])
    assert transport.is_aborted == is_dropped
