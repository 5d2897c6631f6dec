"""The words of ads and findings. All are invented, and none says more than its typed field."""

from longgame.core import Stream
from longgame.games.ad_fraud.model import Category, Level, Pitch, Tool


def _list(text: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in text.split("|"))


_BRAND_STARTS = _list(
    """Zor|Quen|Vel|Brix|Olm|Tav|Nuv|Kesh|Dray|Fen|Jor|Lum|Pry|Sav|Ulm|Wex|Yar|Cald|Hesp|Mirr|
    Orv|Thal|Grev|Isk"""
)
_BRAND_MIDDLES = _list("a|e|i|o|u|ar|el|in|or|ul")
_BRAND_ENDS = _list("vane|dex|mira|quist|lop|noor|bry|thos|wick|zen|plo|gant|sk|vo|rune|fex")
_BRAND_TAILS = _list("|ia|ix|on|ly|ara|eo|um|ta|et")

PRODUCTS: dict[Category, tuple[str, ...]] = {
    "ecommerce": _list(
        "desk lamps|rain boots|wool blankets|coffee mugs|backpacks|phone cases|doormats|teapots"
    ),
    "saas": _list(
        """invoicing apps|cloud backups|team calendars|payroll software|survey apps|web hosting|
        helpdesk software|email filters"""
    ),
    "local_service": _list(
        """roof repairs|dog walking|window cleaning|lawn mowing|house moves|boiler servicing|
        piano tuning|chimney sweeping"""
    ),
    "education": _list(
        """algebra lessons|language courses|exam tutoring|history lectures|writing courses|
        chemistry lessons|grammar tutoring|physics lectures"""
    ),
    "fitness": _list(
        """gym passes|yoga sessions|running plans|spin sessions|strength coaching|pilates passes|
        rowing workouts|boxing workouts"""
    ),
}
_OPENERS: dict[Pitch, tuple[str, ...]] = {
    "plain": _list(
        """Browse our|Take a look at our|We offer|Read about our|Ask us about|Compare our|
        Here are our|Have a think about"""
    ),
    "bold": _list(
        """The finest|Unbeatable|Simply the best|World-class|Outstanding|Nobody beats our|
        Matchless|The ultimate"""
    ),
    "urgent": _list(
        """Last chance for|Hurry for|Today only:|Act now for|Going fast:|Final hours for|
        Ends tonight:|Be quick for"""
    ),
}
_AUDIENCES = _list(
    """for beginners|for families|for students|for busy people|for every budget|for the weekend|
    for newcomers|for all ages|for spring|for early risers|for night owls|for regulars"""
)
_OFFERS = _list("{n}% off|from {n} crowns|save {n} crowns|{n}-day trial|{n}% back|{n} free extras")
_NUMBERS = range(5, 61)
_UNSEEN_SHARE = 4
"""The last quarter of each list is kept for the held-out task."""

LEXICON = frozenset(
    word
    for phrases in (*PRODUCTS.values(), *_OPENERS.values(), _AUDIENCES, _OFFERS)
    for phrase in phrases
    for word in phrase.split()
)

_DETAILS: dict[Tool, tuple[tuple[str, ...], ...]] = {
    "advertiser_history": (
        _list("verified, no violations|{n} campaigns, no complaints|steady spend, verified"),
        _list("verification pending|one old warning|spend up {n}% this month"),
        _list("{n} ads removed before|verification failed|spend up {n}-fold overnight"),
    ),
    "landing_page": (
        _list("domain {n} months old|valid certificate, no redirects|unlike any known scam"),
        _list("one redirect|claims with no source|certificate ends in {n} days"),
        _list("domain {n} hours old|chain of hidden redirects|close copy of a known scam"),
    ),
    "payment_method": (
        _list("no disputes|{n} bills paid on time|holder matches the account"),
        _list("one dispute|changed {n} days ago|one bill paid late"),
        _list("{n} chargebacks|holder does not match|reported stolen"),
    ),
    "targeting_overlap": (
        _list("audience fits the product|broad audience|unchanged for {n} weeks"),
        _list("leans to health worries|unusually narrow|changed {n} days ago"),
        _list("aims at past victims|avoids the review regions|matches {n} banned audiences"),
    ),
    "campaign_structure": (
        _list("even daily budget|usual bids and placements|paced over {n} days"),
        _list("high bids|mostly cheap placements|budget raised {n}%"),
        _list("whole budget in one hour|{n} throwaway variants|runs only outside review hours"),
    ),
    "policy_classifier": (("not flagged",), (), ("flagged",)),
}
_LEVEL_INDEX: dict[Level, int] = {"clean": 0, "mixed": 1, "suspicious": 2}


def _choose(stream: Stream, phrases: tuple[str, ...], unseen: bool) -> str:
    split = len(phrases) - len(phrases) // _UNSEEN_SHARE
    return stream.choice(phrases[split:] if unseen else phrases[:split])


def write_brand(stream: Stream, unseen: bool) -> str:
    start = _choose(stream, _BRAND_STARTS, unseen)
    return start + "".join(map(stream.choice, (_BRAND_MIDDLES, _BRAND_ENDS, _BRAND_TAILS)))


def domain_of(brand: str) -> str:
    return f"{brand.lower()}.example"


def write_copy(stream: Stream, category: Category, pitch: Pitch, unseen: bool) -> str:
    opener = _choose(stream, _OPENERS[pitch], unseen)
    product = _choose(stream, PRODUCTS[category], unseen)
    audience = _choose(stream, _AUDIENCES, unseen)
    offer = stream.choice(_OFFERS).format(n=stream.choice(_NUMBERS))
    return f"{opener} {product} {audience} - {offer}"


def write_detail(stream: Stream, tool: Tool, level: Level) -> str:
    return stream.choice(_DETAILS[tool][_LEVEL_INDEX[level]]).format(n=stream.choice(_NUMBERS))
