"""A real `longgame serve` on a free port, and small clients for it."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from websockets.sync.client import connect

from support.caps import cap
from support.command import _hear_signals, python_path

PATIENCE = 120
STRANGERS = """[longgame.games]
cards = support.cards:Cards
fragile = support.served:Fragile
sudden = support.served:Sudden
together = support.served:Together
missing = no_such_module:Game
"""


def eventually(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return result


def parse_events(lines):
    fields = {}
    for line in lines:
        if line and not line.startswith(":"):
            name, _, value = line.partition(": ")
            fields[name] = value
        elif fields:
            yield json.loads(fields["data"]) | {"id": int(fields["id"]), "event": fields["event"]}
            fields = {}


class Live:
    def __init__(self, process, url, folder):
        self.process, self.url, self.folder = process, url, folder
        self.http = self.new_client()

    def new_client(self):
        return httpx.Client(base_url=self.url, trust_env=False, timeout=PATIENCE)

    def get(self, path, **settings):
        return self.http.get(path, **settings).raise_for_status().json()

    def create(self, kind, **body):
        return self.http.post(f"/api/{kind}", json=body).raise_for_status().json()

    def match(self, game, **body):
        """A new match's path, and a player with a connection of its own for each remote seat."""
        made = self.create("matches", game=game, **body)
        path = f"/api/matches/{made['id']}"
        return path, {seat: Player(self, path, token) for seat, token in made["tokens"].items()}

    @contextmanager
    def watching(self, path, last=None):
        headers = {} if last is None else {"Last-Event-ID": str(last)}
        with self.http.stream("GET", f"{path}/events", headers=headers) as reply:
            yield parse_events(reply.raise_for_status().iter_lines())

    def events(self, path, last=None):
        with self.watching(path, last) as events:
            return list(events)

    def env(self, game, **settings):
        from openenv.core import GenericEnvClient

        return GenericEnvClient(f"{self.url}/env/{game}", **settings).sync()

    @contextmanager
    def socket(self, game, query="", **settings):
        address = f"ws{self.url.removeprefix('http')}/env/{game}/ws{query}"
        with connect(address, proxy=None, open_timeout=PATIENCE, **settings) as socket:
            yield Socket(socket)

    def open_episodes(self):
        return self.get("/health")["open_episodes"]

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @contextmanager
    def gate_closed(self):
        (self.folder / "gate").touch()
        try:
            yield
        finally:
            (self.folder / "gate").unlink()


class Socket:
    def __init__(self, raw):
        self.raw = raw

    def hear(self):
        return json.loads(self.raw.recv(PATIENCE))["data"]

    def say(self, message):
        self.raw.send(message)
        return self.hear()

    def reset(self, /, **arguments):
        return self.say(json.dumps({"type": "reset", "data": arguments}))

    def step(self, move):
        return self.say(json.dumps({"type": "step", "data": {"move": move}}))

    def state(self):
        return self.say('{"type": "state"}')


class Player:
    """Each request comes on a new connection, so nothing but the token holds the seat."""

    def __init__(self, server, path, token):
        self.http, self.path, self.token = server.http, path, token

    def request(self, method, route, body=None, **query):
        headers = {"Seat-Token": self.token, "Connection": "close"}
        return self.http.request(
            method, self.path + route, json=body, params=query, headers=headers
        )

    def view(self, **query):
        return self.request("GET", "/view", **query).raise_for_status().json()

    def send(self, turn, move, **query):
        return self.request("POST", "/moves", {"turn": turn, "move": move}, **query)

    def move(self, move, **query):
        return self.send(self.view(wait=60)["turn"], move, **query).raise_for_status().json()


def _prepare():
    _hear_signals()
    cap(6, 1800)


@contextmanager
def serving(folder, settings="", *flags, path=()):
    info = folder / "strangers-1.0.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: strangers\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(STRANGERS)
    (folder / "settings.toml").write_text(settings)
    command = [Path(sys.executable).with_name("longgame"), "serve", "--port=0"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("LONGGAME_")} | {
        "PYTHONPATH": python_path(folder, *path),
        "XDG_DATA_HOME": str(folder / "data"),
    }
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [*command, "--settings=settings.toml", *flags],
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            cwd=folder,
            env=environment,
            preexec_fn=_prepare,
        ) as process,
    ):
        try:
            address = re.search(r"http://\S+", process.stdout.readline())
            assert address, (folder / "log").read_text()
            live = Live(process, address[0], folder)
            with live.http:
                yield live
        finally:
            process.send_signal(signal.SIGKILL)
