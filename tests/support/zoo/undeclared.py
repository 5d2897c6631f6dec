"""A plain server whose actions have to be guessed at."""

from uuid import uuid4

from fastapi import FastAPI, HTTPException, Request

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
