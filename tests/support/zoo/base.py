"""OpenEnv's shapes without OpenEnv, which is slow to import. `serving` adds the real thing."""

from random import Random
from uuid import uuid4

from pydantic import BaseModel, ConfigDict

WORDS = [
    a + b
    for a in ("bra", "cri", "flo", "gru", "pla", "sto", "tre")
    for b in ("ck", "mp", "nd", "sh", "ve", "ze")
]


class Action(BaseModel, extra="forbid"):
    pass


class State(BaseModel, extra="allow"):
    pass


class Seen(BaseModel):
    model_config = ConfigDict(extra="allow")

    reward: float | None = None
    done: bool = False
    metadata: dict = {}


class Sound:
    """Gets right whatever a subclass does not get wrong on purpose."""

    SUPPORTS_CONCURRENT_SESSIONS = True
    limit = 12

    def __init_subclass__(cls):
        def step(self, action: cls.action):
            return self.play(action)

        cls.step = step

    def __init__(self):
        super().__init__()
        self.steps, self.is_over, self.id = 0, True, None

    def start(self):
        """Set up an episode from `self.random`."""

    def view(self):
        return {}

    def secrets(self):
        return {}

    def generator(self, seed):
        return Random(seed)

    def after_the_end(self, action):
        return Seen(**self.view(), reward=0.0, done=True)

    def reset(self, seed=None, **_):
        self.random, self.id = self.generator(seed), str(uuid4())
        self.steps, self.is_over = 0, False
        self.start()
        return Seen(**self.view())

    def play(self, action):
        if self.is_over:
            return self.after_the_end(action)
        self.steps += 1
        reward, is_done, more = self.move(action)
        self.is_over = is_done or self.steps >= self.limit
        return Seen(**self.view() | more, reward=reward, done=self.is_over)

    @property
    def state(self):
        return State(
            episode_id=self.id, step_count=self.steps, **(self.secrets() if self.id else {})
        )
