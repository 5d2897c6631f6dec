"""Goes past each limit of the manual's table. As a program, it prints what it was told."""

import asyncio
import json
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np

import longgame
from longgame import entries
from longgame.agents import make_agent
from longgame.audit import audit
from longgame.bench import bench
from longgame.board.organiser import Organiser
from longgame.board.saved import load_board
from longgame.core import LonggameError
from longgame.evaluate import ladder, play, replay
from longgame.export import export
from longgame.games.loot_survivor import Batch
from longgame.research import report as report_study
from longgame.research import research
from longgame.serve.arena.job_cache import JobCache
from longgame.serve.http_errors import RefusalError
from longgame.serve.settings import read_settings
from longgame.tournament import tournament
from longgame.train import report, train
from support.caps import cap
from support.studies import BASE, treatment

NOWHERE = "http://127.0.0.1:9"
heist = longgame.make("heist")


def written(name, text):
    Path(name).write_text(text)
    return name


def huge(name, start=b""):
    """Far larger than the process may hold. It takes no room on the disk."""
    with Path(name).open("wb") as file:
        file.write(start)
        file.truncate(8 << 30)
    return name


def nested_archive():
    import zipfile

    with zipfile.ZipFile("deep.zip", "w") as archive:
        archive.writestr("config.json", '{"a":' * 20 + "1" + "}" * 20)
        archive.writestr("model.safetensors", "")
    return "deep.zip"


def cup(*names, **terms):
    with Organiser(f"{len(names)}.db") as organiser:
        organiser.open("cup", **{"title": "Cup", "closes": "1d"} | terms)
        organiser.issue("cup", *names)


async def crowd():
    jobs = JobCache()
    await asyncio.gather(*(jobs.result(abs, each) for each in range(17)))


def move(game, text):
    longgame.make(game).read(text)


CASES = {
    "A seed": lambda: play(heist, seed=2**64),
    "A move as text": lambda: move("heist", "x" * 10**8),
    "A heist code or message": lambda: move("heist", "run " + "x" * 201),
    "A negotiator's message, or a judge's reasons": lambda: move(
        "negotiation", "accept; say " + "x" * 501
    ),
    "An ad-fraud rationale": lambda: move("ad-fraud", "approve 1; say " + "x" * 301),
    "An agent spec": lambda: make_agent("guarded:" * 10**6, heist),
    "An episode record": lambda: replay(huge("episode.jsonl")),
    "A model's episodes at once": lambda: make_agent(f"llm:m@{NOWHERE},concurrency=257", heist),
    "Worlds in a `Batch`": lambda: Batch([1]).copy(np.zeros(10**8, np.int8)),
    "Workers, or threads": lambda: ladder(heist, workers=257),
    "A ladder's episodes, for each agent and task": lambda: ladder(heist, episodes=10**12),
    "A tournament's agents": lambda: tournament("negotiation", list(map(str, range(33)))),
    "Its episodes, for each pair and way round": lambda: tournament(heist, [], episodes=10**9),
    "An export's fresh episodes, for each task": lambda: export(
        heist, format="sft", out="chats", episodes=10**9
    ),
    "An audit's seeds in one comparison": lambda: audit(heist, episodes=10**9),
    "An audit's seconds": lambda: audit(heist, seconds=86_401),
    "Steps in a game's audit": lambda: audit(heist, steps=10**10 + 1),
    "Steps in any other audit": lambda: audit(NOWHERE, steps=10**7 + 1),
    "Its example actions, or its reset arguments": lambda: audit(NOWHERE, examples=["x" * 10**6]),
    "A benchmark's seconds": lambda: bench(seconds=601),
    "A recipe or a plan": lambda: train(huge("recipe.toml"), "run"),
    "Stages of a recipe": lambda: train(
        written("own.toml", "trainer = 'loot-ppo'\nfirst.recipe = 'own.toml'"), "run"
    ),
    "Decisions in a rollout": lambda: train(
        "loot-quick", "run", {"worlds": 2**17, "rollout_steps": 2048}
    ),
    "A language model's episodes in a step": lambda: train("heist-ppo", "run", {"episodes": 257}),
    "A checkpoint": lambda: entries.score(huge("weights", bytes(8) + b"{")),
    "Runs in a report": lambda: report([f"run{each}" for each in range(21)]),
    "Treatments in a plan": lambda: research(
        written("plan.toml", BASE + "".join(treatment(f"t{i}", "clip = 0.1") for i in range(101)))
    ),
    "A ledger": lambda: report_study(Path(huge("ledger.jsonl")).parent),
    "Search's rollouts": lambda: make_agent("search:rollouts=1025", longgame.make("loot-survivor")),
    "An archive": lambda: entries.check(huge("entry.zip", b"PK\3\4")),
    "The depth of an archive's JSON": lambda: entries.check(nested_archive()),
    "Games in one score": lambda: entries.score("champion", [1], 10**12),
    "Worlds in a competition's bank": lambda: cup(worlds=100_001),
    "A competition's title or prize": lambda: cup(title="x" * 201),
    "An entrant's name": lambda: cup("x" * 65),
    "A saved board": lambda: load_board(huge("board.json")),
    "Its settings file": lambda: read_settings(huge("settings.toml")),
    "The arena's computations that wait": lambda: asyncio.run(crowd()),
}


def told(case):
    try:
        case()
    except (LonggameError, RefusalError) as error:
        return str(error)
    return "It was not refused."


if __name__ == "__main__":
    cap(2, 120)
    with chdir(sys.argv[1]):
        print(json.dumps({name: told(case) for name, case in CASES.items()}))
