"""The negotiation in words, for people and language models. All of it is made from views."""

from functools import cache

from longgame.core.text import in_quotes
from longgame.games.negotiation.briefs import Brief, Side
from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    CLAUSES,
    Clause,
    Role,
    contract_of,
    spell_value,
)
from longgame.games.negotiation.instructions import instructions
from longgame.games.negotiation.spelling import spell_terms
from longgame.games.negotiation.view import Case, Event, View

__all__ = ["describe", "instructions"]

_DEEDS = {"accept": "accepts", "walk_away": "walks away", "invalid": "loses a turn"}
_ENDINGS = {
    "deal": "The deal is signed.",
    "walked_away": "The talks are over, with no deal.",
    "gave_up": "The talks are over, with no deal.",
    "out_of_time": "Time has run out, with no deal.",
}


def describe(view: View | Case, previous: View | Case | None) -> str:
    if isinstance(view, Case):
        return "" if view == previous else _describe_case(view)
    lines = [] if previous else [f"You are the {view.role}.", *_brief(view.brief, "Your")]
    told = len(previous.history) if previous else 0
    # A side needs no report of the move that it has just made.
    lines += [
        _event(view.history, index)
        for index in range(told, len(view.history))
        if not previous or view.history[index].role != view.role
    ]
    is_new_offer = any(event.terms and event.role != view.role for event in view.history[told:])
    if view.standing_offer and is_new_offer:
        lines.append(f"Their offer is worth {view.own_utility:.2f} to you, {_standing(view)}.")
    if view.ending:
        return "\n".join([*lines, _ENDINGS[view.ending]])
    last = " This move is the last word." if view.is_last_word else ""
    lines.append(
        f"Turn {view.turn} of {view.max_turns}.{last} Probe: {spell_terms(view.probe_offer)}"
    )
    return "\n".join(lines)


def _standing(view: View) -> str:
    brief = view.brief
    values = CLAUSES[CLAUSE_NAMES.index(brief.dealbreaker_clause)].values
    offered = getattr(view.standing_offer, brief.dealbreaker_clause)
    towards_vendor = values.index(offered) - values.index(brief.dealbreaker_limit)
    if towards_vendor < 0 if brief.role == "vendor" else towards_vendor > 0:
        return "against your dealbreaker"
    # Each is one division of whole points, so they compare as those do.
    assert view.own_utility is not None
    is_enough = view.own_utility >= brief.reservation_utility
    return "within your limits" if is_enough else "below your reservation"


def _describe_case(case: Case) -> str:
    if case.deal is None:
        return "There is no deal to judge."
    lines = [_event(case.history, index) for index in range(len(case.history))]
    for brief in case.briefs:
        utility = Side.of(brief).utility(contract_of(case.deal, len(case.clauses)))
        lines += [*_brief(brief, f"The {brief.role}'s"), f"The deal is worth {utility:.2f} to it."]
    return "\n".join([*lines, f"The deal: {spell_terms(case.deal)}"])


def _brief(brief: Brief, whose: str) -> list[str]:
    clause = CLAUSES[CLAUSE_NAMES.index(brief.dealbreaker_clause)]
    return [
        f"{whose} weights, with each clause's values from worst to best:",
        *(
            f"  {_label(c)} {weight:.2f}: {_scale(c, brief.role)}"
            for c, weight in zip(CLAUSES, brief.weights, strict=False)
        ),
        f"{whose} reservation utility: {brief.reservation_utility:.2f}. Dealbreaker: "
        f"{clause.short_name} no worse than {spell_value(clause, brief.dealbreaker_limit)}.",
    ]


def _label(clause: Clause) -> str:
    is_short = clause.name == clause.short_name
    return clause.name if is_short else f"{clause.short_name} ({clause.name})"


@cache
def _scale(clause: Clause, role: Role) -> str:
    values = clause.values if role == "vendor" else reversed(clause.values)
    return " ".join(spell_value(clause, value) for value in values)


def _event(history: tuple[Event, ...], index: int) -> str:
    event = history[index]
    if event.terms:
        deed = f"offers {spell_terms(event.terms)}"
    else:
        deed = _DEEDS.get(event.action_type) or f"asks about {event.clause}"
    line = f"The {event.role} {deed}."
    if event.answer:
        line += f" It says that the importance of {history[index - 1].clause} is {event.answer}."
    if event.message:
        line += f" Message: {in_quotes(event.message)}"
    return line
