"""A run's stages on the same held-out seeds: untrained, and after each way of learning.

The checkpoints are played from their files, unguarded, as `hf:` would play them for anyone.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from longgame.agents import make_agents
from longgame.agents.language.adapters import ADAPTER
from longgame.core import Game, Tally, held_out_seeds, training_seeds
from longgame.core.agent import Lost
from longgame.core.episode import UNSETTLED, Json
from longgame.core.files import write_atomically
from longgame.evaluate.jobs import EXAMPLES, Job, run_job
from longgame.evaluate.scores import Scores, tally_of
from longgame.match.loop import EpisodeSpec, rollouts
from longgame.train.folder import (
    COMPARISON,
    COMPARISON_FILE,
    FORMAT_VERSION,
    PROMOTION,
    RunError,
    holds,
)
from longgame.train.language.plan import WARM_START, Plan, checkpoint_name
from longgame.train.language.scoring import in_parts
from longgame.train.language.settings import SftSettings
from longgame.train.log import Log
from longgame.train.result import Progress, Status

EPISODES = "comparison_episodes.jsonl"
UNTRAINED, REFERENCE = "untrained", "reference"
TEMPERATURES = {"sampled": 1, "greedy": 0}
WIDTH = 32


class Entry(NamedTuple):
    """One episode to be played."""

    stage: str
    decoding: str
    task: str
    seed: str


def compare(
    settings: SftSettings, plan: Plan, log: Log, progress: Progress | None
) -> list[Json] | None:
    """It is of the first seat. Episodes are saved as they end, and never played twice."""
    asked, stages = settings.comparison, _stages(settings, plan)
    tasks, promoted = asked.tasks or plan.tasks, _promotions(plan, log)
    baseline = REFERENCE if plan.game.has_reference(plan.seats[0]) else "random"
    seeds = map(str, held_out_seeds(asked.seed, asked.episodes))
    pairs = [(tasks[index % len(tasks)], seed) for index, seed in enumerate(seeds)]
    main = {
        (stage, decoding): [Entry(stage, decoding, *pair) for pair in pairs]
        for stage, decoding in [*((s, d) for d in TEMPERATURES for s in stages), (baseline, "")]
        if pairs
    }
    *early, last = stages
    transfer = [
        [Entry(stage, "" if stage == baseline else "greedy", task, str(seed)) for seed in seeds]
        for seeds in [held_out_seeds(asked.seed, asked.transfer_episodes)]
        for stage in ([*early, *promoted, last, baseline] if seeds else [])
        for task in dict.fromkeys([*plan.game.chosen_tasks(None), *plan.tasks])
    ]
    if not main and not transfer:
        return None
    wanted = [entry for cell in (*main.values(), *transfer) for entry in cell]
    played = _play_missing(settings, plan, log, stages | promoted, wanted, progress)
    is_binary, earlier = plan.game.binary_objective, {b: a for a, b in pairwise(stages)}
    paired, worst = _follows_seeds(plan, tasks[0]), Scores.of([*played.values()]).worst_return

    def scores_of(cell: Iterable[Entry]) -> Scores:
        return Scores.of([played[entry] for entry in cell]).settled_at(worst, is_binary)

    def row(cell: Sequence[Entry], before: str | None = None) -> Json:
        own = scores_of(cell)
        found: Json = {
            "stage": cell[0].stage,
            "decoding": cell[0].decoding or None,
            "tasks": list(dict.fromkeys(entry.task for entry in cell)),
            "episodes": len(cell),
            "return": asdict(own.mean("episode_return")),
            "objective": asdict(own.mean("objective", is_binary)),
            "illegal_rate": own.rate("illegal"),
            **({"lost": len(own.losses)} if own.losses else {}),
        }
        if before:
            old = scores_of(entry._replace(stage=before) for entry in cell)
            found["gain"] = {
                "over": before,
                "return": asdict(own.less(old, "episode_return", paired=paired)),
                "objective": asdict(own.less(old, "objective", is_binary, paired)),
                **({} if paired else {"paired": False}),
            }
        return found

    result = {
        "format_version": FORMAT_VERSION,
        "seat": plan.seats[0],
        "seed": str(asked.seed),
        "rows": (rows := [row(cell, earlier.get(stage)) for (stage, _), cell in main.items()]),
        "transfer": [row(cell) for cell in transfer],
    }
    path, data = log.folder.path / COMPARISON, json.dumps(result, indent=2).encode()
    if not holds(path, data):
        with log.folder.last_saves.attempt():
            COMPARISON_FILE.write(path, data)
    return rows


def _follows_seeds(plan: Plan, task: str) -> bool:
    if isinstance(plan.game, Game):
        return True
    table = dict.fromkeys(plan.game.seats, "random")
    job = Job(plan.game, task, plan.seats[0], table, training_seeds(0, EXAMPLES))
    return plan.game.follows_seeds(run_job(job).examples)


def _stages(settings: SftSettings, plan: Plan) -> dict[str, str | None]:
    """Each one's adapters, in the run's folder."""
    ends = {phase.stage: checkpoint_name(phase.end) for phase in plan.phases}
    start = {"start": checkpoint_name(0)} if settings.start and WARM_START not in ends else {}
    return {UNTRAINED: None, **start, **ends, plan.phases[-1].stage: ADAPTER}


def _promotions(plan: Plan, log: Log) -> dict[str, str]:
    return {
        f"promoted to {line['to']}": line["checkpoint"]
        for line in log.lines
        if line["kind"] == PROMOTION and line["seat"] == plan.seats[0]
    }


def _play_missing(
    settings: SftSettings,
    plan: Plan,
    log: Log,
    folders: Mapping[str, str | None],
    wanted: Sequence[Entry],
    progress: Progress | None,
) -> dict[Entry, Tally | Lost]:
    path, seat = log.folder.path / EPISODES, plan.seats[0]
    try:
        lines = map(json.loads, path.read_bytes().splitlines() if path.exists() else [])
        played = {Entry(*(line[key] for key in Entry._fields)): _ending(line) for line in lines}
    except (ValueError, TypeError, KeyError):
        raise RunError(f"{path} is damaged. Delete it, and it is played again.") from None
    missing = defaultdict(list)
    for entry in dict.fromkeys(
        entry for entry in wanted if not isinstance(played.get(entry), Tally)
    ):
        missing[entry.stage, entry.decoding].append(entry)
    done, total, began = 0, sum(map(len, missing.values())), time.perf_counter()
    for (stage, decoding), entries in missing.items():
        spec = stage if not decoding else _spec(settings, log, folders[stage], decoding)
        agents = make_agents(plan.game, {**plan.table(plan.game), seat: spec})
        for part in in_parts(entries, WIDTH):
            specs = [EpisodeSpec(entry.task, int(entry.seed)) for entry in part]
            for index, ending in sorted(rollouts(plan.game, agents, specs), key=itemgetter(0)):
                # As it would be read back, so that a resumed comparison is the same.
                played[part[index]] = _ending(_line(part[index], tally_of(ending, seat)))
            text = "".join(json.dumps(_line(*each)) + "\n" for each in played.items())
            with log.folder.last_saves.attempt():
                write_atomically(path, text.encode())
            done += len(part)
            if progress:
                speed, doing = (
                    done / (time.perf_counter() - began),
                    f"comparing: {stage} {decoding}",
                )
                progress(Status(done, total, plan.game.objective, None, speed, None, doing))
    return played


def _spec(settings: SftSettings, log: Log, folder: str | None, decoding: str) -> str:
    if folder and not (log.folder.path / folder).is_dir():
        raise RunError(
            f"{log.folder.path / folder} is gone, so the stages cannot be compared. To do without, "
            "add --set comparison.episodes=0 comparison.transfer_episodes=0."
        )
    place = settings.model_dump(include={"device", "dtype"})
    place["revision"] = log.folder.description().get("model_revision")
    player = settings.player(temperature=TEMPERATURES[decoding], concurrency=WIDTH, **place)
    pairs = (f"{key}={value}" for key, value in player.model_dump(exclude_defaults=True).items())
    return ",".join([f"hf:{log.folder.path / folder if folder else settings.model}", *pairs])


def _line(entry: Entry, ending: Tally | Lost) -> Json:
    if isinstance(ending, Lost):
        return entry._asdict() | {"lost": ending.reason}
    figures = {"return": ending.episode_return, "objective": ending.objective}
    figures |= {UNSETTLED: True} if ending.is_unsettled else {}
    return entry._asdict() | figures | {"length": ending.moves, "illegal": ending.illegal}


def _ending(line: Json) -> Tally | Lost:
    if "lost" in line:
        return Lost(line["lost"])
    figures = line["return"], line["objective"], line["length"], line["illegal"]
    return Tally(*figures, 0, False, is_unsettled=UNSETTLED in line)
