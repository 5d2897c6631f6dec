"""The warm start: imitate a teacher's moves, on the prompts that the model will see in play."""

from collections.abc import Sequence

from longgame.agents import make_agent
from longgame.agents.language.rollouts import Demonstrator, play_rollouts
from longgame.agents.language.transcripts import Transcript
from longgame.core import UsageError
from longgame.train.language.run import Run
from longgame.train.language.scoring import in_parts, score


def prepare(run: Run) -> None:
    """It learns nothing beside the adapter."""


def train(run: Run, until: int) -> None:
    settings, warm = run.settings, run.settings.warm_start
    tasks = warm.tasks or run.plan.tasks
    while run.step < until:
        first = run.step * warm.batch
        due = [tasks[index % len(tasks)] for index in range(first, first + warm.batch)]
        transcripts = _demonstrate(run, run.phase.seat, due)
        tokens, loss = sum(len(each.written) for each in transcripts), 0.0
        for part in in_parts(transcripts, settings.micro_batch):
            share = -score(run.policy.network, part).logprobs.sum() / tokens
            share.backward()
            loss += share.item()
        run.record({"loss": loss, "grad_norm": run.optimiser_step()})


def try_teacher(run: Run, seat: str) -> None:
    """Refuse, before any work, a teacher whose moves the model would have no room to finish."""
    tasks, room = run.settings.warm_start.tasks or run.plan.tasks, run.settings.max_tokens
    transcripts = _demonstrate(run, seat, list(dict.fromkeys(tasks)))
    longest = max((len(reply) for each in transcripts for reply in each.replies), default=0)
    if longest > room:
        raise UsageError(
            f"A move of the teacher's takes {longest} tokens. Raise max_tokens from {room}."
        )


def _demonstrate(run: Run, seat: str, tasks: Sequence[str]) -> list[Transcript]:
    game = run.plan.self_play_game
    teacher = make_agent(str(run.plan.teacher), game, seat)
    if teacher.interactive:
        raise UsageError("A person cannot be the teacher.")
    player = Demonstrator(game, run.policy.base, run.settings.player(), teacher)
    rollouts = play_rollouts(player, seat, run.others(game, seat), run.episode_specs(tasks))
    return [each for rollout in rollouts for each in rollout.transcripts]
