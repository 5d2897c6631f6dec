from random import Random
from uuid import uuid4

from openenv.core.env_server import Environment, Observation, State
from pydantic import ConfigDict

WORDS = [
    a + b
    for a in ("bra", "cri", "flo", "gru", "pla", "sto", "tre")
    for b in ("ck", "mp", "nd", "sh", "ve", "ze")
]


class Seen(Observation):
    model_config = ConfigDict(extra="allow")


class Sound(Environment):
    """Gets right whatever a subclass does not get wrong on purpose."""

    SUPPORTS_CONCURRENT_SESSIONS = True
    limit = 12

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
        self.random, self.steps, self.is_over, self.id = (
            self.generator(seed),
            0,
            False,
            str(uuid4()),
        )
        self.start()
        return Seen(**self.view())

    def step(self, action):
        if self.is_over:
            return self.after_the_end(action)
        self.steps += 1
        reward, is_done, more = self.move(action)
        self.is_over = is_done or self.steps >= self.limit
        return Seen(**self.view() | more, reward=reward, done=self.is_over)

    # On the event loop, which spares the tests a thread for each step.
    async def reset_async(self, **arguments):
        return self.reset(**arguments)

    async def step_async(self, action):
        return self.step(action)

    @property
    def state(self):
        return State(
            episode_id=self.id, step_count=self.steps, **(self.secrets() if self.id else {})
        )
