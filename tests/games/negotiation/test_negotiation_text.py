from itertools import product

import pytest

from longgame.games.negotiation.actions import Offer
from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.clauses import ROLES, contract_of, terms_of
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


@pytest.mark.parametrize("seat", ROLES)
def test_what_is_said_of_an_offer_is_what_the_rules_hold(negotiation, seat):
    said = set()
    for seed in range(12):
        state = negotiation.start("simple_saas", seed)
        if negotiation.to_move(state) == (seat,):
            state = negotiation.step(state, seat, "ask price").state
        for contract in product(range(11), range(5), range(4)):
            after = negotiation.step(state, *negotiation.to_move(state), Offer(terms_of(contract)))
            view = negotiation.view(after.state, seat)
            side = Side.of(view.brief)
            standing = "within your limits" if side.can_sign(contract) else "below your reservation"
            standing = standing if side.keeps_dealbreaker(contract) else "against your dealbreaker"
            assert f"to you, {standing}." in negotiation.describe(view)
            said.add(standing)
    assert len(said) == 3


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
