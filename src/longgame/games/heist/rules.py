"""The heist's rulebook: an immutable state, and what each move does to it."""

from typing import NamedTuple

from longgame.core import IllegalMoveError, Stream
from longgame.core.text import plain_words
from longgame.games.heist import scoring
from longgame.games.heist.actions import Action, Extract, normal_code
from longgame.games.heist.city import (
    ALLY_REPUTATION,
    CAPS,
    CAUGHT_AT_HEAT,
    DEPLOY_BONUSES,
    DEPLOY_PRICE,
    DISTRUST,
    FACTIONS,
    HEAT_PER_THREAT,
    OPERATION_SPOILS,
    RESIDENT,
    SCOUT_INTEL,
    SCOUT_PRICE,
    STARTING_STOCK,
    TERMS,
    THREATS,
    TRADE_FEES,
    Amount,
    Faction,
    Resource,
    Sector,
    Stock,
)
from longgame.games.heist.legality import why_illegal
from longgame.games.heist.missions import Secrets, draw_code, draw_phrase, layouts
from longgame.games.heist.scoring import FULL_GATES, MISTAKE_PRICE, Gates
from longgame.games.heist.view import (
    Ending,
    Position,
    View,
    keywords_to_pass,
    shortfalls,
    threat_at,
)

Components = dict[str, float]


class State(NamedTuple):
    secrets: Secrets
    position: Position
    gates: Gates
    heat: int
    step_count: int = 0
    mistakes: int = 0
    ending: Ending | None = None
    faults: tuple[str, ...] = ()


def new_state(secrets: Secrets) -> State:
    mission = secrets.layout.mission
    needed = _with_role(secrets, {}, mission.contact) if mission.contact else {}
    position = Position(mission, STARTING_STOCK, dict.fromkeys(FACTIONS, 0), needed)
    return State(
        secrets, position, Gates(), HEAT_PER_THREAT * THREATS.index(mission.initial_threat)
    )


def play(state: State, action: Action) -> tuple[State, Components]:
    secrets, position = state.secrets, state.position
    if reason := why_illegal(position, action):
        raise IllegalMoveError(reason)
    match action.action_type:
        case "negotiate_pact":
            return _end_turn(state, _negotiate(secrets, position, action.faction))
        case "trade_resources":
            fee = TRADE_FEES[action.resource]
            resources = _exchange(position.resources, fee, action.resource, action.amount)
            return _end_turn(state, position._replace(resources=resources))
        case "scout_sector":
            after = _scout(secrets, position, action.sector)
            return _end_turn(state, after, lies_low=action.sector == after.extraction_sector)
        case "deploy_asset":
            return _end_turn(state, _deploy(position, action.sector))
        case "run_operation":
            if normal_code(action.operation_code) != secrets.operation_code:
                return blunder(state)
            return _end_turn(state, _execute(position), lies_low=True)
        case "secure_extraction":
            faults = _extraction_faults(state, action)
            ended, components = _end_turn(
                state, position, ending="extraction_failed" if faults else "extracted"
            )
            return (ended._replace(faults=faults) if faults else ended), components
    return _end_turn(state, position)


def blunder(state: State) -> tuple[State, Components]:
    """An illegal move or a wrong code: it spends the turn, and raises the threat."""
    return _end_turn(state, state.position, is_mistake=True)


def _extraction_faults(state: State, action: Extract) -> tuple[str, ...]:
    """The conditions of a win that an extraction would miss."""
    layout, position = state.secrets.layout, state.position
    right_words = set(plain_words(action.message)).intersection(state.secrets.phrase)
    conditions = {
        "allies": set(layout.allies).issubset(position.alliances),
        "resources": not shortfalls(position.resources, layout.minimums),
        "operation": position.operation_executed,
        "sector": action.sector == layout.extraction_sector,
        "phrase": len(right_words) >= keywords_to_pass(layout.mission),
    }
    return tuple([name for name, is_met in conditions.items() if not is_met])


def _exchange(resources: Stock, price: Amount, gained: Resource, units: int) -> Stock:
    after = resources.copy()
    after[price.resource] -= price.units
    after[gained] = min(CAPS[gained], after[gained] + units)
    return after


def _with_role(
    secrets: Secrets, needed: dict[Faction, bool], faction: Faction
) -> dict[Faction, bool]:
    """Learn whether a faction is needed, and whatever follows by counting."""
    if faction in needed:
        return needed
    allies = secrets.layout.allies
    needed = {**needed, faction: faction in allies}
    confirmed = sum(needed.values())
    if confirmed == len(allies) or len(needed) - confirmed == len(FACTIONS) - len(allies):
        return {each: each in allies for each in FACTIONS}
    return needed


def _scout(secrets: Secrets, position: Position, sector: Sector) -> Position:
    resources = _exchange(position.resources, SCOUT_PRICE, "intel", SCOUT_INTEL)
    needed = _with_role(secrets, position.needed, RESIDENT[sector])
    if sector != position.mission.target:
        return position._replace(resources=resources, needed=needed)
    return position._replace(
        resources=resources,
        needed=needed,
        extraction_sector=secrets.layout.extraction_sector,
        minimums=secrets.layout.minimums,
    )


def _negotiate(secrets: Secrets, position: Position, faction: Faction) -> Position:
    terms = TERMS[faction]
    resources, reputation = position.resources.copy(), position.reputation.copy()
    resources[terms.price.resource] -= terms.price.units
    reputation[faction] += terms.reputation
    reputation[terms.distrusted_by] = max(0, reputation[terms.distrusted_by] - DISTRUST)
    alliances = tuple([each for each in FACTIONS if reputation[each] >= ALLY_REPUTATION])
    position = position._replace(resources=resources, reputation=reputation, alliances=alliances)
    if faction in alliances and faction not in position.informants:
        return _confide(secrets, position, faction)
    return position


def _confide(secrets: Secrets, position: Position, ally: Faction) -> Position:
    """A new ally says if it is needed. If so it shares keywords, and the last shares the code."""
    allies = secrets.layout.allies
    informants = (*position.informants, ally) if ally in allies else position.informants
    return position._replace(
        needed=_with_role(secrets, position.needed, ally),
        informants=informants,
        keywords=secrets.phrase[: len(secrets.phrase) * len(informants) // len(allies)],
        operation_code=secrets.operation_code if len(informants) == len(allies) else None,
    )


def _deploy(position: Position, sector: Sector) -> Position:
    bonus, is_first = DEPLOY_BONUSES[sector], sector not in position.deployments
    return position._replace(
        resources=_exchange(
            position.resources, DEPLOY_PRICE, bonus.resource, bonus.units * is_first
        ),
        deployments=(*position.deployments, sector) if is_first else position.deployments,
        deployed_sector=sector,
    )


def _execute(position: Position) -> Position:
    resources = position.resources.copy()
    for resource, units in OPERATION_SPOILS.items():
        resources[resource] = min(CAPS[resource], resources[resource] + units)
    return position._replace(resources=resources, operation_executed=True)


def _end_turn(
    state: State,
    position: Position,
    *,
    is_mistake: bool = False,
    lies_low: bool = False,
    ending: Ending | None = None,
) -> tuple[State, Components]:
    step_count, mistakes = state.step_count + 1, state.mistakes + is_mistake
    heat = max(0, state.heat - HEAT_PER_THREAT) if lies_low else state.heat + is_mistake
    max_steps = position.mission.max_steps
    if heat >= CAUGHT_AT_HEAT:
        ending = "caught"
    elif ending is None and step_count >= max_steps:
        ending = "out_of_time"

    if ending == "extracted":
        gates = FULL_GATES
    else:
        gates = state.gates if position is state.position else scoring.measure_gates(position)
    components = scoring.gate_changes(state.gates, gates)
    if is_mistake:
        components["mistake"] = -MISTAKE_PRICE
    if ending == "extracted":
        components["settlement"] = scoring.settle_win(mistakes, step_count, max_steps)
    elif ending:
        components["settlement"] = scoring.settle_loss(gates, max_steps - step_count)
    return State(state.secrets, position, gates, heat, step_count, mistakes, ending), components


def make_view(state: State) -> View:
    position = state.position
    return View(
        mission=position.mission,
        step_count=state.step_count,
        known_threat=threat_at(state.heat),
        mistakes=state.mistakes,
        mistakes_left=CAUGHT_AT_HEAT - state.heat,
        resources=position.resources.copy(),
        reputation=position.reputation.copy(),
        alliances=position.alliances,
        needed=position.needed.copy(),
        deployments=position.deployments,
        deployed_sector=position.deployed_sector,
        operation_executed=position.operation_executed,
        extraction_sector=position.extraction_sector,
        minimums=position.minimums and position.minimums.copy(),
        operation_code=position.operation_code,
        keywords=position.keywords,
        gates=state.gates._asdict(),
        ending=state.ending,
        faults=state.faults,
    )


def resample(state: State, seed: int) -> State:
    """Draw new secrets from those that agree with everything that the crew has found."""
    known, stream = state.position, Stream(seed, "resample")
    possible = [
        layout
        for layout in layouts(known.mission.task_id)
        if layout.mission == known.mission
        and known.extraction_sector in (None, layout.extraction_sector)
        and known.minimums in (None, layout.minimums)
        and all((faction in layout.allies) == role for faction, role in known.needed.items())
    ]
    knows_code = known.operation_code or known.operation_executed
    code = state.secrets.operation_code if knows_code else draw_code(stream)
    phrase = draw_phrase(stream, known.mission.keyword_count, known.keywords)
    return state._replace(secrets=Secrets(stream.choice(possible), code, phrase))
