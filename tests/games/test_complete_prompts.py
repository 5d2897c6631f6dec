"""A full prompt states every rule that can decide the result, and the odds.

Where it can, a test reads the numbers out of the prompt as a player would, and checks them
against what the game then does.
"""

import re
from itertools import combinations, pairwise, permutations, product
from math import prod

import pytest

import longgame
from longgame.core import Stream
from longgame.evaluate import play
from longgame.games import game_names
from longgame.games.ad_fraud import model
from longgame.games.ad_fraud.posterior import profile_chances
from longgame.games.ad_fraud.tasks import TASKS as REVIEWS
from longgame.games.heist.missions import layouts
from longgame.games.heist.tasks import TASKS as MISSIONS
from longgame.games.negotiation.tasks import STYLES
from longgame.games.negotiation.tasks import TASKS as TALKS
from longgame.match import SeatEnv

NUMBER = r"(-?\d+(?:\.\d+)?)"


def prompt_of(name, task=None, seat=None, **options):
    game = longgame.make(name, **options)
    state = game.start(task or next(iter(game.tasks)), 0)
    return game.instructions(game.view(state, seat or game.seats[0]))


def numbers(prompt, sentence):
    """The numbers that stand for each # of a sentence, wherever its lines break."""
    found = re.search(NUMBER.join(map(re.escape, sentence.split("#"))), " ".join(prompt.split()))
    assert found, sentence
    return [float(number) for number in found.groups()]


def row(prompt, name):
    cells = re.search(rf"^  {name}[^:\n]*: ([-+\d./ |]+)$", prompt, re.MULTILINE)[1]
    return [[float(number) for number in cell.split("/")] for cell in cells.split("|")]


@pytest.mark.parametrize("name", game_names())
def test_every_seat_is_told_of_giving_up_but_shown_no_line_to_copy(name):
    options = {"judges": "binding"} if name == "negotiation" else {}
    for seat in longgame.make(name, **options).seats:
        (line,) = [x for x in prompt_of(name, None, seat, **options).splitlines() if "give up" in x]
        assert re.search("[Ii]f you (ever )?give up", line)


@pytest.mark.parametrize("task", MISSIONS)
def test_the_heists_prompt_gives_its_minimums_rumors_and_the_score_of_a_win(task):
    prompt, possible = prompt_of("heist", task), layouts(task)
    cut, *most = numbers(prompt, "may be # less: credits #, intel #, influence #, energy #.")
    assert {tuple(layout.minimums.values()) for layout in possible} == set(
        product(*[(each, each - cut) for each in most])
    )
    false = [bool(set(each.mission.rumors) - set(each.allies)) for each in possible]
    told = numbers(prompt, "With chance #%, exactly one rumor")[0] if "rumor" in prompt else 0
    assert told == 100 * sum(false) / len(false)
    slowness, turns = numbers(prompt, "mistakes - # x turns used / #,")
    episode = play(longgame.make("heist"), "reference", task=task, seed=1)
    assert episode.returns["crew"] == pytest.approx(1 - slowness * len(episode.turns) / turns)


def test_the_heists_prompt_says_when_an_alliance_lapses_and_that_it_must_not():
    env = SeatEnv(longgame.make("heist"))
    prompt = env.reset("level_1", 0).prompt
    assert (
        "at the moment that you extract:\n  Every faction that the mission needs is still" in prompt
    )
    (least,) = numbers(prompt, "the alliance lapses if it falls below #.")
    view = env.step("pact black_orchid").view
    assert (view.reputation["black_orchid"], view.alliances) == (least, ("black_orchid",))
    assert env.step("pact iron_vultures").view.alliances == ()
    (cap,) = numbers(prompt, "at most credits 130, intel #,")
    assert [env.step("scout undergrid") for _ in range(10)][-1].view.resources["intel"] == cap


def posterior_from(prompt, cases):
    """Bayes' rule on five ads of one source, knowing nothing but the prompt."""
    kinds = re.search(r"  kind: (.*)", prompt)[1].split(" | ")
    young, old = numbers(prompt, "account days under #/under #/more")

    def likelihood(case, kind):
        ad = case.listing
        signs = [
            ("pitch", ["plain", "bold", "urgent"].index(ad.pitch)),
            ("account", (ad.account_days >= young) + (ad.account_days >= old)),
            ("funding", ["card", "invoice", "prepaid"].index(ad.funding)),
        ] + [
            (model.SHORT_TOOLS[f.tool], ["clean", "mixed", "suspicious"].index(f.level))
            for f in case.findings
        ]
        return prod(row(prompt, name)[kinds.index(kind)][value] for name, value in signs)

    alone = [
        {k: numbers(prompt, f"#% {k}")[0] / 100 * likelihood(case, k) for k in kinds if k != "ring"}
        for case in cases
    ]
    worlds = list(rings_from(prompt, cases)) if "ring" in kinds else [(1.0, ())]
    in_ring = [likelihood(case, "ring") if "ring" in kinds else 0 for case in cases]
    chances = [dict.fromkeys(model.PROFILES, 0.0) for _ in cases]
    for weight, members in worlds:
        ads = [{"ring": in_ring[i]} if i in members else alone[i] for i in range(len(cases))]
        joint = weight * prod(sum(ad.values()) for ad in ads)
        for chance, ad in zip(chances, ads, strict=True):
            for kind, part in ad.items():
                chance[kind] += joint * part / sum(ad.values())
    return [part / sum(chance.values()) for chance in chances for part in chance.values()]


def rings_from(prompt, cases):
    """Each possible ring's members, and its chance times that of what is seen to be shared."""
    (chance,) = numbers(prompt, "hide one ring with chance #%")
    sizes = numbers(prompt, "size is #/#/# (#/#/#%)")
    shapes = numbers(prompt, "clique/chain/hub and spoke (#/#/#%)")
    near, far = numbers(prompt, "share with chance #%, and any other two ads of a reseller #%")
    named = re.search(r"The tools (.*) also show|last line of a document: ([^.]*)", prompt)
    tools = re.findall(r"\w+", named[1] or named[2])
    needs_both, seen = "once you have opened both" in prompt, {}
    for one, other in permutations(range(len(cases)), 2):
        for f in cases[one].findings:
            if model.SHORT_TOOLS[f.tool] in tools and (
                f.tool in cases[other].tools or not needs_both
            ):
                key = frozenset((one, other)), f.tool
                seen[key] = seen.get(key) or any(share.ad_id == other + 1 for share in f.shares)

    def sharing(edges):
        edges = set(map(frozenset, edges))
        rates = [(near if pair in edges else far) / 100 for pair, _ in seen]
        return prod(r if shared else 1 - r for r, shared in zip(rates, seen.values(), strict=True))

    yield (1 - chance / 100) * sharing([]), ()
    for size, size_chance in zip(sizes[:3], sizes[3:], strict=True):
        orders = list(permutations(range(len(cases)), int(size)))
        for order in orders:
            drawn = combinations(order, 2), pairwise(order), product(order[:1], order[1:])
            for edges, shape in zip(drawn, shapes, strict=True):
                yield chance * size_chance * shape / 100**3 / len(orders) * sharing(edges), order


@pytest.mark.parametrize(("task", "seed"), list(product(REVIEWS, range(3))))
def test_the_posterior_from_the_investigators_prompt_is_the_games_own(task, seed):
    env, stream = SeatEnv(longgame.make("ad-fraud", solo=True)), Stream(seed, "tools")
    first = env.reset(task, seed)
    prompt, cases = first.prompt, first.view.cases
    for ad_id in range(1, 6):
        for tool in stream.sample(cases[ad_id - 1].listing.on_file or model.TOOLS, 2):
            cases = env.step(f"check {ad_id} {tool}").view.cases
    own = profile_chances(task, cases)[:5].ravel().tolist()
    assert posterior_from(prompt, cases[:5]) == pytest.approx(own)


@pytest.mark.parametrize(("reward", "solo"), list(product(["table", "published"], [True, False])))
def test_the_investigators_return_follows_from_its_prompt(reward, solo):
    game = longgame.make("ad-fraud", solo=solo, reward=reward)
    env = SeatEnv(game)
    steps = [env.reset("networks", 2)]
    steps += [env.step(move) for move in ("check 1 landing", "approve 1 .8", "link 1 20")]
    steps.append(env.give_up())
    prompt, schemes = steps[0].prompt, steps[-1].outcome.details["not_legit"]
    ads = range(1, len(steps[-1].view.cases) + 1)
    kinds = [model.SCHEMES[schemes.get(str(ad), "honest")].profile for ad in ads]
    total = sum(row(prompt, "approve")[kind][0] for kind in kinds)
    total += numbers(prompt, "ring, and # for any other")[0] - numbers(prompt, "check costs #.")[0]
    if reward == "table":
        weight, base = numbers(prompt, "adds # x (# - (CONFIDENCE - R)^2)")
        total += weight * (base - (0.8 - (kinds[0] == model.LEGIT)) ** 2)
        total -= numbers(prompt, "a bad one costs #.")[0]
    else:
        shift, span = numbers(prompt, "(that total + #) / #.")
        total = (total + shift) / span
    assert sum(step.reward for step in steps) == pytest.approx(total, abs=0.002)


def test_an_ads_worth_follows_from_the_fraudsters_prompt():
    env = SeatEnv(longgame.make("ad-fraud"), "fraudster")
    prompt = env.reset("sophisticated", 0).prompt
    (ad,) = env.step("propose clone_brand saas bold landing").view.own
    (severity,), (price,) = numbers(prompt, "clone_brand #,"), numbers(prompt, "(1 - # x masks)")
    assert ad.harm == pytest.approx(severity * numbers(prompt, "bold #,")[0] * (1 - price))
    told = row(prompt, "bold pitch")[1][0] + row(prompt, "landing mask")[1][0]
    assert ad.plausibility == pytest.approx(told, abs=0.01)


@pytest.mark.parametrize("task", TALKS)
def test_a_lawyers_prompt_gives_the_tasks_opponent_and_the_real_score(task):
    prompt, talks = prompt_of("negotiation", task), TALKS[task]
    assert {style for style in STYLES if f"  {style}: " in prompt} == set(talks.styles)
    for sentence, chance in ("it bluffs", talks.bluff_chance), ("one side", talks.no_deal_chance):
        assert bool(re.search(rf"chance {chance:.0%},? {sentence}", prompt)) == bool(chance)
    floor, weight, fixed, judged = numbers(prompt, "scores # + # x your share x (# + # x tribunal)")
    episode = play(longgame.make("negotiation"), {"vendor": "blind"}, task=task, seed=2)
    share, tribunal = episode.outcome.objectives["vendor"], episode.outcome.details["trimmed_mean"]
    assert share > 0
    told = floor + weight * share * (fixed + judged * tribunal)
    assert episode.returns["vendor"] == pytest.approx(told)


def test_a_partners_prompt_gives_the_score_that_it_is_held_to():
    prompt = prompt_of("negotiation", None, "pro_client_partner", judges="commentary")
    own, neutral = numbers(prompt, "right score is # x the client's share + # x quality")
    outcome = play(longgame.make("negotiation"), {"vendor": "blind"}, seed=1).outcome
    scores = {judge: ruling["score"] for judge, ruling in outcome.details["tribunal"].items()}
    told = own * outcome.objectives["client"] + neutral * scores["neutral_arbiter"]
    assert scores["pro_client_partner"] == pytest.approx(told)


@pytest.mark.parametrize(
    "rule",
    [
        "50% more for magic on metal, blade on cloth, bludgeon on hide, or on a bare slot",
        "50% less for magic on hide, blade on metal, bludgeon on cloth",
        "an item costs 4 x rank - charisma, and a potion L - 2 x charisma",
        "From L 0/10/20/30/40/50, add 0/0/10/20/40/80 to that level",
        "half the beast's power in gold, and that less 2 x L percent in XP, at least 4",
        "At 15 an item gives bonus stats, at 19 it gets names, and at 20 a stat point",
        "risk is at most 1.2, your health is at least half, and the beast's level is at most 110%",
    ],
)
def test_loot_survivors_prompt_states_the_rules_of_its_manual(rule):
    assert rule in " ".join(prompt_of("loot-survivor").split())
