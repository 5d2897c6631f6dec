"""A plain server whose actions have to be guessed at."""

from uuid import uuid4

from fastapi import FastAPI, Header, HTTPException, Request, Response

from .shapes import Ferry, Row


def make_app():
    """It declares no body, breaks on a wrapped one, and repeats a session's id when it refuses."""
    app, sessions = FastAPI(), {}

    @app.post("/reset")
    async def reset(seed: int = 0):
        sessions[name := str(uuid4())] = Ferry()
        return {"session_id": name, "observation": sessions[name].reset(seed).model_extra}

    @app.post("/step")
    async def step(request: Request, session_id: str):
        if (move := (await request.json())["move"]) == "sing":
            raise HTTPException(422, f"No singing in {session_id[::-1].upper()}")
        seen = sessions[session_id].step(Row(move=move))
        return {"observation": seen.model_extra, "reward": seen.reward, "done": seen.done}

    app.get("/schema")(lambda: {"action": Row.model_json_schema()})
    return app


def in_a_header_app(is_in_the_body=False):
    """It wants its session in a header, and refuses a move with a 200."""
    app, counts = FastAPI(), {}

    @app.post("/reset")
    async def reset(response: Response):
        counts[name := str(uuid4())] = 0
        response.headers.update({} if is_in_the_body else {"X-Session-ID": name})
        return {"observation": 0} | ({"session_id": name} if is_in_the_body else {})

    @app.post("/step")
    async def step(action: Row, x_session_id: str = Header()):
        if action.move == "sing":
            return {"error": "No singing"}
        counts[x_session_id] = count = counts[x_session_id] + 1
        return {"observation": 0, "reward": count, "done": count == 2}

    return app


def in_the_body_app():
    return in_a_header_app(is_in_the_body=True)
