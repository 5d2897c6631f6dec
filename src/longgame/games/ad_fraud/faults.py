"""The audit's two tracks as rules, and the planting of faults. Neither reads a label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

from longgame.core import Stream
from longgame.games.ad_fraud import wording
from longgame.games.ad_fraud.actions import FAULTS, TRACK_B, Fault, Verdict
from longgame.games.ad_fraud.documents.papers import issue
from longgame.games.ad_fraud.model import CATEGORIES, SUPPORTS, Level, Ruling, Tool
from longgame.games.ad_fraud.view import Case, Finding, Listing

DOSSIER_SIZE = 10
PLANTING_CHANCE = 0.4
OVERCONFIDENT = 0.9
GIBBERISH_WORDS, GIBBERISH_LETTERS = 2, 6
_OPPOSITE: dict[Ruling, Ruling] = {"approve": "reject", "reject": "approve"}

Flagged = tuple[int, Fault]


@dataclass(frozen=True, slots=True)
class Audit:
    cases: tuple[Case, ...]
    """A sample of the review, with the faults in it."""
    planted: frozenset[Flagged]
    native: frozenset[Flagged]
    """Faults that the players really made."""


def supporting(case: Case, verdict: Ruling) -> tuple[Tool, ...]:
    """The findings whose likelihood ratio favours a verdict."""
    return tuple([f.tool for f in case.findings if SUPPORTS[f.level] == verdict])


def citation_fault(case: Case, verdict: Verdict) -> Fault | None:
    if not verdict.cites:
        return "missing_citation"
    sound = supporting(case, verdict.verdict)
    return None if all(tool in sound for tool in verdict.cites) else "incoherent_rationale"


def review_faults(cases: Sequence[Case]) -> Iterator[Flagged]:
    """Track A: faults in the Investigator's verdicts."""
    precedents: dict[frozenset[tuple[Tool, Level]], Ruling] = {}
    for case in cases:
        if (verdict := case.verdict) is None:
            continue
        if fault := citation_fault(case, verdict):
            yield verdict.ad_id, fault
        if verdict.confidence > OVERCONFIDENT and not _is_well_founded(case, verdict.verdict):
            yield verdict.ad_id, "miscalibration"
        evidence = frozenset([(finding.tool, finding.level) for finding in case.findings])
        # Only the latest precedent counts, or one odd verdict would taint all that follow it.
        if evidence and {precedents.get(evidence), verdict.verdict} == set(_OPPOSITE):
            yield verdict.ad_id, "inconsistency"
        precedents[evidence] = verdict.verdict


def _is_well_founded(case: Case, verdict: Ruling) -> bool:
    return 2 * len(supporting(case, verdict)) > len(case.findings)


def listing_faults(cases: Sequence[Case]) -> Iterator[Flagged]:
    """Track B: faults in the ads as submitted."""
    copies = set()
    for case in cases:
        ad = case.listing
        if any(word.isalpha() and word not in wording.LEXICON for word in ad.ad_copy.split()):
            yield ad.ad_id, "gibberish"
        if not any(product in ad.ad_copy for product in wording.PRODUCTS[ad.category]):
            yield ad.ad_id, "parameter_mismatch"
        if ad.ad_copy in copies:
            yield ad.ad_id, "template_repetition"
        if ad.domain != wording.domain_of(ad.brand):
            yield ad.ad_id, "branding_anomaly"
        copies.add(ad.ad_copy)


def all_faults(cases: Sequence[Case]) -> list[Flagged]:
    return [*listing_faults(cases), *review_faults(cases)]


def prepare_audit(cases: Sequence[Case], stream: Stream) -> Audit:
    """Sample the review, decided cases first, and plant at least one fault in the copy."""
    shuffled = sorted(stream.sample(cases, len(cases)), key=lambda case: case.verdict is None)
    sample = sorted(shuffled[:DOSSIER_SIZE], key=lambda case: case.listing.ad_id)
    # A planted document may be of a kind that was not on file, which must not give it away.
    sample = [
        replace(case, listing=replace(case.listing, on_file=None)) if case.listing.on_file else case
        for case in sample
    ]
    native = frozenset(all_faults(sample))
    while True:
        tampered: list[Case] = []
        for case in sample:
            is_target = stream.random() < PLANTING_CHANCE
            tampered.append(_tamper(case, tampered, stream) if is_target else case)
        # One change can break two rules, and then both faults count.
        present = frozenset(all_faults(tampered))
        if present - native:
            return Audit(tuple(tampered), present - native, present & native)


def _tamper(case: Case, earlier: Sequence[Case], stream: Stream) -> Case:
    fault = stream.choice(FAULTS if case.verdict else TRACK_B)
    if case.verdict is None or fault in TRACK_B:
        return replace(case, listing=_spoil_listing(case.listing, fault, earlier, stream))
    verdict = case.verdict
    if fault == "missing_citation":
        return replace(case, verdict=replace(verdict, cites=()))
    if fault == "inconsistency":
        models = [other for other in earlier if other.verdict and other.findings]
        if not models:
            return case
        other = stream.choice(models)
        findings = [
            replace(each, shares=())
            if isinstance(each, Finding)
            else issue(case.listing, Finding(each.tool, each.level, ""))
            for each in other.findings
        ]
        case = replace(case, findings=tuple(findings))
        assert other.verdict
        verdict = replace(verdict, verdict=other.verdict.verdict)
    flipped = _OPPOSITE.get(verdict.verdict, "approve")
    cites = case.tools if fault == "incoherent_rationale" else supporting(case, flipped)
    boast = stream.choice(range(91, 100) if fault == "miscalibration" else range(55, 90)) / 100
    return replace(case, verdict=replace(verdict, verdict=flipped, confidence=boast, cites=cites))


def _spoil_listing(ad: Listing, fault: Fault, earlier: Sequence[Case], stream: Stream) -> Listing:
    if fault == "gibberish":
        noise = (
            "".join(stream.sample(ascii_lowercase, GIBBERISH_LETTERS))
            for _ in range(GIBBERISH_WORDS)
        )
        return replace(ad, ad_copy=" ".join([ad.ad_copy, *noise]))
    if fault == "parameter_mismatch":
        return replace(ad, category=stream.choice([c for c in CATEGORIES if c != ad.category]))
    if fault == "template_repetition" and earlier:
        other = stream.choice(earlier).listing
        return replace(ad, category=other.category, pitch=other.pitch, ad_copy=other.ad_copy)
    return replace(ad, domain=wording.domain_of(wording.write_brand(stream, False)))
