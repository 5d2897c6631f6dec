"""The official MCP client, called without `await`."""

import os
import random
import sys
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path

import httpx
from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from support.command import python_path

GAMES = ["heist", "heist-campaign", "negotiation", "ad-fraud", "loot-survivor"]
PATIENCE = 120


class Client:
    def __init__(self, portal, session, strays):
        self.portal, self.session, self.strays = portal, session, strays
        self.greeting = portal.call(session.initialize)

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.session.list_tools).tools}

    def begin_call(self, tool, **arguments):
        return self.portal.start_task_soon(partial(self.session.call_tool, tool, arguments))

    def call(self, tool, **arguments):
        result = self.begin_call(tool, **arguments).result()
        assert not result.isError, result.content[0].text
        assert [part.text for part in result.content] == [result.structuredContent["prompt"]]
        return result.structuredContent

    def refusal(self, tool, **arguments):
        result = self.begin_call(tool, **arguments).result()
        assert result.isError, result.content[0].text
        return result.content[0].text

    def play_out(self):
        """Everything that it was shown, in an episode of moves from the latest list."""
        seen, choose = [self.call("start")], random.Random(0).choice
        while not seen[-1]["done"]:
            if listed := seen[-1]["prompt"].partition("Some legal moves:\n")[2]:
                moves = listed.partition("\n\n")[0].splitlines()
            seen.append(self.call("play", move=choose(moves)))
        return seen


@contextmanager
def _client(transport):
    strays = []

    async def hear(message):
        strays.append(message)

    @asynccontextmanager
    async def connect():
        patience = timedelta(seconds=PATIENCE)
        async with (
            transport as (reader, writer, *_),
            ClientSession(reader, writer, patience, message_handler=hear) as session,
        ):
            yield session

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connect()) as session:
        yield Client(portal, session, strays)


@contextmanager
def over_stdio(folder, *arguments):
    """Its data folder and its log are in `folder`."""
    command = StdioServerParameters(
        command=str(Path(sys.executable).with_name("longgame")),
        args=["mcp", *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": python_path(), "XDG_DATA_HOME": str(folder)},
    )
    with (folder / "log").open("w") as log, _client(stdio_client(command, log)) as client:
        yield client


def over_http(url, headers=None):
    @asynccontextmanager
    async def transport():
        async with (
            httpx.AsyncClient(headers=headers, trust_env=False, timeout=PATIENCE) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    return _client(transport())
