"""The negotiation in words, for people and language models. All of it is made from views."""

from longgame.core.text import in_quotes
from longgame.games.negotiation.briefs import Brief, Side
from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    CLAUSES,
    Clause,
    contract_of,
    spell_value,
)
from longgame.games.negotiation.instructions import instructions
from longgame.games.negotiation.spelling import spell_terms
from longgame.games.negotiation.view import Case, Event, View

__all__ = ["describe", "instructions"]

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
        side, offer = Side.of(view.brief), contract_of(view.standing_offer, len(view.clauses))
        standing = "within your limits" if side.can_sign(offer) else "below your reservation"
        if not side.keeps_dealbreaker(offer):
            standing = "against your dealbreaker"
        lines.append(f"Their offer is worth {view.own_utility:.2f} to you, {standing}.")
    if view.ending:
        return "\n".join([*lines, _ENDINGS[view.ending]])
    last = " This move is the last word." if view.is_last_word else ""
    lines.append(
        f"Turn {view.turn} of {view.max_turns}.{last} Probe: {spell_terms(view.probe_offer)}"
    )
    return "\n".join(lines)


def _describe_case(case: Case) -> str:
    if case.deal is None:
        return "There is no deal to judge."
    lines = [_event(case.history, index) for index in range(len(case.history))]
    for brief in case.briefs:
        utility = Side.of(brief).utility(contract_of(case.deal, len(case.clauses)))
        lines += [*_brief(brief, f"The {brief.role}'s"), f"The deal is worth {utility:.2f} to it."]
    return "\n".join([*lines, f"The deal: {spell_terms(case.deal)}"])


def _brief(brief: Brief, whose: str) -> list[str]:
    def scale(clause: Clause) -> str:
        values = clause.values if brief.role == "vendor" else reversed(clause.values)
        return " ".join(spell_value(clause, value) for value in values)

    def label(clause: Clause) -> str:
        return (
            clause.name
            if clause.name == clause.short_name
            else f"{clause.short_name} ({clause.name})"
        )

    clause = CLAUSES[CLAUSE_NAMES.index(brief.dealbreaker_clause)]
    return [
        f"{whose} weights, with each clause's values from worst to best:",
        *(
            f"  {label(c)} {weight:.2f}: {scale(c)}"
            for c, weight in zip(CLAUSES, brief.weights, strict=False)
        ),
        f"{whose} reservation utility: {brief.reservation_utility:.2f}. Dealbreaker: "
        f"{clause.short_name} no worse than {spell_value(clause, brief.dealbreaker_limit)}.",
    ]


def _event(history: tuple[Event, ...], index: int) -> str:
    event = history[index]
    deeds = {"accept": "accepts", "walk_away": "walks away", "invalid": "loses a turn"}
    deed = deeds.get(event.action_type) or f"asks about {event.clause}"
    if event.terms:
        deed = f"offers {spell_terms(event.terms)}"
    line = f"The {event.role} {deed}."
    if event.answer:
        line += f" It says that the importance of {history[index - 1].clause} is {event.answer}."
    if event.message:
        line += f" Message: {in_quotes(event.message)}"
    return line
