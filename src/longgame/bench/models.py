"""A ladder against a mock model: many episodes at once, beside one at a time."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory

from longgame.bench.timing import Measurement
from longgame.core import LonggameError
from longgame.evaluate import ladder
from longgame.games import game_class

EPISODES = 32
LATENCY_SECONDS = 0.2

MODEL_NOTES = (
    f"A mock server in this process answers every request with noop after {LATENCY_SECONDS} s.",
    f"Both ladders play the same {EPISODES} easy heists. Trying the server and saving are timed.",
)

_REPLY = json.dumps({"choices": [{"message": {"content": "noop"}}]}).encode()


def measure_concurrency(episodes: int = EPISODES, latency: float = LATENCY_SECONDS) -> Measurement:
    game = game_class("heist")()
    task = next(iter(game.tasks))

    def episodes_per_hour(spec: str, count: int) -> float:
        with TemporaryDirectory() as folder:
            started = time.perf_counter()
            [row] = ladder(game, [spec], tasks=[task], episodes=count, out=folder).rows
            seconds = time.perf_counter() - started
        if row.lost:
            raise LonggameError(f"An episode was lost. {row.first_loss}")
        return 3600 * count / seconds

    with _mock(0) as url:
        # This loads the libraries, which neither side should pay for.
        episodes_per_hour(f"llm:mock@{url}", 2)
    with _mock(latency) as url:
        together, alone = (
            episodes_per_hour(f"llm:mock@{url},concurrency={count}", episodes)
            for count in (episodes, 1)
        )
    name = f"llm:, {episodes} episodes at once"
    return Measurement.of(name, together, "episodes per hour", "one at a time", alone)


@contextmanager
def _mock(latency: float) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            time.sleep(latency)
            self.send_response(200)
            self.send_header("Content-Length", str(len(_REPLY)))
            self.end_headers()
            self.wfile.write(_REPLY)

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
