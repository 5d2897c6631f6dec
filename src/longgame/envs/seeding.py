"""Whether an outside environment's seeds fix its episodes, and so whether to compare in pairs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import cycle, islice
from typing import Any

from longgame.core import AnyPlayable, Episode
from longgame.core.episode import Json
from longgame.core.errors import LostEpisodeError

REPLAYS, MOVES_REPLAYED, CHANGES_NEEDED = 40, 50, 7
_FRESH_EACH_TIME = ("episode_id", "session_id", "timestamp")


def follows_seeds(env: AnyPlayable, episodes: Sequence[Episode]) -> bool:
    """Played again, each must be the same on its own seed, and enough must differ on others.

    If seeds did nothing, the two would be as likely to differ, so luck passes 1 time in 128.
    """
    changes, seeds = 0, list(dict.fromkeys(episode.seed for episode in episodes))
    for count, episode in enumerate(islice(cycle(episodes), REPLAYS)):
        # Another episode's seed is known to be one that the environment can play.
        other = seeds[(seeds.index(episode.seed) + 1 + count // len(episodes)) % len(seeds)]
        with suppress(LostEpisodeError):
            if not _repeats(env, episode, episode.seed):
                return False
            changes += not _repeats(env, episode, other)
        if changes == CHANGES_NEEDED:
            return True
    return False


def _repeats(env: AnyPlayable, episode: Episode, seed: int) -> bool:
    state = env.start(episode.task, seed)
    try:
        for turn in episode.turns[:MOVES_REPLAYED]:
            if env.to_move(state) != (turn.seat,):
                return False
            if _lasting(env.view(state, turn.seat)) != _lasting(turn.saw.view):
                return False
            if turn.gave_up:
                break
            move = turn.action and env.recorded_action(turn.action)
            if env.step(state, turn.seat, move).rewards != turn.rewards:
                return bool(state.quitters)
        return True
    finally:
        env.release(state)


def _lasting(view: Mapping[str, Any]) -> Json:
    return {name: value for name, value in view.items() if name not in _FRESH_EACH_TIME}
