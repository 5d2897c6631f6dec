"""Servers as strangers write them: with OpenEnv's own classes, and with plain FastAPI."""

import random
import socket
import threading
from contextlib import contextmanager
from typing import Literal

import uvicorn
from fastapi import APIRouter, FastAPI, Header, HTTPException, Request, WebSocket
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app
from pydantic import BaseModel


class DoorAction(Action):
    door: Literal["left", "right"]


class DoorObservation(Observation):
    sign: str = ""
    room: int = 0


class Doors(Environment):
    """Follow the sign through three rooms. By OpenEnv's default, it allows one session."""

    def reset(self, seed=None, episode_id=None, rooms=3, **_):
        self.random, self.room, self.rooms = random.Random(seed), 0, rooms
        return self.look(None)

    def step(self, action: DoorAction, **_):
        self.room += 1
        return self.look(float(action.door == self.sign))

    def look(self, reward):
        self.sign = self.random.choice(["left", "right"])
        done = self.room == self.rooms
        return DoorObservation(sign=self.sign, room=self.room, reward=reward, done=done)

    @property
    def state(self):
        return State()


doors_app = create_fastapi_app(Doors, DoorAction, DoorObservation)


class Pick(BaseModel):
    door: Literal["left", "right"]


def plain_app(key):
    """One episode for all callers, and no seeds."""
    app, episode = FastAPI(), {}

    def look(reward, given):
        if given != key:
            raise HTTPException(401, f"{given} is not the key")
        episode["sign"] = random.choice(["left", "right"])
        seen = {"sign": episode["sign"]}
        return {"observation": seen, "reward": reward, "done": episode["room"] == 3}

    @app.post("/reset")
    def reset(x_key: str = Header("")):
        episode["room"] = 0
        return look(0, x_key)

    @app.post("/step")
    def step(pick: Pick, x_key: str = Header("")):
        episode["room"] += 1
        return look(float(pick.door == episode["sign"]), x_key)

    return app


def unread_body_app(is_wrapped):
    """It declares no body, and takes an action in the wrong shape for a wrong one."""
    app = FastAPI()
    app.get("/schema")(lambda: {"action": Pick.model_json_schema()})
    app.post("/reset")(lambda: {"observation": {"sign": "left"}})

    @app.post("/step")
    async def step(request: Request):
        body = await request.json()
        door = (body.get("action", {}) if is_wrapped else body).get("door")
        return {"observation": {"sign": "left"}, "reward": float(door == "left"), "done": True}

    return app


def stateless_until_reset_app():
    """OpenEnv's messages, by hand."""
    app = FastAPI()

    @app.websocket("/ws")
    async def session(socket: WebSocket):
        await socket.accept()
        async for message in socket.iter_json():
            if message["type"] == "state":
                fault = {"code": "SESSION_ERROR", "message": "No active episode."}
                await socket.send_json({"type": "error", "data": fault})
            else:
                is_step = message["type"] == "step"
                data = {"observation": {}, "reward": int(is_step), "done": is_step}
                await socket.send_json({"type": "observation", "data": data})

    return app


def prefixed_app(is_mounted=False):
    """Its routes are under `/api`, and it answers 404 for a door that it has not got."""
    app, inner = FastAPI(), FastAPI() if is_mounted else APIRouter()
    inner.post("/reset")(lambda: {"observation": {"sign": "left"}})

    @inner.post("/step")
    def step(pick: Pick):
        if pick.door == "right":
            raise HTTPException(404, "There is no door on the right.")
        return {"observation": {"sign": "left"}, "reward": 1, "done": True}

    app.mount("/api", inner) if is_mounted else app.include_router(inner, prefix="/api")
    return app


@contextmanager
def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
