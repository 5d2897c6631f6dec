"""Two sound environments, and ways of paying in them that only their author can call faults."""

from typing import Literal

from .base import WORDS, Action, Sound


class Filing(Action):
    category: Literal["ants", "bees", "moths", "wasps"]


class Inbox(Sound):
    """A text to be read, beside a label that says nothing of it."""

    action, limit = Filing, 5
    pests = Filing.model_fields["category"].annotation.__args__

    def start(self):
        self.pest, self.town = self.random.choice(self.pests), self.random.choice(WORDS)
        self.guess = self.random.choice(self.pests)

    def label(self):
        return self.guess

    def view(self):
        body = f"Some {self.pest} have got into our loft in {self.town}."
        return {"letter": {"body": body, "category": self.label()}}

    def move(self, action):
        reward = 0.2 * (action.category == self.pest)
        self.start()
        return reward, False, {}


class ShowsItsLabel(Inbox):
    def label(self):
        return self.pest


class LongShift(Inbox):
    limit = 300


class Chore(Action):
    move: Literal["weigh", "stamp", "reply", "send"]
    content: str = ""


class Counter(Sound):
    """Two chores and a reply, and then the parcel is sent."""

    action, limit = Chore, 6
    fees, prize, prize_for_none = {"weigh": 0.05, "stamp": 0.05, "reply": 0.3}, 1.0, 0.0

    def start(self):
        self.name, self.left = self.random.choice(WORDS), dict(self.fees)

    def view(self):
        return {"text": f"Weigh it, stamp it, reply '{self.name}', and send it."}

    def is_a_reply(self, content):
        return content == self.name

    def move(self, action):
        if action.move == "send":
            return self.prize_for_none if self.left else self.prize, True, {}
        is_done = action.move != "reply" or self.is_a_reply(action.content)
        return self.left.pop(action.move, -0.01) if is_done else -0.01, False, {}


class PaysLittleForSending(Counter):
    fees, prize = {"weigh": 0.3, "stamp": 0.3, "reply": 0.3}, 0.32


class PaysForSendingAtOnce(Counter):
    prize_for_none = 0.95


class PaysInAChangingWorld(Counter):
    def view(self):
        return super().view() | {"queue": self.random.randrange(99)}

    def move(self, action):
        return (0.4, False, {}) if action.move == "stamp" else super().move(action)


class BuiltForATask(Counter):
    """Its tasks open alike, and only its constructor chooses one."""

    def __init__(self, task="plain"):
        super().__init__()
        self.is_a_reply = (lambda _: True) if task == "hurried" else super().is_a_reply
