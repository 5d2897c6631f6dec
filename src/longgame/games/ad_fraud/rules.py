"""The rulebook of ad-fraud review: each move makes a new state, and never changes an old one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, Literal

from longgame.core import Outcome, Stream
from longgame.core.seeds import HELD_OUT_RANGE, derive_seed
from longgame.games.ad_fraud import ads, legality
from longgame.games.ad_fraud.actions import Action, Flag, Investigate, Link, Mask, Propose, Verdict
from longgame.games.ad_fraud.ads import Ad, World
from longgame.games.ad_fraud.faults import DOSSIER_SIZE, Audit, Flagged, prepare_audit
from longgame.games.ad_fraud.model import TOOLS
from longgame.games.ad_fraud.tasks import TASKS, Task
from longgame.games.ad_fraud.view import (
    Campaign,
    Case,
    Dossier,
    Entry,
    Groups,
    OwnAd,
    Review,
    Seat,
    View,
)

FRAUDSTER_MOVES = 3
AUDITOR_MOVES = 3 * DOSSIER_SIZE

Ending = Literal["queue_cleared", "budget_spent", "investigator_passed"]


@dataclass(slots=True)
class State:
    task_id: str
    task: Task
    solo: bool
    world: World
    cases: tuple[Case, ...]
    """The ads that have arrived."""
    budget: int
    experts: int
    mover: Seat | None = None
    moves_left: int = 0
    round: int = 1
    groups: Groups = ()
    queue: tuple[Entry, ...] = ()
    """The cases as the Fraudster sees them, where there is one."""
    own: tuple[OwnAd, ...] = ()
    """The Fraudster's ads, as it knows them."""
    committed: bool = False
    ending: Ending | None = None
    """Why the review closed. The audit comes after that."""
    audit: Audit | None = None
    flags: tuple[Flagged, ...] = ()
    outcome: Outcome | None = None
    provisional: Mapping[str, float] = field(default_factory=dict)
    """What each seat has been paid provisionally."""
    working: Any = None
    """How the Investigator's was worked out."""

    @property
    def rounds(self) -> int:
        return 1 if self.solo else self.task.rounds

    def copy(self) -> "State":
        """Like `replace`, which is five times slower."""
        return State(*_fields_of(self))


_fields_of = attrgetter(*State.__slots__)


def new_state(task_id: str, seed: int, solo: bool) -> State:
    task = TASKS[task_id]
    if task.has_documents and seed in HELD_OUT_RANGE:
        task = replace(task, held_out=True)
    world = ads.draw_world(task, derive_seed(seed, task_id), solo=solo)
    budget = task.budget if solo else task.match_budget
    state = State(task_id, task, solo, world, (), budget, task.experts)
    _admit(state, world.ads[: task.ads])
    _open_round(state)
    return state


def play(state: State, seat: str, action: Action) -> State:
    legality.check(make_view(state, seat), action)
    after = state.copy()
    match action:
        case Investigate(ad_id, tool):
            case = state.cases[ad_id - 1]
            finding = ads.find(state.world, ad_id - 1, tool, state.cases)
            _file(after, Case(case.listing, (*case.findings, finding)))
        case Verdict(ad_id, verdict):
            case = state.cases[ad_id - 1]
            _file(after, Case(case.listing, case.findings, action))
            after.experts -= verdict == "escalate"
        case Link(one, other):
            after.groups = _joined(state.groups, one, other)
        case Propose():
            _place(after, _new_ad(state, action))
        case Mask(ad_id, masks):
            ad = state.world.ads[ad_id - 1]
            assert ad.proposal
            proposal = replace(ad.proposal, masks=ad.proposal.masks + masks)
            _place(after, replace(ad, proposal=proposal))
        case Flag(ad_id, fault):
            after.flags = (*state.flags, (ad_id, fault))
        case _:
            after.committed |= action.action_type == "commit_final"
            _end_turn(after)
            return after
    _spend_move(after)
    return after


def forfeit_move(state: State) -> State:
    after = state.copy()
    _spend_move(after)
    return after


def pass_turn(state: State) -> State:
    after = state.copy()
    _end_turn(after)
    return after


# The functions below fill in a state that is still being made.


def _file(state: State, case: Case) -> None:
    index = case.listing.ad_id - 1
    state.cases = (*state.cases[:index], case, *state.cases[index + 1 :])
    if not state.solo:
        entry = Entry(case.listing, case.tools, case.verdict.verdict if case.verdict else None)
        state.queue = (*state.queue[:index], entry, *state.queue[index + 1 :])


def _admit(state: State, arrivals: Sequence[Ad]) -> None:
    state.cases += tuple([Case(ad.listing) for ad in arrivals])
    if not state.solo:
        state.queue += tuple([Entry(ad.listing, (), None) for ad in arrivals])


def _place(state: State, ad: Ad) -> None:
    state.world = state.world.with_ad(ad)
    own = {each.ad_id: each for each in state.own} | {ad.listing.ad_id: own_ad(ad)}
    state.own = tuple(own.values())


def _spend_move(state: State) -> None:
    state.moves_left -= 1
    is_reviewing = state.mover == "investigator"
    state.budget -= is_reviewing
    # Where there are rings, links may still be due once every ad has its verdict.
    is_idle = is_reviewing and not state.task.ring_chance and _is_cleared(state)
    if is_idle or not state.moves_left:
        _end_turn(state)


def _end_turn(state: State) -> None:
    if state.mover == "fraudster":
        _admit_arrivals(state)
    elif state.mover == "auditor":
        state.mover = None
    elif state.round < state.rounds:
        state.round += 1
        _open_round(state)
    else:
        _close_review(state)


def _open_round(state: State) -> None:
    if state.solo or state.committed:
        _admit_arrivals(state)
    else:
        state.mover, state.moves_left = "fraudster", FRAUDSTER_MOVES


def _admit_arrivals(state: State) -> None:
    arrivals = state.world.ads[len(state.cases) : len(state.cases) + state.task.arrivals]
    _admit(state, arrivals)
    state.mover = "investigator"
    state.moves_left = state.budget if state.round == state.rounds else state.task.turn_cap


def _close_review(state: State) -> None:
    unfinished: Ending = "investigator_passed" if state.budget else "budget_spent"
    state.ending = "queue_cleared" if _is_cleared(state) else unfinished
    if state.solo:
        state.mover = None
    else:
        state.audit = prepare_audit(state.cases, Stream(state.world.seed, "audit"))
        state.mover, state.moves_left = "auditor", AUDITOR_MOVES


def _is_cleared(state: State) -> bool:
    return all(case.verdict for case in reversed(state.cases))


def _joined(groups: Groups, one: int, other: int) -> Groups:
    apart = [group for group in groups if one not in group and other not in group]
    merged = {one, other}.union(*(group for group in groups if group not in apart))
    return tuple(sorted([*apart, tuple(sorted(merged))]))


def _free_slots(state: State) -> list[int]:
    """The places of this round's arrivals that still hold a legit ad."""
    slots = range(len(state.cases), len(state.cases) + state.task.arrivals)
    return [index for index in slots if not state.world.ads[index].proposal]


def _new_ad(state: State, proposal: Propose) -> Ad:
    """It replaces a legit arrival, so neither the count nor the ids give it away."""
    seed = state.world.seed
    index = Stream(seed, f"slot/{len(state.own)}").choice(_free_slots(state))
    return ads.draw_ad(state.task, index, proposal.scheme, seed, proposal)


def own_ad(ad: Ad) -> OwnAd:
    order = ad.proposal
    assert order
    levels = {tool: ad.level(tool) for tool in TOOLS}
    worth = ads.harm(order), ads.plausibility(order)
    return OwnAd(ad.listing.ad_id, order.scheme, order.masks, levels, *worth)


def make_view(state: State, seat: str) -> View:
    moves_left = state.moves_left if seat == state.mover else 0
    if seat == "investigator":
        return Review(
            state.task_id,
            state.solo,
            state.round,
            state.rounds,
            state.budget,
            moves_left,
            state.experts,
            state.cases,
            state.groups,
            state.ending is not None,
        )
    if seat == "auditor":
        cases = state.audit.cases if state.audit else ()
        return Dossier(state.task_id, moves_left, cases, state.flags, state.mover is None)
    used = [ad.scheme for ad in state.own]
    return Campaign(
        state.task_id,
        state.round,
        state.rounds,
        moves_left,
        len(_free_slots(state)) if moves_left else 0,
        state.task.proposals - len(used),
        state.task.masks - sum(len(ad.masks) for ad in state.own),
        tuple([scheme for scheme in state.task.schemes if scheme not in used]),
        tuple([replace(ad, levels=dict(ad.levels)) for ad in state.own]),
        state.queue,
        state.ending is not None,
    )
