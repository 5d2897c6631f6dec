"""Any game as a `rollout_func` for TRL's `GRPOTrainer`, in this process or on a server."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from longgame.agents import AgentSpec, make_agent, spec_of
from longgame.core import Stream, UsageError
from longgame.core.errors import quote, require_between, require_known
from longgame.core.extras import needing_extra
from longgame.core.game import require_game
from longgame.core.seeds import derive_seed, read_seed, seed_in_split, training_seeds
from longgame.envs import load
from longgame.match.loop import EpisodeSpec

with needing_extra("train-lm"):
    from datasets import Dataset

    from longgame.agents.language.rollouts import Rollout, TokenPlayer, play_rollouts
    from longgame.agents.language.settings import TRAINED, TRAINING_PATIENCE, LocalSettings
    from longgame.agents.language.snapshots import can_snapshot, snapshot
    from longgame.agents.language.transcripts import Transcript
    from longgame.agents.language.weights import Weights, end_ids_of, keep_trainable
    from longgame.agents.language.zero_advantage import ZeroAdvantageCounter

__all__ = ["Rollouts", "episode_return"]

MAX_PROMPTS = 10**6


def episode_return(returns: list[float], **_: Any) -> list[float | None]:
    """The reward function: what the game paid the model's seat."""
    return [*returns]


class Rollouts:
    """Give it to `GRPOTrainer` as `rollout_func`, with its `dataset` and `episode_return`.

    `game` is as for `envs.load`. With `url`, the root of a `longgame serve`, that server
    plays the game and the opponents.
    """

    def __init__(
        self,
        game: object,
        *,
        seat: str | None = None,
        opponents: Mapping[str, AgentSpec] | None = None,
        url: str | None = None,
        max_tokens: int = 32,
    ) -> None:
        require_between("max_tokens", max_tokens, 1, 100_000)
        self._game = game = load(game)
        self._seat, self._max_tokens = game.chosen_seat(seat), max_tokens
        others = [other for other in game.seats if other != self._seat]
        specs = {other: spec_of(agent) for other, agent in (opponents or {}).items()}
        for other in specs:
            require_known("opponent's seat", other, others)
        self._opponents = {
            other: make_agent(specs.get(other, game.default_agent(other)), game, other)
            for other in ([] if url else others)
        }
        self._ties, self._is_served = ZeroAdvantageCounter(), bool(url)
        if url:
            from longgame.interop.served import ServedGame

            self._game = ServedGame(url, require_game(game), self._seat, specs)

    def dataset(
        self, count: int, tasks: Sequence[str] | None = None, seed: int | str = 0
    ) -> Dataset:
        """Prompts that each name a task and a training seed. The model never sees them."""
        require_between("The number of prompts", count, 1, MAX_PROMPTS)
        chosen = self._game.chosen_tasks(tasks or [*self._game.tasks][:1])
        prompts = [
            json.dumps({"task": chosen[index % len(chosen)], "seed": str(each)})
            for index, each in enumerate(training_seeds(read_seed(seed), count))
        ]
        return Dataset.from_dict({"prompt": prompts})

    def __call__(self, prompts: Sequence[str], trainer: Any) -> dict[str, Any]:
        """TRL has already repeated each prompt for its group, so each is one episode."""
        place = f"{trainer.state.global_step}/{trainer.accelerator.process_index}"
        draws = derive_seed(trainer.args.seed, place)
        specs = [self._spec(each, derive_seed(draws, str(i))) for i, each in enumerate(prompts)]
        settings = LocalSettings(
            **TRAINED,
            max_tokens=self._max_tokens,
            patience=TRAINING_PATIENCE,
            temperature=trainer.args.temperature,
            concurrency=min(256, len(specs)),
        )
        with _for_sampling(trainer) as weights:
            player = TokenPlayer(self._game, weights, settings)
            rollouts = play_rollouts(player, self._seat, self._opponents, specs)
        if self._is_served:
            # An idle session would hold a place on the server.
            self._game.close()
        if len(prompts) % trainer.num_generations == 0:
            self._ties.count([r.tally.episode_return for r in rollouts], trainer.num_generations)
        stream = Stream(draws, "transcripts")
        return as_output(rollouts, [one_of(rollout, stream) for rollout in rollouts])

    def _spec(self, prompt: object, draw: int) -> EpisodeSpec:
        try:
            named = json.loads(prompt)  # type: ignore[arg-type]
            task, seed = named["task"], named["seed"]
        except (ValueError, TypeError, KeyError):
            raise UsageError(f"Take the prompts from `dataset`, not {quote(prompt)}.") from None
        return EpisodeSpec(task, seed_in_split("train", read_seed(seed)), draw)


def one_of(rollout: Rollout, stream: Stream) -> Transcript:
    """TRL takes one row for an episode. Where a talk started afresh, one part stands for all."""
    return stream.choice(rollout.transcripts) if rollout.transcripts else Transcript([0, 0])


def as_output(rollouts: Sequence[Rollout], rows: Sequence[Transcript]) -> dict[str, Any]:
    """What TRL asks of a `rollout_func`. The further keys reach the reward functions."""
    output: dict[str, Any] = {"prompt_ids": [], "completion_ids": [], "env_mask": []}
    for row in rows:
        start, written = row.replies[0].start if row.replies else 1, set(row.written)
        output["prompt_ids"].append(row.ids[:start])
        output["completion_ids"].append(row.ids[start:])
        output["env_mask"].append([int(at in written) for at in range(start, len(row.ids))])
    return output | {
        "logprobs": None,
        "returns": [rollout.tally.episode_return for rollout in rollouts],
        "objectives": [rollout.tally.objective for rollout in rollouts],
        "illegal_moves": [rollout.tally.illegal for rollout in rollouts],
    }


@contextmanager
def _for_sampling(trainer: Any) -> Iterator[Weights]:
    network, tokenizer = trainer.accelerator.unwrap_model(trainer.model), trainer.processing_class
    was_training = network.training
    keep_trainable(network)
    try:
        sampler = snapshot(network) if can_snapshot(network) else network.eval()
        yield Weights(sampler, tokenizer, end_ids_of(network, tokenizer))
    finally:
        network.train(was_training)
