"""A made-up run folder of a language model, with every kind of line that a trainer writes."""

import json

from longgame.train.trainers import recipe_folders

TASKS = ("simple_saas", "data_processing")


def _estimate(mean):
    return {"mean": mean, "low": mean - 0.05, "high": mean + 0.05}


def _lines(step):
    seat, task, mean = "vendor" if step <= 24 else "client", TASKS[step > 12], step / 50
    common = {"step": step, "seconds": step, "cpu_seconds": step, "stage": "RL", "seat": seat}
    played = common | {"task": task, "return": mean, "objective": mean}
    figures = {"prediction skill": {"composite": mean}, "the judges": {"neutral_arbiter": mean}}
    yield played | {"kind": "episode", "seed": str(step), "figures": figures}
    yield played | {"kind": "progress", "loss": 1 / step, "kl": mean}
    if step == 12:
        yield played | {"kind": "promotion", "to": TASKS[1]}
    if step == 24:
        yield common | {"kind": "handover", "to": "client"}
    if step % 12 == 0:
        scores = {"objective": _estimate(mean), "return": _estimate(mean)}
        yield common | scores | {"kind": "evaluation", "truncated": 0, "checkpoint": "none"}


def write_model_run(folder):
    def row(stage, mean, task):
        scores = {"objective": _estimate(mean), "return": _estimate(mean), "illegal_rate": 0}
        return {"stage": stage, "decoding": "greedy", "tasks": [task], "episodes": 200, **scores}

    stages = {"untrained": 0.1, "warm start": 0.4, "RL": 0.5, "reference": 0.6}
    rows = [row(stage, mean, task) for task in TASKS for stage, mean in stages.items()]
    description = {"format_version": 1, "game": "negotiation", "objective": "share", "model": "m"}
    folder.mkdir(parents=True)
    lines = [json.dumps(line) + "\n" for step in range(1, 37) for line in _lines(step)]
    (folder / "training_summary.jsonl").write_text("".join(lines))
    (folder / "comparison.json").write_text(json.dumps({"rows": rows[:4], "transfer": rows}))
    (folder / "run.json").write_text(json.dumps(description | {"settings": {}}))


def recipe_names():
    return sorted(path.stem for folder in recipe_folders() for path in folder.glob("*.toml"))
