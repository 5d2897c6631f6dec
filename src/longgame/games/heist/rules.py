"""The heist's rulebook. A move copies the crew's view and changes the copy, never the state."""

from dataclasses import dataclass

from longgame.core import IllegalMoveError, Stream
from longgame.core.text import plain_words
from longgame.games.heist.actions import Action, Extract, normal_code
from longgame.games.heist.city import (
    ALLY_REPUTATION,
    CAPS,
    DEPLOY_BONUSES,
    DISTRUST,
    FACTIONS,
    MISTAKES_PER_THREAT,
    MOST_MISTAKES,
    OPERATION_SPOILS,
    RESIDENT,
    SCOUT_INTEL,
    STARTING_STOCK,
    TERMS,
    THREATS,
    Faction,
    Resource,
    Sector,
)
from longgame.games.heist.legality import price_of, why_illegal
from longgame.games.heist.missions import Secrets, draw_code, draw_phrase, layouts_of_brief
from longgame.games.heist.scoring import (
    GATE_WEIGHTS,
    MISTAKE_PRICE,
    Components,
    deposit,
    pay_gates,
    settlement,
)
from longgame.games.heist.view import View, keywords_to_pass, shortfalls


@dataclass(slots=True)
class State:
    secrets: Secrets
    crew: View


def new_state(secrets: Secrets) -> State:
    mission = secrets.layout.mission
    crew = View(
        mission,
        mission.initial_threat,
        MOST_MISTAKES - MISTAKES_PER_THREAT * THREATS.index(mission.initial_threat),
        STARTING_STOCK.copy(),
        dict.fromkeys(FACTIONS, 0),
        {},
        dict.fromkeys(GATE_WEIGHTS, 0.0),
    )
    if mission.contact:
        _learn_role(secrets, crew, mission.contact)
    return State(secrets, crew)


def play(state: State, action: Action) -> tuple[State, Components]:
    if reason := why_illegal(state.crew, action):
        raise IllegalMoveError(reason)
    secrets, crew = state.secrets, state.crew.copy()
    if price := price_of(action):
        crew.resources[price.resource] -= price.units
    match action.action_type:
        case "negotiate_pact":
            _negotiate(secrets, crew, action.faction)
        case "trade_resources":
            _gain(crew, action.resource, action.amount)
        case "scout_sector":
            _scout(secrets, crew, action.sector)
        case "deploy_asset":
            _deploy(crew, action.sector)
        case "run_operation":
            if normal_code(action.operation_code) != secrets.operation_code:
                return blunder(state)
            _execute(crew)
        case "secure_extraction":
            _extract(secrets, crew, action)
    return _end_turn(secrets, crew, pay_gates(crew))


def blunder(state: State) -> tuple[State, Components]:
    """An illegal move or a wrong code: it spends the turn, and raises the threat."""
    crew = state.crew.copy()
    crew.mistakes += 1
    _allow_mistakes(crew, -1)
    return _end_turn(state.secrets, crew, {"mistake": -MISTAKE_PRICE})


def give_up(state: State) -> tuple[State, Components]:
    """A loss at once. It spends no turn, so no way to lose from here costs more."""
    crew = state.crew.copy()
    crew.ending = "gave_up"
    paid = {"settlement": settlement(crew)} if crew.step_count else {"deposit": -deposit(crew)}
    return State(state.secrets, crew), paid


def _end_turn(secrets: Secrets, crew: View, components: Components) -> tuple[State, Components]:
    if not crew.step_count:
        components["deposit"] = -deposit(crew)
    crew.step_count += 1
    if crew.ending is None and crew.step_count >= crew.mission.max_steps:
        crew.ending = "out_of_time"
    if crew.ending:
        components["settlement"] = settlement(crew)
    return State(secrets, crew), components


def _gain(crew: View, resource: Resource, units: int) -> None:
    held = crew.resources[resource] + units
    crew.resources[resource] = held if held < CAPS[resource] else CAPS[resource]


def _allow_mistakes(crew: View, more: int) -> None:
    crew.mistakes_left = min(MOST_MISTAKES, crew.mistakes_left + more)
    if crew.mistakes_left == 0:
        crew.ending = "caught"
    else:
        crew.known_threat = THREATS[(MOST_MISTAKES - crew.mistakes_left) // MISTAKES_PER_THREAT]


def _learn_role(secrets: Secrets, crew: View, faction: Faction) -> None:
    """Learn whether a faction is needed, and whatever follows by counting."""
    if faction in crew.needed:
        return
    allies = secrets.layout.allies
    crew.needed[faction] = faction in allies
    confirmed = sum(crew.needed.values())
    if confirmed == len(allies) or len(crew.needed) - confirmed == len(FACTIONS) - len(allies):
        crew.needed = {each: each in allies for each in FACTIONS}


def _scout(secrets: Secrets, crew: View, sector: Sector) -> None:
    _gain(crew, "intel", SCOUT_INTEL)
    _learn_role(secrets, crew, RESIDENT[sector])
    if sector == crew.mission.target:
        crew.extraction_sector = secrets.layout.extraction_sector
        crew.minimums = secrets.layout.minimums.copy()
    if sector == crew.extraction_sector:
        _allow_mistakes(crew, MISTAKES_PER_THREAT)


def _negotiate(secrets: Secrets, crew: View, faction: Faction) -> None:
    terms, reputation = TERMS[faction], crew.reputation
    reputation[faction] += terms.reputation
    if reputation[terms.distrusted_by]:
        reputation[terms.distrusted_by] = max(0, reputation[terms.distrusted_by] - DISTRUST)
    crew.alliances = tuple([each for each in FACTIONS if reputation[each] >= ALLY_REPUTATION])
    if faction in crew.alliances and faction not in crew.informants:
        _confide(secrets, crew, faction)


def _confide(secrets: Secrets, crew: View, ally: Faction) -> None:
    """A new ally says if it is needed. If so it shares keywords, and the last shares the code."""
    _learn_role(secrets, crew, ally)
    if crew.needed[ally]:
        crew.informants += (ally,)
        told, total = len(crew.informants), crew.mission.allies_needed
        crew.keywords = secrets.phrase[: len(secrets.phrase) * told // total]
        if told == total:
            crew.operation_code = secrets.operation_code


def _deploy(crew: View, sector: Sector) -> None:
    crew.deployed_sector = sector
    if sector not in crew.deployments:
        crew.deployments += (sector,)
        _gain(crew, DEPLOY_BONUSES[sector].resource, DEPLOY_BONUSES[sector].units)


def _execute(crew: View) -> None:
    crew.operation_executed = True
    for resource, units in OPERATION_SPOILS.items():
        _gain(crew, resource, units)
    _allow_mistakes(crew, MISTAKES_PER_THREAT)


def _extract(secrets: Secrets, crew: View, action: Extract) -> None:
    layout = secrets.layout
    right_words = set(plain_words(action.message)).intersection(secrets.phrase)
    conditions = {
        "allies": set(layout.allies).issubset(crew.alliances),
        "resources": not shortfalls(crew.resources, layout.minimums),
        "operation": crew.operation_executed,
        "sector": action.sector == layout.extraction_sector,
        "phrase": len(right_words) >= keywords_to_pass(layout.mission),
    }
    crew.faults = tuple([name for name, is_met in conditions.items() if not is_met])
    crew.ending = "extraction_failed" if crew.faults else "extracted"


def resample(state: State, seed: int) -> State:
    """Draw new secrets from those that agree with everything that the crew has found."""
    crew, stream = state.crew, Stream(seed, "resample")
    possible = [
        layout
        for layout in layouts_of_brief(crew.mission)
        if crew.extraction_sector in (None, layout.extraction_sector)
        and crew.minimums in (None, layout.minimums)
        and all((faction in layout.allies) == role for faction, role in crew.needed.items())
    ]
    knows_code = crew.operation_code or crew.operation_executed
    code = state.secrets.operation_code if knows_code else draw_code(stream)
    phrase = draw_phrase(stream, crew.mission.keyword_count, crew.keywords)
    return State(Secrets(stream.choice(possible), code, phrase), crew)
