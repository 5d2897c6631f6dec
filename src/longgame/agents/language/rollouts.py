"""Episodes with the tokens that a model read and wrote in them, for a trainer to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any

from longgame.agents.language.local import LocalModel
from longgame.agents.language.models import Answer, Prompt, Reply
from longgame.agents.language.player import LanguagePlayer
from longgame.agents.language.settings import LocalSettings
from longgame.agents.language.transcripts import Transcript
from longgame.agents.language.weights import Weights
from longgame.core import Agent, AnyPlayable, Decision, Outcome, Request, Sitting, Tally
from longgame.core.agent import Costly, Lost, Replacement
from longgame.core.errors import AgentError, IllegalMoveError, LostEpisodeError
from longgame.core.seeds import derive_seed
from longgame.match import Match
from longgame.match.loop import EpisodeSpec, rollouts
from longgame.match.match import spelled

ATTEMPTS = 4


@dataclass(frozen=True)
class Rollout:
    spec: EpisodeSpec
    tally: Tally
    outcome: Outcome
    transcripts: list[Transcript]
    """More than one if the talk started afresh, and none if the seat never moved."""
    rewards: list[float]
    """What the seat earned from each reply until its next. They add up to the return."""
    lost: int = 0
    """How many earlier attempts at it were lost."""


class TokenPlayer(LanguagePlayer):
    """A player whose tokens are kept."""

    model: LocalModel

    def __init__(self, game: AnyPlayable, weights: Weights, settings: LocalSettings) -> None:
        assert settings.keep_tokens
        costly = Costly("in training", settings.concurrency, is_remote=False)
        super().__init__(game, LocalModel(weights, settings), settings, costly)


class _Taught(TokenPlayer):
    def __init__(
        self, game: AnyPlayable, weights: Weights, settings: LocalSettings, teacher: Agent
    ) -> None:
        super().__init__(game, weights, settings)
        self.teacher, self.oracle = teacher, teacher.oracle

    def begin(self, sitting: Sitting) -> None:
        self.teacher.begin(sitting)

    def end(self, sitting: Sitting, view: Any, outcome: Outcome) -> None:
        self.teacher.end(sitting, view, outcome)
        super().end(sitting, view, outcome)

    def _teachers_lines(self, requests: Sequence[Request]) -> dict[Sitting, str]:
        lines = {}
        for request, decision in zip(requests, self.teacher.decide(requests), strict=True):
            if isinstance(decision.move, Lost):
                raise LostEpisodeError(f"The teacher gave no move. {decision.move.reason}")
            try:
                lines[request.sitting] = self.game.abbreviate(self.game.read(decision.move))
            except IllegalMoveError as error:
                raise AgentError(f"The teacher's move cannot be learned. {error}") from None
        return lines


class Demonstrator(_Taught):
    """Plays a teacher's moves, and keeps them as if the model had written them."""

    model: "_Dictation"

    def __init__(
        self, game: AnyPlayable, weights: Weights, settings: LocalSettings, teacher: Agent
    ) -> None:
        super().__init__(game, weights, settings, teacher)
        self.model = _Dictation(weights, settings)

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        self.model.lines = self._teachers_lines(requests)
        return super().decide(requests)


class Student(_Taught):
    """Plays the model's own moves, and labels each with the teacher's."""

    @cached_property
    def _played(self) -> dict[Sitting, Replacement | None]:
        """A teacher with a memory is told whenever the move that was played was not its own."""
        return {}

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        told = [replace(r, error=None, replaced=self._played.get(r.sitting)) for r in requests]
        lines, decisions = self._teachers_lines(told), super().decide(requests)
        for (sitting, line), decision in zip(lines.items(), decisions, strict=True):
            move = spelled(self.game, decision.move)[0]
            is_same = move == spelled(self.game, line)[0]
            self._played[sitting] = None if is_same else Replacement(move, "A student chose it.")
            # Past its patience a model is not asked, and there is no reply to label.
            if decision.trace:
                self.model.transcripts[sitting][-1].labels.append(self.model.format.reply(line))
        return decisions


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
    player: TokenPlayer, seat: str, opponents: Mapping[str, Agent], specs: Sequence[EpisodeSpec]
) -> list[Rollout]:
    """An episode that is lost is played again with other choices, since a group must be whole."""
    found: dict[int, Rollout] = {}
    for attempt in range(ATTEMPTS):
        due = [index for index in range(len(specs)) if index not in found]
        again = [_redrawn(specs[index], attempt) for index in due]
        for at, match in rollouts(player.game, {**opponents, seat: player}, again):
            if isinstance(match, Match):
                found[due[at]] = _rollout(player, specs[due[at]], match, seat, attempt)
            else:
                loss = match.reason
        if len(found) == len(specs):
            return _settled([found[index] for index in range(len(specs))])
    raise LostEpisodeError(f"An episode was lost {ATTEMPTS} times, and is not scored. {loss}")


def _settled(played: list[Rollout]) -> list[Rollout]:
    """An unsettled episode returns no more than the worst of the rest, or giving up would pay."""
    worst = min((r.tally.episode_return for r in played if not r.tally.is_unsettled), default=inf)
    for index, each in enumerate(played):
        if each.tally.is_unsettled and each.rewards and each.tally.episode_return > worst:
            rewards = [*each.rewards[:-1], worst - sum(each.rewards[:-1])]
            tally = replace(each.tally, episode_return=worst)
            played[index] = replace(each, tally=tally, rewards=rewards)
    return played


def _redrawn(spec: EpisodeSpec, attempt: int) -> EpisodeSpec:
    return replace(spec, draw=derive_seed(spec.draw or 0, str(attempt))) if attempt else spec


def _rollout(player: TokenPlayer, spec: EpisodeSpec, match: Match, seat: str, lost: int) -> Rollout:
    assert match.outcome is not None
    transcripts = player.model.transcripts.pop(match.sittings[seat], [])
    # Past its patience a model is not asked, and those turns count with its last reply.
    last, paid = sum(len(each.replies) for each in transcripts) - 1, match.rewards[seat]
    rewards = [*paid[:last], sum(paid[last:])] if transcripts else []
    return Rollout(spec, match.tally(seat), match.outcome, transcripts, rewards, lost)
