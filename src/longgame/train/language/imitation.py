"""Learning a teacher's moves: in its own episodes for the warm start, and then by DAgger.

In DAgger (Ross, Gordon and Bagnell, 2011) the model plays, and the teacher labels the positions
that it reaches. So it sees what follows its own mistakes, which no demonstration shows.
"""

from collections.abc import Sequence

from longgame.agents import make_agent
from longgame.agents.language.rollouts import Demonstrator, Rollout, Student, play_rollouts
from longgame.agents.language.transcripts import Transcript
from longgame.core import Agent, UsageError
from longgame.train.language.plan import DAGGER
from longgame.train.language.run import Run
from longgame.train.language.scoring import passes, score

MOST_REPEATS = 2


def prepare(run: Run) -> None:
    """It learns nothing beside the adapter."""


def step(run: Run) -> None:
    settings, seat, is_dagger = run.settings, run.phase.seat, run.phase.stage == DAGGER
    stage = settings.dagger if is_dagger else settings.warm_start
    tasks, first = stage.tasks or run.plan.tasks, run.step * stage.batch
    due = [tasks[index % len(tasks)] for index in range(first, first + stage.batch)]
    if is_dagger:
        played, lessons, figures = _label(run, due)
    else:
        played, figures, moves = [], {}, settings.warm_start.moves
        lessons = [
            [each]
            for index, rollout in enumerate(_demonstrate(run, seat, due), first)
            for each in opening(rollout.transcripts, moves[index % len(moves)])
        ]
    tokens, loss = sum(len(row.written) for rows in lessons for row in rows), 0.0
    for part in passes(run.policy.network, lessons, settings.micro_batch):
        share = -score(run.policy.network, part).logprobs.sum() / tokens
        share.backward()
        loss += share.item()
    run.record({"loss": loss, **figures, "grad_norm": run.optimiser_step()}, played)


def try_teacher(run: Run, seat: str) -> None:
    """Refuse, before any work, a teacher whose moves the model would have no room to finish."""
    settings, room = run.settings, run.settings.max_tokens
    stages = [each for each in (settings.warm_start, settings.dagger) if any(each.episodes)]
    tasks = dict.fromkeys(task for each in stages for task in each.tasks or run.plan.tasks)
    transcripts = [each for one in _demonstrate(run, seat, [*tasks]) for each in one.transcripts]
    longest = max((len(reply) for each in transcripts for reply in each.replies), default=0)
    if longest > room:
        raise UsageError(
            f"A move of the teacher's takes {longest} tokens. Raise max_tokens from {room}."
        )


def opening(transcripts: Sequence[Transcript], moves: int) -> list[Transcript]:
    """An episode's transcripts as far as its first `moves` moves, or whole for 0."""
    rows, left = [], moves or sum(len(each.replies) for each in transcripts)
    for each in transcripts:
        if replies := each.replies[:left]:
            rows.append(Transcript(each.ids[: replies[-1].stop], replies))
            left -= len(replies)
    return rows


def relabelled(transcript: Transcript) -> list[Transcript]:
    """Rows that hold each label once, after all that the model itself wrote before that move.

    A row ends at each disagreement, since the game went on from the model's move. A teacher asks
    for a skipped move at every later turn, and dozens of such labels would outweigh all the rest
    and undo the warm start. So one that keeps being ignored is learned `MOST_REPEATS` times.
    """
    rows: list[Transcript] = []
    replies: list[range] = []
    ignored: list[list[int]] = []
    for reply, label in zip(transcript.replies, transcript.labels, strict=True):
        agrees = transcript.ids[reply.start : reply.stop] == label
        if not agrees and ignored[-MOST_REPEATS:] == [label] * MOST_REPEATS:
            continue
        ignored = [] if agrees else [*ignored, label]
        replies.append(range(reply.start, reply.start + len(label)))
        if not agrees or reply == transcript.replies[-1]:
            rows.append(Transcript(transcript.ids[: reply.start] + label, replies))
            replies = []
    return rows


def _demonstrate(run: Run, seat: str, tasks: Sequence[str]) -> list[Rollout]:
    game = run.plan.self_play_game
    player = Demonstrator(game, run.policy.base, run.settings.player(), _teacher(run, seat))
    return play_rollouts(player, seat, run.others(game, seat), run.episode_specs(tasks))


def _label(
    run: Run, tasks: Sequence[str]
) -> tuple[list[Rollout], list[list[Transcript]], dict[str, float]]:
    """The model's episodes, the rows to learn from each of their transcripts, and figures."""
    game, seat = run.plan.self_play_game, run.phase.seat
    how = run.settings.player(temperature=run.settings.dagger.temperature, concurrency=len(tasks))
    player = Student(game, run.policy.frozen(), how, _teacher(run, seat))
    rollouts = play_rollouts(player, seat, run.others(game, seat), run.episode_specs(tasks))
    transcripts = [each for rollout in rollouts for each in rollout.transcripts]
    agreed = [
        each.ids[reply.start : reply.stop] == label
        for each in transcripts
        for reply, label in zip(each.replies, each.labels, strict=True)
    ]
    lessons = [relabelled(each) for each in transcripts]
    return rollouts, lessons, {"agreement": sum(agreed) / max(1, len(agreed))}


def _teacher(run: Run, seat: str) -> Agent:
    teacher = make_agent(str(run.plan.teacher), run.plan.self_play_game, seat)
    if teacher.interactive:
        raise UsageError("A person cannot be the teacher.")
    return teacher
