"""The settings of `loot-ppo` and `loot-distil`."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from longgame.core import UsageError
from longgame.loot_learning.formats.architectures import WIRED, Architecture, EntryError
from longgame.train.settings import Count, Section, Settings, Share, StagedSettings, Weight

MAX_ROLLOUT = 2**23

GearBuild = Literal["jewelry", "armour", "warded", "renewal", "second-weapon"]
GEAR_BUILDS = get_args(GearBuild)


class NetworkSettings(Section):
    architecture: Literal["lg_features_v1", "lg_features_v2", "dm_mlp_v1", "dm_lstm_v1"] = (
        "lg_features_v1"
    )
    """Our own, `lg_features_v1` and `v2`, learn fastest, but are not legal entries."""
    embed_dim: Count = 32
    """The width of the encoder, or of the item scorer in our own networks."""
    hidden_dim: Count = 128
    """The width of the trunk."""
    num_trunk_blocks: Count = 1
    """Residual blocks, or layers after the first in our own networks."""
    scale_inputs: bool = True
    """Train the MLP or LSTM on inputs scaled to about 1. The scales fold into the saved weights."""

    tie_market: bool = True
    """Judge every market position by the same weights, in an MLP whose two widths are equal."""
    wired: bool = False
    """Train a small network on fixed features, which is stored as a `dm_mlp_v1` of 512/512/3."""

    @model_validator(mode="after")
    def _has_legal_sizes(self) -> Self:
        try:
            architecture = Architecture.read(self.model_dump())
        except EntryError as error:
            raise ValueError(error.reason) from None
        if self.wired and architecture != WIRED:
            raise ValueError(f"wired needs {WIRED}, not {architecture}: set network.wired=false")
        return self


class OptimiserSettings(Section):
    muon: bool = True
    """Muon for the trunk's matrices and Adam for the rest, or Adam for everything."""
    learning_rate: Share = 0.004
    """At its peak. It falls in a line to 0."""
    warm_up: Annotated[int, Field(ge=0)] = 5
    """The rollouts over which the rate rises."""
    weight_decay: Share = 0.0
    """Decoupled, and only on the trunk's matrices."""
    max_grad_norm: Annotated[float, Field(gt=0)] = 0.5
    """Gradient clipping: a larger norm is scaled down to this."""


class DeepStartSettings(Section):
    share: Annotated[float, Field(ge=0, le=0.95)] = 0.0
    """Of the training games, those that go on from a saved state with fresh dice."""
    first_level: Annotated[Count, Field(ge=3, le=100)] = 12
    """A game that began afresh is saved on reaching a level drawn from this one..."""
    last_level: Annotated[Count, Field(ge=3, le=100)] = 20
    """...to this."""

    @model_validator(mode="after")
    def _levels_are_in_order(self) -> Self:
        if self.first_level > self.last_level:
            raise ValueError("first_level must not be above last_level")
        return self


class LootSettings(StagedSettings):
    may_change = frozenset({"threads", "device"})

    steps: Annotated[Count, Field(le=10**12)] = 60_000_000
    """Decisions to train on, rounded up to whole rollouts."""
    start: str = ""
    """An archive, checkpoint, run folder or `champion` to start from. It brings its own network."""
    worlds: Annotated[Count, Field(le=2**17)] = 4096
    """Games played side by side."""
    rollout_steps: Annotated[Count, Field(le=2048)] = 8
    """Decisions in each game between updates."""
    group_size: Count = 2048
    """Games that one thread takes through the network at once. It must divide `worlds`."""
    minibatch: Count = 4096
    """Decisions in a gradient step, rounded up to whole groups (an LSTM's to their rollouts)."""
    epochs: Annotated[Count, Field(le=100)] = 1
    """Passes over each rollout."""
    importance_sampling: bool = False
    """Learn from only a sample of the decisions, mostly the surprising ones. Not for an LSTM."""
    macros: bool = True
    """Whether the network may use the macros. Without, its weights rule them out in any game."""
    shuffle_bag: bool = False
    """Show the bag in an order drawn for each game. Masks and labels follow."""
    shuffle_market: bool = False
    """The same for the market."""
    sharpness: Annotated[float, Field(ge=1, le=100)] = 1.0
    """A legal MLP's or LSTM's checkpoints play with logits this many times those that it trains."""
    checkpoint_every: Count = 5_000_000
    """Decisions between checkpoints. Each is evaluated, and a killed run resumes from the last."""
    evaluation_worlds: Annotated[Count, Field(ge=2, le=10**6)] = 4096
    """Held-out games on which the best checkpoint is chosen."""
    threads: Annotated[int, Field(ge=0, le=256)] = 0
    """0 takes one for each core. The result does not depend on it."""
    device: Annotated[str, Field(pattern=r"^(cpu|mps|cuda(:[1-9]?[0-9])?)$")] = "cpu"
    """`cpu`, `cuda`, `cuda:N` or `mps`. The games always run on the CPU."""
    precision: Literal["auto", "float32"] = "auto"
    """`auto` multiplies in bfloat16 where the processor has instructions for it."""
    network: NetworkSettings = NetworkSettings()
    optimiser: OptimiserSettings = OptimiserSettings()
    first: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """A `recipe` to train first, with any settings. It is PPO's start, or a student's teacher."""
    deep_starts: DeepStartSettings = DeepStartSettings()

    @model_validator(mode="after")
    def _rollout_fits(self) -> Self:
        if self.worlds % self.games_in_a_group:
            raise ValueError(f"group_size ({self.group_size}) must divide worlds ({self.worlds})")
        if self.rollout_size > MAX_ROLLOUT:
            raise ValueError(f"worlds times rollout_steps must be at most {MAX_ROLLOUT:,}")
        return self

    def require_follows(self, recipe: str, first: Settings) -> None:
        if not isinstance(first, LootSettings):
            raise UsageError(f"The first recipe, {recipe}, trains no Loot Survivor network.")

    def preflight(self) -> None:
        from longgame.loot_learning.trainers.preflight import require_startable

        require_startable(self)

    @property
    def games_in_a_group(self) -> int:
        return min(self.group_size, self.worlds)

    @property
    def rollout_size(self) -> int:
        return self.worlds * self.rollout_steps


class RewardSettings(Section):
    xp: Weight = 0.01
    """For each point of XP."""
    public: Weight = 0.0
    """The weight of death-gym's shaped reward, which mostly pays for kills."""
    death: Weight = 0.0
    """The price of dying."""
    futile_purchase: Weight = 0.0
    """The price of a purchase that fails for a full bag, which is the free loop."""
    kill_bonus: Weight = 0.0
    """For each beast killed."""
    gear_bonus: Weight = 0.0
    """For each rank gained in the worn items. A weapon's ranks count three times."""
    suffix_bonus: Weight = 0.0
    """For each item that earns its suffix, paid out over the XP that it gathers on the way."""
    ward_bonus: Weight = 0.0
    """For each piece of armour that comes to suit the neck item. Losing one costs as much."""
    bonus_until: Share = 0.25
    """The share of the run over which the bonuses fade to nothing."""


class ExplorationSettings(Section):
    entropy_start: Weight = 0.006
    """The weight of the policy's entropy, at first."""
    entropy_end: Weight = 0.0005
    """And at the end."""
    barrier: Weight = 0.0005
    """The weight of the legal actions' summed log-probabilities, which keeps any from dying out."""
    barrier_until: Share = 1.0
    """The share of the run over which the barrier fades to nothing."""


class BuildSettings(Section):
    stat: Literal["", "strength", "dexterity", "vitality", "intelligence", "wisdom", "charisma"] = (
        ""
    )
    """A stat that is raised before any other..."""
    per_level: Weight = 0.33
    """...while it is under this many points for each level."""
    gear: Literal["", GearBuild] = ""
    """What is bought as soon as it is on offer."""
    first_level: Count = 1
    """The level from which the build is followed."""
    until: Share = 0.5
    """The share of the run after which the network is free to leave it."""
    weight: Weight = 1.0
    """Of the loss that teaches it."""


class PpoSettings(LootSettings):
    gamma: Share = 1.0
    """The discount."""
    gae_lambda: Share = 0.75
    """GAE's lambda: how far advantages trust rewards over the critic."""
    clip: Share = 0.2
    """PPO's clip range: how far a step may move an action's probability ratio from 1."""
    value_weight: Weight = 2.0
    """Of the critic's squared error."""
    reward: RewardSettings = RewardSettings()
    exploration: ExplorationSettings = ExplorationSettings()
    build: BuildSettings = BuildSettings()

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if self.first and self.start:
            raise ValueError(
                "The first recipe's result is the start: name no other, or set first.recipe=false"
            )
        return self


class DistilSettings(LootSettings):
    teacher: str = "reference"
    """Any agent spec. A network gives its policy and values, and any other agent its moves."""
    temperature: Annotated[float, Field(ge=0.01, le=100)] = 1.0
    """Below 1, a network teacher's probabilities are sharpened."""
    teacher_until: Share = 0.1
    """The share of the run over which the moves played pass from the teacher to the student."""
    shopping_weight: Weight = 1.0
    """How much more a decision counts where an item can be picked, or a stat raised."""
    value_weight: Weight = 0.1
    """Of the squared error against a network teacher's value."""
    loop_weight: Weight = 0.0
    """Of a penalty that makes shopping with a full bag all but impossible, whoever teaches."""
    search_share: Share = 0.01
    """Of the decisions, those that a `search:` teacher searches. Its network labels the rest."""
    search_weight: Weight = 30.0
    """How much more a decision counts where search overruled the network with confidence."""

    @model_validator(mode="after")
    def _has_one_teacher(self) -> Self:
        if self.first and self.teacher != "reference":
            raise ValueError(
                "The first recipe's result is the teacher: name no other, or set first.recipe=false"
            )
        return self
