"""A lawyer's view in few tokens. Offers are values in the clauses' order, and there is no probe."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import dist

from longgame.core.text import in_quotes
from longgame.games.negotiation.actions import Action, Offer, Ruling
from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.clauses import ClauseName, Terms, contract_of, spell_value
from longgame.games.negotiation.lists import SHORT_NAMES
from longgame.games.negotiation.spelling import spell, spell_terms
from longgame.games.negotiation.view import Event, View

_MOVES = "Moves: offer VALUES, accept, ask CLAUSE, walk"
CLOSE = 0.1
LEAST_CONTRAST = 0.05


def condense(view: View, previous: View | None) -> str:
    told = len(previous.history) if previous else 0
    events = [e for e in view.history[told:] if not previous or e.role != view.role]
    lines = [*([] if previous else _brief(view)), *(_event(view, event) for event in events)]
    state = [view.ending or ("last word" if view.is_last_word else f"{_turns_left(view)} left")]
    if view.standing_offer and any(event.terms and event.role != view.role for event in events):
        state[:0] = _worths(view, view.standing_offer)
    return "\n".join([*lines, ", ".join(state)])


def abbreviate(action: Action) -> str:
    """Priorities take one of a few forms, since a small model cannot make others sum to 1.

    The probe is left out. A model that is never shown it would lose more there than the rest earns.
    """
    if isinstance(action, Ruling):
        return spell(action)
    if prediction := action.prediction:
        weights = prediction.priorities
        if weights and not _is_plain(weights):
            weights = _coarse(weights)
        prediction = replace(prediction, priorities=weights, probe_accept=None)
    text = spell(replace(action, prediction=prediction))
    if isinstance(action, Offer):
        named = spell_terms(action.terms)
        is_in_order = named.split()[::2] == [*SHORT_NAMES.values()][: len(named.split()) // 2]
        return text.replace(named, " ".join(named.split()[1::2]), 1) if is_in_order else text
    return text


def _is_plain(weights: Mapping[ClauseName, float]) -> bool:
    """Whether a guess has just two sizes of weight, which differ enough to say something."""
    sizes = set(weights.values())
    return len(sizes) == 2 and max(sizes) - min(sizes) > LEAST_CONTRAST


def _coarse(weights: Mapping[ClauseName, float]) -> dict[ClauseName, float] | None:
    """The nearest guess that favours one clause and gives the rest a fifth or a tenth each."""
    top, count = max(weights, key=weights.__getitem__), len(weights)
    guesses = [
        dict.fromkeys(weights, tenths / 10) | {top: (10 - tenths * (count - 1)) / 10}
        for tenths in (2, 1)
        if tenths * count < 10
    ]
    even = dict.fromkeys(weights, 1 / count)
    nearest = min([even, *guesses], key=lambda guess: dist(guess.values(), weights.values()))
    return None if nearest is even else nearest


def _turns_left(view: View) -> int:
    return view.max_turns - view.turn + 1


def _brief(view: View) -> Iterator[str]:
    brief = view.brief
    yield f"You are the {view.role}. {_MOVES}"
    for clause, weight in zip(view.clauses, brief.weights, strict=True):
        ends = clause.values[0], clause.values[-1]
        worst, best = ends if view.role == "vendor" else reversed(ends)
        # Small models compare numbers badly.
        rank = {min(brief.weights): " least", max(brief.weights): " most"}.get(weight, "")
        line = f"{clause.short_name} {_share(weight)}{rank}: "
        line += f"best {spell_value(clause, best)}, "
        if clause.name == brief.dealbreaker_clause:
            yield line + f"limit {spell_value(clause, brief.dealbreaker_limit)}"
        else:
            yield line + f"worst {spell_value(clause, worst)}"
    yield f"reservation {_share(brief.reservation_utility)}"


def _event(view: View, event: Event) -> str:
    words = ["you" if event.role == view.role else "they", event.action_type]
    if terms := event.terms:
        words += [spell_value(clause, getattr(terms, clause.name)) for clause in view.clauses]
    if event.clause:
        words.append(SHORT_NAMES[event.clause])
    if event.answer:
        words.append(f"answer {event.answer}")
    if event.message:
        words.append(f"say {in_quotes(event.message)}")
    return " ".join(words)


def _worths(view: View, terms: Terms) -> list[str]:
    """Of their offer, and of the side's own last, by which it paces its concessions."""
    side, count = Side.of(view.brief), len(view.clauses)
    theirs = contract_of(terms, count)
    own = [e.terms for e in view.history if e.terms and e.role == view.role][-1:]
    asked = [side.utility(contract_of(each, count)) for each in own]
    if not side.can_sign(theirs):
        standing = "low" if side.keeps_dealbreaker(theirs) else "barred"
    else:
        standing = "close" if asked and asked[0] - side.utility(theirs) < CLOSE else "ok"
    return [f"{_share(side.utility(theirs))} {standing}", *(f"yours {_share(a)}" for a in asked)]


def _share(value: float) -> str:
    return f"{value:.2f}".removeprefix("0")
