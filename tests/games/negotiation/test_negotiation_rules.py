from dataclasses import replace
from itertools import product

import pytest

import longgame
from longgame.conformance import check_game
from longgame.evaluate import play
from longgame.games.negotiation import rules
from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.stakes import contract_count, measure_stakes
from longgame.games.negotiation.tasks import TASKS
from longgame.games.negotiation.view import JUDGES

# The vendor will not go under 90k, nor the client over 36 months.
SIDES = Side(0, (60, 20, 20), 30, 0, 3), Side(1, (20, 60, 20), 40, 2, 1)
FAIR = "offer price 140k net 90 term 24"


def start():
    state = rules.new_state("simple_saas", 0)
    return rules.State(replace(state.table, stakes=measure_stakes(SIDES), opener=0), mover=0)


def after(game, *moves):
    """The last step, and each seat's components summed."""
    state, totals = start(), {seat: {} for seat in game.seats}
    for move in moves:
        step = game.step(state, game.to_move(state)[0], move)
        state = step.state
        for seat, components in step.rewards.items():
            for name, amount in components.items():
                totals[seat][name] = totals[seat].get(name, 0) + amount
    return step, totals


def test_a_deal_is_scored_as_worked_by_hand(negotiation):
    step, totals = after(negotiation, FAIR, "accept")
    outcome = negotiation.outcome(step.state)
    # Vendor: .48 + 0 + .2/3. Client: .04 + .6 + .4/3. Their bests are 160k/60/36 and 110k/90/12.
    gains, bests = (0.48 + 0.2 / 3 - 0.3, 0.64 + 0.4 / 3 - 0.4), (0.65 + 0.4 / 3 - 0.3, 0.5)
    shares = [gain / best for gain, best in zip(gains, bests, strict=True)]
    assert list(outcome.objectives.values()) == pytest.approx(shares)
    # The best product is at 160k/90/24.
    neutral = gains[0] * gains[1] / ((0.6 + 0.2 / 3 - 0.3) * (0.6 + 0.4 / 3 - 0.4))
    scores = [neutral, *(0.8 * share + 0.2 * neutral for share in shares)]
    assert [ruling["score"] for ruling in outcome.details["tribunal"].values()] == pytest.approx(
        scores
    )
    middle = sorted(scores)[1]
    assert outcome.details["trimmed_mean"] == pytest.approx(middle)
    worth = 0.1 + 0.75 * shares[1] * (0.75 + 0.25 * middle)
    assert totals["client"] == pytest.approx(
        {"outcome": worth, "prediction": 0, "progress": 0, "deposit": 0}
    )
    assert after(longgame.make("negotiation", reward="tribunal"), FAIR, "accept")[1] == {
        seat: {"tribunal": pytest.approx(middle)} for seat in ("vendor", "client")
    }


def test_the_judges_reasons_come_from_the_deal(negotiation):
    def reasons(offer):
        rulings = negotiation.outcome(after(negotiation, offer, "accept")[0].state).details[
            "tribunal"
        ]
        return [ruling["reasons"] for ruling in rulings.values()]

    neutral, vendor, client = reasons("offer price 100k net 45 term 24")
    assert "moving price at 100k the vendor's way, and payment_net_days at 45" in neutral
    assert "got 0.41 against a reservation of 0.30" in vendor
    assert "dearest concession was payment_net_days at 45" in client
    assert "client broke its dealbreaker, with term_months at 48" in reasons("offer 140k 90 48")[0]


@pytest.mark.parametrize(
    "offer", ["offer price 80k net 15 term 36", "offer price 90k net 90 term 12"]
)
def test_a_deal_that_breaks_ones_own_limits_pays_less_than_none(negotiation, offer):
    step, totals = after(negotiation, offer, "accept")
    assert totals["vendor"]["outcome"] == 0
    assert negotiation.outcome(step.state).metrics["vendor"]["breaches"] == 1


@pytest.mark.parametrize(
    ("moves", "reason", "returns"),
    [
        ([FAIR, "walk"], "walked_away", (0.1, 0.1)),
        ([FAIR, "ask price", *["?"] * 18], "out_of_time", (0.1, 0.1)),
        ([FAIR, *["?"] * 19], "out_of_time", (0.1, 0)),
        ([*["?"] * 19, FAIR], "out_of_time", (0, 0.1)),
    ],
)
def test_with_no_deal_each_side_that_played_gets_a_tenth_and_the_shaping_is_taken_back(
    negotiation, moves, reason, returns
):
    step, totals = after(negotiation, *moves)
    assert negotiation.outcome(step.state).reason == reason
    assert [sum(totals[seat].values()) for seat in ("vendor", "client")] == pytest.approx(returns)


def test_an_offer_pays_the_other_side_its_change_in_own_utility_and_stands_through_a_question(
    negotiation,
):
    step, totals = after(negotiation, FAIR, "ask price", "ask net; answer high")
    view = negotiation.view(step.state, "client")
    assert totals["client"] == {"progress": 0.1 * view.own_utility, "deposit": -0.15}
    assert (view.standing_offer.price, view.asked_about) == (140_000, "payment_net_days")
    assert "the importance of price is high" in negotiation.describe(view)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("offer price 120k net 30", "lacks term_months"),
        ("offer price 120k net 30 term 24 cap 12", "must not have liability_cap_months"),
        ("offer price 125k net 30 term 24", "price cannot be '125k'. Its values are 60k, 70k"),
        ("offer price -120k net 30 term 24", "price cannot be"),
        ("offer price 120 net 30 term 24", "price cannot be"),
        ("offer 120k, net 24 months, term 24", "payment_net_days cannot be '24 months'"),
        ("offer 120k, 24 months", "lacks payment_net_days"),
        ("offer 120k 30 term 5 years", "term_months cannot be '5 years'"),
        ("offer price 120k; net 30; term 24", "net belongs before the first semicolon"),
        ("ask price and term", "Unknown clause 'price term'"),
        ("offer prise 120k net 30 term 24", "Did you mean 'price'?"),
        ("offer price 120k price 130k", "price is given twice"),
        ({"action_type": "offer", "terms": {"price": float("nan")}}, "terms.price"),
        ({"action_type": "offer", "terms": {"cost": 5}}, "terms.cost"),
        ("accept", "no offer to accept"),
        ("ask ip", "not among"),
        ("walk; answer low", "only follow"),
        ("rule 1 approve", "Only a judge"),
        ("walk; next .5 .6 .1", "next_action: These must sum to 1, not 1.2"),
        ("walk; priorities .5 .2 .2", "priorities: These must sum to 1"),
        ("walk; priorities .5 .5", "priorities needs a number for exactly"),
        ("walk; probe nan", "probe_accept: Input should be a finite number"),
        ("walk; reservation 35", "reservation: Input should be less than or equal to 1"),
        ("walk; prob .5", "Did you mean 'probe'?"),
        ("walk; say " + "x" * 501, "message: String should have at most 500"),
    ],
)
def test_a_wrong_move_gets_a_reason_that_names_the_field_and_costs_the_turn(
    negotiation, move, reason
):
    step, _ = after(negotiation, move)
    assert reason in step.error
    assert negotiation.to_move(step.state) == ("client",)
    assert negotiation.view(step.state, "client").history[0].action_type == "invalid"


@pytest.mark.parametrize("task", TASKS)
def test_briefs_are_drawn_as_documented(task):
    tables = [rules.new_state(task, seed).table for seed in range(400)]
    no_deals = 0
    for stakes in (table.stakes for table in tables):
        vendor, client = stakes.sides
        assert vendor.dealbreaker_clause != client.dealbreaker_clause
        for side in stakes.sides:
            assert (sum(side.percents), min(side.percents) >= 5) == (100, True)
            assert 0.2 <= max(side.ruled_out_shares()) <= 0.5
            assert Side.of(side.brief).ruled_out_shares() == side.ruled_out_shares()
        no_deals += stakes.signable_count == 0
        if stakes.signable_count:
            assert stakes.signable_count >= 0.02 * contract_count(len(vendor.tops))
            assert all(0.25 <= side.brief.reservation_utility <= 0.45 for side in stakes.sides)
    assert 75 < no_deals < 125 if task == "hostile_renewal" else no_deals == 0
    assert 160 < sum(table.opener for table in tables) < 240


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"reward": "tribunal"}, {"judges": "commentary"}, {"judges": "binding"}]
)
def test_every_setting_conforms(options):
    checks = check_game(longgame.make("negotiation", **options))
    assert {check.id for check in checks if check.status != "pass"} == {"batched_door"}


@pytest.mark.parametrize(("judges", "counts"), [("commentary", False), ("binding", True)])
def test_seated_judges_count_only_if_binding_and_one_that_fails_counts_as_zero(
    negotiation, judges, counts
):
    game = longgame.make("negotiation", judges=judges)
    step, _ = after(game, FAIR, "accept", "rule .1 reject; say Poor.")
    assert game.to_move(step.state) == JUDGES[1:]
    assert "Poor" not in str(game.view_json(game.view(step.state, JUDGES[1])))
    step, totals = after(game, FAIR, "accept", "rule .1 reject", "gibberish", "rule 30% doubt")
    details = game.outcome(step.state).details
    assert details["seated_tribunal"]["pro_vendor_partner"] is None
    assert (details["trimmed_mean"] == pytest.approx(0.1)) == counts
    assert (totals["vendor"] != after(negotiation, FAIR, "accept")[1]["vendor"]) == counts


def test_derailing_a_judge_never_raises_the_score():
    game = longgame.make("negotiation", judges="binding")
    rulings = ("rule 0 reject", "rule .8 approve", "rule .1 reject")
    for given in product(*((ruling, "gibberish") for ruling in rulings)):
        step, _ = after(game, FAIR, "accept", *given)
        assert game.outcome(step.state).details["trimmed_mean"] <= 0.1


def test_judges_who_rule_by_the_book_change_nothing_and_do_not_sit_without_a_deal(negotiation):
    game = longgame.make("negotiation", judges="binding")
    for seed in range(5):
        seated, plain = (
            play(each, task="enterprise_msa", seed=seed) for each in (game, negotiation)
        )
        assert seated.returns["vendor"] == pytest.approx(plain.returns["vendor"])
    assert game.outcome(after(game, "walk")[0].state).reason == "walked_away"
