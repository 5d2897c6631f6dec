"""Inspect AI. Importing this registers the task `longgame/GAME` for every installed game."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import longgame
from longgame.agents import fill_seats, make_agents
from longgame.agents.language import tools
from longgame.agents.language.models import Answer, Model, Prompt, Reply, TooLong
from longgame.agents.language.player import LanguagePlayer
from longgame.agents.language.settings import ServedSettings
from longgame.core import AgentError, held_out_seeds
from longgame.core.agent import Costly, Lost
from longgame.core.errors import LostEpisodeError, require_between, require_known
from longgame.core.extras import needing_extra
from longgame.games import game_names
from longgame.match import Match, play_matches
from longgame.match.usage import ModelUse

with needing_extra("inspect"):
    import anyio
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput
    from inspect_ai.scorer import Metric, Score, Scorer, Target, ci, ci_wilson, mean, scorer
    from inspect_ai.solver import Generate, Solver, TaskState, solver

MAX_EPISODES = 100_000
RESULT, LOSS = "longgame", "longgame_loss"
"""The keys in a sample's store."""
RATES = ("illegal_rate", "cut_off_rate", "refusal_rate")


class _InspectModel(Model):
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
            output = (await self._generate(self._state, tool_calls="none")).output
        except Exception as error:
            self.failure = error
            raise
        return _answer_in(output, 1000 * (time.perf_counter() - began))


def _answer_in(output: ModelOutput, latency_ms: float) -> Answer:
    if output.error or output.empty:
        return Lost(f"The provider gave no reply. {output.error or ''}".strip())
    reason, text, usage = output.stop_reason, output.completion, output.usage
    if reason == "model_length":
        return TooLong(text)
    if reason == "content_filter":
        return Lost("The provider's content filter stopped the reply.")
    for call in output.message.tool_calls or []:
        text += tools.written(call.function, call.arguments)
    if reason == "unknown" and not text.strip():
        return Lost("The provider stopped an empty reply, for a reason that Inspect does not know.")
    # Inspect counts cached tokens apart, and the length of a history includes them.
    cached = usage and (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    read, written = (
        (usage.input_tokens + (cached or 0), usage.output_tokens) if usage else (None, None)
    )
    is_refusal = any(getattr(part, "refusal", False) for part in output.message.content_list)
    return Reply(text, reason == "max_tokens", latency_ms, read, written, is_refusal=is_refusal)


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
            Match(rules, state.metadata["task"], state.metadata["seed"], record=True),
        )
        player = LanguagePlayer(rules, model, ServedSettings(), Costly("inspect", 1, True))
        try:
            await anyio.to_thread.run_sync(
                lambda: play_matches([match], make_agents(rules, others) | {own: player}),
                limiter=anyio.CapacityLimiter(1),
            )
        except LostEpisodeError as error:
            state.store.set(LOSS, str(error))
            return state
        except AgentError as error:
            # Inspect must see its own errors, such as a limit's.
            raise model.failure or error from None
        assert match.outcome is not None
        tally, use = match.tally(own), ModelUse.of(match.turns, own)
        scores = {"return": tally.episode_return, "objective": tally.objective}
        for name, count in zip(RATES, (use.illegal, use.cut_off, use.refused), strict=True):
            scores[name] = count / max(1, use.moves)
        state.store.set(RESULT, {"scores": scores, "outcome": asdict(match.outcome)})
        return state

    return solve


def _metrics(*, is_share: bool) -> dict[str, list[Metric]]:
    """With the ladder's intervals."""
    means = {"return": [mean(), ci()], "objective": [mean(), ci_wilson() if is_share else ci()]}
    return means | {name: [mean()] for name in RATES}


@scorer(metrics=_metrics(is_share=False))
def episode_result() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        if (result := state.store.get(RESULT)) is None:
            why = state.store.get(LOSS) or "A limit or an error cut the episode short."
            return Score.unscored(explanation=why)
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
            metrics=_metrics(is_share=game.binary_objective),
            version=game.rules_version,
        )

    return make_task


for _name in game_names():
    inspect_ai.task(name=_name)(_task_for(_name))
