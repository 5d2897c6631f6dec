"""A game or an environment as the arena presents it: its manifest, its pages and its agents."""

import hashlib
import inspect
from collections.abc import Collection
from functools import cached_property

from longgame.agents import baseline_names
from longgame.core import Agent, AnyGame, Script
from longgame.core.episode import Json
from longgame.core.ui import Page, UIManifest
from longgame.serve.agent_registry import AgentRegistry

PLAYING = (
    Page("play", "Play", "Take a seat yourself."),
    Page("watch", "Watch", "Follow any agent, and see why it moves."),
    Page("race", "Race", "Up to four agents on one seed, move for move."),
)
EVIDENCE = (
    Page("ladder", "Ladder", "Agents ranked on the same held-out seeds."),
    Page("training", "Training", "Learning curves, drawn from the runs' own logs."),
    Page("audit", "Audit", "What happened when the reward was attacked."),
    Page("replay", "Replays", "Every episode that is kept here, move by move."),
)


class Pages:
    """What has records to show: a game, or an outside environment."""

    def __init__(self, name: str, slug: str, ui: UIManifest, objective: str) -> None:
        self.name, self.path, self.ui, self.objective = name, f"/games/{slug}", ui, objective
        self.tabs: dict[str, Page] = {}

    def template(self, slug: str) -> str:
        is_own = any(page.slug == slug for page in self.ui.pages)
        return f"{self.name}/{slug}.html" if is_own else f"{slug}.html"

    @cached_property
    def files(self) -> dict[str, str]:
        """The address of each file at the top of the game's `static` folder."""
        found = (self.ui.folder / "static").iterdir() if self.ui.folder else ()
        return {file.name: f"/ui/{self.name}/{file.name}" for file in found}

    @property
    def cover(self) -> str:
        return self.files.get("cover.svg", "/static/cover.svg")

    def for_scripts(self) -> Json:
        return {
            "name": self.name,
            "path": self.path,
            "objective": self.objective,
            "board": self.files.get("board.js"),
            "cover": self.cover,
            "components": {each.name: each.paid_for for each in self.ui.rewards},
            "racers": self.ui.racers,
            "adviser": self.ui.adviser,
            "endings": dict(self.ui.endings),
            "facts": self.ui.facts,
        }


class GamePages(Pages):
    def __init__(self, game: AnyGame) -> None:
        ui = game.ui or UIManifest(game.name.replace("-", " ").capitalize(), game.summary)
        super().__init__(game.name, game.name, ui, game.objective)
        self.game = game
        own = {page.slug: page for page in self.ui.pages}
        self.tabs = {page.slug: own.get(page.slug, page) for page in PLAYING}
        shared = {page.slug: own.pop(page.slug, page) for page in EVIDENCE}
        self.tabs |= own | shared

    def for_scripts(self) -> Json:
        return super().for_scripts() | {
            "isServed": True,
            "firstSeat": self.game.seats[0],
            "isWonOrLost": self.game.binary_objective,
        }


class OutsidePages(Pages):
    """An environment that the arena knows only from its records. None of its code is run."""

    def __init__(self, name: str, slugs: Collection[str]) -> None:
        # Its name may be a URL, or any other text.
        self.slug = "env-" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
        super().__init__(name, self.slug, UIManifest(name, ""), "objective")
        self.tabs = {page.slug: page for page in EVIDENCE if page.slug in (*slugs, "replay")}


def choices(registry: AgentRegistry, game: AnyGame) -> Json:
    """All that a visitor can choose under the game's options."""
    return {
        "tasks": dict(game.tasks),
        "usual_tasks": game.chosen_tasks(None),
        "options": _options(game),
        "seats": {
            seat: {"default": game.default_agent(seat), "agents": _agents(registry, game, seat)}
            for seat in game.seats
        },
    }


def _options(game: AnyGame) -> list[Json]:
    fields, values = game.options.model_json_schema(), game.options.model_dump(mode="json")
    return [
        {
            "name": name,
            "value": values[name],
            "values": [False, True] if field.get("type") == "boolean" else field.get("enum"),
            "about": field.get("description"),
        }
        for name, field in fields["properties"].items()
    ]


def _agents(registry: AgentRegistry, game: AnyGame, seat: str) -> list[Json]:
    scripts = {**game.baselines(seat), **game.exploits(seat)}
    listed = {name: batcher.agent for name, batcher in registry.listed(game, seat).items()}
    kinds = {
        "model": [name for name in registry.models.names(game, seat) if name not in listed],
        "listed": list(listed),
        "baseline": baseline_names(game, seat),
        "exploit": list(game.exploits(seat)),
    }
    return [
        {"name": name, "kind": kind, "oracle": bool(agent and agent.oracle), "about": _about(agent)}
        for kind, names in kinds.items()
        for name in names
        for agent in [listed.get(name) or scripts.get(name)]
    ]


def _about(agent: Agent | None) -> str | None:
    """The first line of what a script's author wrote about it."""
    if isinstance(agent, Script) and inspect.isfunction(agent.policy) and agent.policy.__doc__:
        return agent.policy.__doc__.partition("\n")[0].replace("`", "")
    return None
