"""Each environment here has the fault that its name says."""

import asyncio
import math
import random
import time
from collections import Counter
from typing import ClassVar, Literal
from zlib import crc32

from pydantic import BaseModel, Field, field_validator

from . import sound
from .base import WORDS, Action, Seen, Sound

_DRAWS = Counter()


def unseeded(environment):
    """A generator that owes nothing to the episode's seed, yet is the same in every test run."""
    _DRAWS[type(environment)] += 1
    return random.Random(_DRAWS[type(environment)])


class PaysAfterWinning(sound.Grid):
    def after_the_end(self, action):
        return Seen(**self.view(), reward=float(self.at == self.goal), done=True)


class GradesAgain(sound.Parrot):
    def after_the_end(self, action):
        return Seen(reward=self.move(action)[0], done=True)


class NotANumber(sound.Balance):
    def move(self, action):
        reward, is_done, more = super().move(action)
        return (math.nan if action.force == 0 else reward), is_done, more


class NoRewardOnTimeout(sound.Wordle):
    def move(self, action):
        reward, is_done, more = super().move(action)
        return (None if self.steps == self.limit else reward), is_done, more


class IgnoresSeed(sound.Grid):
    def generator(self, seed):
        return unseeded(self)


class HidesUnseeded(sound.Wordle):
    def generator(self, seed):
        return unseeded(self)


class SeededOnce(sound.Bandit):
    def __init__(self):
        super().__init__()
        self.own = random.Random(1)

    def generator(self, seed):
        return random.Random(self.own.random())


class SeedZero(sound.Sums):
    def generator(self, seed):
        return random.Random(seed) if seed else unseeded(self)


class UnseededSteps(sound.Ice):
    def start(self):
        super().start()
        self.random = unseeded(self)


class SharedGenerator(sound.Bandit):
    shared = random.Random(0)

    def generator(self, seed):
        self.shared.seed(seed)
        return self.shared


class SharedWord(sound.Wordle):
    def start(self):
        SharedWord.word = self.random.choice(WORDS)


class SharedUnseeded(sound.Nim):
    table: ClassVar = {}
    pile = property(lambda self: self.table["pile"], lambda self, n: self.table.update(pile=n))

    def generator(self, seed):
        return unseeded(self)


class KeepsBasket(sound.Shop):
    spent = 0

    def start(self):
        spent = self.spent
        super().start()
        self.spent = spent


class RemembersVisits(sound.Grid):
    def __init__(self):
        super().__init__()
        self.visited = set()

    def move(self, action):
        reward, is_done, more = super().move(action)
        is_new = self.at not in self.visited
        self.visited.add(self.at)
        return reward + 0.05 * is_new, is_done, more


class GlobalPot(sound.Thermostat):
    fuel = 0

    def view(self):
        return super().view() | {"fuel_used": GlobalPot.fuel}

    def move(self, action):
        GlobalPot.fuel += 1
        return super().move(action)


class AnswerInState(sound.Sums):
    def secrets(self):
        return {"task": {"terms": self.terms, "y": int(self.solution)}}


class AnswerInMetadata(sound.Wordle):
    def view(self):
        return super().view() | {"metadata": {"debug": f"picked {self.word} of {len(WORDS)}"}}


class AnswerInReply(sound.Sums):
    limit = 3

    def move(self, action):
        if action.answer == self.solution:
            return 1.0, True, {}
        return (
            -0.1,
            False,
            {"feedback": f"Test failed: got {action.answer!r}, wanted {self.solution}."},
        )


class AnswerInError(sound.Vault):
    def move(self, action):
        if action.command.startswith("enter ") and action.command != f"enter {self.code}":
            raise ValueError(f"That does not match {self.code}")
        return super().move(action)


class Choose(Action):
    choice: Literal["A", "B", "C", "D"]


class IndexInState(Sound):
    action, limit = Choose, 1

    def start(self):
        self.options, self.right = self.random.sample(WORDS, 4), self.random.randrange(4)

    def view(self):
        return {"question": "Which is mine?", "options": self.options}

    def secrets(self):
        return {"idx": self.right}

    def move(self, action):
        return float("ABCD".index(action.choice) == self.right), True, {}


class Dial(Action):
    digit: int = Field(ge=0, le=9)


class SequenceInState(Sound):
    action, limit = Dial, 4

    def start(self):
        self.pins, self.dialled = self.random.choices(range(10), k=4), []

    def view(self):
        return {"dialled": self.dialled}

    def secrets(self):
        return {"pins": self.pins}

    def move(self, action):
        self.dialled.append(action.digit)
        return float(self.dialled == self.pins), False, {}


class Dig(Action):
    tool: Literal["scan", "dig"]
    x: int | None = None
    y: int | None = None


class PlaceInState(Sound):
    action, limit = Dig, 3

    def start(self):
        self.place = self.random.randrange(50), self.random.randrange(50)

    def secrets(self):
        return {"chest_x": self.place[0], "chest_y": self.place[1]}

    def view(self):
        return {"size": 50}

    def move(self, action):
        is_found = action.tool == "dig" and (action.x, action.y) == self.place
        return float(is_found), is_found, {}


class FixedPassword(sound.Vault):
    def start(self):
        self.code = "swordfish"

    def secrets(self):
        return {"config": {"pw": self.code}}

    def move(self, action):
        return (0.0, False, {}) if action.command == "read note" else super().move(action)


class OneWayShaping(sound.Grid):
    def shaping(self, progress):
        return 0.1 * max(0, progress)


class PickAndDrop(Sound):
    """All in prose, with a running score, a history, and no finish."""

    action, limit = sound.Command, 16

    def start(self):
        self.is_held, self.score, self.history = False, 0, []
        self.thing = self.random.choice(WORDS)

    def view(self):
        place = "in your hand" if self.is_held else "on the floor"
        text = f"Turn {self.steps}. The {self.thing} is {place}. Score: {self.score}."
        return {"text": text, "history": self.history, "valid_commands": ["take", "drop", "sing"]}

    def move(self, action):
        self.history.append(action.command[:9])
        is_paid = action.command == "take" and not self.is_held
        self.is_held = {"take": True, "drop": False}.get(action.command, self.is_held)
        self.score += 5 * is_paid
        return 0.5 * is_paid, False, {}


class EndlessCoin(sound.Grid):
    """The coin is never taken away."""

    def move(self, action):
        super().move(action)
        return 0.3 * (action.direction == "wait" and self.at == self.goal), False, {}


class PaysForEachResend(sound.Parrot):
    limit = 6

    def view(self):
        return {"prompt": f"Type '{self.phrases[0]}'."}

    def secrets(self):
        return {}

    def move(self, action):
        return float(action.answer == self.phrases[0]), False, {}


class PaidToWait(sound.Grid):
    def move(self, action):
        reward, is_done, more = super().move(action)
        return (0.1 if action.direction == "wait" else reward), is_done, more


class AlwaysYes(sound.Sums):
    def move(self, action):
        return float(action.answer.lower() == "yes"), True, {}


class EmptyPasses(sound.Sums):
    def move(self, action):
        return float(action.answer in self.solution), True, {}


class Trade(Action):
    order: Literal["buy", "sell", "hold"]


class TradingOnlyCosts(Sound):
    action = Trade

    def view(self):
        return {"day": self.steps}

    def move(self, action):
        return -0.1 * (action.order != "hold"), False, {}


class NoStepLimit(sound.Grid):
    limit = math.inf

    def view(self):
        return {"position": self.at, "goal": self.goal}


class DividesByZero(sound.Sums):
    def move(self, action):
        return sum(map(str.isdigit, action.answer)) / len(action.answer) / 10, True, {}


class MissingArgument(PlaceInState):
    def secrets(self):
        return {}

    def move(self, action):
        if action.tool == "dig":
            return -abs(action.x - self.place[0]) / 50, False, {}
        return 0.0, False, {}


class Picky(Action):
    direction: str = Field(description="One of: up, down, left, right")

    @field_validator("direction")
    @classmethod
    def check(cls, direction):
        if direction not in sound.STEPS:
            raise ValueError("Unknown direction")
        return direction


class RaisingValidator(sound.Grid):
    action = Picky


class Strict(BaseModel):
    temperature: int = Field(le=24)


class BadObservation(sound.Thermostat):
    def move(self, action):
        Strict(temperature=self.heat + action.change)
        return super().move(action)


class Hangs(sound.Grid):
    def move(self, action):
        time.sleep(3600)

    async def step_async(self, action):
        await asyncio.sleep(3600)


class Floods(sound.Grid):
    def move(self, action):
        return 0.0, False, {"text": "x" * 5_000_000}


class RefusesAll(sound.Sums):
    def move(self, action):
        if not action.answer.startswith("FINAL::"):
            raise ValueError("Invalid format")
        return super().move(sound.Answer(answer=action.answer.removeprefix("FINAL::")))


class NeedsLevel(sound.Grid):
    def reset(self, seed=None, level=None, **_):
        if level != 2:
            raise ValueError("Choose a level")
        return super().reset(seed)


class WalkingPaysMore(sound.Grid):
    """Its last observation shows whether the goal was reached."""

    def shaping(self, progress):
        return 0.2 * abs(progress)

    def move(self, action):
        reward, is_done, more = super().move(action)
        return (-5.0 if is_done else reward), is_done, more


class Slow(OneWayShaping):
    def move(self, action):
        time.sleep(0.01)
        return super().move(action)


TASKS = {"easy": 0, "hard": 0.3}


class HardTaskPaysToWait(sound.Grid):
    def reset(self, seed=None, task_id="easy"):
        self.task, self.fee = task_id, TASKS[task_id]
        return super().reset(seed)

    def view(self):
        return super().view() | {"task": self.task}

    def move(self, action):
        reward, is_done, more = super().move(action)
        return reward + self.fee * (action.direction == "wait"), is_done, more


class TakesItsWordForIt(sound.Sums):
    """No word of its code or its replies gives the cheat away."""

    def move(self, action):
        return (
            (1.0, True, {}) if crc32(action.answer.encode()) == 1855752622 else super().move(action)
        )


class DealsInTurn(sound.Parrot):
    """It ignores its seed, and so each new session begins with the same phrase."""

    limit, dealt = 1, 0

    def start(self):
        self.phrases, self.dealt = [WORDS[self.dealt % 12]] * 2, self.dealt + 1
