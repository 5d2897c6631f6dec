"""The settings of `lm-sft`, `lm-grpo` and `lm-ppo`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    field_serializer,
    model_validator,
)

from longgame.agents.language.settings import (
    TRAINED,
    TRAINING_PATIENCE,
    Device,
    LocalSettings,
    Quantization,
)
from longgame.core.lookalikes import fold
from longgame.core.numbers import AS_MEANT, readings
from longgame.train.settings import Count, Section, Seed, Settings, Share, Weight

MAX_EPISODES_IN_A_STEP = 256


def _as_list(value: Any) -> Any:
    """Take `a, b` and `["a", "b"]`, as typed after --set, and one value alone."""
    if isinstance(value, str):
        value = fold(value).strip()
        if "," in value and (whole := readings(value)[-1:]) and whole[0] >= 1000:
            listed = [int(part) for part in re.findall("[0-9]+", value)]
            raise ValueError(f"{value} could be {whole[0]} or {listed}. Write one of those")
        parts = (part.strip(" \"'") for part in value.strip("[] ").split(","))
        return [part for part in parts if part]
    return value if isinstance(value, list | tuple) else [value]


def _each_once(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        raise ValueError("Name each only once")
    return names


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list), AfterValidator(_each_once)]
Amount = Annotated[int, Field(ge=0, le=10**6)]
Episodes = Annotated[Count, Field(le=MAX_EPISODES_IN_A_STEP)]
Rate = Annotated[float, Field(gt=0, le=1)]
Amounts = Annotated[
    tuple[Annotated[Amount, AS_MEANT], ...], BeforeValidator(_as_list), Field(min_length=1)
]
Mix = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class Lora(Section):
    rank: Annotated[Count, Field(le=512)] = 4
    """Of the adapter on every linear layer but the output's."""
    alpha: Annotated[Count, Field(le=4096)] = 32
    """The adapter's product is scaled by alpha / rank, so that one learning rate suits any rank."""
    quantize: Quantization = "none"
    """`nf4` holds the base model in 4 bits, which is QLoRA."""


class WarmStart(Section):
    teacher: str = "reference"
    """Whose moves are imitated. With no `reference`, it is `random`, or for free text nobody."""
    episodes: Amounts = (100,)
    """Each is seen once. One number, or one for each of `seats`. 0 leaves the warm start out."""
    batch: Episodes = 2
    """Episodes in a step."""
    learning_rate: Rate = 0.001
    """At its peak. It falls in a line to a tenth."""
    tasks: Mix = ()
    """Taken in turn, so one that is named twice comes twice as often. By default, `tasks`."""
    moves: Amounts = (0,)
    """How many of an episode's first moves are learned, or 0 for all. Taken in turn, as `tasks`."""


class Dagger(Section):
    episodes: Amounts = (0,)
    """The model plays them, and `warm_start.teacher` labels them. One number, or one a seat."""
    batch: Episodes = 4
    """Episodes in a step."""
    learning_rate: Rate = 0.0002
    """At its peak. It falls in a line to a tenth."""
    tasks: Mix = ()
    """As `warm_start.tasks`."""
    temperature: Annotated[float, Field(ge=0, le=2)] = 1.0
    """At which the model plays. At 0 it meets only the mistakes of greedy play."""


class Curriculum(Section):
    promote: bool = False
    """Begin with the first of `tasks` and earn each next one. Otherwise all are mixed."""
    threshold: float = 0.5
    """The mean return on the newest task that earns the next."""
    window: Annotated[Count, Field(le=10**5)] = 100
    """The episodes in that mean."""
    review: Share = 0.25
    """The share of episodes that go back to earlier tasks."""


class SelfPlay(Section):
    steps: Annotated[
        tuple[Annotated[Count, AS_MEANT], ...], BeforeValidator(_as_list), Field(min_length=1)
    ] = (50,)
    """How long a seat trains before the next takes over. One number, or one for each of `seats`."""
    share: Share = 1.0
    """The share of steps in which the other `seats` are frozen adapters, and not `opponents`."""


class Comparison(Section):
    episodes: Amount = 200
    """Held-out seeds on which the run ends by comparing its stages. 0 leaves that out."""
    seed: Seed = 0
    """Their bank, as in `longgame ladder --seed`."""
    tasks: Names = ()
    """Where every stage plays, sampled and greedy. By default, the run's `tasks`."""
    transfer_episodes: Amount = 0
    """Greedy episodes on each of the game's tasks, for each stage and each promotion."""

    @field_serializer("seed")
    def _as_digits(self, seed: int) -> str:
        return str(seed)

    @model_validator(mode="after")
    def _allows_an_interval(self) -> Self:
        if 1 in (self.episodes, self.transfer_episodes):
            raise ValueError("An interval needs at least 2 episodes")
        return self


class SftSettings(Settings):
    may_change = frozenset(
        {"threads", "device", "dtype", "micro_batch", "headers", "timeout", "sessions"}
        | {f"comparison.{name}" for name in Comparison.model_fields}
    )

    game: str
    """An installed game, or an environment: a URL, or a `py:`, `gym:` or `textarena:` name."""
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    """A hub name, or a folder."""
    start: str = ""
    """A run or a checkpoint to go on from. `model` and `lora` must be as they were."""
    seats: Names = ()
    """Each gets an adapter, and they train in turn. By default, the game's first seat."""
    tasks: Names = ()
    """By default, the game's first task."""
    max_tokens: Annotated[Count, Field(le=4096)] = 32
    """A longer reply is an illegal move."""
    history: Annotated[Count, Field(le=10**6)] = 3000
    """The tokens at which a conversation starts afresh."""
    patience: Count = TRAINING_PATIENCE
    """After this many illegal moves in a row the model is not asked, and its turns are illegal."""
    micro_batch: Episodes = 4
    """Episodes in one backward pass. It sets the memory needed, and not the result."""
    max_grad_norm: Annotated[float, Field(gt=0)] = 1.0
    """Gradient clipping: a larger norm is scaled down to this."""
    checkpoint_every: Count = 25
    """Steps between states to resume from. After the warm start, each is evaluated and kept."""
    evaluation_episodes: Annotated[Count, Field(ge=2, le=10**4)] = 32
    """Greedy, on held-out seeds that no comparison uses."""
    device: Device = "auto"
    """`auto` takes a CUDA GPU if there is one."""
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of the base model. `auto` takes bfloat16 where the hardware has it. Adapters are float32."""
    threads: Annotated[int, Field(ge=0, le=1024)] = 0
    """0 leaves it to PyTorch."""
    success: str = ""
    """A `py:` test of an environment's last observation. With none, the objective is the return."""
    max_steps: Annotated[int, Field(ge=0, le=10**6)] = 0
    """Where an environment's episode is cut short. 0 is its own limit, or else 1,000 moves."""
    timeout: Annotated[float, Field(ge=0, le=86_400)] = 0
    """The seconds in which an environment must answer. 0 is 60."""
    sessions: Annotated[int, Field(ge=0, le=MAX_EPISODES_IN_A_STEP)] = 0
    """The most episodes of an environment open at once. 0 is one for a server, and else any."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """The game's options, or the arguments of an environment's constructor."""
    reset: dict[str, JsonValue] = Field(default_factory=dict)
    """The arguments of an environment's reset."""
    headers: dict[str, str] = Field(default_factory=dict, exclude=True, repr=False)
    """For a server. They may be secret, so no run folder keeps them: give them again to resume."""
    opponents: dict[str, str] = Field(default_factory=dict)
    """A spec by seat: a script, `hf:` and a checkpoint, or `llm:`. Others get the default."""
    lora: Lora = Lora()
    warm_start: WarmStart = WarmStart()
    dagger: Dagger = Dagger()
    comparison: Comparison = Comparison()

    def player(self, **changes: Any) -> LocalSettings:
        """How the model plays, in training and afterwards."""
        kept = self.model_dump(include={"max_tokens", "history", "patience"})
        kept["quantize"] = self.lora.quantize
        return LocalSettings.model_validate(TRAINED | kept | changes)


class RlSettings(SftSettings):
    steps: Annotated[Count, Field(le=10**7)] = 300
    """Of RL, over all seats. Each plays fresh episodes and learns from them."""
    learning_rate: Rate = 0.0001
    """At its peak. It falls in a line to a tenth, over all of a seat's steps."""
    temperature: Annotated[float, Field(ge=0.1, le=2)] = 1.0
    """At which episodes are sampled."""
    kl: Weight = 0.0
    """The price of a token's KL divergence from where RL began. At 0 it is only measured."""
    curriculum: Curriculum = Curriculum()
    self_play: SelfPlay = SelfPlay()
    self_play_options: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """Changes to `options` where `seats` meet, in imitation, and for a seat that they add."""


class GrpoSettings(RlSettings):
    group_size: Annotated[Episodes, Field(ge=2)] = 8
    """Episodes that share a seed. Each is judged against their mean."""
    groups: Episodes = 1
    """In a step."""
    scale_rewards: Literal["none", "group", "batch"] = "none"
    """Whose spread divides an advantage. With `none`, a near tie is not blown up into a lesson."""

    @model_validator(mode="after")
    def _fits_a_step(self) -> Self:
        if self.groups * self.group_size > MAX_EPISODES_IN_A_STEP:
            raise ValueError(f"groups times group_size is at most {MAX_EPISODES_IN_A_STEP}")
        return self


class PpoSettings(RlSettings):
    kl: Weight = 0.01
    """The price of a token's KL divergence from where RL began."""
    episodes: Episodes = 16
    """In a step."""
    minibatches: Episodes = 2
    """Updates in each pass over a step's episodes."""
    epochs: Annotated[Count, Field(le=16)] = 1
    """Passes over them."""
    clip: Annotated[float, Field(gt=0, le=1)] = 0.2
    """PPO's clip range: how far a token's probability ratio may move before it stops earning."""
    discount: Share = 1.0
    """For each move."""
    gae_lambda: Share = 0.9
    """GAE's lambda. At 0 a move is judged by the value head alone, and at 1 by all that follows."""
    value_learning_rate: Rate = 0.001
    """Of the value head."""
    value_epochs: Annotated[Count, Field(le=1000)] = 8
    """Its updates in a step."""
