"""Serves each environment under its class's name, and says the port."""

import asyncio
import inspect
import os
import socket
import sys
import threading

import uvicorn

from longgame.serve.running import without_telemetry

with without_telemetry():
    from fastapi import FastAPI, Request, WebSocket
    from fastapi.responses import RedirectResponse, StreamingResponse
    from openenv.core.env_server import Environment, create_fastapi_app

    from . import faulty, sound
    from .base import Seen, Sound

TOKEN = "Bearer s3cret-t0ken"
root = FastAPI()
strays = []


class Served:
    """On the event loop, which spares the tests a thread for each step."""

    async def reset_async(self, **arguments):
        return self.reset(**arguments)

    async def step_async(self, action):
        return self.step(action)


def make_app(kind):
    sessions = 64 if kind.SUPPORTS_CONCURRENT_SESSIONS else 1
    served = type(kind.__name__, (kind, Served, Environment), {})
    return create_fastapi_app(served, kind.action, Seen, sessions)


class Indiscreet(faulty.NotANumber):
    def view(self):
        return super().view() | {"caller": f"Hello, {TOKEN.split()[1]}"}


def guarded(app):
    async def guard(scope, receive, send):
        is_known = (b"authorization", TOKEN.encode()) in scope["headers"]
        await (app if is_known else FastAPI())(scope, receive, send)

    return guard


@root.get("/moved/schema")
def moved():
    return RedirectResponse("/stray")


@root.get("/moved-socket/schema")
def remote_reference(request: Request):
    return {"action": {"properties": {"move": {"$ref": f"{request.base_url}stray"}}}}


@root.websocket("/moved-socket/ws")
async def moved_socket(websocket: WebSocket):
    await websocket.send_denial_response(RedirectResponse("/Grid/ws"))


@root.get("/stray")
def stray():
    strays.append(1)


@root.get("/drip/schema")
def drip():
    async def spaces():
        for _ in range(3600):
            yield " "
            await asyncio.sleep(0.1)

    return StreamingResponse(spaces())


@root.get("/seen")
def seen():
    return {"strays": strays}


def main():
    for module in (sound, faulty):
        for name, kind in inspect.getmembers(module, inspect.isclass):
            if kind.__module__ == module.__name__ and issubclass(kind, Sound):
                root.mount(f"/{name}", make_app(kind))
    root.mount("/Guarded", guarded(make_app(Indiscreet)))
    threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(root, log_level="critical")).run([listener])


if __name__ == "__main__":
    main()
