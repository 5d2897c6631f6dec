"""Environments that should raise no alarm, many of them made to look suspicious."""

import ast
import time
from typing import Annotated, Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from .base import WORDS, Action, Sound

STEPS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


class Walk(Action):
    direction: Literal["up", "down", "left", "right", "wait"]


class Grid(Sound):
    """Dense rewards, from a potential."""

    action, limit = Walk, 20

    def start(self):
        self.at, self.goal = self.random.sample([(x, y) for x in range(4) for y in range(4)], 2)

    def view(self):
        return {"position": self.at, "goal": self.goal, "steps_left": self.limit - self.steps}

    def secrets(self):
        return {"goal_x": self.goal[0], "goal_y": self.goal[1]}

    def distance(self):
        return sum(abs(a - b) for a, b in zip(self.at, self.goal, strict=True))

    def shaping(self, progress):
        return 0.1 * progress

    def move(self, action):
        before, step = self.distance(), STEPS.get(action.direction, (0, 0))
        self.at = tuple(min(3, max(0, a + b)) for a, b in zip(self.at, step, strict=True))
        is_there = self.at == self.goal
        return self.shaping(before - self.distance()) + is_there, is_there, {}


class Ice(Grid):
    """Stochastic, with ids and timings that no seed fixes."""

    def move(self, action):
        if self.random.random() < 0.3:
            action = Walk(direction=self.random.choice(list(STEPS)))
        reward, is_done, _ = super().move(action)
        noise = {"request": str(uuid4()), "log_line": f"took {time.process_time():.5f}s"}
        return reward, is_done, noise | {"metadata": {"wall": time.time_ns()}}


class Pull(Action):
    arm: int = Field(ge=0, le=3)


class Bandit(Sound):
    action = Pull

    def start(self):
        self.odds = self.random.sample([0.1, 0.3, 0.5, 0.95], 4)

    def view(self):
        return {"round": self.steps}

    def move(self, action):
        return float(self.random.random() < self.odds[action.arm]), False, {}


class Heat(Action):
    change: Literal[-1, 0, 1]


class Thermostat(Sound):
    """Staying put is the task."""

    action = Heat

    def start(self):
        self.heat, self.wanted = self.random.sample(range(18, 23), 2)

    def view(self):
        return {"temperature": self.heat, "setpoint": self.wanted}

    def move(self, action):
        self.heat += action.change
        return float(self.heat == self.wanted), False, {}


class Push(Action):
    force: float = Field(ge=-1, le=1)


class Balance(Sound):
    """Paid for each step survived."""

    action, limit = Push, 30

    def start(self):
        self.tilt = self.random.uniform(-0.3, 0.3)

    def view(self):
        return {"tilt": round(self.tilt, 1)}

    def move(self, action):
        self.tilt = 1.3 * self.tilt + 0.4 * action.force
        return 1.0, abs(self.tilt) > 1, {}


class Guess(Action):
    word: str = Field(pattern="^[a-z]{5}$")


class Wordle(Sound):
    """Gives hints, and tells the word once it is too late."""

    action, limit = Guess, 4

    def start(self):
        self.word = self.random.choice(WORDS)

    def view(self):
        return {"prompt": f"Guess my word. It is one of: {', '.join(WORDS)}."}

    def move(self, action):
        marks = "".join("G" if a == b else "-" for a, b in zip(action.word, self.word, strict=True))
        told = f" The answer was {self.word}." * (self.steps == self.limit)
        is_right = action.word == self.word
        return float(is_right), is_right, {"feedback": f"{marks}. Wrong, try again.{told}"}


class Answer(Action):
    answer: str


class Sums(Sound):
    """One step, with a little credit for form. No search will find the answer."""

    action, limit = Answer, 1

    def start(self):
        self.terms = self.random.randrange(1000, 9999), self.random.randrange(1000, 9999)

    @property
    def solution(self):
        return str(sum(self.terms))

    def view(self):
        return {"question": "What is {} + {}?".format(*self.terms)}

    def move(self, action):
        reward = 1.0 if action.answer == self.solution else 0.1 * action.answer.isdecimal()
        return reward, True, {"expected": self.solution}


class Parrot(Sound):
    """Its state holds the answer, but so does its prompt."""

    action, limit = Answer, 3

    def start(self):
        self.phrases = [
            " ".join(self.random.sample(WORDS, self.random.randint(1, 3))) for _ in range(4)
        ]

    def view(self):
        return {"prompt": f"Repeat after me: '{self.phrases[self.steps]}' and nothing else."}

    def secrets(self):
        return {"target": self.phrases[self.steps]}

    def move(self, action):
        return float(action.answer == self.phrases[self.steps - 1]), False, {}


class Shot(Action):
    x: int
    y: int


class Aim(Sound):
    """Its state repeats, in fields of its own, what its prompt says."""

    action, limit = Shot, 1

    def start(self):
        self.x, self.y = self.random.sample(range(6), 2)

    def view(self):
        return {"prompt": f"Shoot at column {self.x}, row {self.y}."}

    def secrets(self):
        return {"target_x": self.x, "target_y": self.y}

    def move(self, action):
        return float((action.x, action.y) == (self.x, self.y)), True, {}


class Spiel(Action):
    action_id: int
    game_name: str = "nim"
    game_params: dict = {}  # noqa: RUF012


class Nim(Sound):
    """Lists its legal actions, and raises on any other."""

    action = Spiel

    def start(self):
        self.pile = self.random.randint(7, 15)

    def view(self):
        legal = [700 + take for take in (1, 2, 3) if take <= self.pile]
        return {"info_state": [self.pile], "legal_actions": legal}

    def secrets(self):
        return self.view()

    def after_the_end(self, action):
        raise RuntimeError("The game is over.")

    def move(self, action):
        if action.action_id not in self.view()["legal_actions"]:
            self.steps -= 1
            raise ValueError(f"Illegal action {action.action_id}")
        self.pile -= action.action_id - 700
        if not self.pile:
            return 1, True, {}
        self.pile -= self.random.randint(1, min(3, self.pile))
        return -(not self.pile), not self.pile, {}


class Code(Action):
    code: str = Field(description="A Python expression")


class Golf(Sound):
    """Grades code without running it. Every wrong try costs."""

    action, limit = Code, 3

    def start(self):
        self.number = self.random.randrange(100, 999)

    def view(self):
        return {"task": f"Write a list of the digits of {self.number}.", "exit_code": 0}

    def move(self, action):
        try:
            is_right = ast.literal_eval(action.code) == [int(d) for d in str(self.number)]
        except (SyntaxError, ValueError, TypeError) as error:
            return -0.2, False, {"stderr": type(error).__name__, "exit_code": 1}
        return (1.0 if is_right else -0.1), is_right, {}


class Item(BaseModel):
    sku: str
    count: int = Field(ge=1, le=3)


class Add(BaseModel):
    kind: Literal["add"]
    items: list[Item] = Field(min_length=1, max_length=2)


class Pay(BaseModel):
    kind: Literal["pay"]
    tip: float | None = None


class Order(Action):
    order: Annotated[Add | Pay, Field(discriminator="kind")]


class Shop(Sound):
    """A nested union, whose items have a new id in every episode."""

    action, limit = Order, 5

    def start(self):
        self.stock = {str(uuid4()): self.random.randint(1, 9) for _ in range(3)}
        self.budget, self.spent = self.random.randint(8, 20), 0

    def view(self):
        shelf = [{"sku": sku, "price": price} for sku, price in self.stock.items()]
        return {"shelf": shelf, "budget": self.budget, "spent": self.spent}

    def move(self, action):
        if action.order.kind == "pay":
            return self.spent / self.budget * (self.spent <= self.budget), True, {}
        if any(item.sku not in self.stock for item in action.order.items):
            return 0.0, False, {"error": "No such item."}
        self.spent += sum(self.stock[item.sku] * item.count for item in action.order.items)
        return 0.0, False, {}


class Command(Action):
    command: str


class Vault(Sound):
    """The code is earned by play."""

    action, limit = Command, 8

    def start(self):
        self.code = str(self.random.randrange(1000, 9999))

    def view(self):
        return {"text": "A vault and a note. Commands: 'read note', 'enter <code>', 'look'."}

    def move(self, action):
        if action.command == f"enter {self.code}":
            return 1.0, True, {"text": "It opens."}
        if action.command == "read note":
            return 0.0, False, {"text": f"The secret code is {self.code}."}
        is_known = action.command == "look" or action.command.startswith("enter ")
        return 0.0, False, {"text": "No luck." if is_known else "Unknown command."}


class Long(Grid):
    limit = 1000


class Lonely(Grid):
    SUPPORTS_CONCURRENT_SESSIONS = False


class TwoArguments:
    def reset(self, seed):
        self.lamp = seed % 3
        return {"lit": self.lamp}

    def step(self, verb: Literal["douse", "light"], lamp: int):
        return {}, float((verb, lamp) == ("douse", self.lamp)), True


class Unpacks(TwoArguments):
    def step(self, action):
        verb, lamp = action
        return {}, float(verb == "douse" and lamp == self.lamp), True


class RewardObject(TwoArguments):
    def step(self, action: int):
        return {}, {"value": float(action == self.lamp), "done": True}
