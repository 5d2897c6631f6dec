"""The state holds the view, so `resample` cannot expose a leak into it. These tests can."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longgame.core import Stream
from longgame.games.heist import players, rules
from longgame.games.heist.actions import Pact, Scout
from longgame.games.heist.city import RESIDENT
from longgame.games.heist.missions import (
    Secrets,
    draw_code,
    draw_phrase,
    draw_secrets,
    layouts_of_brief,
)
from longgame.games.heist.tasks import TASKS


def other_secrets(mission, stream):
    layout = stream.choice(layouts_of_brief(mission))
    return Secrets(layout, draw_code(stream), draw_phrase(stream, mission.keyword_count))


def earned(secrets, scouted, befriended):
    """What the rules let a crew have found, worked out apart from them."""
    layout = secrets.layout
    told = len(befriended & set(layout.allies))
    return (
        {
            faction: faction in layout.allies
            for faction in befriended | {RESIDENT[s] for s in scouted}
        },
        layout.mission.target in scouted and (layout.extraction_sector, layout.minimums),
        secrets.phrase[: len(secrets.phrase) * told // len(layout.allies)],
        told == len(layout.allies) and secrets.operation_code,
    )


@pytest.mark.parametrize("task", TASKS)
@given(seed=st.integers(0, 2**32))
def test_views_and_rewards_are_the_same_under_other_secrets_until_a_difference_is_earned(
    heist, task, seed
):
    stream, own = Stream(seed, "test"), draw_secrets(task, seed)
    other = other_secrets(own.layout.mission, stream)
    # Sharing parts of the layout lets the comparison go deeper into the episode.
    shared = {part: getattr(own.layout, part) for part in own.layout._fields if stream.below(4)}
    other = other._replace(layout=other.layout._replace(**shared))
    states, rewards = [rules.new_state(own), rules.new_state(other)], [None, None]
    scouted, befriended = set(), set()
    while heist.to_move(states[0]) and earned(own, scouted, befriended) == earned(
        other, scouted, befriended
    ):
        view, twin = (heist.view(state, "crew") for state in states)
        assert (view, rewards[0]) == (twin, rewards[1])
        move = stream.choice([players.reference(view, stream), stream.choice(heist.moves(view))])
        steps = [heist.step(state, "crew", move) for state in states]
        states, rewards = [step.state for step in steps], [step.rewards for step in steps]
        if isinstance(move, Scout):
            scouted.add(move.sector)
        if isinstance(move, Pact) and states[0].crew.reputation[move.faction] >= 35:
            befriended.add(move.faction)
