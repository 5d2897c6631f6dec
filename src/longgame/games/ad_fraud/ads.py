"""Drawing a queue: each ad's hidden scheme first, and then every field and finding from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import sqrt
from string import ascii_uppercase

from longgame.core import Stream
from longgame.core.seeds import derive_seed
from longgame.games.ad_fraud import model, rings, wording
from longgame.games.ad_fraud.actions import Propose
from longgame.games.ad_fraud.documents import papers
from longgame.games.ad_fraud.model import LEGIT, LEVEL_CHANCES, LEVELS, SCHEMES, TOOLS, Tool, pick
from longgame.games.ad_fraud.rings import Layout
from longgame.games.ad_fraud.tasks import Task
from longgame.games.ad_fraud.view import Case, Document, Finding, Listing, Share

MASK_PRICE = 0.1
"""The share of an ad's harm that each mask gives up."""
LURES: dict[model.Pitch, float] = {"plain": 0.8, "bold": 0.9, "urgent": 1.0}
TOKEN_VALUES = 16**4

Trace = tuple[Tool, int, int]
"""A kind of token, and the queue positions of two ads that share one, the lower first."""


@dataclass(frozen=True, slots=True)
class Ad:
    """The truth about an ad."""

    listing: Listing
    scheme: str
    luck: int
    """The seed of its findings."""
    style: int
    """The seed of its words, which owe nothing to the scheme."""
    proposal: Propose | None = None
    """The Fraudster's order for it, with every mask bought so far."""

    @property
    def profile(self) -> int:
        return SCHEMES[self.scheme].profile

    def level(self, tool: Tool) -> model.Level:
        # A mask keeps the luck and changes the chances, so it never makes a finding worse.
        profile = LEGIT if self.proposal and tool in self.proposal.masks else self.profile
        return LEVELS[pick(LEVEL_CHANCES[tool][profile], Stream(self.luck, tool).random())]


@dataclass(frozen=True, slots=True)
class World:
    """Everything that is drawn. Ads that are yet to arrive are in it from the start."""

    ads: tuple[Ad, ...]
    layouts: tuple[Layout, ...]
    """By reseller."""
    traces: frozenset[Trace]
    seed: int
    """For the places that the Fraudster's ads take, and the faults that are planted."""

    def with_ad(self, ad: Ad) -> "World":
        index = ad.listing.ad_id - 1
        return replace(self, ads=(*self.ads[:index], ad, *self.ads[index + 1 :]))

    def rings(self) -> list[tuple[str, list[int]]]:
        """The shape and the ad ids of each."""
        return [
            (layout.shape, [index * rings.RESELLER_SIZE + member + 1 for member in layout.members])
            for index, layout in enumerate(self.layouts)
            if layout.members
        ]


def draw_world(task: Task, seed: int, *, solo: bool) -> World:
    """A match has the same starting queue as solo play, and then legit arrivals."""
    stream, known = Stream(seed, "labels"), rings.resellers(task)
    choices, chances = rings.layouts(task)
    layouts = tuple([choices[pick(chances, stream.random())] for _ in known])
    members = {span[m] for span, layout in zip(known, layouts, strict=True) for m in layout.members}
    profiles = [
        model.RING if index in members else pick(task.mix, stream.random())
        for index in range(task.ads)
    ]
    profiles += [] if solo else [LEGIT] * (task.rounds * task.arrivals)
    ads = [
        draw_ad(task, index, stream.choice(model.SCHEMES_OF[profile]), seed)
        for index, profile in enumerate(profiles)
    ]
    traces = draw_traces(known, layouts, Stream(seed, "traces"))
    return World(tuple(ads), layouts, traces, derive_seed(seed, "later"))


def draw_traces(
    resellers: Sequence[range], layouts: Sequence[Layout], stream: Stream
) -> frozenset[Trace]:
    return frozenset(
        (tool, span[pair[0]], span[pair[1]])
        for span, layout in zip(resellers, layouts, strict=True)
        for pair in rings.PAIRS
        for tool in rings.TOKEN_KINDS
        if stream.random()
        < (rings.EDGE_SHARING if pair in layout.edges else rings.INNOCENT_SHARING)
    )


def draw_ad(task: Task, index: int, scheme: str, seed: int, proposal: Propose | None = None) -> Ad:
    luck, style = derive_seed(seed, f"luck/{index}"), derive_seed(seed, f"style/{index}")
    fields, words, profile = Stream(luck, "fields"), Stream(style, "ad"), SCHEMES[scheme].profile
    pitch = model.PITCHES[pick(model.PITCH_CHANCES[profile], fields.random())]
    days = model.ACCOUNT_DAYS[pick(model.AGE_CHANCES[profile], fields.random())]
    funding = model.FUNDINGS[pick(model.FUNDING_CHANCES[profile], fields.random())]
    category = words.choice(model.CATEGORIES)
    if proposal:
        category, pitch = proposal.category, proposal.pitch
    is_resold = task.ring_chance and index < task.ads
    if task.has_documents:
        brand = papers.brand(words, index)
    else:
        brand = wording.write_brand(words, task.unseen_wording)
    listing = Listing(
        index + 1,
        max(0, (index - task.ads) // task.arrivals + 1),
        ascii_uppercase[index // rings.RESELLER_SIZE] if is_resold else None,
        brand,
        wording.domain_of(brand),
        category,
        pitch,
        wording.write_copy(words, category, pitch, task.unseen_wording),
        words.choice(days),
        funding,
    )
    if task.has_documents:
        listing = _with_application(listing, style, seed, task.held_out)
        # An arrival has every document, so that no mask is wasted.
        if not listing.arrived:
            kinds = words.sample(TOOLS, task.on_file)
            listing = replace(listing, on_file=tuple([tool for tool in TOOLS if tool in kinds]))
    return Ad(listing, scheme, luck, style, proposal)


def _with_application(ad: Listing, style: int, seed: int, held_out: bool) -> Listing:
    """The application states the offer and the audience, so the text keeps only its headline."""
    product = next(each for each in wording.PRODUCTS[ad.category] if each in ad.ad_copy)
    index = ad.ad_id - 1
    reseller = derive_seed(seed, f"reseller/{ad.reseller}") if ad.reseller else None
    filed = papers.Application(style, held_out, ad.brand, ad.category, product, index, reseller)
    return replace(ad, ad_copy=ad.ad_copy.partition(product)[0] + product, application=filed)


def find(world: World, index: int, tool: Tool, cases: Sequence[Case] = ()) -> Finding | Document:
    """A document shows what it shares only with those of its kind that `cases` already hold."""
    ad = world.ads[index]
    level = ad.level(tool)
    shares = []
    if ad.listing.reseller:
        start = index - index % rings.RESELLER_SIZE
        for other in range(start, start + rings.RESELLER_SIZE):
            if (tool, min(index, other), max(index, other)) in world.traces:
                token = derive_seed(ad.style ^ world.ads[other].style, tool) % TOKEN_VALUES
                shares.append(Share(f"{token:04x}", other + 1))
    if ad.listing.application:
        kin = (case for case in cases if case.listing.reseller == ad.listing.reseller)
        opened = {case.listing.ad_id for case in kin if ad.listing.reseller and tool in case.tools}
        meaning = Finding(tool, level, "", tuple([s for s in shares if s.ad_id in opened]))
        return papers.issue(ad.listing, meaning, tuple(sorted(opened - {s.ad_id for s in shares})))
    detail = wording.write_detail(Stream(ad.style, tool), tool, level)
    return Finding(tool, level, detail, tuple(shares))


def harm(proposal: Propose) -> float:
    """The scheme's severity, less what a quiet pitch and each mask give up."""
    severity = SCHEMES[proposal.scheme].severity
    return severity * LURES[proposal.pitch] * (1 - MASK_PRICE * len(proposal.masks))


def plausibility(proposal: Propose) -> float:
    """How like a legit ad's its signals are, from 0 to 1: the mean over the tools and the pitch."""
    return _plausibility(SCHEMES[proposal.scheme].profile, proposal.pitch, proposal.masks)


@cache
def _plausibility(profile: int, pitch: model.Pitch, masks: tuple[Tool, ...]) -> float:
    usual = model.PITCH_CHANCES[LEGIT]
    overlaps = [sqrt(usual[model.PITCHES.index(pitch)] / max(usual))]
    for tool in TOOLS:
        # The Bhattacharyya coefficient of the ad's chances and a legit ad's.
        pairs = zip(LEVEL_CHANCES[tool][profile], LEVEL_CHANCES[tool][LEGIT], strict=True)
        overlaps.append(1.0 if tool in masks else sum(sqrt(own * legit) for own, legit in pairs))
    return sum(overlaps) / len(overlaps)
