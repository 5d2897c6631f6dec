"""Speech acts and briefs in the words of people at work."""

from collections.abc import Mapping
from dataclasses import dataclass

from longgame.core import Stream
from longgame.core.grammar import Grammar, Rota
from longgame.core.seeds import derive_seed
from longgame.core.text import in_quotes
from longgame.games.negotiation.clauses import (
    CLAUSE_NAMES,
    CLAUSES,
    ROLES,
    Contract,
    Role,
    Terms,
    Value,
)
from longgame.games.negotiation.dialogue import mandates as m
from longgame.games.negotiation.dialogue.phrases import PHRASES
from longgame.games.negotiation.dialogue.view import Remark
from longgame.games.negotiation.speech import Act
from longgame.games.negotiation.spelling import spell_act, spell_terms

ASIDE_CHANCE = 0.05
_GRAMMAR = Grammar(PHRASES)
_VALUES = (
    "${:,} a year",
    "payment in {} days",
    "a {}-month term",
    "a liability cap of {} months' fees",
    "{} hours to report a breach",
    "{}% uptime",
    "{} ownership of the IP",
)
_DEEDS = {"accept": "accept", "walk_away": "walk away", "invalid": "lose a turn"}


@dataclass(frozen=True, slots=True)
class Voice:
    seed: int
    is_held_out: bool

    def write(self, symbol: str, stream: Stream, **facts: object) -> str:
        return _GRAMMAR.write(symbol, stream, held_out=self.is_held_out, **facts)

    def terms(self, stream: Stream, seat: int, *clauses: int) -> dict[str, str]:
        """Names for clauses, and why the role in `seat` usually cares for the first."""
        names = [CLAUSES[clause].short_name for clause in clauses]
        symbols = dict(zip(("it", "other"), names, strict=False))
        if names:
            symbols["why"] = f"{ROLES[seat]}_{names[0]}"
        return {slot: self.write(symbol, stream) for slot, symbol in symbols.items()}


def _value(clause: int, value: Value | None) -> str:
    return _VALUES[clause].format(value)


def _wish(voice: Voice, stream: Stream, seat: int, clause: int) -> dict[str, str]:
    """What a side wants on its shared clause, and why."""
    name = CLAUSES[clause].short_name
    return {
        "wish": voice.write(f"{ROLES[1 - seat]}_wants_{name}", stream),
        "because": voice.write(f"{ROLES[seat]}_shares_{name}", stream),
    }


def speech(voice: Voice, uses: Mapping[str, int], role: Role, acts: tuple[Act, ...]) -> str:
    """`uses` counts the speaker's earlier acts by kind, so that it seldom repeats a phrasing."""
    seed, seat, sentences = derive_seed(voice.seed, role), ROLES.index(role), []
    stream = Stream(seed, str(sum(uses.values())))
    for place, act in enumerate(acts):
        use = uses.get(act.kind, 0) + sum(each.kind == act.kind for each in acts[:place])
        clauses = [CLAUSE_NAMES.index(name) for name in (act.clause, act.other) if name]
        facts = _wish(voice, stream, seat, act.index) if act.kind == "same" else {}
        value = _value(act.index, act.value) if act.kind == "limit" else act.value
        words = voice.terms(stream, seat, *clauses) | facts
        sentences.append(voice.write(act.kind, Rota(seed, act.kind, use), value=value, **words))
    if stream.random() < ASIDE_CHANCE:
        sentences.append(voice.write("aside", stream))
    return " ".join(sentences)


def memo(voice: Voice, mandates: tuple[m.Mandate, ...]) -> str:
    """The whole brief at first, and then the two clauses that have changed parts."""
    own = mandates[-1]
    stream, at = Stream(voice.seed, f"memo/{own.role}/{len(mandates)}"), own.parts.index

    def about(symbol: str, *clauses: int, **facts: object) -> str:
        return voice.write(symbol, stream, **voice.terms(stream, own.seat, *clauses), **facts)

    limited = at(m.LIMITED)
    on = {
        m.TOP: about("memo_top", at(m.TOP)),
        m.SECOND: about("memo_second", at(m.SECOND)),
        m.SHARED: about(
            "memo_shared", at(m.SHARED), **_wish(voice, stream, own.seat, at(m.SHARED))
        ),
        m.PAIRED: about("memo_pair", at(m.PAIRED), at(m.MATE)),
        m.LIMITED: about(
            "memo_limit", limited, value=_value(limited, m.limit_of(own.seat, limited))
        ),
        m.CHEAPEST: about("memo_cheapest", at(m.CHEAPEST)),
    }
    if len(mandates) == 1:
        return " ".join(on.values())
    moved = [new for new, old in zip(own.parts, mandates[-2].parts, strict=True) if new != old]
    parts = sorted({m.PAIRED if part == m.MATE else part for part in moved})
    return " ".join([about("memo_again", *map(at, moved)), *map(on.__getitem__, parts)])


def line(role: Role, remark: Remark, standing: Terms | None = None) -> str:
    deed = f"offer {spell_terms(remark.terms)}" if remark.terms else _DEEDS[remark.action_type]
    deed = "repeat their offer" if standing and remark.terms == standing else deed
    text = (
        "; ".join(
            [f"{'You' if remark.role == role else 'They'} {deed}", *map(spell_act, remark.acts)]
        )
        + "."
    )
    if remark.words and remark.role != role:
        text += f' They say: "{remark.words.text}"'
    return f"{text} Free text: {in_quotes(remark.message)}" if remark.message else text


def minutes(role: Role, remarks: tuple[Remark, ...]) -> str:
    return "\n".join(line(role, remark) for remark in remarks)


def worth(own: m.Mandate, contract: Contract) -> str:
    if any(scale[rank] is None for scale, rank in zip(own.points, contract, strict=True)):
        return "against your dealbreaker"
    gain = own.gain(contract)
    verdict = f"a gain of {gain}" if gain >= 0 else f"{-gain} short of your reservation"
    return f"worth {gain + own.reservation} points to you, {verdict}"
