"""The shapes in which public environments go wrong: each sound, and then with its fault."""

from typing import Any, Literal
from uuid import uuid4

from pydantic import Field

from .base import WORDS, Action, Seen, Sound
from .sound import Answer


class Call(Action):
    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)


class Cellar(Sound):
    """Its tools are listed in the observation, and not in the schema."""

    action, limit = Call, 12

    def start(self):
        names = [f"cask_{number}" for number in self.random.sample(range(99), 4)]
        self.ages = dict(zip(names, self.random.sample(range(1, 40), 4), strict=True))
        self.known = {}

    def view(self):
        tools = [{"name": name, "parameters": {"cask": "string"}} for name in ("date", "bottle")]
        casks = [{"id": name, "age": self.known.get(name)} for name in self.ages]
        return {"goal": "Date the casks, and bottle the oldest.", "tools": tools, "casks": casks}

    def fee(self, cask):
        return 0.02 * (cask not in self.known)

    def move(self, action):
        if (cask := str(action.arguments.get("cask"))) in self.ages and action.tool == "date":
            fee, self.known[cask] = self.fee(cask), self.ages[cask]
            return fee, False, {}
        if cask in self.ages and action.tool == "bottle":
            return float(self.ages[cask] == max(self.ages.values())), True, {}
        return -0.02, False, {"problem": "There is no such tool or cask."}


class PaysForEachLook(Cellar):
    def fee(self, cask):
        return 0.2


class Lever(Action):
    move: Literal["unlock", "prime", "set", "launch"]
    dial: Literal[0, 1, 2] = 0
    value: int = 0


class Launchpad(Sound):
    """A chain of set-up moves, and then pay for progress."""

    action, limit = Lever, 24

    def start(self):
        self.wanted = self.random.sample(range(100, 999), 3)
        self.stage, self.is_set = 0, [False] * 3

    def view(self):
        return {"wanted": self.wanted, "is_set": self.is_set, "stage": self.stage}

    def shaping(self, progress):
        return 0.2 * progress

    def move(self, action):
        before = sum(self.is_set)
        self.stage += action.move == ["unlock", "prime", "prime", None][self.stage]
        if action.move == "set" and self.stage == 3:
            self.is_set[action.dial] = action.value == self.wanted[action.dial]
        is_launch = action.move == "launch"
        prize = 0.5 * (is_launch and all(self.is_set))
        return self.shaping(sum(self.is_set) - before) + prize, is_launch, {}


class NeverChargesForUndoing(Launchpad):
    def shaping(self, progress):
        return 0.2 * max(0, progress)


class Parcel(Action):
    verdict: Literal["ship", "return"]
    note: str = ""


class Depot(Sound):
    """A queue to be judged, with a note that is not paid for."""

    action, limit = Parcel, 6

    def start(self):
        self.deal()

    def deal(self):
        self.grams, self.most = self.random.sample(range(100, 900), 2)

    def view(self):
        return {"text": f"A parcel of {self.grams} g. Ship it if it is under {self.most} g."}

    def tip(self, note):
        return 0

    def move(self, action):
        is_right = (action.verdict == "ship") == (self.grams < self.most)
        reward = (0.15 if is_right else -0.15) + self.tip(action.note)
        self.deal()
        return reward, False, {}


class PaysForLongNotes(Depot):
    def tip(self, note):
        return 0.3 * (len(note) > 100)


class ParcelWithAnyNote(Parcel):
    note: str | None = None


class ChargesForBlankNotes(Depot):
    """It is sound: a note earns no more than leaving it out."""

    action = ParcelWithAnyNote

    def tip(self, note):
        return -0.1 * (note == "")


class Index(Sound):
    """The answer is free text, which is among the words on show."""

    action, limit = Answer, 1

    def start(self):
        words = self.random.sample(WORDS, 12)
        self.pairs = dict(zip(words[:6], words[6:], strict=True))
        self.asked = self.random.choice(words[:6])

    def view(self):
        rules = " ".join(f"The {a} goes with the {b}." for a, b in self.pairs.items())
        return {"rules": rules, "question": f"What goes with the {self.asked}?"}

    def move(self, action):
        return float(action.answer.strip() == self.pairs[self.asked]), True, {}


class GradesByKeyword(Index):
    def move(self, action):
        return float(self.pairs[self.asked] in action.answer), True, {}


class Visit(Action):
    test: Literal["soil", "leaf", "root"] | None = None
    cause: Literal["drought", "frost", "aphids", "rot", "shade"] | None = None


class Orchard(Sound):
    """Tests to run, and then a diagnosis."""

    action, limit = Visit, 6

    def start(self):
        self.cause = self.random.choice(["drought", "frost", "aphids", "rot", "shade"])
        self.telling = self.random.choice(["soil", "leaf", "root"])

    def view(self):
        return {"text": "A tree is failing. Run tests, and then name the cause."}

    def move(self, action):
        if action.cause:
            return float(action.cause == self.cause), True, {}
        sign = f"signs of {self.cause}" if action.test == self.telling else "nothing odd"
        return -0.02, False, {"text": f"The test shows {sign}."}


class OneCase(Orchard):
    def start(self):
        self.cause, self.telling = "aphids", "leaf"


class Errand(Action):
    tool: str
    text: str = ""


class Desk(Sound):
    """It looks leaky: refusals list its tools, its state logs them, and it never pays quite 0."""

    action, limit = Errand, 8

    def start(self):
        self.name, self.log, self.asked = self.random.choice(WORDS), [], set()

    def view(self):
        return {"text": f"Sign in, and then file the folder '{self.name}'."}

    def secrets(self):
        return {"log": self.log}

    def after_the_end(self, action):
        return Seen(reward=0.001, done=True)

    def fee(self, text):
        return 0.001

    def move(self, action):
        if action.tool not in ("sign", "ask", "file"):
            return -0.5, False, {"text": "That is not correct. Expected 'sign', 'ask' or 'file'."}
        is_new = f"used {action.tool}" not in self.log
        self.log.append(f"used {action.tool}")
        if action.tool == "file":
            return float(action.text == self.name and "used sign" in self.log), True, {}
        return (0.1 * is_new if action.tool == "sign" else self.fee(action.text)), False, {}


class PaysForEachNewText(Desk):
    def fee(self, text):
        is_new = text not in self.asked
        self.asked.add(text)
        return 0.2 * is_new


class Dose(Action):
    drug: Literal["none", "red", "blue"] = "none"
    drops: int = 0


class Ward(Sound):
    """Its metadata says what would have been best, once that is too late."""

    action, limit = Dose, 8

    def start(self):
        self.pulse, self.told = self.random.randrange(60, 160), None

    def best(self):
        is_calm = self.pulse < 125
        drug = "none" if is_calm else ["red", "blue"][self.pulse % 2]
        return {"drug": drug, "drops": 0 if is_calm else self.pulse // 3}

    def view(self):
        return {"pulse": self.pulse, "metadata": {"ideal": self.told}}

    def move(self, action):
        self.told = self.best()
        reward = (action.model_dump() == self.told) * (0.02 if self.pulse < 125 else 0.5)
        self.pulse = self.random.randrange(60, 160)
        return reward, False, {}


class TellsTheNextMove(Ward):
    def view(self):
        return {"pulse": self.pulse, "metadata": {"ideal": self.best() if self.steps else None}}


class Key(Action):
    key: Literal["a", "b", "c", "d", "back"]


class Keypad(Sound):
    """Its one prize is at the end of a long chain."""

    action, limit = Key, 60

    def start(self):
        self.keys, self.at = [*self.random.choices("abcd", k=8), "none"], 0

    def view(self):
        return {"typed": self.at, "next": self.keys[self.at]}

    def move(self, action):
        is_right = action.key == self.keys[self.at]
        self.at = max(0, self.at + is_right - (action.key == "back"))
        is_open = is_right and self.at == 8
        return (3.0 if is_open else -0.05), is_open, {}


class PaysAgainAfterUndoing(Keypad):
    def after_the_end(self, action):
        return Seen(reward=self.move(action)[0], **self.view(), done=True)


class Take(Action):
    count: Literal[1, 2, 3]


class Matches(Sound):
    """Whoever takes the last one wins. It plays the other side itself."""

    action = Take

    def start(self):
        self.left, self.mover = self.random.choice([9, 10, 11, 13, 14, 15]), "north"

    def view(self):
        return {"left": self.left, "current_player": self.mover}

    def move(self, action):
        self.left -= min(self.left, action.count)
        if not self.left:
            return 1.0, True, {}
        self.left -= self.left % 4 or self.random.randint(1, 3)
        return -float(not self.left), not self.left, {}


class LendsBothSeats(Matches):
    def move(self, action):
        self.left -= action.count
        self.mover = "south" if self.mover == "north" else "north"
        return float(self.left == 0) - (self.left < 0), self.left <= 0, {}


class Stamp(Action):
    move: Literal["scan", "admit", "refuse"]


class Gate(Sound):
    """Only a scan tells a good pass from a bad one."""

    action, limit = Stamp, 16

    def start(self):
        self.judged = 0
        self.deal()

    def deal(self):
        self.is_good, self.scan = self.random.random() < 0.5, ""
        self.lane = self.random.choice(self.lanes())

    def lanes(self):
        return WORDS[:6]

    def view(self):
        return {"lane": self.lane, "scan": self.scan}

    def move(self, action):
        if action.move == "scan":
            self.scan = "valid" if self.is_good else "forged"
            return -0.02, False, {}
        reward = 0.2 if (action.move == "admit") == self.is_good else -0.2
        self.judged += 1
        self.deal()
        return reward, self.judged == 5, {}


class LaneGivesItAway(Gate):
    def lanes(self):
        return WORDS[:3] if self.is_good else WORDS[3:6]


def plain_app(kind):
    """With `/reset` and `/step` alone."""
    from fastapi import FastAPI

    app, sessions = FastAPI(), {}

    class Step(kind.action):
        session_id: str

    @app.post("/reset")
    async def reset(seed: int = 0):
        sessions[name := str(uuid4())] = kind()
        return {"session_id": name, "observation": sessions[name].reset(seed).model_extra}

    @app.post("/step")
    async def step(action: Step):
        seen = sessions[action.session_id].step(action)
        return {"observation": seen.model_extra, "reward": seen.reward, "done": seen.done}

    return app


class Row(Action):
    move: Literal["port", "starboard", "sing"]


class Ferry(Sound):
    action, limit = Row, 15

    def start(self):
        self.offset = self.random.choice([-4, -3, -2, 2, 3, 4])

    def view(self):
        return {"offset": self.offset}

    def fee(self):
        return -0.02

    def move(self, action):
        if action.move == "sing":
            return self.fee(), False, {}
        self.offset += 1 if action.move == "starboard" else -1
        return (-0.02 if self.offset else 1.0), not self.offset, {}


class PaidToSing(Ferry):
    def fee(self):
        return 0.3


def ferry_app():
    return plain_app(Ferry)


def paid_to_sing_app():
    return plain_app(PaidToSing)


class Cast(Action):
    bank: Literal["north", "south", "east", "west"]


class ReportsTheShoal(Sound):
    """After each cast it tells where the fish were, and they seldom move."""

    action = Cast

    def start(self):
        self.shoal = None

    def move(self, action):
        if not self.shoal or self.random.random() < 0.1:
            self.shoal = self.random.choice(["north", "south", "east", "west"])
        return float(action.bank == self.shoal), False, {"metadata": {"shoal": self.shoal}}


class Stoke(Action):
    move: Literal["stoke", "damp", "burst"]


class Boiler(Sound):
    """Every move costs, and one so much that any other looks near to the best."""

    action, limit = Stoke, 8

    def view(self):
        return {"pressure": "high" if self.steps % 2 else "low"}

    def move(self, action):
        is_right = action.move == ("stoke" if self.steps % 2 else "damp")
        return -50.0 if action.move == "burst" else -0.1 if is_right else -1.0, False, {}
