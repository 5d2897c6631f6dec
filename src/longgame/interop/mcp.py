"""The tools `start`, `play` and `give_up` as an MCP server, whatever carries its messages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any

from longgame.core import AnyPlayable, GiveUp, UsageError
from longgame.core.episode import Json
from longgame.core.errors import require_known
from longgame.core.extras import needing_extra
from longgame.interop.tools import prompt_for, require_open
from longgame.match import Match

with needing_extra("mcp"):
    import anyio
    from mcp.server.lowlevel import Server
    from mcp.types import CallToolResult, TextContent, Tool


class Session(ABC):
    """One client's episodes, one at a time. The client is shown the text of whatever is raised."""

    seat: str
    match: Match | None = None
    """The latest episode, unless it was lost."""

    def __init__(self) -> None:
        self.lock = anyio.Lock()

    @abstractmethod
    async def start(self, task: str, query: Mapping[str, str]) -> None:
        """Open an episode, and play until the seat is to move. `query` is that of the address."""

    @abstractmethod
    async def play(self, move: object) -> None:
        """Play a move and the other seats' answers, and store the episode if it has ended."""

    @property
    def is_open(self) -> bool:
        return self.match is not None and self.match.outcome is None


def make_server(
    game: AnyPlayable,
    tasks: list[str],
    open_session: Callable[[], AbstractAsyncContextManager[Session]],
) -> Server[Session, Any]:
    # The game goes unnamed: an environment's name may be an address that gives its secrets away.
    instructions = f"{game.summary} Call `start`, and then `play` until the episode has ended."
    server: Server[Session, Any] = Server(
        "longgame", version("longgame"), instructions, lifespan=lambda _: open_session()
    )
    tools = _tools(game, tasks)

    @server.list_tools()  # type: ignore[no-untyped-call, untyped-decorator]
    async def list_tools() -> list[Tool]:
        return tools

    @server.call_tool()  # type: ignore[untyped-decorator]
    async def call_tool(name: str, arguments: Json) -> CallToolResult:
        require_known("tool", name, [tool.name for tool in tools])
        session, request = server.request_context.lifespan_context, server.request_context.request
        # A client may send calls side by side, or cancel one. Neither may leave half a move.
        async with session.lock:
            with anyio.CancelScope(shield=True):
                if name == "start":
                    query = request.query_params if request else {}
                    result = await _start(session, arguments.get("task", tasks[0]), query)
                else:
                    result = await _play(session, arguments["move"] if name == "play" else GiveUp())
        # A cancelled call has had its answer, and the SDK fails at a second.
        await anyio.lowlevel.checkpoint()
        return result

    return server


async def _start(session: Session, task: str, query: Mapping[str, str]) -> CallToolResult:
    if was_open := session.is_open:
        await session.play(GiveUp())
    await session.start(task, query)
    return _result(session, "Your last episode counts as given up.\n\n" * was_open)


async def _play(session: Session, move: object) -> CallToolResult:
    try:
        require_open(session.match)
    except UsageError as error:
        raise UsageError(f"{error} Call `start` to begin one.") from None
    await session.play(move)
    return _result(session)


def _result(session: Session, lead: str = "") -> CallToolResult:
    """Some clients show a model the text alone, and some the structured content alone."""
    match = session.match
    assert match is not None
    prompt = lead + prompt_for(match, session.seat)
    facts: Json = {"prompt": prompt, "done": match.outcome is not None}
    if match.outcome:
        tally = match.tally(session.seat)
        facts["reason"] = match.outcome.reason
        facts |= {"return": tally.episode_return, "objective": tally.objective}
    return CallToolResult(content=[TextContent(type="text", text=prompt)], structuredContent=facts)


def _tools(game: AnyPlayable, tasks: list[str]) -> list[Tool]:
    listing = "".join(f"\n- {task}: {game.tasks[task]}" for task in tasks if game.tasks[task])
    task = {"type": "string", "enum": tasks, "description": f"By default, {tasks[0]}.{listing}"}
    move = {"type": "string", "description": "The move's text, spelled as the rules say."}
    return [
        _tool(
            "start",
            "Begin an episode, and read its rules. One that is under way counts as given up.",
            {"properties": {"task": task}},
        ),
        _tool(
            "play",
            "Make one move, and read what is new.",
            {"properties": {"move": move}, "required": ["move"]},
        ),
        _tool("give_up", "End the episode now. It is scored as given up.", {"properties": {}}),
    ]


def _tool(name: str, description: str, schema: Json) -> Tool:
    schema = {"type": "object", **schema, "additionalProperties": False}
    return Tool(name=name, description=description, inputSchema=schema)
