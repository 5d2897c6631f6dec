import json
import re
from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise, permutations, product
from math import prod
from statistics import fmean

import pytest

import longgame
from longgame.core import IllegalMoveError, Stream, held_out_seeds, training_seeds
from longgame.evaluate import play
from longgame.games.heist.campaign import city, players, prose, rules
from longgame.games.heist.campaign.secrets import draw_report, posterior
from longgame.match import SeatEnv

GAME = longgame.make("heist-campaign")


def states_of(policy, task, seed):
    state, stream = GAME.start(task, seed), Stream(seed, "test")
    yield state
    while GAME.to_move(state):
        step = GAME.step(state, "crew", policy(GAME.view(state, "crew"), stream))
        assert step.error is None
        yield (state := step.state)


def after(state, *moves):
    for move in moves:
        step = GAME.step(state, "crew", move)
        assert step.error is None, step.error
        state = step.state
    return state


def ready_for(job, state, holder):
    crew = state.crew.copy()
    crew.resources, crew.deployed_sector = dict.fromkeys(crew.resources, 60), job.sector
    crew.reputation |= dict.fromkeys([*job.needs, holder], 40)
    return state._replace(crew=crew)


def stated(sentence, task="campaign_1"):
    """The numbers that stand for each # of a sentence in the instructions."""
    prompt = " ".join(GAME.instructions(GAME.start(task, 0).crew).split())
    found = re.search(r"(\d+)".join(map(re.escape, sentence.split("#"))), prompt)
    return [int(number) for number in found.groups()]


def test_a_pact_costs_and_earns_what_the_prompt_says():
    state = GAME.start("campaign_2", 1)
    faction, truth = state.crew.city.factions[0], state.secrets.truth
    takes, rival = truth[f"price/{faction.name}"], truth[f"rival/{faction.name}"]
    state.crew.heat, state.crew.banked, state.crew.reputation[rival] = 1, {"some": 1}, 35
    wrong = next(good for good in city.GOODS if good != takes)
    refused = after(state, f"pact {faction.name} {wrong}").crew
    assert (refused.resources, refused.reputation) == (state.crew.resources, state.crew.reputation)
    assert wrong not in refused.possible(f"price/{faction.name}")
    crew = after(state, f"pact {faction.name} {takes}").crew
    paid = state.crew.resources[takes] - crew.resources[takes]
    assert paid == faction.price + 1 + stated("your heat plus # for each job done")[0]
    assert crew.reputation[faction.name] == faction.gain
    assert crew.reputation[rival] == 35 - stated("loses # with that rival")[0]
    assert not crew.is_ally(rival)


@pytest.mark.parametrize("seed", range(4))
def test_a_job_needs_its_holder_pays_by_its_route_and_crosses_its_owner(seed):
    start = GAME.start("campaign_2", seed)
    job, following, *_ = start.crew.city.jobs
    holder, clear = (start.secrets.truth[f"{kind}/{job.name}"] for kind in ("code", "exit"))
    outsider = next(name for name in job.insiders if name != holder)
    failed = after(ready_for(job, start, outsider), f"run {job.name}").crew
    assert (failed.carrying, failed.crossed) == (None, ())
    assert [failed.heat] == stated("you lose the price, heat rises by #,")
    assert outsider not in failed.possible(f"code/{job.name}")

    inside = after(ready_for(job, start, holder), f"run {job.name}")
    assert inside.crew.reputation[holder] == 40 - stated("lose # reputation with the holder")[0]
    assert after(inside, "trade intel").crew.heat == job.heat + 1
    assert "robbed" in GAME.step(inside, "crew", f"favour {job.owner}").error
    for each in start.crew.city.jobs:
        assert job.owner not in each.needs or inside.crew.status[each.name] == "lost"
    assert GAME.give_up(inside, "crew").rewards == {"crew": {}}
    (divisor,) = stated("you bank 1/# of it")
    for route in city.ROUTES:
        crew = after(inside, f"extract {route}").crew
        assert crew.banked == {job.name: job.worth if route == clear else job.worth // divisor}
        assert crew.favours == 1 + (job.earns_favour and route == clear)
        assert crew.status[following.name] == "open"


def test_a_favour_shows_a_jobs_secrets_and_strikes_it_off_if_its_holder_was_robbed():
    state = GAME.start("campaign_2", 0)
    job, truth = state.crew.city.jobs[0].name, state.secrets.truth
    crew = after(state, f"favour {job}").crew
    assert crew.known == {q: (truth[q],) for q in (f"code/{job}", f"exit/{job}")}
    assert (crew.favours, crew.status[job]) == (0, "open")
    state.crew.crossed = (truth[f"code/{job}"],)
    assert after(state, f"favour {job}").crew.status[job] == "lost"


def test_bought_informants_lie_as_often_as_the_prompt_says():
    lies = {True: [], False: []}
    for seed in range(60):
        state = GAME.start("campaign_3", seed)
        for job, who in product(state.crew.city.jobs[:5], state.secrets.bought):
            for question, answer, affirms, _ in draw_report(*state, who, job).claims:
                if affirms:
                    is_false = answer != state.secrets.truth[question]
                    lies[question[:4] in ("code", "exit")].append(100 * is_false)
    wanted = stated("with chance #% for a code or a route, and #% for", "campaign_3")
    assert [fmean(lies[True]), fmean(lies[False])] == pytest.approx(wanted, abs=4)


def test_a_sector_pays_once_between_extractions():
    state = GAME.start("campaign_1", 0)
    sector = state.crew.city.sectors[0]
    bonus, once = state.secrets.truth[f"bonus/{sector}"], after(state, f"deploy {sector}")
    assert [once.crew.resources[bonus] - state.crew.resources[bonus]] == stated("pays # of the")
    assert after(once, f"deploy {sector}").crew.resources[bonus] == once.crew.resources[bonus]


@pytest.mark.parametrize("seed", range(20))
def test_the_attainable_worth_is_that_of_the_best_order(seed):
    state = GAME.start("campaign_1", seed)

    def worth(order):
        done, crossed = {None: 0}, set()
        for job in order:
            helpers = {*job.needs, state.secrets.truth[f"code/{job.name}"]}
            if job.after not in done or helpers & crossed:
                break
            done[job.name] = job.worth
            crossed.add(job.owner)
        return sum(done.values())

    assert rules.attainable(state) == max(map(worth, permutations(state.crew.city.jobs)))


@pytest.mark.parametrize("agent", [*GAME.baselines("crew"), *GAME.exploits("crew"), "random"])
def test_the_return_is_the_objective_and_no_reward_is_negative(agent):
    for seed in range(2):
        episode = play(GAME, agent, seed=seed)
        assert episode.returns["crew"] == pytest.approx(episode.outcome.objectives["crew"])
        assert 0 <= episode.outcome.objectives["crew"] <= 1
        assert all(x >= 0 for turn in episode.turns for x in turn.rewards.get("crew", {}).values())


@pytest.mark.slow
def test_planning_and_weighing_both_pay():
    def mean(policy):
        ends = (list(states_of(policy, "campaign_2", s))[-1] for s in training_seeds(1, 30))
        return fmean(GAME.outcome(state).objectives["crew"] for state in ends)

    best = mean(players.reference)
    assert mean(players.heuristic) < mean(players.myopic) < 0.7 * best
    assert mean(players.skip_reports) < mean(players.credulous) < 0.9 * best


def test_the_guardrails_let_reference_play_and_stop_waste():
    states = list(states_of(players.reference, "campaign_2", 2))
    for state in states[:-1]:
        assert GAME.objection(state.crew, players.reference(state.crew, None)) is None
    name = states[0].crew.city.factions[0].name
    crew = after(states[0], f"scout {name}", f"favour {name}").crew
    allowed = [g for g in city.GOODS if not GAME.objection(crew, GAME.read(f"pact {name} {g}"))]
    assert allowed == [states[0].secrets.truth[f"price/{name}"]]
    assert "nothing left" in GAME.objection(crew, GAME.read(f"scout {name}"))


@pytest.mark.parametrize(
    ("typed", "move"),
    [
        ("Ask Moth about the Mint.", "ask moth mint"),
        ("pact with the Vultures: credits", "pact vultures credits"),
        ("deploy to Data Spire", "deploy data_spire"),
        ("favor Juno", "favour juno"),
        ("extract via the river", "extract river"),
        ('{"action_type": "run", "job": "The Mint"}', "run mint"),
    ],
)
def test_a_move_may_be_typed_as_people_would(typed, move):
    assert GAME.spell(GAME.read(typed)) == move


@pytest.mark.parametrize("typed", ["", "pact vultures", "hide and run", "run " + "x" * 50])
def test_a_malformed_move_is_explained(typed):
    with pytest.raises(IllegalMoveError, match=r"move|name"):
        GAME.read(typed)


def test_the_posterior_is_bayes_rule_on_the_odds_in_the_prompt():
    view = list(states_of(players.reference, "campaign_2", 5))[40].crew
    big, small = stated("with chance #% for a code or a route, and #% for", "campaign_2")
    denial = stated("hedges with chance #%")[0] / 100

    def chance(claim, story):
        if claim.affirms:
            return (1 - denial) * (claim.answer == story)
        return denial / 2 * (claim.answer != story)

    def weight(question, truth, bought):
        said = [(r.informant, c) for r in view.reports for c in r.claims if c.question == question]
        lie = (big if question[:4] in ("code", "exit") else small) / 100
        return (truth in view.possible(question)) * sum(
            prod(
                (1 - (p := lie * (who in bought))) * chance(claim, truth) + p * chance(claim, false)
                for who, claim in said
            )
            for false in set(view.city.options[question]) - {truth}
        )

    expected = Counter()
    for bought in combinations(view.city.haunt, view.city.bought):
        parts = {q: [weight(q, a, bought) for a in three] for q, three in view.city.options.items()}
        joint = prod(map(sum, parts.values()))
        if joint and all((who not in bought) == honest for who, honest in view.vetted.items()):
            expected["all"] += joint
            for question, i in product(parts, range(3)):
                expected[question, i] += joint * parts[question][i] / sum(parts[question])
    assert len(view.reports) > 3
    for question, chances in posterior(view)[0].items():
        wanted = [expected[question, i] / expected["all"] for i in range(3)]
        assert chances == pytest.approx(wanted, abs=1e-8)


def test_resampled_secrets_are_as_likely_as_the_true_ones():
    """By the law of total probability, a redraw agrees with the reports as often as the truth."""
    gaps = []
    for seed in range(300):
        state = GAME.start("campaign_1", seed)
        job, other, *_ = state.crew.city.jobs
        asks = [f"ask {who} {job.name}" for who in job.sources]
        state = after(state, *asks, f"ask {other.sources[0]} {other.name}", f"scout {job.needs[0]}")
        twin = GAME.resample(state, "crew", seed + 1000)
        assert all(twin.secrets.truth[q] in left for q, left in state.crew.known.items())

        def false_claims(secrets, reports=state.crew.reports):
            false = [
                r.informant
                for r in reports
                for c in r.claims
                if (secrets.truth[c.question] == c.answer) != c.affirms
            ]
            assert set(false) <= set(secrets.bought)
            return len(false)

        gaps.append(false_claims(state.secrets) - false_claims(twin.secrets))
    assert any(gaps)
    assert abs(fmean(gaps)) < 3 * (fmean(gap**2 for gap in gaps) / len(gaps)) ** 0.5


def everything_shown(view, previous):
    moves = GAME.moves(view)
    return (
        GAME.view_json(view),
        GAME.instructions(view),
        [write(view, old) for write in (GAME.describe, GAME.condense) for old in (None, previous)],
        [(GAME.spell(move), GAME.objection(view, move)) for move in moves],
        GAME.move_schema(view),
        repr(view),
    )


def test_nothing_shown_depends_on_a_reports_meaning_except_through_its_prose():
    states = list(states_of(players.reference, "campaign_2", 4))
    for before, state in list(pairwise(states))[::7]:
        blind = state.crew.copy()
        # With no meaning left, anything that read one would fail or differ.
        blind.reports = tuple(replace(report, claims=None) for report in blind.reports)
        for report, real in zip(blind.reports, state.crew.reports, strict=True):
            vars(report)["text"] = real.text
        assert everything_shown(blind, before.crew) == everything_shown(state.crew, before.crew)
    assert len(blind.reports) > 8
    shown = GAME.view_json(blind)
    assert set(shown["reports"][0]) == {"number", "turn", "informant", "job", "text"}
    assert str(blind.city.prose_seed) not in json.dumps(shown)


def test_a_whole_description_holds_every_report_and_a_turn_adds_only_its_own():
    env = SeatEnv(GAME)
    job = env.reset("campaign_3", 0).view.city.jobs[0]
    first, second = (env.step(f"ask {who} {job.name}") for who in job.sources[:2])
    texts = [report.text for report in second.view.reports]
    assert [text in GAME.describe(second.view, first.view) for text in texts] == [False, True]
    assert all(text in GAME.describe(second.view) for text in texts)


def test_held_out_seeds_have_phrasings_of_their_own():
    def prose_of(seeds):
        views = (list(states_of(players.reference, "campaign_1", s))[-1].crew for s in seeds)
        return " ".join(report.text for view in views for report in view.reports)

    starred = [line for line in prose._PHRASINGS.splitlines() if line.startswith("*")]
    pieces = [max(re.split(r"\{\w+\}|\[.*?\]|\*", line), key=len) for line in starred]
    pieces = [piece for piece in pieces if len(piece) > 25]
    training, held_out = prose_of(training_seeds(0, 12)), prose_of(held_out_seeds(1, 12))
    assert not [piece for piece in pieces if piece in training]
    assert sum(piece in held_out for piece in pieces) > len(pieces) / 2
    assert not re.search(r"[{}\[\]|*]|  ", training + held_out)
