"""Any game or environment for TRL's `GRPOTrainer`: as a `rollout_func`, or as tools."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

from longgame.agents import AgentSpec, make_agent, spec_of
from longgame.core import AnyPlayable, GiveUp, Stream, Tally, UsageError
from longgame.core.errors import LostEpisodeError, quote, require_between, require_known
from longgame.core.extras import needing_extra
from longgame.core.game import require_game
from longgame.core.seeds import derive_seed, read_seed, seed_in_split, training_seeds
from longgame.envs import load
from longgame.interop.tools import Seating, prompt_for, require_open
from longgame.match import Match
from longgame.match.loop import EpisodeSpec

with needing_extra("train-lm"):
    from datasets import Dataset

    from longgame.agents.language.conversation import defused
    from longgame.agents.language.rollouts import Rollout, TokenPlayer, play_rollouts
    from longgame.agents.language.settings import TRAINED, TRAINING_PATIENCE, LocalSettings
    from longgame.agents.language.snapshots import can_snapshot, snapshot
    from longgame.agents.language.transcripts import Transcript
    from longgame.agents.language.weights import Weights, end_ids_of, keep_trainable
    from longgame.agents.language.zero_advantage import ZeroAdvantageCounter

__all__ = ["Environments", "Rollouts", "episode_return"]

MAX_PROMPTS = 10**6
UNSUPPORTED = {"min_p": None, "repetition_penalty": 1, "generation_kwargs": None}
"""TRL's other ways to sample, each with the value that changes nothing."""

_log = logging.getLogger(__name__)


def episode_return(returns: list[float], **_: Any) -> list[float | None]:
    """The reward function: what the game paid the model's seat."""
    return [*returns]


def _rows(
    game: AnyPlayable, count: int, tasks: Sequence[str] | None, seed: int | str
) -> list[dict[str, str]]:
    require_between("The number of prompts", count, 1, MAX_PROMPTS)
    chosen = game.chosen_tasks(tasks or [*game.tasks][:1])
    return [
        {"task": chosen[index % len(chosen)], "seed": str(each)}
        for index, each in enumerate(training_seeds(read_seed(seed), count))
    ]


class Rollouts:
    """Give it to `GRPOTrainer` as `rollout_func`, with its `dataset` and `episode_return`.

    `game` is as for `envs.load`. With `url`, the root of a `longgame serve`, that server
    plays the game and the opponents, which must be its listed agents. It samples with the trainer's
    `temperature`, `top_p` and `top_k`, and refuses its other ways to sample.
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
        prompts = [json.dumps(row) for row in _rows(self._game, count, tasks, seed)]
        return Dataset.from_dict({"prompt": prompts})

    def __call__(self, prompts: Sequence[str], trainer: Any) -> dict[str, Any]:
        """TRL has already repeated each prompt for its group, so each is one episode."""
        place = f"{trainer.state.global_step}/{trainer.accelerator.process_index}"
        draws = derive_seed(trainer.args.seed, place)
        specs = [self._spec(each, derive_seed(draws, str(i))) for i, each in enumerate(prompts)]
        for name, neutral in UNSUPPORTED.items():
            if (getattr(trainer.args, name) or neutral) != neutral:
                raise UsageError(f"Rollouts cannot sample with {name}. Leave it out.")
        settings = LocalSettings(
            **TRAINED,
            max_tokens=self._max_tokens,
            patience=TRAINING_PATIENCE,
            temperature=trainer.args.temperature,
            top_p=trainer.args.top_p if trainer.args.top_p < 1 else None,
            top_k=trainer.args.top_k or None,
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
        return _output(rollouts, [_one_of(rollout, stream) for rollout in rollouts])

    def _spec(self, prompt: object, draw: int) -> EpisodeSpec:
        try:
            named = json.loads(prompt)  # type: ignore[arg-type]
            task, seed = named["task"], named["seed"]
        except (ValueError, TypeError, KeyError):
            raise UsageError(f"Take the prompts from `dataset`, not {quote(prompt)}.") from None
        return EpisodeSpec(task, seed_in_split("train", read_seed(seed)), draw)


def _one_of(rollout: Rollout, stream: Stream) -> Transcript:
    """TRL takes one row for an episode. Where a talk started afresh, one part stands for all."""
    return stream.choice(rollout.transcripts) if rollout.transcripts else Transcript([0, 0])


def _output(rollouts: Sequence[Rollout], rows: Sequence[Transcript]) -> dict[str, Any]:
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


class Environments:
    """Give it to `GRPOTrainer` as `environment_factory`, with its `dataset`.

    with Environments("heist") as heist:
        GRPOTrainer(model, environment_factory=heist, train_dataset=heist.dataset(1000)).train()

    `game` and any `settings` are as for `envs.load`.
    """

    def __init__(
        self,
        game: object,
        *,
        seat: str | None = None,
        opponents: Mapping[str, AgentSpec] | None = None,
        **settings: Any,
    ) -> None:
        self._seating = Seating(load(game, **settings), seat, opponents)
        self._open: set[Match] = set()

    def dataset(
        self, count: int, tasks: Sequence[str] | None = None, seed: int | str = 0
    ) -> Dataset:
        """Rows that each name a task and a training seed. TRL gives a whole group the same row."""
        # TRL adds the rules to this message.
        empty = {"prompt": [{"role": "user", "content": ""}]}
        rows = _rows(self._seating.game, count, tasks, seed)
        return Dataset.from_list([empty | row for row in rows])

    def __call__(self) -> "Longgame":
        return Longgame(self._seating, self._open)

    def close(self) -> None:
        """TRL closes no environment. One that is used after this is opened anew."""
        while self._open:
            self._seating.game.release(self._open.pop().state)
        self._seating.game.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Longgame:
    """One rollout's episode. TRL logs the reward under this class's name.

    It also makes a tool of each public method but `reset` and `get_reward`, from its docstring.
    """

    def __init__(self, seating: Seating, open_matches: set[Match]) -> None:
        self._seating, self._open = seating, open_matches
        self._match: Match | None = None
        self._failure: Exception | None = None

    def reset(self, task: str | None = None, seed: int | str | None = None, **_: Any) -> str:
        if task is None or seed is None:
            raise UsageError("Take `train_dataset` from `dataset`, so that a group shares a seed.")
        game, seed = self._seating.game, seed_in_split("train", read_seed(seed))
        game.chosen_tasks([task])
        self._release()
        self._match = self._failure = None
        if game.max_sessions is not None and len(self._open) >= game.max_sessions:
            raise UsageError(
                f"TRL plays a whole batch side by side, and {game.name} is held to "
                f"{game.max_sessions:,} at once. If its sessions are kept apart, raise `sessions`."
            )
        with self._guarded():
            self._match = self._seating.start(task, seed)
            self._open.add(self._match)
        return self._prompt()

    def play(self, move: str) -> str:
        """Make one move, and read what is new.

        Args:
            move: The move's text, spelled as the rules say.
        """
        return self._play(move)

    def give_up(self) -> str:
        """End the episode now. It is scored as given up."""
        return self._play(GiveUp())

    def get_reward(self) -> float | None:
        """TRL leaves a rollout with None out of its group."""
        return tally.episode_return if (tally := self.tally) else None

    @property
    def tally(self) -> Tally | None:
        """The seat's totals, with an unfinished episode settled as given up. None if it is lost."""
        if self._match and not self._match.outcome:
            self._play(GiveUp())
        if self._failure:
            raise self._failure
        # An idle session would hold a place on a server, and expire during the update.
        if not self._open and self._seating.game.max_sessions:
            self._seating.game.close()
        return self._match.tally(self._seating.seat) if self._match else None

    def _play(self, move: object) -> str:
        match = require_open(self._match)
        with self._guarded():
            self._seating.play(match, move)
        return self._prompt()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """TRL would show a tool's error to the model and train on, so `tally` raises it instead."""
        try:
            yield
        except Exception as error:
            if isinstance(error, LostEpisodeError):
                _log.warning("An episode is lost, and is left out of its group. %s", error)
            else:
                self._failure = error
            self._release()
            self._match = None
        if self._match and self._match.outcome:
            self._release()

    def _release(self) -> None:
        if self._match in self._open:
            self._open.remove(self._match)
            self._seating.game.release(self._match.state)

    def _prompt(self) -> str:
        if self._match is None:
            return "The episode is lost, and will not be scored."
        return defused(prompt_for(self._match, self._seating.seat))
