"""A mock of an OpenAI-compatible server, whose every reply a test can choose."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BABBLE = "What a lovely day it is."


@dataclass
class Raw:
    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)
    pause: float = 0
    """Between one byte and the next."""


def completion(text, finish_reason="stop", model=None, **message):
    choice = {"message": {"content": text, **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return Raw(body={"choices": [choice], "usage": usage, "model": model})


def call(name, arguments, **more):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": "call_1", "type": "function", "function": function, **more}


def refusal(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


def turn_of(body):
    return len(body["messages"]) // 2 + 1


class Mock:
    """`answer` is given each request of a game, and `trial` the one that tries the server."""

    def __init__(self, answer, trial, names, key):
        self.answer, self.trial, self.names, self.key = answer, trial, names, key
        self.requests, self.trials, self.headers, self.url = [], [], [], ""
        self.pages = {}
        """What else it answers to a GET, by path."""

    def spec(self, settings="", name="mock"):
        return f"llm:{name}@{self.url}{settings and ','}{settings}"

    def respond(self, path, headers, body):
        self.headers.append(headers)
        if self.key and headers["Authorization"] != f"Bearer {self.key}":
            return refusal(401, f"Incorrect key: {headers['Authorization']}")
        if path in self.pages:
            return Raw(body=self.pages[path])
        if path == "/v1/models":
            return Raw(body={"data": [{"id": name} for name in self.names]})
        if path != "/v1/chat/completions":
            return Raw(404, "404 page not found")
        if body["messages"][0]["content"].startswith("Say OK."):
            self.trials.append(body)
            return self.trial(body) if self.trial else self._usual_trial(body)
        self.requests.append(body)
        return self.answer(body) if callable(self.answer) else self.answer

    def _usual_trial(self, body):
        if body["model"] not in self.names:
            return refusal(404, f"model '{body['model']}' not found")
        return "{" if "response_format" in body else "OK"


@contextmanager
def mock_model(answer=BABBLE, *, trial=None, names=("mock", "other"), key=None):
    mock = Mock(answer, trial, names, key)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            data = self.rfile.read(int(self.headers["Content-Length"] or 0))
            reply = mock.respond(self.path, self.headers, data and json.loads(data))
            reply = reply if isinstance(reply, Raw) else completion(reply)
            data = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
            data = data.encode() if isinstance(data, str) else data
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(data), **reply.headers}.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            for piece in [bytes([byte]) for byte in data] if reply.pause else [data]:
                self.wfile.write(piece)
                time.sleep(reply.pause)
            self.close_connection = "Content-Length" in reply.headers

        def do_GET(self):
            self.do_POST()

        def handle(self):
            with suppress(OSError):
                super().handle()

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        mock.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield mock
        finally:
            server.shutdown()
