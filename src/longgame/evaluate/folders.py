"""A folder of episodes, by agent: endings, errors, the costliest kinds of move, and the worst."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain, zip_longest
from pathlib import Path
from time import monotonic

from longgame.core import AnyGame, RecordError, UsageError
from longgame.core.episode import Json
from longgame.evaluate.review import (
    MoveReview,
    check_budget,
    ending_of,
    errors_of,
    game_of,
    review_episode,
    seat_under_review,
)
from longgame.match import read_episode

SECONDS = 60.0
LEAST_SECONDS_EACH = 3.0
WORST = 5


@dataclass
class Kind:
    """The clear mistakes of one kind of move."""

    kind: str
    mistakes: int = 0
    loss: float = 0.0
    """Their sum."""


@dataclass
class Entry:
    file: str
    task: str
    objective: float | None
    ending: str
    costliest: MoveReview | None = None
    """Its costliest clear mistake, if it was reviewed and has one."""


@dataclass
class AgentReview:
    game: str
    seat: str
    agent: str
    episodes: int = 0
    endings: dict[str, int] = field(default_factory=dict)
    errors: dict[str, int] = field(default_factory=dict)
    reviewed: int = 0
    """The episodes whose moves were judged within the budget, from the worst up."""
    unreviewed: str | None = None
    kinds: list[Kind] = field(default_factory=list)
    """The costliest first."""
    worst: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class FolderReview:
    agents: list[AgentReview]
    skipped: list[str]
    """Why each file that was left out was."""

    def to_json(self) -> Json:
        return asdict(self)


def review_folder(
    folder: Path | str,
    *,
    seat: str | None = None,
    seconds: float | None = None,
    rollouts: int | None = None,
    game: AnyGame | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> FolderReview:
    """Review every `.jsonl` record under a folder, with arguments as for `review_episode`.

    `seconds` is for all the moves together, and `rollouts` is for each episode.
    """
    check_budget(seconds, rollouts)
    groups: dict[tuple[str, str, str], AgentReview] = {}
    skipped = []
    for path in _records(Path(folder)):
        try:
            episode = read_episode(path)
            at = seat_under_review(episode, game or game_of(episode), seat)
        except (RecordError, UsageError) as error:
            skipped.append(str(error) if str(path) in str(error) else f"{path}: {error}")
            continue
        key = episode.game, at, episode.agents[at].spec
        group, ending = groups.setdefault(key, AgentReview(*key)), ending_of(episode)
        group.episodes += 1
        group.endings = dict((Counter(group.endings) + Counter([ending])).most_common())
        errors = errors_of(episode.turns, at).items()
        group.errors = {fault: count + group.errors.get(fault, 0) for fault, count in errors}
        objective = episode.outcome.objectives.get(at) if episode.outcome else None
        group.worst.append(Entry(str(path), episode.task, objective, ending))
    if not groups:
        why = next(iter(skipped), "`--out` keeps only a language model's, and `play --record` any.")
        raise RecordError(f"{folder} holds no episode to review. {why}")

    for group in groups.values():
        group.worst.sort(key=lambda each: math.inf if each.objective is None else each.objective)
    turns = zip_longest(*([(key, each) for each in g.worst] for key, g in groups.items()))
    queue = [*filter(None, chain(*turns))]
    kinds: dict[tuple[str, str, str], dict[str, Kind]] = defaultdict(dict)
    deadline = monotonic() + (seconds or (math.inf if rollouts else SECONDS))
    for done, (key, entry) in enumerate(queue):
        group, left = groups[key], deadline - monotonic()
        if left <= 0:
            break
        share = min(left, max(LEAST_SECONDS_EACH, left / (len(queue) - done)))
        budget = None if share == math.inf else share
        try:
            review = review_episode(
                entry.file, seat=group.seat, seconds=budget, rollouts=rollouts, game=game
            )
        except RecordError as error:
            skipped.append(f"{entry.file}: Its moves were not judged. {error}")
            continue
        group.reviewed += review.unreviewed is None
        group.unreviewed = group.unreviewed or review.unreviewed
        mistakes = [each for each in review.moves if each.better]
        entry.costliest = max(mistakes, key=lambda each: each.loss.mean, default=None)
        for each in mistakes:
            kind = kinds[key].setdefault(each.kind, Kind(each.kind))
            kind.mistakes, kind.loss = kind.mistakes + 1, kind.loss + each.loss.mean
        if progress:
            progress(done + 1, len(queue))
    for key, group in groups.items():
        group.kinds = sorted(kinds[key].values(), key=lambda kind: -kind.loss)
        del group.worst[WORST:]
    return FolderReview([*groups.values()], skipped)


def _records(folder: Path) -> Iterator[Path]:
    if not os.path.isdir(folder):  # noqa: PTH112 (it raises for no name, however odd)
        raise RecordError(f"{folder} is not a folder.")
    return (path for path in sorted(folder.rglob("*.jsonl")) if path.is_file())
