"""OpenEnv's environments of MCP tools."""

from fastmcp import FastMCP
from openenv.core.env_server import Observation, State
from openenv.core.env_server.mcp_environment import MCPEnvironment

from .base import Sound


class Tools(MCPEnvironment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self):
        tools = FastMCP("number")
        self.game = Sound()

        @tools.tool
        def is_above(number: int) -> bool:
            return self.number > number

        @tools.tool
        def submit(number: int) -> str:
            self.given = number
            return "Noted."

        super().__init__(tools)

    def reset(self, seed=None, **_):
        self.number = self.game.generator(seed).randrange(8)
        self.given, self.steps, self.is_over = None, 0, False
        return Observation(metadata={"task": "Find my number, from 0 to 7."})

    async def step_async(self, action, **_):
        if self.is_over:
            raise ValueError("The episode has ended.")
        seen = await super().step_async(action)
        if action.type == "call_tool":
            self.steps += 1
            seen.done = self.is_over = self.given is not None or self.steps >= 4
            seen.reward = float(self.given == self.number)
        return seen

    def _step_impl(self, action, **_):
        raise ValueError("Use a tool.")

    @property
    def state(self):
        return State(step_count=self.steps)


class ToolsLeak(Tools):
    @property
    def state(self):
        return State(number=self.number)
