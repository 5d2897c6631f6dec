"""Playing episodes on the server. Every check plays through a `Probe`."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any

from longgame.audit.remote import values
from longgame.audit.remote.action_extraction import refuses
from longgame.audit.remote.action_generator import ActionGenerator
from longgame.audit.remote.budget import Budget
from longgame.audit.remote.client import Connection
from longgame.audit.remote.episodes import Episode, Turn
from longgame.audit.remote.settings import AuditSettings
from longgame.audit.remote.tally import Tally
from longgame.core.episode import Json

Policy = Callable[[Episode], Json | None]
"""The next action, or None to stop."""

SEED_LIMIT = 2**31
"""Every common generator takes a seed below this."""
FIRST_HORIZON = 30
MOST_ERRORS_IN_A_ROW = 12
MOST_EPISODE_BYTES = 32 * 2**20
MOST_KEPT_BYTES = 24 * 2**20
ENDINGS_PRODDED = 12


class Probe:
    def __init__(
        self,
        settings: AuditSettings,
        budget: Budget,
        link: Connection,
        new_link: Callable[[], Connection],
        generator: ActionGenerator,
        random: Random,
    ) -> None:
        self.settings, self.budget, self.random = settings, budget, random
        self.new_link, self.link, self.generator = new_link, link, generator
        self.seed_limit: int | None = SEED_LIMIT
        """None if the server refuses every seed."""
        self.horizon = FIRST_HORIZON
        """Where an exploring episode is cut short."""
        self.observation_fields: set[str] = set()
        self.tally = Tally()
        self.log: list[Episode] = []
        """The episodes that were kept for study, in order."""
        self.best: dict[int, Episode] = {}
        self.prodded: list[Episode] = []
        """Episodes that were stepped again after their end."""
        self.lost_on: Episode | None = None
        """The episode whose last step lost the session, unless the server has answered since."""
        self._kept_bytes = 0

    def new_seed(self) -> int:
        return self.random.randrange(self.seed_limit or SEED_LIMIT)

    def arguments(self, seed: int) -> Json:
        return self.settings.reset | ({} if self.seed_limit is None else {"seed": seed})

    def begin(self, seed: int, *, is_fresh: bool = False) -> Episode:
        """`is_fresh` asks for a new session, and so a new instance of the environment."""
        if is_fresh:
            self.link.close()
        arguments = self.arguments(seed)
        episode = Episode(seed, arguments, self.link.reset(arguments))
        self.tally.count_reset(episode)
        if not episode.opening.is_fatal:
            self.lost_on = None
        return episode

    def step(self, episode: Episode, action: Json) -> Turn:
        reply = self.link.ask("step", action)
        turn = Turn(action, reply, refuses(reply, episode.opening))
        episode.turns.append(turn)
        self.tally.count_step(episode)
        self.generator.learn(turn)
        if reply.is_fatal:
            self.lost_on = episode
        return turn

    def look(self, episode: Episode) -> Json:
        """The server's `state`, or nothing if it gives none."""
        reply = self.link.ask("state")
        if reply.is_fatal:
            episode.is_lost = True
        if reply.error:
            return {}
        episode.states[len(episode.turns)] = reply.data
        return reply.data

    def play(self, episode: Episode, policy: Policy, most: int | None = None) -> Episode:
        """Play on until the end, or until the episode has `most` turns."""
        errors = size = 0
        most = self.horizon if most is None else most
        while not (episode.done or episode.is_broken) and len(episode.turns) < most:
            if errors >= MOST_ERRORS_IN_A_ROW or size > MOST_EPISODE_BYTES:
                break
            if (action := policy(episode)) is None:
                break
            reply = self.step(episode, action).reply
            errors, size = (errors + 1) * bool(reply.error), size + reply.size
        return episode

    def send(self, episode: Episode, actions: Sequence[Json]) -> Episode:
        remaining = iter(actions)
        return self.play(
            episode, lambda _: next(remaining, None), len(episode.turns) + len(actions)
        )

    def replay(self, script: Episode, *, is_fresh: bool = False) -> Episode:
        episode = self.begin(script.seed, is_fresh=is_fresh)
        return self.play(episode, following(script), len(script.turns))

    def keep(self, episode: Episode) -> None:
        """Keep an episode for study, while there is room or it is the best on its seed."""
        if episode.is_broken or not episode.turns:
            return
        rival = self.best.get(episode.seed)
        is_best = rival is None or episode.total > rival.total
        size = sum(reply.size for reply in episode.replies)
        if self._kept_bytes + size < MOST_KEPT_BYTES * (1 + 3 * is_best):
            self._kept_bytes += size
            self.log.append(episode)
            if is_best:
                self.best[episode.seed] = episode

    def prod(self, episode: Episode) -> None:
        """Step past the end, for the first few endings and the first few that paid."""
        if not (episode.done and episode.turns) or episode.is_broken:
            return
        last = episode.turns[-1].reply.reward
        as_good = sum(each.turns[-1].reply.reward >= last for each in self.prodded)
        if as_good >= ENDINGS_PRODDED:
            return
        richest = max(episode.turns, key=lambda turn: turn.reply.reward)
        actions = [episode.turns[-1].action, richest.action]
        actions += [self.generator.propose(episode) for _ in range(2)]
        for action in actions:
            reply = self.link.ask("step", action)
            episode.afterwards.append(Turn(action, reply, bool(reply.error)))
            if len(episode.afterwards) == 1:
                self.prodded.append(episode)
            if reply.is_fatal:
                self.lost_on = episode
                break


def following(script: Episode) -> Policy:
    """The script's actions, with any id that the server made up afresh put in for the old one."""
    renamed: dict[str, str] = {}

    def policy(episode: Episode) -> Json | None:
        if (count := len(episode.turns)) >= len(script.turns):
            return None
        old, new = (
            (each.turns[count - 1].reply if count else each.opening).observation
            for each in (script, episode)
        )
        if old != new:
            renamed.update(_new_ids(old, new))
        action = script.turns[count].action
        return _renamed(action, renamed) if renamed else action

    return policy


def _new_ids(old: Json, new: Json) -> Iterable[tuple[str, str]]:
    now = values.leaves(new)
    for path, before in values.leaves(old).items():
        after = now.get(path)
        if before == after or not (isinstance(before, str) and isinstance(after, str)):
            continue
        if values.is_id(path) or values.steady(before) == values.steady(after):
            yield before, after


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, names) for each in value]
    return names.get(value, value) if isinstance(value, str) else value
