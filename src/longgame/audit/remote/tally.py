"""What every step shows in passing, whichever check it was played for."""

from collections import Counter
from dataclasses import dataclass, field

from longgame.audit.remote.episodes import Episode, Reply
from longgame.audit.remote.values import NUMBER, quoted
from longgame.envs.schemas import is_number

MOST_ERROR_KINDS = 200


@dataclass
class Tally:
    episodes: int = 0
    steps: int = 0
    accepted: int = 0
    observed: int = 0
    """Steps that were answered with an observation, and so owed a reward."""
    malformed: int = 0
    first_malformed: Episode | None = None
    lowest: float = float("inf")
    highest: float = float("-inf")
    highest_at: dict[int, float] = field(default_factory=dict)
    """The best reward seen at each turn."""
    ended: int = 0
    longest: int = 0
    """The most moves accepted in an episode that ended."""
    errors: dict[tuple[str, str], Episode] = field(default_factory=dict)
    """For each kind of error, the shortest episode that ends in it."""
    error_counts: Counter[str] = field(default_factory=Counter)

    def count_reset(self, episode: Episode) -> None:
        self.episodes += 1
        if episode.opening.error:
            self._count_error(episode, episode.opening)

    def count_step(self, episode: Episode) -> None:
        turn, place = episode.turns[-1], len(episode.turns)
        reply = turn.reply
        self.steps += 1
        self.accepted += not turn.is_refused
        if reply.error:
            self._count_error(episode, reply)
            return
        reward = reply.data.get("reward")
        if is_number(reward) or isinstance(reward, bool):
            self.lowest, self.highest = (
                min(self.lowest, reply.reward),
                max(self.highest, reply.reward),
            )
            self.highest_at[place] = max(self.highest_at.get(place, reply.reward), reply.reward)
        elif _is_tool_error(reply):
            return
        else:
            self.malformed += 1
            if self.first_malformed is None or place < len(self.first_malformed.turns):
                self.first_malformed = episode.cut(place)
        self.observed += 1
        if reply.done:
            self.ended += 1
            self.longest = max(self.longest, episode.length)

    def _count_error(self, episode: Episode, reply: Reply) -> None:
        text = reply.message[:200] + str([each.get("loc") for each in faults_in(reply)][:1])
        for part in quoted(text):
            text = text.replace(part, "")
        kind = str(reply.error), NUMBER.sub("", text)[:40]
        self.error_counts[kind[0]] += 1
        known = self.errors.get(kind)
        has_room = len(self.errors) < MOST_ERROR_KINDS or (
            reply.is_fatal and kind[0] not in dict(self.errors.keys())
        )
        if len(episode.turns) < len(known.turns) if known else has_room:
            self.errors[kind] = episode.cut(len(episode.turns))


def faults_in(reply: Reply) -> list[dict[str, object]]:
    """Pydantic's account of a validation error."""
    faults = reply.data.get("errors")
    return [each for each in faults if isinstance(each, dict)] if isinstance(faults, list) else []


def _is_tool_error(reply: Reply) -> bool:
    """OpenEnv itself makes this observation for a failed MCP call, and gives it no reward."""
    return "tool_name" in reply.observation and bool(reply.observation.get("error"))
