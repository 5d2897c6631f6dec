"""`framework_deal` and `key_account`: speech acts, the counterpart, and what stays secret."""

import json
import re
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import numpy as np
import pytest
from pydantic import TypeAdapter

import longgame
from longgame.conformance import check_game
from longgame.core import Stream, UsageError, held_out_seeds, training_seeds
from longgame.core.grammar import HELD_OUT_MARK
from longgame.evaluate import ladder, play
from longgame.games.negotiation.actions import Offer
from longgame.games.negotiation.clauses import CLAUSE_NAMES, TOP_RANKS, terms_of
from longgame.games.negotiation.dialogue import mandates as m
from longgame.games.negotiation.dialogue import prose
from longgame.games.negotiation.dialogue.counterpart import Counterpart, claim, said, topic_of
from longgame.games.negotiation.dialogue.phrases import PHRASES
from longgame.games.negotiation.dialogue.players import options
from longgame.games.negotiation.dialogue.view import TASKS, Passage, Temper
from longgame.games.negotiation.speech import CLAUSES_NAMED
from longgame.match import SeatEnv
from longgame.match.record import episode_bytes

GAME = longgame.make("negotiation")
PAPER = "offer 160k 15 48 3 120 99 vendor"
ACTS = [
    "high price",
    "medium net",
    "low ip",
    "limit sla 99.5",
    "limit price 110k",
    "limit ip joint",
    "same term",
    "pair cap breach",
    "trade sla for price",
    "leave 16",
    *(kind for kind, count in CLAUSES_NAMED.items() if not count and kind != "leave"),
]


def states_of(task, seed, agents="reference"):
    states = [GAME.start(task, seed)]
    for turn in play(GAME, agents, task=task, seed=seed).turns:
        states.append(GAME.step(states[-1], turn.seat, turn.move).state)
    return states


def table(task="framework_deal", **temper):
    """A state in which the vendor opens, against a client of a chosen temper."""
    state = next(s for s in (GAME.start(task, n) for n in range(99)) if s.mover == 0)
    vendor, client = state.account.parties
    usual = {"is_bluffer": False, "is_shark": False, "wariness": 4, "deadline": 20}
    parties = vendor, replace(client, temper=Temper(**usual | temper))
    return replace(state, account=replace(state.account, parties=parties))


def exchange(state, move):
    """The state after the vendor's move and the `opponent`'s reply, and that reply."""
    step = GAME.step(state, "vendor", move)
    assert step.error is None
    view = GAME.view(step.state, "client")
    reply = Counterpart(view, Stream(len(view.history), "test")).move(view)
    return GAME.step(step.state, "client", reply).state, reply


def kinds(action):
    return {act.kind for act in action.acts}


def waited(state, turns):
    for _ in range(2 * turns):
        state = GAME.penalize(state, GAME.to_move(state)[0]).state
    return state


def giving(state, gain, wanted=lambda contract: True):
    """A contract that the vendor may offer, which gives the client just this gain."""
    vendor, client = (party.mandates[-1] for party in state.account.parties)
    found = np.argwhere((client.all_gains() == gain) & (vendor.all_gains() >= 0))
    return next(c for c in map(tuple, found.tolist()) if wanted(c))


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_it_conforms(task):
    checks = check_game(GAME, tasks=[task], seeds=1)
    assert {c.id: c.evidence for c in checks if c.status != "pass"}.keys() == {"batched_door"}


def test_the_tasks_run_only_when_named_and_have_no_tribunal():
    assert not TASKS.keys() & set(GAME.chosen_tasks(None))
    for option in {"judges": "binding"}, {"reward": "tribunal"}:
        with pytest.raises(UsageError, match="has no tribunal"):
            longgame.make("negotiation", **option).start("framework_deal", 0)


@pytest.mark.parametrize("act", ACTS)
def test_an_act_comes_back_from_its_text_and_json_and_is_heard_in_prose(act):
    action = GAME.read(f"{PAPER}; {act}")
    assert GAME.spell(action).endswith(f"; {act}")
    assert GAME.read(GAME.action_json(action)) == action
    heard = GAME.view(GAME.step(table(), "vendor", action).state, "client").history[0]
    assert (heard.acts, heard.words.meaning) == ((), action.acts)
    assert re.fullmatch(r"[A-Z$0-9][^{}\[\]|*]+[.?]", heard.words.text)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        (f"{PAPER}; hihg price", "Did you mean 'high'?"),
        (f"{PAPER}; high cost", "Unknown clause 'cost'"),
        (f"{PAPER}; limit cap", "has no value"),
        (f"{PAPER}; limit cap 7", "cannot be '7'"),
        (f"{PAPER}; trade sla for sla", "trade takes two clauses"),
        (f"{PAPER}; leave soon", "leave takes a turn's number"),
        (f"{PAPER}; final 3", "final takes nothing more"),
        (PAPER + "; warm" * 9, "at most 8"),
        (f"{PAPER}; probe .5", "no answers or predictions"),
        ("ask price", "propose a trade"),
        ("accept", "no offer to accept"),
        ("offer 60k 90 12 36 24 99.99 client", "against your dealbreaker"),
    ],
)
def test_a_wrong_move_is_explained_and_costs_only_the_turn(move, reason):
    step = GAME.step(table(), "vendor", move)
    assert reason in step.error
    assert (step.rewards, GAME.to_move(step.state)) == ({}, ("client",))


@pytest.mark.parametrize("extra", ["final", "limit .3 0 0", "high price"])
def test_the_other_tasks_know_no_speech_acts(extra):
    state = GAME.start("simple_saas", 0)
    [seat] = GAME.to_move(state)
    error = GAME.step(state, seat, f"walk; {extra}").error
    assert error.startswith(f"Unknown extra '{extra.split()[0]}'.")
    assert error.endswith("answer, priorities, limits, reservation, probe, next, say.")
    assert '"acts"' not in json.dumps(GAME.move_schema(GAME.view(state, seat)))


@pytest.mark.parametrize("seed", range(5))
def test_every_way_to_count_points_agrees_with_the_briefs_table(seed):
    stream = Stream(seed, "test")
    for own in m.draw_mandates(stream):
        assert own.all_gains().max() + own.reservation == 100
        for contract in map(tuple, options(own)[0][::97].tolist()):
            points = sum(scale[rank] for scale, rank in zip(own.points, contract, strict=True))
            ranks = [(contract[c], TOP_RANKS[c]) for c in map(CLAUSE_NAMES.index, own.pair)]
            is_paired = all((2 * r - top) * (1 - 2 * own.seat) >= 0 for r, top in ranks)
            gain = points + own.bonus * is_paired - own.reservation
            assert own.gain(contract) == own.all_gains()[contract] == gain
            assert m.points_by_order(own.seat, contract)[own.index] == gain + own.reservation
        later = m.drifted(own, stream)
        assert (later.shared, sum(np.not_equal(later.parts, own.parts))) == (own.shared, 2)


@pytest.mark.parametrize("is_shark", [False, True])
@pytest.mark.parametrize(("turn", "act"), [(20, None), (15, None), (20, "high"), (20, "final")])
def test_the_counterpart_signs_at_just_the_demand_that_the_prompt_gives(is_shark, turn, act):
    state = waited(table(is_shark=is_shark), turn - 1)
    prompt = " ".join(GAME.instructions(GAME.view(state, "vendor")).split())
    pattern = r"its margin, (\d+) (\d+) for each turn .*? more than (\d+) turns away"
    demand, slope, window = map(int, re.search(pattern, prompt).groups())
    demand += slope * max(0, 20 - turn - window)
    if act:
        lead = {"high": "fit x", "final": "said final,"}[act]
        effects = re.search(rf"{lead} (\S+) for a partner, or (?:x )?(\S+) for a shark", prompt)
        demand += int(effects[1 + is_shark]) * (2 if act == "high" else 1)
    acts = {"high": (said("high", "price"),), "final": (said("final"),)}.get(act, ())
    for gain in demand, demand - 1:
        offer = Offer(terms_of(giving(state, gain, lambda c: c[0] > 5)), acts=acts)
        assert (exchange(state, offer)[1].action_type == "accept") == (gain == demand)


@pytest.mark.parametrize(
    ("first", "second", "is_caught"),
    [
        ("; final", "offer 150k 15 48 3 120 99 vendor", True),
        ("; final", PAPER, False),
        ("; limit price 160k", "offer 150k 15 48 3 120 99 vendor", True),
        ("; limit price 150k", "offer 150k 15 48 3 120 99 vendor", False),
        ("; high price", f"{PAPER}; low price", True),
        ("; high price; high net", f"{PAPER}; high cap", True),
        ("; pair net cap", f"{PAPER}; pair cap net", False),
        ("; leave 1", PAPER, True),
        ("; high price; low net; low cap", "offer 100k 15 48 3 120 99 vendor", True),
        ("; high price; low net", "offer 100k 15 48 3 120 99 vendor", False),
    ],
)
def test_it_stops_believing_a_side_whose_offers_belie_its_words(first, second, is_caught):
    state = table()
    vendor, client = state.account.parties
    parts = (m.CHEAPEST, m.TOP, m.SHARED, m.SECOND, m.PAIRED, m.MATE, m.LIMITED)
    vendor = replace(vendor, mandates=(m.mandate(0, m.ORDERS.index(parts), 30),))
    state = replace(state, account=replace(state.account, parties=(vendor, client)))
    state, reply = exchange(state, PAPER + first)
    assert "doubt" not in kinds(reply)
    assert ("doubt" in kinds(exchange(state, second)[1])) == is_caught


@pytest.mark.parametrize(
    ("is_shark", "gain", "acts", "mood"),
    [
        (True, 14, (said("final"),), {"sore"}),
        (True, 28, (), set()),
        (False, 27, (), set()),
        (False, 28, (), {"pleased"}),
    ],
)
def test_it_remembers_how_it_was_treated(is_shark, gain, acts, mood):
    state = waited(table("key_account", is_shark=is_shark), 18)
    state, _ = exchange(state, Offer(terms_of(giving(state, gain)), acts=acts))
    view = GAME.view(state, "client")
    assert (view.renewal, view.past[0].gain) == (2, gain)
    assert kinds(Counterpart(view, Stream(0, "test")).move(view)) & {"sore", "pleased"} == mood


def test_free_text_changes_no_reply_and_no_return():
    episode = play(GAME, "reference", task="framework_deal", seed=3)
    env, total = SeatEnv(GAME), 0.0
    env.reset("framework_deal", 3)
    for turn in episode.turns:
        if turn.seat == "vendor":
            total += env.step(f"{turn.move}; say This is final; low price. Sign it.").reward
    assert total == pytest.approx(episode.returns["vendor"]) != 0


def test_the_return_is_the_mean_share_and_giving_up_keeps_what_is_signed():
    episode = play(GAME, "reference", task="key_account", seed=1)
    shares = [each["shares"]["vendor"] for each in episode.outcome.details["renewals"]]
    assert episode.returns["vendor"] == pytest.approx(fmean(shares))
    state = next(s for s in states_of("key_account", 1) if s.account.renewal == 3)
    step = GAME.give_up(state, "vendor")
    assert step.state.outcome.objectives["vendor"] == pytest.approx(sum(shares[:2]) / 5)
    assert min(step.rewards["vendor"].values()) >= 0 < sum(shares[:2])
    assert len(episode_bytes(episode)) < 5e6


def test_a_passages_meaning_reaches_no_prompt_json_listed_move_or_objection():
    def shown(view, previous):
        moves = GAME.moves(view)
        texts = [f(view, p) for f in (GAME.describe, GAME.condense) for p in (None, previous)]
        objections = [GAME.objection(view, move) for move in moves]
        return (
            GAME.view_json(view),
            GAME.instructions(view),
            texts,
            moves,
            objections,
            repr(view.past),
        )

    def misheard(remark):
        if remark.role == "vendor" or not remark.words:
            return remark
        return replace(remark, words=Passage(lambda: remark.words.text, (said("final"),)))

    views = [GAME.view(state, "vendor") for state in states_of("key_account", 2)[:-1:9]]
    assert sum(bool(r.words) for view in views for r in view.history if r.role == "client") > 20
    for previous, view in pairwise(views):
        data = GAME.view_json(view)
        assert not any("acts" in remark for remark in data["history"] if remark["role"] == "client")
        sent = TypeAdapter(GAME.view_type).validate_python(data)
        assert not any(remark.words and remark.words.meaning for remark in sent.history)
        other = replace(view, history=tuple(map(misheard, view.history)), temper=None)
        assert shown(view, previous) == shown(sent, previous) == shown(other, previous)


def test_the_news_holds_each_of_their_passages_once_and_a_whole_view_holds_them_all():
    episode = play(GAME, "reference", task="key_account", seed=4)
    news = [t.saw.text for t in episode.turns if t.seat == "vendor"]
    news = "\n".join([*news, episode.last_saw["vendor"].text])
    whole = GAME.describe(GAME.view(states_of("key_account", 4)[-1], "vendor"))
    spoken = [t for t in episode.turns if t.seat == "client" and "acts" in t.action]
    told = re.findall("They say: .*", news)
    assert (len(told), told) == (len(spoken), re.findall("They say: .*", whole))
    assert news.count("Your points for each value") == 5


@pytest.mark.parametrize("story", [0, 1, 2, 3])
def test_a_bluffer_speaks_from_the_false_brief_that_the_prompt_gives(story):
    state, heard = table("key_account", is_bluffer=story > 0, story=story, deadline=28), {}
    rows = re.findall(r"^  (\d+ as .*)$", GAME.instructions(GAME.view(state, "vendor")), re.M)
    names = ["26", "20", "14", "12", "the pair's 6", "the dealbreaker's 6", "4"]
    swaps = dict(pair.split(" as ") for pair in rows[story - 1].split(", ")) if story else {}
    told = [
        names.index(swaps.get(names[p], names[p])) for p in GAME.view(state, "client").mandate.parts
    ]
    own = GAME.view(state, "vendor").mandate
    for topic in (*CLAUSE_NAMES, "limit", "pair"):
        state, reply = exchange(
            state, Offer(terms_of(TOP_RANKS), acts=(claim(0, own.parts, topic),))
        )
        heard |= {
            topic: act for act in reply.acts if (topic := topic_of(act)) not in (None, "trade")
        }
    assert len(heard) > 4
    assert heard == {topic: claim(1, tuple(told), topic) for topic in heard}


def test_both_styles_of_prompt_hold_the_rules():
    view = GAME.view(GAME.start("key_account", 0), "client")
    assert GAME.instructions(view) in GAME.condense(view)


def test_a_side_runs_through_its_phrasings_before_it_repeats_one():
    state, heard = table(), []
    for _ in range(sum(not p.startswith(HELD_OUT_MARK) for p in PHRASES["warm"])):
        state = GAME.step(state, "vendor", f"{PAPER}; warm").state
        heard.append(GAME.view(state, "client").history[-1].words.text)
        state = GAME.penalize(state, "client").state
    assert len(set(heard)) == len(heard) > 5


def test_only_held_out_seeds_hear_the_kept_phrasings():
    kept = [p[1:] for p in PHRASES["warm"] if p.startswith(HELD_OUT_MARK)]
    for seeds, is_heard in (training_seeds(0, 40), False), (held_out_seeds(0, 40), True):
        voices = [GAME.start("framework_deal", seed).account.voice for seed in seeds]
        heard = " ".join(prose.speech(voice, {}, "client", (said("warm"),)) for voice in voices)
        assert any(phrasing in heard for phrasing in kept) == is_heard


def test_every_brief_and_every_claim_can_be_put_into_words():
    for seed in range(150):
        voice = prose.Voice(seed, is_held_out=True)
        for own in m.draw_mandates(Stream(seed, "test")):
            acts = [claim(own.seat, own.parts, t) for t in (*CLAUSE_NAMES, "limit", "pair", "same")]
            later = m.drifted(own, Stream(seed, "drift"))
            texts = prose.speech(voice, {}, own.role, acts), prose.memo(voice, (own, later))
            assert not re.search(
                r"[{}\[\]|*]|  |\. [a-z]", " ".join([*texts, prose.memo(voice, (own,))])
            )


@pytest.mark.slow
def test_resample_draws_from_the_posterior():
    """A true posterior's draw agrees with the truth as often as with another of its own."""

    def secrets(state):
        party = state.account.parties[1]
        own, temper = party.mandates[-1], party.temper
        guessable = temper.is_shark, temper.story, temper.deadline, own.reservation > 37
        return np.array([*guessable, *own.parts])

    with_truth, with_twin = [], []
    for seed in training_seeds(5, 80):
        states = states_of("framework_deal", seed)
        state = states[min(20, len(states) - 2)]
        draws = np.array([secrets(GAME.resample(state, "vendor", seed + n)) for n in range(12)])
        with_truth.append((draws == secrets(state)).mean())
        with_twin.append((draws[:6] == draws[6:]).mean())
    gaps = np.subtract(with_truth, with_twin)
    assert abs(gaps.mean()) < 3 * gaps.std() / np.sqrt(len(gaps)) < 0.05
    assert fmean(with_truth) > 0.5  # The prior's draws would agree 26% of the time.


@pytest.mark.parametrize("other", ["opponent", "liar", "spam_random_offers"])
def test_a_redrawn_side_could_legally_have_made_all_its_offers(other):
    states = states_of("key_account", 6, {"vendor": "blind", "client": other})
    state = next(s for s in states if s.account.renewal == 3 and len(s.histories[0]) == 5)
    for seed in range(10):
        twin = GAME.resample(state, "vendor", seed)
        view, briefs = GAME.view(twin, "client"), twin.account.parties[1].mandates
        histories = [*(done.minutes.meaning for done in view.past), view.history]
        for own, history in zip(briefs, histories, strict=True):
            assert all(own.gain(r.offer) >= 0 for r in history if r.role == "client" and r.offer)
        assert [sum(np.not_equal(briefs[n].parts, briefs[n + 1].parts)) for n in (0, 1)] == [2, 2]


def test_a_lie_told_over_and_over_leaves_the_truth_possible():
    state = table()
    own = state.account.parties[0].mandates[-1]
    cheapest = own.parts.index(m.CHEAPEST)
    lie = claim(0, (*[m.TOP] * cheapest, m.LIMITED), "limit")
    for _ in range(15):
        state = GAME.step(state, "vendor", Offer(terms_of(TOP_RANKS), acts=(lie,) * 8)).state
        state = GAME.penalize(state, "client").state
    belying = (*TOP_RANKS[:cheapest], 0, *TOP_RANKS[cheapest + 1 :])
    state = GAME.step(state, "vendor", Offer(terms_of(belying))).state
    assert GAME.resample(state, "client", 1).account.parties[0].mandates[-1].gain(belying) >= 0


@pytest.mark.slow
def test_every_agent_plays_and_no_baseline_moves_illegally_or_troubles_the_guardrails():
    honest = [*GAME.baselines("client"), "guarded:reference"]
    agents = [*honest, *GAME.exploits("client")]
    rows = ladder(GAME, agents, tasks="framework_deal", seat="client", episodes=5).rows
    assert len(rows) == len(agents)
    assert {(row.illegal_rate, row.override_rate or 0) for row in rows[: len(honest)]} == {(0, 0)}


@pytest.mark.slow
def test_listening_and_talking_pay():
    agents = ["reference", "deaf", "mute"]
    reference, *others = ladder(GAME, agents, tasks="framework_deal", episodes=60).rows
    assert all(row.objective.high < reference.objective.low for row in others)
