"""Inspect AI. Importing this registers the task `longgame/GAME` for every installed game."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import longgame
from longgame.agents import make_agent
from longgame.agents.language.replies import move_in
from longgame.core import AnyGame, held_out_seeds
from longgame.core.errors import require_between
from longgame.core.extras import needing_extra
from longgame.games import game_names
from longgame.match import Observation, SeatEnv

with needing_extra("inspect"):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser
    from inspect_ai.scorer import Score, Scorer, Target, ci, mean, scorer
    from inspect_ai.solver import Generate, Solver, TaskState, solver

MAX_EPISODES = 100_000
RESULT = "longgame"
"""The key in a sample's store."""
HOW_TO_REPLY = (
    "You are playing a game. You may think first, but the last line of each reply must be one "
    "move, and nothing else."
)


@solver
def play_episode(
    game: str, seat: str | None, opponents: dict[str, str], options: dict[str, Any]
) -> Solver:
    rules = longgame.make(game, **options)
    # A wrong seat or spec is refused now, before any sample has cost tokens.
    _seat_env(rules, seat, opponents)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        # An opponent may be slow, and must not hold up the other samples.
        env = await asyncio.to_thread(_seat_env, rules, seat, opponents)
        seen = await asyncio.to_thread(env.reset, state.metadata["task"], state.metadata["seed"])
        state.messages = [ChatMessageSystem(content=HOW_TO_REPLY)]
        total, moves, illegal = seen.reward, 0, 0
        while seen.outcome is None:
            state.messages.append(ChatMessageUser(content=_question(seen)))
            state = await generate(state)
            if state.output.stop_reason == "model_length":
                return state
            seen = await asyncio.to_thread(env.step, move_in(state.output.completion))
            total, moves, illegal = total + seen.reward, moves + 1, illegal + bool(seen.error)
        scores = {
            "return": total,
            "objective": seen.outcome.objectives[env.seat],
            "illegal_rate": illegal / moves if moves else 0.0,
        }
        state.store.set(RESULT, {"scores": scores, "outcome": asdict(seen.outcome)})
        return state

    return solve


@scorer(metrics={"return": [mean(), ci()], "objective": [mean(), ci()], "illegal_rate": [mean()]})
def episode_result() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        if (result := state.store.get(RESULT)) is None:
            return Score.unscored(explanation="A limit or an error cut the episode short.")
        outcome = result["outcome"]
        return Score(value=result["scores"], explanation=outcome["reason"], metadata=outcome)

    return score


def _seat_env(game: AnyGame, seat: str | None, opponents: dict[str, str]) -> SeatEnv:
    return SeatEnv(game, seat, {at: make_agent(spec, game, at) for at, spec in opponents.items()})


def _question(seen: Observation) -> str:
    return f"{seen.prompt}\n\nSome legal moves:\n" + "\n".join(seen.moves)


def _task_for(name: str) -> Callable[..., inspect_ai.Task]:
    def make_task(
        task: str | None = None,
        episodes: int = 20,
        seed: int = 0,
        seat: str | None = None,
        opponents: dict[str, str] | None = None,
        options: dict[str, Any] | None = None,
    ) -> inspect_ai.Task:
        """One sample for each of the seeds that `longgame ladder` plays with the same numbers."""
        game = longgame.make(name, **(options or {}))
        require_between("episodes", episodes, 1, MAX_EPISODES)
        chosen = game.chosen_tasks(task)[0]
        samples = [
            Sample(f"{name}, {chosen}", id=number, metadata={"task": chosen, "seed": str(each)})
            for number, each in enumerate(held_out_seeds(seed, episodes), 1)
        ]
        return inspect_ai.Task(
            samples,
            solver=play_episode(name, seat, opponents or {}, options or {}),
            scorer=episode_result(),
            version=game.rules_version,
        )

    return make_task


for _name in game_names():
    inspect_ai.task(name=_name)(_task_for(_name))
