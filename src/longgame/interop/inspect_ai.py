"""Inspect AI. Importing this registers the task `longgame/GAME` for every installed game."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import longgame
from longgame.agents import fill_seats, make_agents
from longgame.agents.language.models import Answer, Prompt, Reply, TooLong
from longgame.agents.language.player import LanguagePlayer
from longgame.agents.language.settings import ServedSettings
from longgame.core import AgentError, held_out_seeds
from longgame.core.agent import Costly
from longgame.core.errors import require_between, require_known
from longgame.core.extras import needing_extra
from longgame.games import game_names
from longgame.match import Match, play_matches

with needing_extra("inspect"):
    import anyio
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
    from inspect_ai.scorer import Score, Scorer, Target, ci, mean, scorer
    from inspect_ai.solver import Generate, Solver, TaskState, solver

MAX_EPISODES = 100_000
RESULT = "longgame"
"""The key in a sample's store."""


class _InspectModel:
    """Inspect's `generate` as a model that is called from the episode's own thread."""

    def __init__(self, state: TaskState, generate: Generate) -> None:
        self._state, self._generate = state, generate
        self.failure: Exception | None = None

    def complete(self, prompts: Sequence[Prompt]) -> list[Answer]:
        return [anyio.from_thread.run(self._answer, prompt) for prompt in prompts]

    async def _answer(self, prompt: Prompt) -> Answer:
        kinds = {"user": ChatMessageUser, "assistant": ChatMessageAssistant}
        began = time.perf_counter()
        try:
            self._state.messages = [kinds[m["role"]](content=m["content"]) for m in prompt.messages]
            output = (await self._generate(self._state)).output
        except Exception as error:
            self.failure = error
            raise
        if output.stop_reason == "model_length":
            return TooLong(output.completion)
        latency, usage = 1000 * (time.perf_counter() - began), output.usage
        counts = (usage.input_tokens, usage.output_tokens) if usage else (None, None)
        return Reply(output.completion, output.stop_reason == "max_tokens", latency, *counts)


@solver
def play_episode(
    game: str, seat: str | None, opponents: dict[str, str], options: dict[str, Any]
) -> Solver:
    rules = longgame.make(game, **options)
    own = rules.chosen_seat(seat)
    others = {at: spec for at, spec in fill_seats(rules, opponents).items() if at != own}
    # A wrong seat or spec is refused now, before any sample has cost tokens.
    for at in opponents:
        require_known("opponent's seat", at, others)
    make_agents(rules, others)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        model, match = (
            _InspectModel(state, generate),
            Match(rules, state.metadata["task"], state.metadata["seed"]),
        )
        player = LanguagePlayer(rules, model, ServedSettings(), Costly("inspect", 1, True))
        try:
            await anyio.to_thread.run_sync(
                lambda: play_matches([match], make_agents(rules, others) | {own: player}),
                limiter=anyio.CapacityLimiter(1),
            )
        except AgentError as error:
            # Inspect must see its own errors, such as a limit's.
            raise model.failure or error from None
        assert match.outcome is not None
        tally = match.tally(own)
        scores = {
            "return": tally.episode_return,
            "objective": tally.objective,
            "illegal_rate": tally.illegal / max(1, tally.moves),
        }
        state.store.set(RESULT, {"scores": scores, "outcome": asdict(match.outcome)})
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
