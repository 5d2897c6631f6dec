"""Episodes with the tokens that a model read and wrote in them, for a trainer to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from longgame.agents.language.local import LocalModel
from longgame.agents.language.models import Answer, Prompt, Reply
from longgame.agents.language.player import LanguagePlayer
from longgame.agents.language.settings import LocalSettings
from longgame.agents.language.transcripts import Transcript
from longgame.agents.language.weights import Weights
from longgame.core import Agent, AnyGame, Decision, Outcome, Request, Sitting, Tally
from longgame.core.agent import Costly
from longgame.match import Match
from longgame.match.loop import announce_beginnings, announce_ends, next_decisions


@dataclass(frozen=True)
class Deal:
    task: str
    seed: int
    draw: int
    """Seeds the model's own choices. A group shares the rest, and differs in this."""

    def sitting(self, seat: str) -> Sitting:
        return Sitting.of(self.task, self.draw, seat)


@dataclass(frozen=True)
class Rollout:
    deal: Deal
    tally: Tally
    outcome: Outcome
    transcripts: list[Transcript]
    """More than one if the talk started afresh, and none if the seat never moved."""
    rewards: list[float]
    """What the seat earned from each reply until its next. They add up to the return."""


class Recorder(LanguagePlayer):
    """A player whose tokens are kept."""

    model: LocalModel

    def __init__(self, game: AnyGame, weights: Weights, settings: LocalSettings) -> None:
        assert settings.keep_tokens
        costly = Costly("in training", settings.concurrency, is_remote=False)
        super().__init__(game, LocalModel(weights, settings), settings, costly)


class Demonstrator(Recorder):
    """Plays a teacher's moves, and keeps them as if the model had written them."""

    model: "_Dictation"

    def __init__(
        self, game: AnyGame, weights: Weights, settings: LocalSettings, teacher: Agent
    ) -> None:
        super().__init__(game, weights, settings)
        self.model, self.teacher = _Dictation(weights, settings), teacher
        self.oracle = teacher.oracle

    def begin(self, sitting: Sitting) -> None:
        self.teacher.begin(sitting)

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        moves = [decision.move for decision in self.teacher.decide(requests)]
        self.model.lines = {
            request.sitting: self.game.abbreviate(self.game.read(move))
            for request, move in zip(requests, moves, strict=True)
        }
        return super().decide(requests)

    def end(self, sitting: Sitting, view: Any, outcome: Outcome) -> None:
        self.teacher.end(sitting, view, outcome)
        super().end(sitting, view, outcome)


class _Dictation(LocalModel):
    lines: Mapping[Sitting, str]

    def complete(self, prompts: Sequence[Prompt]) -> list[Answer]:
        answers: list[Answer] = []
        for prompt in prompts:
            line, ids = self.lines[prompt.sitting], self.ids_of(prompt)
            reply = self.format.reply(line)
            self.note(prompt, ids, reply)
            answers.append(Reply(line, False, 0.0, len(ids), len(reply)))
        return answers


def play_rollouts(
    player: Recorder, seat: str, opponents: Mapping[str, Agent], deals: Sequence[Deal]
) -> list[Rollout]:
    agents = {**opponents, seat: player}
    matches = [Match(player.game, deal.task, deal.seed) for deal in deals]
    for match, deal in zip(matches, deals, strict=True):
        match.sittings[seat] = deal.sitting(seat)
    rewards = {match: [0.0] for match in matches}
    announce_beginnings(matches, agents)
    while waiting := [match for match in matches if match.to_move]:
        # The others catch up first, so that the model answers all its episodes as one batch.
        ready = [match for match in waiting if set(match.to_move) - {seat}]
        for match, mover, decision in next_decisions(
            ready or waiting, opponents if ready else agents
        ):
            step = match.play(mover, decision)
            if mover == seat and decision.trace:
                rewards[match].append(0.0)
            rewards[match][-1] += sum(step.rewards.get(seat, {}).values())
    announce_ends(matches, agents)
    return [
        _rollout(player, deal, match, seat, rewards[match])
        for deal, match in zip(deals, matches, strict=True)
    ]


def _rollout(player: Recorder, deal: Deal, match: Match, seat: str, paid: list[float]) -> Rollout:
    assert match.outcome is not None
    rewards = [paid[0] + paid[1], *paid[2:]] if paid[1:] else []
    transcripts = player.model.transcripts.pop(match.sittings[seat], [])
    return Rollout(deal, match.tally(seat), match.outcome, transcripts, rewards)
