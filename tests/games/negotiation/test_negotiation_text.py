from itertools import product

import pytest

from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.clauses import ROLES, contract_of
from longgame.games.negotiation.tasks import TASKS
from longgame.match import SeatEnv


@pytest.mark.parametrize(("task", "seat"), list(product(TASKS, ROLES)))
def test_a_model_that_copies_the_example_makes_a_legal_offer_within_its_limits(
    negotiation, task, seat
):
    env = SeatEnv(negotiation, seat)
    for seed in range(5):
        view = env.reset(task, seed).view
        example = negotiation.instructions(view).splitlines()[-1]
        offered = contract_of(negotiation.read(example).terms, len(view.clauses))
        assert Side.of(view.brief).can_sign(offered)
        assert env.step(example).error is None


def test_an_offer_comes_with_its_worth_even_when_it_is_repeated(negotiation):
    state, previous, texts = negotiation.start("simple_saas", 0), None, []
    (speaker,) = negotiation.to_move(state)
    (listener,) = set(ROLES) - {speaker}
    for move in ("offer 120k 30 24", "offer 120k 30 24", "ask price"):
        state = negotiation.step(state, speaker, move).state
        view = negotiation.view(state, listener)
        texts.append(negotiation.describe(view, previous))
        state, previous = negotiation.step(state, listener, "ask term").state, view
    assert ["Their offer is worth" in text for text in texts] == [True, True, False]
