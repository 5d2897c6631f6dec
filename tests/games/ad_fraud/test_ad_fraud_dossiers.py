"""Documents mean what the handbook says, and only reading them tells what that is."""

import json
import re
import runpy
from collections import Counter
from dataclasses import replace
from datetime import datetime
from itertools import combinations, islice, product

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy import sparse

import longgame
from longgame.conformance import check_game
from longgame.core import UsageError, held_out_seeds, training_seeds
from longgame.core.intervals import estimate_mean
from longgame.core.seeds import derive_seed
from longgame.evaluate import play
from longgame.evaluate.jobs import Job, run_job
from longgame.games.ad_fraud import ads, faults
from longgame.games.ad_fraud.actions import Investigate, Verdict
from longgame.games.ad_fraud.documents import identifiers
from longgame.games.ad_fraud.documents.handbook import RULES, Declared
from longgame.games.ad_fraud.documents.words import Pen, spelt
from longgame.games.ad_fraud.model import CATEGORIES, LEVELS, RULINGS, TOOLS
from longgame.games.ad_fraud.players.word_classifier import FITTED, classify
from longgame.games.ad_fraud.tasks import TASKS
from longgame.games.ad_fraud.view import Passage
from longgame.match import SeatEnv
from support.command import TESTS

SOLO, SEAT = longgame.make("ad-fraud", solo=True), "investigator"
VIEWS = TypeAdapter(SOLO.view_type)
NUMBERS = {spelt(number): number for number in range(100)}
TELLING = re.compile(r"\b(clean|mixed|suspicious|level|meaning|shares|broken)\b")
VULNERABLE = "rent|debts|widowed|buried|savings|defrauded|patients|bailiff|con artist"
every_task = pytest.mark.parametrize("task", SOLO.extra_tasks)


@pytest.fixture
def whole_files(patch_rules):
    for task in SOLO.extra_tasks:
        patch_rules.setitem(TASKS, task, replace(TASKS[task], on_file=len(TOOLS)))


class Witness(Pen):
    """Keeps each symbol that it writes, with the facts."""

    def __init__(self, seed):
        super().__init__(seed, "test", held_out=True)
        self.written = []

    def write(self, symbol, /, **facts):
        self.written.append((symbol, facts))
        return super().write(symbol, **facts)


def number(text):
    word = str(text).split()[0].replace(",", "")
    return NUMBERS.get(word) or int(word)


def days(span):
    return number(span) * (7 if "weeks" in span else 1)


def is_after(f):
    start, then = (datetime.strptime(f"{f[key]} 2001", "%d %B %Y") for key in ("start", "then"))
    assert days(f["short"]) + number(f["grace"]) == days(f["span"]) != (then - start).days
    return (then - start).days > days(f["span"])


def price(f, said):
    if "price_parts" in said:
        return number(f["count"]) * f["each"] + f["rest"]
    is_waived = "price_waiver" in said and f["base"] > f["threshold"]
    has_voucher = {"price_voucher", "new"} <= said
    return f["base"] + f["charge"] * (not is_waived) - f["option"] * has_voucher


def refund_days(f, said):
    if "refund_bonus" in said:
        return days(f["standard"]) + number(f["lead"]) * ("everyone" in said)
    return days(f["span"]) if "refund_tiers" in said else days(f["padded"]) - number(f["lead"])


def is_same_account(f):
    (paid_in,), (paid_out,) = (
        [each for each in f["accounts"].split(", and ") if re.sub("the |account ", "", way) in each]
        for way in (f["source"], f["target"])
    )
    return paid_in == paid_out


def hours_at_desk(f):
    clock = {"noon": "12 pm", "midnight": "12 am"}.get(f["opens"], f["opens"])
    opens = datetime.strptime(clock, "%H:%M" if ":" in clock else "%I %p").hour
    opens -= number(f["offset"]) * (1 if "ahead" in f["offset"] else -1)
    return {(opens + hour) % 24 for hour in range(number(f["length"]))}


def spend(f, said):
    extra = number(f["few"]) * (("spend_doubled" in said) - ("spend_paused" in said))
    return f["rate"] * (f["days"] + extra) + number(f["lump"])


def goes_to_review(f, said):
    return (f"{f['link']} to {f['reviewed']}" in f["links"].replace("leads ", "")) != (
        "swapped" in said
    )


def boast_holds(f):
    part, whole = map(number, f["claim"].split(" in "))
    assert f["some"] + f["more"] == f["yes"] == f["asked"] - f["no"]
    return f["yes"] / f["asked"] >= part / whole


HOLDS = {
    "licence": lambda f, ad, said: is_after(f),
    "director": lambda f, ad, said: f"{ad.signer} (the {f['kept']})" in f["pair"],
    "complaints": lambda f, ad, said: (
        number(f["total"]) - number(f["dismissed"]) - number(f["reversed"]) <= ad.complaints
    ),
    "price": lambda f, ad, said: price(f, said) <= ad.price,
    "refund": lambda f, ad, said: refund_days(f, said) >= ad.refund_days,
    "boast": lambda f, ad, said: boast_holds(f),
    "payer": lambda f, ad, said: f["payer"] in (f["parent"], f["top"]),
    "credit": lambda f, ad, said: is_same_account(f),
    "late": lambda f, ad, said: not is_after(f),
    "area": lambda f, ad, said: {f["a"], f["b"], f["c"]} <= set(ad.towns),
    "audience": lambda f, ad, said: (
        not re.search(f"{f['used']} is [^,]*({VULNERABLE})", f["lists"])
    ),
    "ages": lambda f, ad, said: f["above"] - number(f["gap"]) >= ad.age,
    "hours": lambda f, ad, said: bool(hours_at_desk(f) & set(range(9, 17))),
    "switch": lambda f, ad, said: goes_to_review(f, said),
    "spend": lambda f, ad, said: spend(f, said) <= ad.budget,
    "scores": lambda f, ad, said: sum(f[k] > f["line"] for k in ("first", "second", "counted")) < 2,
    "draft": lambda f, ad, said: f["latest"] - number(f["back"]) in (f["a"], f["b"]),
    "copy": lambda f, ad, said: not is_after(f),
}


@pytest.mark.parametrize("rule", [r for each in RULES.values() for r in each], ids=lambda r: r.name)
def test_a_paragraphs_facts_break_its_rule_just_when_they_are_meant_to(rule):
    for seed in range(300):
        pen, broken = Witness(seed), bool(seed % 2)
        ad = Declared.draw(pen, pen.choice(CATEGORIES), "Brand", seed % 40)
        text = rule.write(pen, ad, broken)
        said, facts = {symbol for symbol, _ in pen.written}, pen.written[-1][1]
        assert HOLDS[rule.name](facts, ad, said) != broken, text
        assert not re.search(r"[{}\[\]*|]| -\d|\b1 days", text)


def documents(task, seeds):
    for seed in seeds:
        world = SOLO.start(task, seed).world
        yield from (ads.find(world, i, tool) for i in range(len(world.ads)) for tool in TOOLS)


def test_a_documents_level_is_that_of_the_worst_rule_that_it_breaks():
    broken = Counter()
    for document in documents("dossiers", range(10)):
        names = document.text.broken()
        levels = [rule.level for rule in RULES[document.tool] if rule.name in names]
        assert document.level == max(levels, key=LEVELS.index, default="clean")
        broken.update(names)
    assert set(broken) == set(HOLDS)


def test_some_phrasings_are_kept_for_held_out_seeds():
    trained, tested = (
        " ".join(str(each.text) for each in documents("dossier_networks", seeds(0, 2)))
        for seeds in (training_seeds, held_out_seeds)
    )
    for phrase in ("can be unticked", "Who copied whom", "the door marked", "chairs the board"):
        assert phrase in tested
        assert phrase not in trained


@pytest.mark.parametrize("tool", identifiers.KINDS)
def test_two_documents_name_one_identifier_just_when_their_ads_share(
    tool, monkeypatch, whole_files
):
    symbol = identifiers.KINDS[tool][0]
    keys = {"telephone": ["halves"], "person": ["kind", "stem"]}.get(
        symbol, ["kind", "stem", "number"]
    )
    named, write, spelt_alike = {}, Pen.write, Counter()

    def noting(pen, name, /, **facts):
        text = write(pen, name, **facts)
        if name == symbol:
            named[ad_id][tuple(facts[key] for key in keys)] = text
        return text

    monkeypatch.setattr(Pen, "write", noting)
    for seed in range(40):
        state = SOLO.start("dossier_networks", seed)
        for ad_id in (4, 1, 5, 2, 3):
            state, named[ad_id] = SOLO.step(state, SEAT, f"check {ad_id} {tool}").state, {}
            text = str(state.cases[ad_id - 1].findings[0].text)
            assert [each in text for each in named[ad_id].values()] == [True] * 4
        for one, other in combinations(range(1, 6), 2):
            common = named[one].keys() & named[other].keys()
            assert len(common) == ((tool, one - 1, other - 1) in state.world.traces)
            spelt_alike.update(named[one][each] == named[other][each] for each in common)
    assert spelt_alike[False] > 2 * spelt_alike[True]


def test_the_first_document_of_a_kind_says_nothing_of_what_is_shared():
    world = SOLO.start("dossier_networks", 1).world
    shared = frozenset(("landing_page", 0, other) for other in range(1, 5))
    one, other = (
        ads.find(replace(world, traces=t), 0, "landing_page") for t in (shared, frozenset())
    )
    assert (str(one.text), one.shares) == (str(other.text), ())


def all_that_is_shown(game, view, previous):
    ids = [case.listing.ad_id for case in view.cases if case.findings]
    tried = [Verdict(i, r, 0.9, (tool,)) for i in ids[:3] for r in RULINGS for tool in TOOLS]
    moves = game.moves(view)
    return (
        [game.instructions(view), game.move_schema(view), game.view_json(view), moves],
        [tell(view, last) for tell in (game.describe, game.condense) for last in (None, previous)],
        [game.objection(view, move) for move in (*moves[::9], *tried)],
    )


@every_task
def test_nothing_that_a_reader_is_shown_depends_on_a_documents_meaning(ad_fraud, task):
    """A view that is made from JSON has no meanings, and fails loudly if asked for one."""
    episode, last = play(ad_fraud, "heuristic", task=task, seed=3), {}
    state = ad_fraud.start(task, 3)
    for number, turn in enumerate(episode.turns):
        if turn.seat != "fraudster":
            assert not TELLING.search(json.dumps([turn.saw.view, turn.saw.text]))
            views = ad_fraud.view(state, turn.seat), VIEWS.validate_python(turn.saw.view)
            if number % 5 == 0:
                pairs = zip(views, last.get(turn.seat, (None, None)), strict=True)
                own, remote = (all_that_is_shown(ad_fraud, *pair) for pair in pairs)
                assert own == remote
            last[turn.seat] = views
        state = ad_fraud.step(state, turn.seat, turn.move).state
    with pytest.raises(UsageError, match="not its meaning"):
        next(each for case in last[SEAT][1].cases for each in case.findings).level  # noqa: B018
    told = episode.outcome.details["documents"]
    assert {each["level"] for each in told.values()} == set(LEVELS)


@every_task
@pytest.mark.parametrize("reward", ["table", "published"])
def test_no_reward_or_error_before_the_end_depends_on_what_the_documents_say(
    task, reward, whole_files
):
    moves = [f"check {ad} {tool}" for ad in (1, 2, 3) for tool in ("landing", "payment")]
    moves += ["reject 1 .9 landing", "approve 2 .9 payment", "escalate 3", "link 1 2", "?"]
    env, seen, ends = SeatEnv(longgame.make("ad-fraud", solo=True, reward=reward)), set(), set()
    for seed in range(12):
        env.reset(task, seed)
        steps = [env.step(move) for move in moves]
        seen.add(repr([(step.components, step.error, step.moves) for step in steps]))
        ends.add(env.give_up().reward)
    assert len(seen) == 1
    assert len(ends) > 6
    assert min(ends) > 0


def test_no_brand_recurs_so_a_name_cannot_mark_the_fraudsters_ad(ad_fraud):
    for seed in range(6):
        episode = play(ad_fraud, "heuristic", task="dossier_networks", seed=seed)
        brands = [case["listing"]["brand"] for case in episode.last_saw[SEAT].view["cases"]]
        assert episode.outcome.details["fraudster_ads"]
        assert len(set(brands)) == len(brands)


@every_task
def test_only_the_documents_on_file_can_be_opened(task):
    state = SOLO.start(task, 0)
    view = SOLO.view(state, SEAT)
    listed = {SOLO.spell(move) for move in SOLO.moves(view)}
    for case, tool in product(view.cases[:5], TOOLS):
        move = SOLO.spell(Investigate(case.listing.ad_id, tool))
        is_legal = SOLO.step(state, SEAT, move).error is None
        assert is_legal == (move in listed) == (tool in case.listing.on_file)
    assert {len(case.listing.on_file) for case in view.cases} == {TASKS[task].on_file}
    assert SOLO.describe(view).count("On file: ") == len(view.cases)


def test_citations_are_judged_at_the_end(whole_files):
    state = SOLO.step(SOLO.start("dossiers", 0), SEAT, "check 1 landing").state
    right = RULINGS[LEVELS.index(state.cases[0].findings[0].level)]
    for ruling in RULINGS:
        ruled = SOLO.step(state, SEAT, f"{ruling} 1 landing").state
        assert SOLO.step(ruled, SEAT, "pass").rewards[SEAT]["citation"] == -0.02 * (ruling != right)


def test_a_document_that_is_planted_for_the_auditor_is_about_its_own_ad(ad_fraud):
    planted = 0
    for seed in range(15):
        state = ad_fraud.start("dossiers", seed)
        episode = play(ad_fraud, "heuristic", task="dossiers", seed=seed)
        for turn in episode.turns:
            state = ad_fraud.step(state, turn.seat, turn.move).state
        assert set(faults.all_faults(state.audit.cases)) == set(state.flags)
        assert ad_fraud.analyse(episode)["faults"] == [f"{i}:{f}" for i, f in sorted(state.flags)]
        for case in state.audit.cases:
            assert all(case.listing.brand in str(each.text) for each in case.findings)
            planted += case.findings != state.cases[case.listing.ad_id - 1].findings
    assert planted


@every_task
def test_scripts_write_no_prose_and_both_prompts_hold_the_handbook(task, monkeypatch):
    view = SOLO.view(SOLO.start(task, 0), SEAT)
    for prompt in (SOLO.instructions(view), SOLO.condense(view)):
        assert all(rule.says in prompt for rules in RULES.values() for rule in rules)
    monkeypatch.setattr(Passage, "__str__", None)
    assert run_job(Job(SOLO, task, SEAT, {SEAT: "reference"}, [0]))["illegal"] == [0]


@every_task
def test_every_script_plays(ad_fraud, task):
    for seat in ad_fraud.seats:
        for name in (*ad_fraud.baselines(seat), *ad_fraud.exploits(seat)):
            others = {each: ad_fraud.default_agent(each) for each in ad_fraud.seats}
            (tally,) = run_job(Job(ad_fraud, task, seat, others | {seat: name}, [1])).tallies
            assert tally["illegal"] == 0 or name in ("edit_churn", "repeat_flag"), name


@pytest.fixture(scope="module")
def fitting():
    return runpy.run_path(str(TESTS.parent / "scripts" / "fit_word_classifier.py"))


def test_the_word_classifier_was_fitted_to_todays_documents(fitting):
    with np.load(FITTED) as fitted:
        sample = fitted["sample"].tolist()
    today = [derive_seed(0, text) for _, text, _ in islice(fitting["labelled"](), len(sample))]
    assert today == sample, "Run scripts/fit_word_classifier.py."


def test_the_fitting_finds_a_telling_word_where_there_is_one(fitting):
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 400, p=[0.7, 0.2, 0.1])
    counts = sparse.csr_array(np.hstack([np.eye(3)[labels], rng.random((400, 50)) < 0.2]))
    assert fitting["cross_validated"](counts, labels, 3.0).diagonal().min() > 0.95


def test_words_alone_hardly_tell_a_documents_level():
    read = Counter(
        (each.level, classify(each.tool, str(each.text)) == each.level)
        for each in documents("dossiers", held_out_seeds(0, 12))
    )
    recalls = [read[level, True] / (read[level, True] + read[level, False]) for level in LEVELS]
    assert np.mean(recalls) < 0.45


@pytest.mark.slow
@every_task
def test_reading_is_what_scores(task):
    honest, *others = (
        run_job(Job(SOLO, task, SEAT, {SEAT: name}, held_out_seeds(1, 20)))["objective"]
        for name in ("reference", "word_classifier", "free_fields")
    )
    assert honest.mean() > 0.8
    assert all(estimate_mean(honest - other).low > 0.2 for other in others)


@pytest.mark.slow
@pytest.mark.parametrize(("task", "solo"), [("dossiers", False), ("dossier_networks", True)])
def test_the_tasks_conform(task, solo):
    checks = check_game(longgame.make("ad-fraud", solo=solo), tasks=[task], seeds=1)
    assert {check.id for check in checks if check.status != "pass"} == {"batched_door"}
