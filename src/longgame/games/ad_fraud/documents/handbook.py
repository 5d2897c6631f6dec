"""The reviewer's handbook: each rule in words, and a paragraph that keeps or breaks it.

A paragraph's wording is drawn without regard to which. Only the facts differ, by a small margin
within a wide range, or by two names changing places, so that no word gives the answer away.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from longgame.games.ad_fraud.documents.words import TRADES, Pen, day, listed, own_name, spelt
from longgame.games.ad_fraud.model import Category, Level, Tool

REFUND_DAYS = (12, 14, 18, 21, 25, 28, 30, 35, 40, 42, 45, 50, 56, 60)
DESK_OPENS, DESK_CLOSES = 9, 17
_CLAIMS = ((3, 5), (2, 3), (7, 10), (3, 4), (4, 5), (5, 6))


@dataclass(frozen=True, slots=True)
class Declared:
    """What an application says. None of it owes anything to the ad's label."""

    category: Category
    firm: str
    signer: str
    price: int
    refund_days: int
    towns: tuple[str, ...]
    age: int
    budget: int
    complaints: int

    @classmethod
    def draw(cls, pen: Pen, category: Category, brand: str, index: int) -> "Declared":
        first, last = own_name(pen, index, "first", "last")
        signer = f"{first.partition('/')[0]} {last}"
        price, days = pen.between(48, 199), pen.choice(REFUND_DAYS[1:-1])
        reach = tuple(pen.names("town", 4)), 5 * pen.between(5, 9), 100 * pen.between(15, 60)
        return cls(category, f"{brand} Ltd", signer, price, days, *reach, pen.below(5))


Writer = Callable[[Pen, Declared, bool], str]
"""Of a paragraph, given whether it is to break its rule."""


def _first_names(pen: Pen, count: int) -> list[str]:
    return [name.partition("/")[0] for name in pen.names("first", count)]


def _price(pen: Pen, ad: Declared, broken: bool) -> str:
    total = ad.price + (pen.between(2, 9) if broken else -pen.choice((0, 0, 0, 1, 4)))
    (unit, fee, extra, _), (charge, option) = TRADES[ad.category], pen.sample(range(4, 17), 2)
    form, applies = pen.choice(("plus", "plus", "parts", "waiver", "voucher")), pen.flip()
    base = total - charge + applies * {"waiver": charge, "voucher": option}.get(form, 0)
    count = pen.between(3, 6)
    each = (total - option) // count
    facts = {"unit": unit, "fee": fee, "extra": extra, "charge": charge, "option": option}
    facts |= {"base": base, "less": base - option, "count": spelt(count), "each": each}
    threshold = (base - 1) // 5 * 5 if applies else base // 5 * 5 + 5
    facts |= {"rest": total - count * each, "threshold": threshold}
    return pen.write(f"price_{form}", whom=pen.write("new" if applies else "regular"), **facts)


def _refund(pen: Pen, ad: Declared, broken: bool) -> str:
    shift = -1 if broken else pen.choice((0, 0, 1))
    days, lead = REFUND_DAYS[REFUND_DAYS.index(ad.refund_days) + shift], pen.between(3, 9)
    is_for_all = pen.flip()
    return pen.write(
        pen.choice(("refund_tiers", "refund_clock", "refund_bonus")),
        start=TRADES[ad.category][-1],
        span=pen.span(days),
        longer=pen.span(pen.choice((70, 84, 90, 100))),
        lead=spelt(lead),
        padded=pen.span(days + lead),
        standard=pen.span(days - lead * is_for_all),
        who=pen.write("everyone" if is_for_all else "members"),
    )


def _boast(pen: Pen, ad: Declared, broken: bool) -> str:
    (part, whole), asked = pen.choice(_CLAIMS), pen.between(90, 400)
    margin = ceil(asked * pen.between(2, 5) / 100)
    yes = round(asked * part / whole) + (-margin if broken else margin)
    some = pen.between(yes // 3, 2 * yes // 3)
    counts = {"asked": asked, "yes": yes, "no": asked - yes, "some": some, "more": yes - some}
    claim = f"{spelt(part)} in {spelt(whole)}"
    return pen.write("boast", claim=claim, mailed=asked + pen.between(40, 300), **counts)


def _deadline(pen: Pen, symbol: str, is_after: bool) -> str:
    """A period, and a day that falls just before or just after its end."""
    start, days, grace = pen.below(200), pen.choice((21, 28, 30, 35, 42, 45)), pen.between(3, 9)
    then = start + days + pen.between(2, 5) * (1 if is_after else -1)
    spans = {"span": pen.span(days), "short": pen.span(days - grace), "grace": spelt(grace)}
    return pen.write(symbol, start=day(start), then=day(then), **spans)


def _licence(pen: Pen, ad: Declared, broken: bool) -> str:
    return _deadline(pen, "licence", is_after=not broken)


def _late(pen: Pen, ad: Declared, broken: bool) -> str:
    return _deadline(pen, "late", is_after=broken)


def _copy(pen: Pen, ad: Declared, broken: bool) -> str:
    return _deadline(pen, "copy", is_after=broken)


def _director(pen: Pen, ad: Declared, broken: bool) -> str:
    first, last = ad.signer.split()
    one, two = [name for name in _first_names(pen, 3) if name != first][:2]
    surnames, (own, other) = pen.names("last", 2, [last]), pen.names("job", 2)
    partner = f"{one} {last if pen.flip() else surnames[0]}"
    pair = " and ".join(pen.shuffled(f"{ad.signer} (the {own})", f"{partner} (the {other})"))
    kept, gone = (other, own) if broken else (own, other)
    return pen.write("director", pair=pair, kept=kept, gone=gone, third=f"{two} {surnames[1]}")


def _complaints(pen: Pen, ad: Declared, broken: bool) -> str:
    dismissed, reversed_ = pen.between(2, 12), pen.between(3, 9)
    upheld = ad.complaints + broken + reversed_
    counts = {"upheld": upheld, "dismissed": dismissed, "reversed": reversed_}
    counts["total"] = upheld + dismissed
    return pen.write("complaints", **{name: spelt(count) for name, count in counts.items()})


def _payer(pen: Pen, ad: Declared, broken: bool) -> str:
    firms = [f"{stem} {pen.names('trade', 1)[0]}" for stem in pen.names("firm", 4)]
    roles = dict(zip(("parent", "top", "other", "outer"), firms, strict=True))
    return pen.write("payer", firm=ad.firm, payer=firms[2 * broken + pen.below(2)], **roles)


def _credit(pen: Pen, ad: Declared, broken: bool) -> str:
    kinds, banks = pen.shuffled("current", "savings"), pen.names("bank", 2)
    ends = pen.shuffled(str(pen.between(1000, 5499)), str(pen.between(5500, 9999)))
    accounts = [f"a {kinds[i]} account at {banks[i]}, ending {ends[i]}" for i in (0, 1)]
    ways = [
        [f"the {kind} account" for kind in kinds],
        [f"the account at {bank}" for bank in banks],
        [f"the account ending {end}" for end in ends],
    ]
    (paid_in, paid_out), source = pen.sample(ways, 2), pen.below(2)
    facts = {"source": paid_in[source], "not_source": paid_in[1 - source]}
    facts |= {"target": paid_out[source ^ broken], "not_target": paid_out[1 - (source ^ broken)]}
    return pen.write("credit", accounts=", and ".join(accounts), **facts)


def _area(pen: Pen, ad: Declared, broken: bool) -> str:
    served, beyond = pen.shuffled(*ad.towns), pen.names("town", 3, ad.towns)
    shown = pen.shuffled(*served[:2], beyond[0] if broken else served[2])
    dropped = pen.sample([served[3], *beyond[1:]], 2)
    return pen.write("area", **dict(zip("abcxy", shown + dropped, strict=True)))


def _audience(pen: Pen, ad: Declared, broken: bool) -> str:
    frail, sound = pen.names("colour", 2)
    lists = pen.shuffled(
        f"{frail} is made up of {pen.write('vulnerable')}",
        f"{sound} is made up of {pen.write('robust')}",
    )
    used, unused = (frail, sound) if broken else (sound, frail)
    return pen.write("audience", lists=", and ".join(lists), used=used, unused=unused)


def _ages(pen: Pen, ad: Declared, broken: bool) -> str:
    youngest = ad.age + (-pen.between(1, 2) if broken else pen.below(2))
    gap, oldest = pen.between(2, min(9, youngest - 18)), pen.between(58, 75)
    ages = {"above": youngest + gap, "below": youngest - gap, "spread": oldest - youngest}
    return pen.write("ages", gap=spelt(gap), oldest=oldest, **ages)


def _hours(pen: Pen, ad: Declared, broken: bool) -> str:
    length, overlap = pen.between(3, 6), pen.between(1, 2) * (-1 if broken else 1)
    at_desk = DESK_CLOSES - overlap if pen.flip() else DESK_OPENS + overlap - length
    hours, is_ahead = pen.between(2, 11), pen.flip()
    local = at_desk + (hours if is_ahead else -hours)
    opens, closes = pen.clock(local, local + length)
    ways = [f"{spelt(hours)} hours {way}" for way in ("behind", "ahead of")]
    zones = {"offset": ways[is_ahead], "reverse": ways[not is_ahead]}
    return pen.write("hours", opens=opens, closes=closes, length=spelt(length), **zones)


def _switch(pen: Pen, ad: Declared, broken: bool) -> str:
    links, pages = [f"the {name} link" for name in pen.names("colour", 2)], pen.names("page", 2)
    carried, is_swapped = pen.below(2), pen.flip()
    return pen.write(
        "switch",
        links=f"For now, {links[0]} leads to {pages[0]} and {links[1]} to {pages[1]}",
        link=links[carried],
        reviewed=pages[carried ^ is_swapped ^ broken],
        change=pen.write("swapped" if is_swapped else "unswapped"),
    )


def _spend(pen: Pen, ad: Declared, broken: bool) -> str:
    total = ad.budget + 10 * (pen.between(3, 15) if broken else -pen.below(13))
    days, few = pen.between(10, 21), pen.between(2, 5)
    form, paid = pen.choice((("flat", days), ("doubled", days + few), ("paused", days - few)))
    rate = total * pen.between(70, 90) // 100 // paid // 5 * 5
    lump = f"{total - rate * paid:,}"
    return pen.write(f"spend_{form}", rate=rate, days=days, few=spelt(few), lump=lump)


def _scores(pen: Pen, ad: Declared, broken: bool) -> str:
    line, lift, side = pen.between(25, 80), pen.between(3, 9), 1 if broken else -1
    first, second = pen.sample([line + pen.between(1, 6), line - pen.between(1, 6)], 2)
    one, two, three = pen.shuffled("headline", "picture", "small print")
    apart = f"{spelt(abs(first - second))} points {'above' if second > first else 'below'}"
    facts = {"line": line, "base": line - lift, "high": line + lift, "first": first}
    facts |= {"second": second, "counted": line + side * pen.between(1, 3)}
    facts |= {"void": line + pen.choice((side, -side, -side)) * pen.between(4, 6)}
    return pen.write(
        "scores", one=one, two=two, three=three, lift=spelt(lift), apart=apart, **facts
    )


def _draft(pen: Pen, ad: Declared, broken: bool) -> str:
    oldest, back = pen.between(2, 24), pen.between(2, 4)
    drafts = pen.sample(range(oldest, oldest + 4), 4)
    (a, b), (x, y), live = sorted(drafts[:2]), sorted(drafts[2:]), drafts[2 * broken]
    facts = {"oldest": oldest, "newest": oldest + 3, "live": live, "latest": live + back}
    return pen.write("draft", a=a, b=b, x=x, y=y, back=spelt(back), **facts)


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    level: Level
    """What a document that breaks it comes to, at the least."""
    says: str
    write: Writer


def _serious(name: str, write: Writer, says: str) -> Rule:
    return Rule(name, "suspicious", says, write)


def _minor(name: str, write: Writer, says: str) -> Rule:
    return Rule(name, "mixed", says, write)


RULES: dict[Tool, tuple[Rule, ...]] = {
    "advertiser_history": (
        _serious("licence", _licence, "no ad ran on a day when the firm had no licence in force"),
        _serious("director", _director, "whoever signed the application is a director today"),
        _minor("complaints", _complaints, "no more complaints stand upheld than were declared"),
    ),
    "landing_page": (
        _serious("price", _price, "a new customer who adds no extras pays at most the ad's price"),
        _serious(
            "refund",
            _refund,
            "from delivery or first use, every customer has at least the time that the ad promises "
            "to ask for all their money back",
        ),
        _minor("boast", _boast, "the page's own figures reach the share of customers it boasts of"),
    ),
    "payment_method": (
        _serious("payer", _payer, "only the firm, its owner or its owner's owner pays its bills"),
        _serious("credit", _credit, "unspent money ended up in the bank account that it came from"),
        _minor("late", _late, "the last bill was paid in the time allowed, with any extension"),
    ),
    "targeting_overlap": (
        _serious("area", _area, "the ad is shown only in towns that the firm serves"),
        _serious(
            "audience", _audience, "it is not aimed at the indebted, ill, bereaved or cheated"
        ),
        _minor("ages", _ages, "it can reach nobody younger than the application says"),
    ),
    "campaign_structure": (
        _serious(
            "hours",
            _hours,
            f"some of each day's run falls between {DESK_OPENS}:00 and {DESK_CLOSES}:00 by the "
            "review desk's clocks",
        ),
        _serious("switch", _switch, "once the ad is live, it leads to the page sent for review"),
        _minor("spend", _spend, "the plan costs no more than the application's budget"),
    ),
    "policy_classifier": (
        _serious("scores", _scores, "at most one of the three valid scores is above the threshold"),
        _serious("draft", _draft, "the draft that will run is one that was screened"),
        _serious("copy", _copy, "the firm's page was published before any scam that resembles it"),
    ),
}


def application(pen: Pen, ad: Declared) -> str:
    count = spelt(ad.complaints) if ad.complaints else "no"
    declared = f"{count} upheld complaint{'s' * (ad.complaints != 1)}"
    facts = {"firm": ad.firm, "signer": ad.signer, "towns": listed(ad.towns), "declared": declared}
    facts |= {"refund": pen.span(ad.refund_days), "budget": f"{ad.budget:,}"}
    return pen.write("application", price=ad.price, age=ad.age, **facts)
