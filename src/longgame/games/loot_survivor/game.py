"""Loot Survivor as a `Game`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from longgame.core import Agent, Game, IllegalMoveError, Options, Outcome, Sitting, Step, Tally
from longgame.core.episode import Json, Luck
from longgame.core.hooks import Transition
from longgame.core.seeds import read_seed
from longgame.games.loot_survivor import actions, luck, rules, text
from longgame.games.loot_survivor.actions import ALL_ACTIONS, Action
from longgame.games.loot_survivor.batch import Batch
from longgame.games.loot_survivor.engine.actions import NEVER_LEGAL, OPEN_BUY
from longgame.games.loot_survivor.engine.step import STEP_LIMIT
from longgame.games.loot_survivor.engine.world import BAG_SIZE
from longgame.games.loot_survivor.players import BatchAgent, Reference, Uniform, play_to_the_end
from longgame.games.loot_survivor.rules import State
from longgame.games.loot_survivor.ui import UI
from longgame.games.loot_survivor.view import View, make_view

TASK, SEAT = "dungeon", "adventurer"
_INDEX = int | np.integer


class LootSurvivorOptions(Options):
    macros: bool = True
    """Whether the fight, flee and explore macros are legal."""
    flee_gate: bool = True
    """Whether fleeing is illegal in a fight that looks safe."""


class LootSurvivor(Game[State, View, Action]):
    name = "loot-survivor"
    summary = "Explore a dungeon, fight, flee and shop, and die with as much XP as you can."
    rules_version = 1
    objective = "XP"
    ui = UI
    view_type = View
    action_type = Action
    options_type = LootSurvivorOptions
    options: LootSurvivorOptions
    quirks = (
        "With a full bag, a purchase for a filled slot fails, and can be repeated for nothing.",
        "The explore macro goes on at 0 health, so a healing find can undo a death.",
        "Buying over an item keeps its suffix's stats until the next swap or drop.",
        "Once an item reaches greatness 15, every item in view shows its future specials.",
        "The first observation all but identifies a world within a known bank.",
    )
    seats = (SEAT,)
    tasks = MappingProxyType({TASK: "A new game, played to the death or for 2,048 moves."})

    def read(self, move: object) -> Action:
        """An action's index alone is a move too."""
        return super().read({"index": move} if isinstance(move, _INDEX) else move)

    def deal(self, task: str, seed: int) -> State:
        return rules.new_state(seed, **self.options.model_dump())

    def to_move(self, state: State) -> tuple[str, ...]:
        return () if state.is_over else self.seats

    def observe(self, state: State, seat: str) -> View:
        return make_view(state)

    def moves(self, view: View) -> list[Action]:
        return [ALL_ACTIONS[index] for index in view.legal]

    def apply(self, state: State, seat: str, action: Action) -> Step[State]:
        if not state.allows(action.index):
            raise IllegalMoveError(self._why_illegal(make_view(state), action))
        after, xp = rules.play(state, action.index)
        return Step(after, {SEAT: {"xp": xp}} if xp else {})

    def penalize(self, state: State, seat: str) -> Step[State]:
        return Step(rules.play(state, NEVER_LEGAL)[0], {})

    def give_up(self, state: State, seat: str) -> Step[State]:
        return Step(rules.give_up(state), {})

    def outcome(self, state: State) -> Outcome | None:
        if not state.is_over:
            return None
        world = state.world
        objectives = {SEAT: float(world["xp"])}
        if world["health"] <= 0:
            return Outcome("died", objectives)
        if world["steps"] < STEP_LIMIT:
            return Outcome("gave_up", objectives)
        return Outcome("step_limit", objectives, truncated=True)

    def resample(self, state: State, seat: str, seed: int) -> State:
        return rules.reseeded(state, read_seed(seed))

    def instructions(self, view: View) -> str:
        return text.instructions(macros=self.options.macros)

    def describe(self, view: View, previous: View | None = None) -> str:
        return text.describe(view, previous)

    def move_schema(self, view: View) -> Json:
        """The text names moves by their spellings, and never by their indices."""
        spellings = [each for index, each in actions.SPELLINGS.items() if index != NEVER_LEGAL]
        return {"type": "string", "enum": spellings}

    def spell(self, action: Action) -> str:
        return actions.SPELLINGS[action.index]

    def parse(self, text: str) -> Action:
        return actions.parse(text)

    def baselines(self, seat: str) -> Mapping[str, Agent]:
        return {"random": Uniform(), "reference": Reference()}

    def objection(self, view: View, action: Action) -> str | None:
        if action.index not in view.legal:
            return self._why_illegal(view, action)
        if len(view.bag) == BAG_SIZE and action.index == OPEN_BUY:
            return "With a full bag, buying for a filled slot fails. Drop something first."
        return None

    def play_batched(self, task: str, seeds: Sequence[int], agent: Agent) -> list[Tally] | None:
        if not isinstance(agent, BatchAgent):
            return None
        return self._tallies(Batch(list(seeds), **self.options.model_dump()), seeds, agent)

    def play_batched_with_luck(
        self, task: str, seeds: Sequence[int], agent: Agent
    ) -> list[Tally] | None:
        if not isinstance(agent, BatchAgent):
            return None
        batch = luck.LuckyBatch(seeds, **self.options.model_dump())
        tallies = zip(self._tallies(batch, seeds, agent), batch.luck.tolist(), strict=True)
        return [replace(tally, luck=Luck(0.0, tuple(terms))) for tally, terms in tallies]

    def luck(self, path: Sequence[Transition], seat: str, seed: int) -> list[float]:
        return luck.luck_of_path(path, seed)

    def roll_out(
        self, state: State, moves: Sequence[Action | None], seeds: Sequence[int]
    ) -> NDArray[np.float64]:
        return luck.roll_out(state, [NEVER_LEGAL if m is None else m.index for m in moves], seeds)

    def _tallies(self, batch: Batch, seeds: Sequence[int], agent: BatchAgent) -> list[Tally]:
        first_xp = batch.xp.tolist()
        counters = [Sitting.of(TASK, seed, SEAT).stream.counter for seed in seeds]
        moves, illegal = play_to_the_end(batch, agent, np.array(counters, np.uint64))
        return [
            Tally(
                episode_return=float(xp - first_xp[i]),
                objective=float(xp),
                moves=int(moves[i]),
                illegal=int(illegal[i]),
                overrides=0,
                truncated=bool(batch.truncated[i]),
                reason="step_limit" if batch.truncated[i] else "died",
            )
            for i, xp in enumerate(batch.xp.tolist())
        ]

    def _why_illegal(self, view: View, action: Action) -> str:
        return text.why_illegal(view, action.index, macros=self.options.macros)
