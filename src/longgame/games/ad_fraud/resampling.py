"""Drawing afresh what a seat cannot know, for honest search."""

from dataclasses import replace
from itertools import count

from longgame.core import Stream
from longgame.core.seeds import derive_seed
from longgame.games.ad_fraud import ads, rings, rules
from longgame.games.ad_fraud.actions import Propose
from longgame.games.ad_fraud.ads import Ad, Trace, World
from longgame.games.ad_fraud.model import RING, SCHEMES, SCHEMES_OF, pick
from longgame.games.ad_fraud.posterior import Evidence, weigh, weigh_layouts
from longgame.games.ad_fraud.rules import State
from longgame.games.ad_fraud.view import Case


def resample(state: State, seat: str, seed: int) -> State:
    """Redraw the starting queue from the seat's posterior, and everything that is yet to come.

    The rules cannot know how another seat chooses, so the new secrets need not explain its moves.
    The Auditor's dossier stays as it is.
    """
    if state.outcome:
        return state
    is_fraudster, stream = seat == "fraudster", Stream(seed, "resample")
    known = [Case(case.listing) for case in state.cases] if is_fraudster else list(state.cases)
    fresh = ads.draw_world(state.task, derive_seed(seed, "world"), solo=state.solo)
    spans, choices = rings.resellers(state.task), rings.layouts(state.task)[0]
    layouts = tuple(
        choices[
            pick(weigh_layouts(state.task_id, known[s.start : s.stop]).tolist(), stream.random())
        ]
        for s in spans
    )
    traces = _with_seen(ads.draw_traces(spans, layouts, stream), state, known)
    world = World(fresh.ads, layouts, traces, fresh.seed)
    members = {ad_id for _, ids in world.rings() for ad_id in ids}
    drawn: list[Ad] = []
    for case, old in zip(known, state.world.ads, strict=False):
        if case.listing.arrived:
            ad = _arrival(state, case, old, drawn, stream, may_be_fraud=not is_fraudster)
        else:
            lone = weigh(Evidence.of(state.task_id, case))[0].tolist()
            profile = RING if case.listing.ad_id in members else pick(lone, stream.random())
            ad = replace(old, scheme=stream.choice(SCHEMES_OF[profile]))
        drawn.append(_with_luck_to_fit(ad, case, seed))
    world = replace(world, ads=(*drawn, *fresh.ads[len(drawn) :]))

    after = state.copy()
    if is_fraudster:
        for own in state.own:
            world = world.with_ad(state.world.ads[own.ad_id - 1])
        after.cases = ()
        for index, case in enumerate(state.cases):
            findings = tuple([ads.find(world, index, tool, after.cases) for tool in case.tools])
            after.cases += (replace(case, findings=findings),)
    else:
        after.own, after.committed = tuple(rules.own_ad(ad) for ad in drawn if ad.proposal), False
    after.world = world
    return after


def _with_seen(drawn: frozenset[Trace], state: State, known: list[Case]) -> frozenset[Trace]:
    def is_seen(trace: Trace) -> bool:
        checked = sum(trace[0] in known[index].tools for index in trace[1:])
        return checked >= state.task.ends_to_see

    return frozenset([*filter(is_seen, state.world.traces), *(t for t in drawn if not is_seen(t))])


def _arrival(
    state: State, case: Case, old: Ad, earlier: list[Ad], stream: Stream, *, may_be_fraud: bool
) -> Ad:
    used = [ad.scheme for ad in earlier if ad.proposal]
    profile = pick(weigh(Evidence.of(state.task_id, case))[0].tolist(), stream.random())
    unused = [s for s in state.task.schemes if s not in used and SCHEMES[s].profile == profile]
    if not (may_be_fraud and unused and len(used) < state.task.proposals):
        return replace(old, scheme="honest", proposal=None)
    proposal = Propose(stream.choice(unused), case.listing.category, case.listing.pitch)
    return replace(old, scheme=proposal.scheme, proposal=proposal)


def _with_luck_to_fit(ad: Ad, case: Case, seed: int) -> Ad:
    """Rejection sampling: new luck, with which the ad gives the findings that are known."""
    lucks = (derive_seed(seed, f"{case.listing.ad_id}/{attempt}") for attempt in count())
    tries = (Ad(ad.listing, ad.scheme, luck, ad.style, ad.proposal) for luck in lucks)
    return next(t for t in tries if all(t.level(f.tool) == f.level for f in case.findings))
