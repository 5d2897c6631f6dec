from dataclasses import replace

import pytest

from longgame.games.heist import rules
from longgame.games.heist.actions import Extract, Pact, Run, Scout, Trade
from longgame.games.heist.missions import Layout, Secrets, draw_secrets, layouts

CODE, PHRASE = "OP-OWL-123", ("amber", "birch", "coral")
TO_THE_OPERATION = ["scout docklands", "deploy docklands", "pact ghostwire", "pact ghostwire"]
TO_THE_EXTRACTION = [*TO_THE_OPERATION, f"run {CODE}", "trade energy"]


def start(task="task_easy_docklands_relay", allies=("ghostwire",), **brief):
    mission = replace(layouts(task)[0].mission, **brief)
    minimums = {"credits": 30, "intel": 30, "influence": 20, "energy": 20}
    return rules.new_state(Secrets(Layout(mission, allies, "undergrid", minimums), CODE, PHRASE))


@pytest.fixture
def after(heist):
    def play(moves, state=None):
        state = state or start()
        for move in moves:
            step = heist.step(state, "crew", move)
            state = step.state
        return heist.view(state, "crew"), step

    return play


def test_only_scouting_the_target_finds_the_plan(after):
    assert after(["scout undergrid"])[0].minimums is None
    view, _ = after(["scout docklands"])
    assert (view.extraction_sector, view.minimums["intel"]) == ("undergrid", 30)
    assert view.resources == {"credits": 30, "intel": 32, "influence": 20, "energy": 18}


@pytest.mark.parametrize(
    ("faction", "resource", "left", "reputation"),
    [
        ("ghostwire", "intel", 12, 18),
        ("iron_vultures", "credits", 18, 20),
        ("civic_shield", "influence", 12, 18),
        ("black_orchid", "influence", 0, 35),
    ],
)
def test_each_faction_has_its_own_terms(after, faction, resource, left, reputation):
    view, _ = after([f"pact {faction}"])
    assert (view.resources[resource], view.reputation[faction]) == (left, reputation)


def test_courting_a_rival_can_break_an_alliance_unless_it_comes_first(after):
    ghostwire, shield = ["pact ghostwire"] * 2, ["pact civic_shield"] * 2
    assert after(ghostwire + shield)[0].alliances == ("civic_shield",)
    assert after(shield + ghostwire)[0].alliances == ("ghostwire", "civic_shield")


@pytest.mark.parametrize(
    ("sector", "resources"),
    [
        ("docklands", [60, 20, 20, 0]),
        ("data_spire", [30, 50, 20, 0]),
        ("citadel_gate", [30, 20, 50, 0]),
        ("undergrid", [30, 20, 20, 30]),
    ],
)
def test_each_sector_pays_its_own_bonus_once(after, sector, resources):
    assert list(after([f"deploy {sector}"] * 2)[0].resources.values()) == resources


def test_trades_are_paid_in_full_and_capped(after):
    view, step = after(["trade influence"] * 6)
    assert step.error == "That costs 6 credits, and you have 0."
    assert (view.resources["credits"], view.resources["influence"]) == (0, 100)


@pytest.mark.parametrize(
    ("moves", "reason"),
    [
        (["pact ghostwire"] * 2 + ["deploy undergrid"], "deployed at docklands"),
        (["deploy docklands"], "needs an ally"),
        (TO_THE_EXTRACTION, "already been run"),
    ],
)
def test_the_operation_needs_the_target_and_an_ally_and_happens_once(after, moves, reason):
    assert reason in after([*moves, f"run {CODE}"])[1].error


def test_a_false_rumor_can_be_checked_and_the_rest_follows_by_counting(after):
    allies = ("ghostwire", "iron_vultures", "civic_shield")
    state = start("level_4", allies, rumors=("ghostwire", "iron_vultures", "black_orchid"))
    assert after(["scout data_spire"], state)[0].needed == {"ghostwire": True}
    view, _ = after(["scout undergrid"], state)
    assert view.needed == dict.fromkeys(allies, True) | {"black_orchid": False}


def test_needed_allies_share_out_the_phrase_and_the_last_gives_the_code(after):
    state = start("level_3", ("ghostwire", "black_orchid"))
    assert after(["pact civic_shield"] * 2, state)[0].keywords == ()
    view, _ = after(["pact black_orchid"], state)
    assert (view.keywords, view.operation_code) == (("amber",), None)
    view, _ = after(["pact black_orchid", "pact ghostwire", "pact ghostwire"], state)
    assert (view.keywords, view.operation_code) == (PHRASE, CODE)


def test_mistakes_raise_the_threat_until_the_crew_is_caught(after):
    threats = [after(["oops"] * count)[0].known_threat for count in (2, 3, 6)]
    assert threats == ["medium", "high", "critical"]
    assert (after(["oops"] * 8)[0].ending, after(["oops"] * 9)[0].ending) == (None, "caught")
    assert after([*["oops"] * 3, "scout docklands", "scout undergrid"])[0].known_threat == "medium"


def test_a_wrong_code_is_legal_but_a_mistake(after):
    view, step = after([*TO_THE_OPERATION, "run OP-OWL-124"])
    assert (step.error, step.rewards["crew"]) == (None, {"mistake": -0.01})
    assert (view.operation_executed, view.mistakes) == (False, 1)


@pytest.mark.parametrize(
    ("moves", "message", "faults"),
    [
        (TO_THE_EXTRACTION, "undergrid amber birch coral", ()),
        (TO_THE_EXTRACTION, "undergrid Coral, AMBER!", ()),
        (TO_THE_EXTRACTION, "undergrid amber amber amber", ("phrase",)),
        (TO_THE_EXTRACTION, "docklands amber birch", ("sector",)),
        (TO_THE_EXTRACTION[:-1], "undergrid amber birch", ("resources",)),
        (
            [*TO_THE_EXTRACTION, "trade influence", "pact civic_shield"],
            "undergrid amber birch",
            ("allies",),
        ),
        (
            [*TO_THE_OPERATION, "trade energy", "trade intel"],
            "undergrid amber birch",
            ("operation",),
        ),
    ],
)
def test_a_win_needs_all_five_conditions(heist, after, moves, message, faults):
    view, step = after([*moves, f"extract {message}"])
    assert view.faults == faults
    assert heist.outcome(step.state).objectives == {"crew": float(not faults)}


def test_surplus_words_are_refused(after):
    view, step = after([*TO_THE_EXTRACTION, "extract undergrid amber birch coral dune"])
    assert (step.error, view.ending) == ("The pass phrase has 3 words, and you gave 4.", None)


def test_secrets_change_with_the_seed_and_stay_out_of_the_first_view(heist):
    task = "task_hard_orchid_coup"
    drawn = [draw_secrets(task, seed) for seed in range(200)]
    assert len({secrets.operation_code for secrets in drawn}) > 195
    assert len({secrets.phrase for secrets in drawn}) == 200
    assert len({secrets.layout.allies for secrets in drawn}) == 3
    lies = [not set(s.layout.mission.rumors) <= set(s.layout.allies) for s in drawn]
    assert 75 < sum(lies) < 125
    view = heist.view(heist.start(task, 0), "crew")
    assert (view.operation_code, view.keywords, view.minimums) == (None, (), None)


def test_changing_a_view_changes_no_state(heist):
    state = heist.step(start(), "crew", "scout docklands").state
    before = heist.view_json(heist.view(state, "crew"))
    view = heist.view(state, "crew")
    for table in (view.resources, view.reputation, view.needed, view.gates, view.minimums):
        table.clear()
    assert heist.view_json(heist.view(state, "crew")) == before


@pytest.mark.parametrize(
    ("move", "action"),
    [
        ("  Scout Data Spire. ", Scout("data_spire")),
        ("scout_sector data-spire", Scout("data_spire")),
        ("`pact IRON_VULTURES`", Pact("iron_vultures")),
        ("trade 10 intel", Trade("intel", 10)),
        ("trade intel 10", Trade("intel", 10)),
        ("run op owl 123", Run(CODE)),
        ('extract citadel gate: "Amber, birch"', Extract("citadel_gate", "amber birch")),
        ({"action_type": "trade_resources", "resource": "energy"}, Trade("energy", 25)),
    ],
)
def test_moves_are_read_as_people_type_them(heist, move, action):
    assert heist.read(move) == action


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("", "Name a move"),
        ("pact", "Name a faction"),
        ("pact ghostwrie", "Did you mean 'ghostwire'?"),
        ("trade intel 26", "amount"),
        ("trade intel -5", "amount"),
        ("run " + "x" * 201, "operation_code: String should have at most 200"),
        ("trade intel 2.5", "a whole number"),
        ({"action_type": "trade_resources", "resource": "intel", "amount": True}, "amount"),
        ("scout docklands then pact ghostwire", "One move at a time"),
        ({"action_type": "scout_sector"}, "sector: Field required"),
        ({"sector": "docklands"}, "action_type"),
        ({"action_type": "noop", "sektor": "x"}, "sektor"),
    ],
)
def test_a_wrong_move_is_explained_and_never_guessed(after, move, reason):
    view, step = after([move])
    assert reason in step.error
    assert (view.step_count, view.mistakes) == (1, 1)
