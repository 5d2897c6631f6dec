"""The server's baseline: a counter, as an OpenEnv environment. Run it with `sync` or `async`."""

import sys
from typing import Any

from longgame.serve.running import listen, run, without_telemetry
from longgame.serve.settings import Limits

with without_telemetry():
    from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app


class Count(Action):  # type: ignore[misc]
    move: str


class Counted(Observation):  # type: ignore[misc]
    prompt: str


class Counter(Environment):  # type: ignore[misc]
    """Written the usual way. OpenEnv runs each step in the session's thread."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, length: int = 1) -> Counted:
        self.left = length
        return Counted(prompt=str(self.left))

    def step(self, action: Count) -> Counted:
        self.left -= 1
        return Counted(prompt=str(self.left), reward=0.0, done=self.left == 0)

    @property
    def state(self) -> Any:
        return State()


class AsyncCounter(Counter):
    """The least that OpenEnv can do for a step."""

    async def reset_async(self, length: int = 1) -> Counted:
        return self.reset(length)

    async def step_async(self, action: Count) -> Counted:
        return self.step(action)


if __name__ == "__main__":
    limits = Limits()
    kind = {"sync": Counter, "async": AsyncCounter}[sys.argv[1]]
    app = create_fastapi_app(kind, Count, Counted, limits.open_episodes)
    # It gets the same tuning of uvicorn as our own server.
    run(app, listen("127.0.0.1", 0), limits, lambda address: print(address, flush=True))
