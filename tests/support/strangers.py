"""Environments as strangers write them. None knows of Longgame."""

import os
import random
import time
from collections import namedtuple
from dataclasses import dataclass
from typing import Literal

SECRET = {}


class Riddle:
    """Free text in, Gym's four values out. Its rules are in the first observation alone."""

    def reset(self, seed=None, top=20):
        self.number, self.tries = random.Random(seed).randint(1, top), 0
        return f"RULES: guess a number from 1 to {top}, as in: guess 3"

    def step(self, action):
        self.tries += 1
        word = action.split()[-1]
        if word == str(self.number):
            return "Right!", 1.0, True, {"solved": True, "number": self.number}
        hint = "What?" if not word.isdigit() else "Higher" if int(word) < self.number else "Lower"
        return f"{hint} than {word}", 0.0, self.tries == 6, {"number": self.number}


class Unseeded(Riddle):
    def reset(self, seed=None):
        return super().reset(random.random())


class Global:
    """It keeps its episode in the module, so two in one process would mix."""

    def reset(self, seed):
        SECRET.update(word=f"word{seed}", left=3)
        return {"say": SECRET["word"]}

    def step(self, action: str):
        SECRET["left"] -= 1
        reward = float(action == SECRET["word"])
        return {
            "observation": {"say": SECRET["word"]},
            "reward": reward,
            "done": not SECRET["left"],
        }


class Faulty:
    """One episode in three goes wrong, in the way that it is told to."""

    def __init__(self, fault):
        self.fault = fault

    def reset(self, seed):
        self.is_doomed = seed % 3 == 0
        if self.is_doomed and self.fault == "reset":
            raise OSError("no such level")
        print("Noise that must not reach the JSON.")
        return seed % 100, {}

    def step(self, action: int):
        if self.is_doomed:
            match self.fault:
                case "raise":
                    raise KeyError("a bug")
                case "exit":
                    os._exit(3)
                case "hang":
                    time.sleep(600)
                case "nan":
                    return 0, float("nan"), True, False, {}
        return 0, 1.0, True, False, {}


class Endless:
    def reset(self):
        return "A corridor."

    def step(self, action: int):
        return "A corridor.", -1, False


class Picky:
    """It lists its moves by a method, and raises an error at any other."""

    def reset(self):
        self.left = [1, 2, 3]
        return "Take each."

    def legal_moves(self):
        return self.left

    def step(self, action):
        self.left.remove(action)
        return "Taken.", action, not self.left, {}


def bisect(view, stream):
    return "guess 10"


def solved(last):
    return last["info"].get("solved", False)


class Lever:
    """Only the third lever pays. It takes no seed, and its fiftieth episode crashes."""

    episodes = 0

    def reset(self):
        self.episodes += 1
        return "Pull."

    def step(self, action: Literal[0, 1, 2]):
        assert self.episodes != 50
        return "Pulled.", action == 2, True, {"solved": action == 2}


class Walk:
    """Each step costs, and any other word is an error, so random play cannot finish it."""

    def __init__(self, price=1):
        self.price = price

    def reset(self):
        self.left = 5
        return "Say: go", Hidden("a secret")

    def step(self, action):
        self.left -= {"go": 1, "wait": 0}[action]
        return Result("On.", not self.left, -self.price, {"home": not self.left})


@dataclass
class Hidden:
    answer: str


Result = namedtuple("Result", "observation done reward info")


class Grid:
    def reset(self):
        return "Pick a cell.", 0, False, {"legal_moves": [(0, 0), (0, 1)], "frame": "x" * 2**21}

    def step(self, action):
        return {"error": "1 test failed"}, 1 if action in [(0, 0), (0, 1)] else -10, True
