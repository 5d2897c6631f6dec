"""What is kept of a game once it is played: turns, the outcome, and the episode around them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass as checked_dataclass

_STORABLE = ConfigDict(extra="forbid", allow_inf_nan=False)

Json = dict[str, Any]

Rewards = Mapping[str, Mapping[str, float]]
"""Signed, named components by seat. A seat or component that is left out earned 0."""

UNSETTLED = "unsettled"
"""The key in an outcome's details that marks a `Tally` as such."""

GaveUp = Literal["gave_up", "forfeited"]
"""How a seat left an episode: by its own choice, or by being idle for too long."""

Fault = Literal["unreadable", "cut_off", "against_rules"]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What really happened, kept apart from the reward so that the two can be compared."""

    reason: str
    """The game's own word for its ending, or a `GaveUp` word if any seat gave up."""
    objectives: Mapping[str, float]
    """Each seat's true result, by which it is ranked."""
    truncated: bool = False
    """True if a limit cut the episode short, and false if the rules ended it."""
    details: Json = field(default_factory=dict)
    """Anything else worth knowing, secrets included."""
    metrics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Further numbers by seat, for ladders to average. A seat has the same ones every episode."""


@checked_dataclass(frozen=True, config=_STORABLE)
class Override:
    """A guardrail's replacement of the move that an agent proposed."""

    proposed: str
    reason: str


@checked_dataclass(frozen=True, config=_STORABLE)
class Trace:
    """How an agent reached a decision. It is checked when made, so that it can be stored."""

    prompt: str | None = None
    """The message that the turn added to the conversation."""
    raw: str | None = None
    """The reply, with thinking in `<think>` and tool calls in `<tool_call>`. What a server needs
    sent back follows `<sent_back>`, as JSON. For a model past its patience, it is why the seat gave
    up. For an `entry:` network, it is a JSON object with the chance of each legal move."""
    latency_ms: float | None = None
    override: Override | None = None
    """If guardrails replaced the move: the one `proposed`, and the `reason`."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None
    """Those of the completion's that went on thinking."""
    cached_tokens: int | None = None
    """Those of the prompt's that the provider had cached."""
    cost: float | None = None
    """In US dollars, where a price is known or given. It includes any reply that was thrown away
    because the history was too long."""
    model: str | None = None
    """The name under which the provider answered."""
    finish: Literal["cut_off", "refused"] | None = None
    """Why a reply holds no move, if the model ran out of tokens or declined."""
    is_fresh_start: bool | None = None
    """Whether `prompt` began a new conversation, and did not go on with the last."""


@dataclass(frozen=True, slots=True)
class Sight:
    """What a seat saw: its view as JSON, and in words what was new in it."""

    view: Json
    text: str


@dataclass(frozen=True, slots=True)
class Turn:
    """One move, with what the seat saw before it and what came of it."""

    seat: str
    saw: Sight
    move: str
    """The action's text spelling, or the move as given if it could not be read."""
    action: Json | None
    """None if the move could not be read, or the seat gave up."""
    rewards: Rewards
    error: str | None = None
    trace: Trace | None = None
    gave_up: GaveUp | None = None

    @property
    def fault(self) -> Fault | None:
        return None if self.error is None else fault_of(self.action, self.trace)


def fault_of(action: Json | None, trace: Trace | None) -> Fault:
    """What was wrong with an illegal move."""
    if trace and trace.finish == "cut_off":
        return "cut_off"
    return "unreadable" if action is None else "against_rules"


@dataclass(frozen=True, slots=True)
class Player:
    """Who sat in a seat."""

    spec: str
    oracle: bool = False
    advisers: tuple[str, ...] | None = ()
    """The agents whose advice the seat asked for. None if the record does not say."""


@dataclass(frozen=True, slots=True)
class Episode:
    """A whole game: enough to show it without the rules, and to replay it with them."""

    game: str
    rules_version: int
    options: Json
    task: str
    seed: int
    agents: Mapping[str, Player]
    turns: tuple[Turn, ...]
    last_saw: Mapping[str, Sight]
    outcome: Outcome | None
    """None if the players left before the end."""
    chosen_seed: bool | None = None
    """Whether a player named the seed, and so could know the secrets. None if that is unknown."""

    @property
    def returns(self) -> dict[str, float]:
        """Each seat's return: the plain sum of its reward components."""
        totals = dict.fromkeys(self.agents, 0.0)
        for turn in self.turns:
            for seat, components in turn.rewards.items():
                totals[seat] += sum(components.values())
        return totals

    def tally(self, seat: str) -> "Tally":
        outcome, turns = self.outcome, [turn for turn in self.turns if turn.seat == seat]
        assert outcome is not None
        errors = [turn.error for turn in turns if turn.error is not None]
        faults = [turn.fault for turn in turns]
        return Tally(
            episode_return=self.returns[seat],
            objective=outcome.objectives[seat],
            moves=len(turns),
            illegal=len(errors),
            overrides=sum(bool(turn.trace and turn.trace.override) for turn in turns),
            truncated=outcome.truncated,
            metrics=outcome.metrics.get(seat, {}),
            first_error=next(iter(errors), None),
            gave_up=any(turn.gave_up for turn in turns),
            is_unsettled=UNSETTLED in outcome.details,
            reason=outcome.reason,
            unreadable=faults.count("unreadable"),
            cut_off=faults.count("cut_off"),
        )


@dataclass(frozen=True, slots=True)
class Luck:
    """What chance added to a seat's objective. Each part has a mean of 0, whoever plays."""

    exact: float = 0.0
    """The part that is the same for any player who came to the same end."""
    fitted: tuple[float, ...] = ()
    """Rival estimates of the rest, each for some script. An agent's factors for them are fitted."""

    @property
    def total(self) -> float:
        return self.exact + sum(self.fitted) / max(1, len(self.fitted))


@dataclass(frozen=True, slots=True)
class Tally:
    """One seat's episode, reduced to the numbers that a ladder needs."""

    episode_return: float
    objective: float
    moves: int
    illegal: int
    overrides: int
    truncated: bool
    metrics: Mapping[str, float] = field(default_factory=dict)
    first_error: str | None = None
    gave_up: bool = False
    is_unsettled: bool = False
    """It gave up where nothing could say what the rest of the episode would have cost."""
    reason: str = ""
    """How it ended, as in its `Outcome`."""
    unreadable: int = 0
    """Those of the illegal moves that held no move, other than replies that were `cut_off`."""
    cut_off: int = 0
    luck: Luck | None = None
