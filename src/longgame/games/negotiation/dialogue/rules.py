"""The rulebook of these tasks: each move makes a new state, and never changes an old one."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from typing import Any

from longgame.core import IllegalMoveError, Outcome, Step, Stream
from longgame.core.seeds import HELD_OUT_RANGE, derive_seed
from longgame.games.negotiation.actions import Action, Bargain
from longgame.games.negotiation.clauses import CLAUSES, ROLES, Contract, contract_of, terms_of
from longgame.games.negotiation.dialogue import prose
from longgame.games.negotiation.dialogue.counterpart import draw_temper, renewed
from longgame.games.negotiation.dialogue.mandates import (
    COUNT,
    Mandate,
    best_gains,
    draw_mandates,
    drifted,
)
from longgame.games.negotiation.dialogue.posterior import Hindsight
from longgame.games.negotiation.dialogue.view import (
    TASKS,
    DialogueView,
    Passage,
    Remark,
    Renewal,
    Temper,
)
from longgame.games.negotiation.view import Ending

SEATS = range(len(ROLES))


@dataclass(frozen=True, slots=True)
class Party:
    """One side's part of the state."""

    mandates: tuple[Mandate, ...]
    """One for each renewal so far."""
    temper: Temper
    memo: Passage
    past: tuple[Renewal, ...] = ()


@dataclass(frozen=True, slots=True)
class Account:
    """What changes only between renewals."""

    task_id: str
    parties: tuple[Party, ...]
    opener: int
    future: int
    """The seed of the renewals to come."""
    voice: prose.Voice
    outcome: Outcome | None = None

    @property
    def renewal(self) -> int:
        return len(self.parties[0].mandates)


@dataclass(frozen=True, slots=True, eq=False)
class Dialogue:
    account: Account
    uses: tuple[Counter[str], ...] = (Counter(), Counter())
    """Each side's speech acts in the whole episode, by kind."""
    histories: tuple[tuple[Remark, ...], ...] = ((), ())
    """This renewal's moves, as each side saw them."""
    standing: tuple[Contract | None, ...] = (None, None)
    """The latest offer made to each side."""

    @property
    def mover(self) -> int:
        return (self.account.opener + len(self.histories[0])) % 2

    @property
    def outcome(self) -> Outcome | None:
        return self.account.outcome


def new_state(task_id: str, seed: int) -> Dialogue:
    stream = Stream(seed, task_id)
    voice = prose.Voice(derive_seed(seed, "prose"), seed in HELD_OUT_RANGE)
    parties = tuple(
        Party((own,), draw_temper(stream, TASKS[task_id].max_turns), _memo(voice, (own,)))
        for own in draw_mandates(stream)
    )
    return Dialogue(Account(task_id, parties, stream.below(2), derive_seed(seed, "future"), voice))


def _memo(voice: prose.Voice, mandates: tuple[Mandate, ...]) -> Passage:
    return Passage(partial(prose.memo, voice, mandates))


def make_view(state: Dialogue, seat: int) -> DialogueView:
    account, standing, history = state.account, state.standing[seat], state.histories[seat]
    task, party = TASKS[account.task_id], account.parties[seat]
    return DialogueView(
        account.task_id,
        ROLES[seat],
        ROLES[account.opener],
        account.renewal,
        task.renewals,
        min(task.max_turns, len(history) // 2 + 1),
        task.max_turns,
        CLAUSES,
        party.mandates[-1],
        party.memo,
        terms_of(standing) if standing else None,
        party.mandates[-1].gain(standing) if standing else None,
        history,
        party.past,
        party.past[-1].ending if account.outcome else None,
        party.temper,
    )


def check(action: Action, own: Mandate, standing: Contract | None) -> Bargain:
    """Refuse an illegal move. All that this needs is in the mover's view."""
    if action.action_type == "rule" or action.action_type == "ask":
        raise IllegalMoveError(
            "The moves here are offer, accept and walk. To ask, propose a trade."
        )
    if action.answer or action.prediction:
        raise IllegalMoveError("This task has no answers or predictions. Use its speech acts.")
    if action.action_type == "walk_away":
        return action
    contract = contract_of(action.terms, COUNT) if action.action_type == "offer" else standing
    if contract is None:
        raise IllegalMoveError("There is no offer to accept.")
    if own.gain(contract) < 0:
        raise IllegalMoveError(f"You may not sign that: it is {prose.worth(own, contract)}.")
    return action


def bargain(state: Dialogue, action: Action | None) -> Step[Any]:
    """Play a move or, for None, lose the turn."""
    seat, account, standing = state.mover, state.account, [*state.standing]
    count, uses = len(state.histories[0]) + 1, [*state.uses]
    own = seen = Remark(ROLES[seat], "invalid")
    if action:
        move, terms = check(action, account.parties[seat].mandates[-1], standing[seat]), None
        assert move.action_type != "ask"
        if move.action_type == "offer":
            standing[1 - seat] = contract = contract_of(move.terms, COUNT)
            terms = terms_of(contract)
        write = partial(prose.speech, account.voice, uses[seat], ROLES[seat], move.acts)
        if move.acts:
            uses[seat] = uses[seat] + Counter[str](act.kind for act in move.acts)
        words = Passage(write, move.acts) if move.acts else None
        own = Remark(ROLES[seat], move.action_type, terms, words, move.acts, move.message)
        seen = Remark(ROLES[seat], move.action_type, terms, words, (), move.message)
    histories = tuple([(*state.histories[s], own if s == seat else seen) for s in SEATS])
    after = Dialogue(account, tuple(uses), histories, tuple(standing))
    if own.action_type == "accept":
        return close(after, "deal", standing[seat])
    if own.action_type == "walk_away":
        return close(after, "walked_away")
    is_late = count == 2 * TASKS[account.task_id].max_turns
    return close(after, "out_of_time") if is_late else Step(after, {})


def close(state: Dialogue, ending: Ending, deal: Contract | None = None) -> Step[Any]:
    """End a renewal, and start the next or settle the episode."""
    account, parties = state.account, []
    task, terms = TASKS[account.task_id], terms_of(deal) if deal else None
    for role, party, history in zip(ROLES, account.parties, state.histories, strict=True):
        gain = party.mandates[-1].gain(deal) if deal else 0
        minutes = Passage(partial(prose.minutes, role, history), history)
        renewal = Renewal(ROLES[account.opener], ending, terms, gain, minutes)
        parties.append(replace(party, past=(*party.past, renewal)))
    advances = [_advances(party, task.renewals) for party in parties]
    rewards: dict[str, dict[str, float]] = {ROLES[s]: {"advance": advances[s][-1]} for s in SEATS}
    if ending == "gave_up" or account.renewal == task.renewals:
        outcome = _outcome(parties, ending, task.renewals)
        for role, paid in zip(ROLES, advances, strict=True):
            rewards[role]["balance"] = max(0.0, outcome.objectives[role] - sum(paid))
        settled = replace(account, parties=tuple(parties), outcome=outcome)
        return Step(replace(state, account=settled), rewards)
    stream = Stream(account.future, str(account.renewal))
    for seat, party in enumerate(parties):
        mandates = (*party.mandates, drifted(party.mandates[-1], stream))
        temper = renewed(party.temper, stream, task.max_turns)
        parties[seat] = Party(mandates, temper, _memo(account.voice, mandates), party.past)
    account = replace(account, parties=tuple(parties), opener=1 - account.opener)
    return Step(Dialogue(account, state.uses), rewards)


def _advances(party: Party, renewals: int) -> list[float]:
    """The least that each share can be, which owes nothing to the other side's secrets."""
    pairs = zip(party.past, party.mandates, strict=True)
    return [done.gain / (100 - own.reservation) / renewals for done, own in pairs]


def _outcome(parties: list[Party], ending: Ending, renewals: int) -> Outcome:
    reports, totals = [], dict.fromkeys(map(str, ROLES), 0.0)
    for number, done in enumerate(parties[0].past):
        mandates = tuple(party.mandates[number] for party in parties)
        bests = best_gains(mandates) if done.deal else [1, 1]
        shares = {ROLES[s]: parties[s].past[number].gain / max(1, bests[s]) for s in SEATS}
        for role, share in shares.items():
            totals[role] += share / renewals
        briefs = {each.role: _plain(each) for each in mandates}
        deal = done.deal and asdict(done.deal)
        reports.append({"ending": done.ending, "deal": deal, "shares": shares, "mandates": briefs})
    deals = sum(done.deal is not None for done in parties[0].past) / renewals
    tempers = {role: asdict(party.temper) for role, party in zip(ROLES, parties, strict=True)}
    return Outcome(
        ending,
        totals,
        details={"renewals": reports, "tempers": tempers},
        metrics={role: {"deals": deals} for role in ROLES},
    )


def _plain(own: Mandate) -> dict[str, object]:
    points = {clause.name: [*scale] for clause, scale in zip(CLAUSES, own.points, strict=True)}
    return {"points": points, "pair": [*own.pair], "reservation": own.reservation}


@lru_cache(maxsize=4)
def _hindsight(state: Dialogue, seat: int) -> Hindsight:
    return Hindsight(make_view(state, seat))


def resample(state: Dialogue, seat: int, seed: int) -> Dialogue:
    """Draw the other's mandates and temper given all that it has done, and the future afresh."""
    if state.outcome:
        return state
    account, parties = state.account, [*state.account.parties]
    mandates, temper = _hindsight(state, seat).sample(Stream(seed, "resample"))
    past = tuple(
        replace(done, gain=own.gain(contract_of(done.deal, COUNT))) if done.deal else done
        for done, own in zip(parties[1 - seat].past, mandates, strict=False)
    )
    voice = replace(account.voice, seed=derive_seed(seed, "prose"))
    parties[1 - seat] = Party(tuple(mandates), temper, _memo(voice, tuple(mandates)), past)
    future = derive_seed(seed, "future")
    return replace(
        state, account=replace(account, parties=tuple(parties), future=future, voice=voice)
    )
