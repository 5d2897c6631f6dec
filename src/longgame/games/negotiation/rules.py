"""The negotiation's rulebook: each move makes a new state, and never changes an old one."""

from dataclasses import dataclass, replace
from functools import lru_cache

from longgame.core import IllegalMoveError, Outcome, Stream
from longgame.core.errors import unknown_name
from longgame.games.negotiation.actions import (
    Action,
    Bargain,
    Importance,
    Prediction,
    Ruling,
)
from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    CLAUSES,
    ROLES,
    Contract,
    Terms,
    contract_of,
    terms_of,
)
from longgame.games.negotiation.spelling import EXTRAS
from longgame.games.negotiation.stakes import (
    Stakes,
    contract_at,
    contract_count,
    draw_stakes,
    redraw_stakes,
)
from longgame.games.negotiation.tasks import TASKS, Task
from longgame.games.negotiation.view import Case, Ending, Event, Judge, View


@dataclass(frozen=True, slots=True)
class Table:
    """What is drawn at the start."""

    task_id: str
    task: Task
    stakes: Stakes
    opener: int
    probes: tuple[int, ...]
    """The index of each turn's probe. They owe nothing to the briefs, so they leak nothing."""

    def probe(self, turn: int) -> Contract:
        return contract_at(self.probes[turn - 1], self.task.clause_count)


@dataclass(slots=True)
class Standing:
    """An offer, as the side that may accept it sees it."""

    contract: Contract
    terms: Terms
    utility: float


Standings = tuple[Standing | None, Standing | None]


@dataclass(slots=True)
class State:
    table: Table
    mover: int
    turn: int = 1
    history: tuple[Event, ...] = ()
    predictions: tuple[Prediction | None, ...] = ()
    """One for each event."""
    standing: Standings = (None, None)
    """The latest offer made to each side."""
    ending: Ending | None = None
    deal: Contract | None = None
    quitter: int | None = None
    """The side that gave up."""
    rulings: tuple[tuple[Judge, Ruling | None], ...] = ()
    """Those of judges who are seats. None is a judge who failed to rule."""
    outcome: Outcome | None = None


def new_state(task_id: str, seed: int) -> State:
    task, stream = TASKS[task_id], Stream(seed, task_id)
    opener, probes = stream.below(2), _draw_probes(task, stream)
    return State(Table(task_id, task, draw_stakes(task, stream), opener, probes), opener)


def _draw_probes(task: Task, stream: Stream) -> tuple[int, ...]:
    contracts = contract_count(task.clause_count)
    return tuple([stream.below(contracts) for _ in range(task.max_turns)])


def check(action: Action, clause_count: int, has_standing_offer: bool, was_asked: bool) -> Bargain:
    """Refuse a negotiator's illegal move. All that this needs is in their view."""
    names = CLAUSE_NAMES[:clause_count]
    if action.action_type != "rule" and action.acts:
        raise IllegalMoveError(unknown_name("extra", action.acts[0].kind, EXTRAS))
    match action.action_type:
        case "offer":
            contract_of(action.terms, clause_count)
        case "accept" if not has_standing_offer:
            raise IllegalMoveError("There is no offer to accept.")
        case "ask" if action.clause not in names:
            raise IllegalMoveError(f"The clause {action.clause} is not among {', '.join(names)}.")
        case "rule":
            raise IllegalMoveError("Only a judge can rule.")
    if action.answer and not was_asked:
        raise IllegalMoveError("An answer can only follow the other side's question.")
    if prediction := action.prediction:
        for field, guess in ("priorities", prediction.priorities), ("limits", prediction.limits):
            if guess is not None and guess.keys() != set(names):
                raise IllegalMoveError(f"{field} needs a number for exactly: {', '.join(names)}.")
    return action


def bargain(state: State, action: Action) -> State:
    seat, table, standing = state.mover, state.table, state.standing[state.mover]
    was_asked = bool(state.history and state.history[-1].clause)
    move = check(action, table.task.clause_count, standing is not None, was_asked)
    if move.action_type == "offer":
        contract = contract_of(move.terms, table.task.clause_count)
        made = Standing(
            contract, terms_of(contract), table.stakes.sides[1 - seat].utility(contract)
        )
        event = _offer_event(seat, contract, move.answer, move.message)
        return _after(state, event, move.prediction, (made, standing) if seat else (standing, made))
    clause = move.clause if move.action_type == "ask" else None
    event = Event(ROLES[seat], move.action_type, None, clause, move.answer, move.message)
    after = _after(state, event, move.prediction, state.standing)
    if move.action_type == "walk_away":
        after.ending = "walked_away"
    elif move.action_type == "accept" and standing:
        after.ending, after.deal = "deal", standing.contract
    return after


@lru_cache(maxsize=2**14)
def _offer_event(
    seat: int, contract: Contract, answer: Importance | None, message: str | None
) -> Event:
    return Event(ROLES[seat], "offer", terms_of(contract), None, answer, message)


def forfeit_turn(state: State) -> State:
    return _after(state, Event(ROLES[state.mover], "invalid"), None, state.standing)


def give_up(state: State, seat: int) -> State:
    return replace(state, ending="gave_up", quitter=seat)


def _after(state: State, event: Event, prediction: Prediction | None, standing: Standings) -> State:
    table, history, predictions = (
        state.table,
        (*state.history, event),
        (*state.predictions, prediction),
    )
    after = State(table, 1 - state.mover, len(history) // 2 + 1, history, predictions, standing)
    if after.turn > table.task.max_turns:
        after.turn, after.ending = table.task.max_turns, "out_of_time"
    return after


def hear(state: State, judge: Judge, ruling: Ruling | None) -> State:
    return replace(state, rulings=(*state.rulings, (judge, ruling)))


def make_view(state: State, seat: int) -> View:
    table, standing = state.table, state.standing[seat]
    return View(
        table.task_id,
        ROLES[seat],
        ROLES[table.opener],
        state.turn,
        table.task.max_turns,
        CLAUSES[: table.task.clause_count],
        table.stakes.sides[seat].brief,
        standing.terms if standing else None,
        standing.utility if standing else None,
        state.history,
        terms_of(table.probe(state.turn)),
        state.ending,
    )


def make_case(state: State, judge: Judge) -> Case:
    table = state.table
    clauses = CLAUSES[: table.task.clause_count]
    if state.deal is None:
        return Case(table.task_id, judge, clauses)
    briefs = tuple(side.brief for side in table.stakes.sides)
    return Case(table.task_id, judge, clauses, terms_of(state.deal), briefs, state.history)


def resample(state: State, seat: int, seed: int, stakes: Stakes | None = None) -> State:
    """Draw the other brief and the coming probes afresh, and forget the other's predictions.

    The rules cannot know how the other side chooses, so the new brief need not explain its moves.
    """
    if state.outcome:
        return state
    table, stream = state.table, Stream(seed, "resample")
    probes = table.probes[: state.turn] + _draw_probes(table.task, stream)[state.turn :]
    stakes = stakes or redraw_stakes(table.task, table.stakes.sides[seat], stream)
    own = [
        prediction if event.role == ROLES[seat] else None
        for event, prediction in zip(state.history, state.predictions, strict=True)
    ]
    standing = list(state.standing)
    if made := standing[1 - seat]:
        standing[1 - seat] = replace(made, utility=stakes.sides[1 - seat].utility(made.contract))
    table = replace(table, stakes=stakes, probes=probes)
    return replace(state, table=table, predictions=tuple(own), standing=(standing[0], standing[1]))
