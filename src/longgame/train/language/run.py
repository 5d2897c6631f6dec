"""A run in progress, as each algorithm sees it: episodes to learn from, and a log to write to."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

import torch

from longgame.agents import make_agent
from longgame.agents.language.rollouts import Rollout, TokenPlayer, play_rollouts
from longgame.agents.language.transcripts import Transcript
from longgame.agents.language.weights import Weights
from longgame.agents.language.zero_advantage import ZeroAdvantageCounter
from longgame.core import Agent, AnyPlayable, Player, Stream, Tally, UsageError
from longgame.core.errors import quote
from longgame.core.intervals import Estimate
from longgame.core.seeds import derive_seed, held_out_seeds, training_seeds
from longgame.core.text import printable
from longgame.evaluate.scores import Scores, tally_of
from longgame.match import Match
from longgame.match.loop import EpisodeSpec, rollouts
from longgame.match.record import write_episode
from longgame.train.folder import (
    CHOOSING_BANK,
    EPISODE,
    EVALUATION,
    PROGRESS,
    PROMOTION,
    DivergedError,
)
from longgame.train.language.curriculum import CurriculumState
from longgame.train.language.plan import DAGGER, RL, Phase, Plan, checkpoint_name
from longgame.train.language.policy import Adapter, Policy
from longgame.train.language.settings import Curriculum, RlSettings, SftSettings
from longgame.train.log import Log
from longgame.train.result import Progress, Status

EVALUATION_WIDTH, SAMPLES = 32, 3

_log = logging.getLogger(__name__)


class Run:
    phase: Phase
    curriculum_state: CurriculumState
    optimiser: torch.optim.Optimizer
    reference: Weights
    """The learning seat as it was when RL began."""
    log: Log

    def __init__(
        self,
        settings: SftSettings,
        plan: Plan,
        progress: Progress | None,
        revision: str | None = None,
    ) -> None:
        self.settings, self.plan, self.game, self._progress = settings, plan, plan.game, progress
        self._opponents = {
            (game, seat): make_agent(spec, game, seat)
            for game in dict.fromkeys([plan.game, plan.self_play_game])
            for seat, spec in plan.table(game).items()
            if [seat] != [*plan.seats]
        }
        if any(agent.interactive for agent in self._opponents.values()):
            raise UsageError("A person cannot be an opponent in training.")
        self.policy = Policy(settings, revision)
        self.adapters: dict[str, Adapter] = dict.fromkeys(plan.seats, self.policy.adapter())
        self.references: dict[str, Adapter] = {}
        self.head: torch.nn.Module | None = None
        """What an algorithm learns beside the adapter. Like the optimiser, it lasts for a phase."""
        self.step, self.ties = 0, ZeroAdvantageCounter()
        self._frozen: dict[str, Agent] = {}
        self._warned: set[Phase] = set()

    def begin(self, phase: Phase) -> None:
        """Seat the learner, and freeze the others."""
        settings, self.phase, self.head, self._frozen = self.settings, phase, None, {}
        stage = settings.dagger if phase.stage == DAGGER else settings.warm_start
        curriculum, rate = Curriculum(), stage.learning_rate
        if phase.stage == RL and isinstance(settings, RlSettings):
            curriculum, rate = settings.curriculum, settings.learning_rate
            self.references = self.references or dict(self.adapters)
            self.reference = self._freeze(self.references[phase.seat])
            player = settings.player(temperature=settings.temperature, concurrency=256)
            for seat in set(self.plan.seats) - {phase.seat}:
                weights = self._freeze(self.adapters[seat])
                self._frozen[seat] = TokenPlayer(self.plan.self_play_game, weights, player)
        self.policy.take(self.adapters[phase.seat])
        self.optimiser = torch.optim.AdamW(
            [{"params": self.policy.parameters, "initial_lr": rate}],
            betas=(0.9, 0.99),
            weight_decay=0,
        )
        place = {"stage": phase.stage, "seat": phase.seat}
        own = (line for line in self.log.lines if place.items() <= line.items())
        self.curriculum_state = CurriculumState(curriculum, self.plan.tasks, own)

    def stream(self, purpose: str) -> Stream:
        """Named by the step, so that a resumed run draws what it would have."""
        return Stream(self.settings.seed, f"{purpose}/{self.step}")

    def episode_specs(self, tasks: Sequence[str], each: int = 1) -> list[EpisodeSpec]:
        """A training seed for each of `tasks`, dealt `each` times."""
        seeds = training_seeds(derive_seed(self.settings.seed, f"deals/{self.step}"), len(tasks))
        return [
            EpisodeSpec(task, seed, derive_seed(seed, f"draw/{copy}"))
            for task, seed in zip(tasks, seeds, strict=True)
            for copy in range(each)
        ]

    def sample(self, groups: int, each: int = 1) -> list[Rollout]:
        """Fresh episodes of the adapter as it is now."""
        assert isinstance(self.settings, RlSettings)
        stream, seat = self.stream("tasks"), self.phase.seat
        specs = self.episode_specs(
            [self.curriculum_state.draw(stream) for _ in range(groups)], each
        )
        meets = self.stream("opponents").random() < self.settings.self_play.share
        game = self.plan.self_play_game if meets else self.plan.game_of(seat)
        others = self.others(game, seat) | (self._frozen if meets else {})
        player = self._player(game, temperature=self.settings.temperature, concurrency=len(specs))
        return play_rollouts(player, seat, others, specs)

    def others(self, game: AnyPlayable, learner: str) -> dict[str, Agent]:
        return {seat: self._opponents[game, seat] for seat in game.seats if seat != learner}

    def optimiser_step(self) -> float:
        """Apply the gradient, and return its length."""
        norm = torch.nn.utils.clip_grad_norm_(self.policy.parameters, self.settings.max_grad_norm)
        group = self.optimiser.param_groups[0]
        group["lr"] = group["initial_lr"] * self.plan.rate(self.phase, self.step)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return float(norm)

    def record(self, figures: Mapping[str, float], played: Sequence[Rollout] = ()) -> None:
        """End a step. `played` are the model's own episodes, and never a teacher's."""
        self.step += 1
        if not all(map(math.isfinite, figures.values())):
            raise DivergedError(
                f"Training diverged at step {self.step:,}. Lower the learning rate."
            )
        for rollout in played:
            self._write(
                EPISODE, _episode(rollout, self.game.follow(rollout.outcome, self.phase.seat))
            )
        self._warn_if_all_illegal([(each.tally, each.transcripts) for each in played])
        means = _means(played) if played else {}
        peak = self.optimiser.param_groups[0]["initial_lr"]
        rate = {"learning_rate": peak * self.plan.rate(self.phase, self.step - 1)}
        self._write(PROGRESS, {"task": self.curriculum_state.open[-1], **means, **figures, **rate})
        if promotion := self.curriculum_state.promotion():
            self._write(PROMOTION, promotion | {"checkpoint": self.write_checkpoint()})
        self._tell(means.get("objective"))

    def write_checkpoint(self) -> str:
        name = checkpoint_name(self.step)
        self.write_adapters(name)
        return name

    def write_adapters(self, name: str) -> None:
        self.adapters[self.phase.seat] = self.policy.adapter()
        for seat, adapter in self.adapters.items():
            self.policy.write(adapter, self.log.folder.path / name / seat)

    def evaluate(self) -> None:
        """Keep a checkpoint, and log how it does on the open tasks against `opponents`."""
        seat, tasks = self.phase.seat, self.curriculum_state.open
        game = self.plan.game_of(seat)
        player, others = self._player(game, concurrency=EVALUATION_WIDTH), self.others(game, seat)
        seeds = held_out_seeds(CHOOSING_BANK, self.settings.evaluation_episodes)
        specs = [EpisodeSpec(tasks[i % len(tasks)], seed, seed) for i, seed in enumerate(seeds)]
        played = dict(rollouts(game, others | {seat: player}, specs, width=EVALUATION_WIDTH))
        scores = Scores.of([tally_of(played[index], seat) for index in sorted(played)])
        objective = scores.mean("objective", self.game.binary_objective)
        line = {
            "tasks": [*tasks],
            "objective": asdict(objective),
            "return": asdict(scores.mean("episode_return")),
            "truncated": int(scores["truncated"].sum()),
            **({"lost": len(scores.losses)} if scores.losses else {}),
            "checkpoint": self.write_checkpoint(),
        }
        self._warn_if_all_illegal(
            [
                (match.tally(seat), player.model.transcripts.get(match.sittings[seat], []))
                for match in played.values()
                if isinstance(match, Match)
            ]
        )
        self._keep_samples(game, specs[:SAMPLES])
        self._write(EVALUATION, line)
        self._tell(None, objective)

    def _keep_samples(self, game: AnyPlayable, specs: Sequence[EpisodeSpec]) -> None:
        seat, folder = self.phase.seat, self.log.folder.path
        agents = self.others(game, seat) | {seat: self._player(game, temperature=1)}
        names = self.plan.table(game) | {seat: f"hf:{checkpoint_name(self.step)},temperature=1"}
        players = {each: Player(name, agents[each].oracle) for each, name in names.items()}
        for index, match in rollouts(game, agents, specs, record=True):
            if isinstance(match, Match):
                path = folder / f"samples/step_{self.step:06}/{index + 1}.jsonl"
                write_episode(match.episode(players), path)

    def _warn_if_all_illegal(self, played: Sequence[tuple[Tally, list[Transcript]]]) -> None:
        """Once in a phase. It goes on, since imitation may yet teach it."""
        if self.phase in self._warned or any(tally.illegal < tally.moves for tally, _ in played):
            return
        for tally, (first, *_) in [each for each in played if each[1]][:1]:
            self._warned.add(self.phase)
            reply = first.ids[first.replies[0].start : first.replies[0].stop]
            _log.warning(
                "Every move of the model's at step %d was illegal, and RL cannot learn from that. "
                "Try more imitation, or a larger max_tokens. It wrote %s, and was told: %s",
                self.step,
                quote(self.policy.base.tokenizer.decode(reply)),
                printable(str(tally.first_error)),
            )

    def _player(self, game: AnyPlayable, **changes: Any) -> TokenPlayer:
        return TokenPlayer(game, self.policy.frozen(), self.settings.player(**changes))

    def _freeze(self, adapter: Adapter) -> Weights:
        self.policy.take(adapter)
        return self.policy.frozen()

    def _write(self, kind: str, figures: Mapping[str, Any]) -> None:
        place = {"stage": self.phase.stage, "seat": self.phase.seat}
        self.curriculum_state.note(self.log.write(kind, self.step, place | dict(figures)))

    def _tell(self, recent: float | None, evaluation: Estimate | None = None) -> None:
        if self._progress:
            speed, doing = self.log.steps_per_second(), f"{self.phase.stage}, {self.phase.seat}"
            steps, objective = self.plan.steps, self.game.objective
            self._progress(Status(self.step, steps, objective, recent, speed, evaluation, doing))


def _episode(rollout: Rollout, figures: Mapping[str, Mapping[str, float]]) -> dict[str, Any]:
    tally = rollout.tally
    return {
        "task": rollout.spec.task,
        "seed": str(rollout.spec.seed),
        "return": tally.episode_return,
        "objective": tally.objective,
        "length": tally.moves,
        "illegal": tally.illegal,
        "reason": rollout.outcome.reason,
        "metrics": dict(tally.metrics),
        **({"figures": figures} if figures else {}),
    }


def _means(played: Sequence[Rollout]) -> dict[str, Any]:
    tallies = [rollout.tally for rollout in played]
    moves = sum(tally.moves for tally in tallies)
    return {
        "return": fmean(tally.episode_return for tally in tallies),
        "objective": fmean(tally.objective for tally in tallies),
        "length": moves / len(tallies),
        "illegal_rate": sum(tally.illegal for tally in tallies) / max(1, moves),
        **({"lost": lost} if (lost := sum(rollout.lost for rollout in played)) else {}),
    }
