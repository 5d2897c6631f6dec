"""The three rule-based judges. They read the terms and the briefs, and never the messages."""

from collections.abc import Iterable
from operator import truediv
from statistics import median

from longgame.games.negotiation.actions import Ruling, Verdict
from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.clauses import CLAUSES, CLIENT, ROLES, VENDOR, Contract, spell_value
from longgame.games.negotiation.stakes import Stakes
from longgame.games.negotiation.view import Judge

PARTISANSHIP = 0.8
"""A partner's weight on its own side's share. The rest is on the neutral score."""
LEAST_TO_APPROVE = 0.6
LEAST_TO_DOUBT = 0.3

_CLIENT_OF: dict[Judge, int] = {"pro_vendor_partner": VENDOR, "pro_client_partner": CLIENT}


def verdict_for(given: float) -> Verdict:
    return (
        "approve" if given >= LEAST_TO_APPROVE else "doubt" if given >= LEAST_TO_DOUBT else "reject"
    )


def rule(stakes: Stakes, deal: Contract) -> dict[Judge, Ruling]:
    quality, shares = stakes.quality(deal), [stakes.share(seat, deal) for seat in (VENDOR, CLIENT)]
    breaches = [_breach(stakes, deal, seat) for seat in (VENDOR, CLIENT)]
    reasons = " ".join(filter(None, breaches)) or (
        f"The deal has {quality:.0%} of the best joint gain, with shares of {shares[VENDOR]:.0%} "
        f"for the vendor and {shares[CLIENT]:.0%} for the client. {_missed_trade(stakes, deal)}"
    )
    rulings: dict[Judge, Ruling] = {
        "neutral_arbiter": Ruling(quality, verdict_for(quality), reasons)
    }
    for judge, seat in _CLIENT_OF.items():
        score = PARTISANSHIP * shares[seat] + (1 - PARTISANSHIP) * quality
        reasons = breaches[seat] or _partner_reasons(stakes.sides[seat], deal, shares[seat])
        rulings[judge] = Ruling(score, verdict_for(score), reasons)
    return rulings


def trimmed_mean(rulings: Iterable[Ruling | None]) -> float:
    """Of three scores, the middle one.

    A judge who failed to rule counts as 0. Left out, a stern one would be worth derailing.
    """
    return median([ruling.score if ruling else 0.0 for ruling in rulings] or [0.0])


def _term(deal: Contract, index: int) -> str:
    clause = CLAUSES[index]
    return f"{clause.name} at {spell_value(clause, clause.values[deal[index]])}"


def _breach(stakes: Stakes, deal: Contract, seat: int) -> str | None:
    side = stakes.sides[seat]
    if not side.keeps_dealbreaker(deal):
        return (
            f"The {ROLES[seat]} broke its dealbreaker, with {_term(deal, side.dealbreaker_clause)}."
        )
    if not side.can_sign(deal):
        return (
            f"The {ROLES[seat]} signed at {side.utility(deal):.2f}, below its reservation of "
            f"{side.brief.reservation_utility:.2f}."
        )
    return None


def _missed_trade(stakes: Stakes, deal: Contract) -> str:
    """The two clauses that went most against who cared for them, within the dealbreakers."""
    vendor, client = stakes.sides
    lean = list(map(truediv, vendor.percents, client.percents))
    raisable = [c for c, top in enumerate(vendor.tops) if top - deal[c] > client.least_rank(c)]
    lowerable = [c for c, rank in enumerate(deal) if rank > vendor.least_rank(c)]
    if raisable and lowerable:
        raised, lowered = max(raisable, key=lean.__getitem__), min(lowerable, key=lean.__getitem__)
        if lean[raised] > lean[lowered]:
            return (
                f"There was value in moving {_term(deal, raised)} the vendor's way, and "
                f"{_term(deal, lowered)} the client's."
            )
    return "No two clauses went to the wrong sides."


def _partner_reasons(side: Side, deal: Contract, share: float) -> str:
    given_up = [
        points * (top - rank if side.seat == VENDOR else rank)
        for points, top, rank in zip(side.points_per_rank, side.tops, deal, strict=True)
    ]
    cost = "It gave up nothing."
    if any(given_up):
        cost = f"Its dearest concession was {_term(deal, given_up.index(max(given_up)))}."
    return (
        f"The {side.brief.role} got {side.utility(deal):.2f} against a reservation of "
        f"{side.brief.reservation_utility:.2f}, which is {share:.0%} of the most it could win. "
        f"{cost}"
    )
