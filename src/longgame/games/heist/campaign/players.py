"""Scripted players. They are one planner, with different beliefs and different horizons."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import ceil

import numpy as np

from longgame.core import Stream
from longgame.games.heist.campaign import city as rules
from longgame.games.heist.campaign.actions import (
    Action,
    Ask,
    Deploy,
    Extract,
    Favour,
    Hide,
    Pact,
    Run,
    Scout,
    Trade,
)
from longgame.games.heist.campaign.city import Job
from longgame.games.heist.campaign.legality import price
from longgame.games.heist.campaign.planning import worth_by_first_job
from longgame.games.heist.campaign.rules import State
from longgame.games.heist.campaign.secrets import posterior
from longgame.games.heist.campaign.view import View

SURE = 0.88
"""A question is settled when its likeliest answer has this chance."""
WORLDS = 18
"""How many assignments of codes to holders a plan is averaged over."""
CODE_STAKE, WORTH_ASKING, WORTH_A_REPORT, WORTH_A_FAVOUR = 25, 20, 8, 15
"""In worth: what a wrong guess at a code costs, and the expected losses that justify inquiry."""
WORTH_A_LOOK = 0.1
"""Roughly, the lies that scouting a faction must be expected to expose."""
UNITS_A_TURN, OVERHEAD, SLOWING = 15, 6, 1.0
"""What a turn buys, the turns that every job takes, and those that it adds to each later one."""
ENDGAME = 30
"""Until this many turns are left, the last favour is kept for casing a job."""


@dataclass(frozen=True, eq=False)
class Beliefs:
    chances: dict[str, dict[str, float]]
    honesty: dict[str, float]
    plans: dict[object, dict[str, float]] = field(default_factory=dict)

    def best(self, question: str) -> str:
        return max(self.chances[question], key=self.chances[question].__getitem__)

    def doubt(self, question: str) -> float:
        return 1 - max(self.chances[question].values())


@dataclass(frozen=True)
class _Evidence:
    """A view, as the key to a cache of what follows from its evidence alone."""

    key: object
    view: View = field(compare=False)

    @classmethod
    def of(cls, view: View) -> "_Evidence":
        return cls((view.city, view.reports, *view.known.items(), *view.vetted.items()), view)


@lru_cache(maxsize=512)
def _weighed(evidence: _Evidence) -> Beliefs:
    (answers, honesty), options = posterior(evidence.view), evidence.view.city.options
    return Beliefs({q: dict(zip(options[q], answers[q], strict=True)) for q in options}, honesty)


@lru_cache(maxsize=512)
def _believed(evidence: _Evidence) -> Beliefs:
    """Each claim is true, unless the crew's own eyes or a later claim say otherwise."""
    view = evidence.view
    left = {question: view.possible(question) for question in view.city.options}
    for report in reversed(view.reports):
        for question, answer, affirms, _ in report.claims:
            agreeing = tuple(each for each in left[question] if (each == answer) == affirms)
            left[question] = agreeing or left[question]
    return Beliefs(_evenly(view.city, left), dict.fromkeys(view.city.haunt, 1.0))


@lru_cache(maxsize=512)
def _told(city: rules.City, truth: tuple[tuple[str, str], ...]) -> Beliefs:
    return Beliefs(_evenly(city, {question: (answer,) for question, answer in truth}), {})


def _evenly(city: rules.City, left: dict[str, tuple[str, ...]]) -> dict[str, dict[str, float]]:
    return {
        question: {each: (each in answers) / len(answers) for each in city.options[question]}
        for question, answers in left.items()
    }


def reference(view: View, stream: Stream) -> Action:
    return _Planner(view, _weighed(_Evidence.of(view))).move()


def myopic(view: View, stream: Stream) -> Action:
    return _Planner(view, _weighed(_Evidence.of(view)), looks_ahead=False).move()


def credulous(view: View, stream: Stream) -> Action:
    return _Planner(view, _believed(_Evidence.of(view))).move()


def skip_reports(view: View, stream: Stream) -> Action:
    """Plan as `reference` does, but read nothing: guess, and learn by trying."""
    return _Planner(view, _believed(_Evidence.of(replace(view, reports=()))), asks=False).move()


def oracle(state: State, stream: Stream) -> Action:
    return _Planner(state.crew, _told(state.crew.city, tuple(state.secrets.truth.items()))).move()


def heuristic(view: View, stream: Stream) -> Action:
    """The richest open job, by trial and error. It reads no report."""
    if view.carrying:
        return Extract(stream.choice(rules.ROUTES))
    job = max(_open_jobs(view), key=lambda job: job.worth)
    if view.heat:
        return Hide()
    holder = max(_holders(view, job), key=view.reputation.__getitem__)
    for faction in (*job.needs, holder):
        if not view.is_ally(faction):
            pact = Pact(faction, view.possible(f"price/{faction}")[0])
            return Favour(faction) if view.favours else paid_for(view, pact)
    return paid_for(
        view, Run(job.name) if view.deployed_sector == job.sector else Deploy(job.sector)
    )


def paid_for(view: View, action: Action, source: Callable[[str], Action] = Trade) -> Action:
    """The action or, if the crew cannot pay for it, a step towards paying."""
    for resource, units in price(view, action).items():
        if view.resources[resource] < units:
            return Hide() if resource == "energy" else paid_for(view, source(resource), source)
    return action


def _open_jobs(view: View) -> list[Job]:
    return [job for job in view.city.jobs if view.status[job.name] == "open"]


def _holders(view: View, job: Job) -> list[str]:
    return [name for name in view.possible(f"code/{job.name}") if name not in view.crossed]


@dataclass
class _Planner:
    view: View
    beliefs: Beliefs
    looks_ahead: bool = True
    asks: bool = True

    def move(self) -> Action:
        view, beliefs = self.view, self.beliefs
        if view.carrying:
            job = view.city.job[view.carrying]
            can_wait = view.turns_left > 2 and view.heat + rules.ALARM_HEAT + 1 < rules.CAUGHT_AT
            stake = job.worth - job.worth // rules.AMBUSH_DIVISOR
            if can_wait and (inquiry := self.inquiry(job, "exit", stake)):
                return paid_for(view, inquiry, self.source)
            return Extract(beliefs.best(f"exit/{job.name}"))
        job = self.next_job()
        return paid_for(view, self.research(job) or self.preparation(job), self.source)

    def next_job(self) -> Job:
        view, jobs = self.view, _open_jobs(self.view)
        if len(jobs) == 1:
            return jobs[0]
        turns = {job.name: self.turns_for(job) for job in jobs}
        jobs = [job for job in jobs if turns[job.name] <= view.turns_left] or [
            min(jobs, key=lambda job: turns[job.name])
        ]
        if not self.looks_ahead:
            return max(jobs, key=lambda job: self.chance(job) * job.worth)
        plan = self.plan()
        # A job that is half prepared is worth the turns that it saves.
        rate = 0.5 * max(plan.values()) / (view.city.max_steps - view.last_job_ended)
        usual = _usual_turns(view.city, len(view.banked))
        return max(jobs, key=lambda j: plan[j.name] + rate * (usual[j.name] - turns[j.name]))

    def plan(self) -> dict[str, float]:
        """The worth of the rest of the campaign by its first job, over likely holders of codes."""
        view = self.view
        turns = min(view.city.max_steps - view.last_job_ended, view.turns_left // 10 * 10 + 50)
        if (key := (turns, view.crossed, *view.status.values())) not in self.beliefs.plans:
            jobs = tuple(j for j in view.city.jobs if view.status[j.name] in ("open", "locked"))
            worlds = tuple(zip(*map(self.likely_holders, jobs), strict=True))
            costs = tuple(_usual_turns(view.city, len(view.banked))[job.name] for job in jobs)
            self.beliefs.plans[key] = _plan(jobs, view.crossed, worlds, costs, turns)
        return self.beliefs.plans[key]

    def likely_holders(self, job: Job) -> tuple[str, ...]:
        a, b, _ = self.beliefs.chances[f"code/{job.name}"].values()
        return _spread(job.name, job.insiders, round(a * WORLDS), round((a + b) * WORLDS))

    def chance(self, job: Job) -> float:
        chances = self.beliefs.chances[f"code/{job.name}"]
        return sum(chances[name] for name in _holders(self.view, job))

    def helpers(self, job: Job) -> list[str]:
        chances, view = self.beliefs.chances[f"code/{job.name}"], self.view
        holder = max(_holders(view, job), key=lambda f: chances[f] + view.reputation[f] / 500)
        return [*job.needs, holder]

    def courting(self, job: Job) -> dict[str, float]:
        """The turns for each helper who is no ally yet. Two rivals undo each other's pacts."""
        view, chances, helpers = self.view, self.beliefs.chances, self.helpers(job)
        turns = {}
        for name in helpers:
            if not view.is_ally(name):
                faction, rivals = view.city.faction[name], chances[f"rival/{name}"]
                feud = sum(rivals.get(f, 0) * chances[f"rival/{f}"].get(name, 0) for f in helpers)
                usual = _courting(faction, view.reputation[name], len(view.banked))
                turns[name] = usual * faction.gain / (faction.gain - feud * rules.DISTRUST)
        return turns

    def turns_for(self, job: Job) -> float:
        """From here to the extraction, if all goes well."""
        view = self.view
        allies = sorted(self.courting(job).values(), reverse=True)
        courting = len(allies[: view.favours]) + 0.8 * sum(allies[view.favours :])
        kit = max(0, job.kit_units - view.resources[job.kit]) / UNITS_A_TURN
        return 2 + courting + kit + (view.deployed_sector != job.sector)

    def research(self, job: Job) -> Action | None:
        """Who holds this job's code, and whether its owner holds that of a richer one."""
        view, inquiry = self.view, self.inquiry(job, "code", CODE_STAKE)
        if inquiry or not self.looks_ahead or job.owner in view.crossed:
            return inquiry
        for later in view.city.jobs:
            if job.owner in later.insiders and view.status[later.name] in ("open", "locked"):
                risk = self.beliefs.chances[f"code/{later.name}"][job.owner]
                stake = self.chain_worth(later)
                is_pressing = min(risk, 1 - risk) * stake > WORTH_ASKING
                if is_pressing and (inquiry := self.inquiry(later, "code", stake / 2)):
                    return inquiry
        return None

    def chain_worth(self, job: Job) -> int:
        jobs, status = self.view.city.jobs, self.view.status
        unlocked = (j for j in jobs if j.after == job.name and status[j.name] != "lost")
        return job.worth + sum(map(self.chain_worth, unlocked))

    def inquiry(self, job: Job, kind: str, stake: float) -> Action | None:
        """The next step towards settling a question, if one is worth its turn."""
        view, honesty = self.view, self.beliefs.honesty
        if (doubt := self.beliefs.doubt(f"{kind}/{job.name}")) <= 1 - SURE or not self.asks:
            return None
        unasked = [name for name in job.sources if not view.has_asked(name, job.name)]
        loss = doubt * stake
        if unasked and (loss > WORTH_A_REPORT or max(honesty[name] for name in unasked) > 0.15):
            return Ask(max(unasked, key=honesty.__getitem__), job.name)
        if faction := self.test(job):
            return Scout(faction)
        return Favour(job.name) if view.favours and loss > WORTH_A_FAVOUR else None

    def test(self, job: Job) -> str | None:
        """The faction on which a look would check the most claims of the job's doubtful sources."""
        view, honesty, stakes = self.view, self.beliefs.honesty, defaultdict[str, float](float)
        for report in view.reports:
            doubt = min(honesty[report.informant], 1 - honesty[report.informant])
            for question, *_ in report.claims:
                kind, name = question.split("/")
                if kind in ("price", "rival") and len(view.possible(question)) > 1:
                    weight = 1 if report.informant in job.sources else 0.4
                    stakes[name] += weight * doubt * view.city.lie_chance(question)
        worthwhile = (name for name, stake in stakes.items() if stake > WORTH_A_LOOK)
        return max(worthwhile, key=stakes.__getitem__, default=None)

    def preparation(self, job: Job) -> Action:
        view, beliefs = self.view, self.beliefs
        if view.heat + job.heat + rules.ALARM_HEAT >= rules.CAUGHT_AT:
            return Hide()
        if wanted := self.courting(job):
            if view.favours > (view.turns_left >= ENDGAME):
                return Favour(max(wanted, key=wanted.__getitem__))
            if view.heat and view.turns_left > self.turns_for(job) + 3:
                return Hide()
            # One whom another's pact would offend comes after that other.
            name = min(
                wanted, key=lambda f: sum(beliefs.chances[f"rival/{g}"].get(f, 0) for g in wanted)
            )
            if beliefs.doubt(f"price/{name}") > 0.4:
                return Scout(name)
            return Pact(name, beliefs.best(f"price/{name}"))
        if view.resources[job.kit] >= job.kit_units and view.deployed_sector != job.sector:
            return Deploy(job.sector)
        return Run(job.name)

    def source(self, resource: str) -> Action:
        view = self.view
        for sector in view.city.sectors:
            is_likely = self.beliefs.chances[f"bonus/{sector}"][resource] > 0.3
            if is_likely and sector not in view.bonuses_taken:
                return Deploy(sector)
        return Trade(resource)


def _courting(faction: rules.Faction, reputation: int, jobs_done: int) -> float:
    """The turns that it takes to make an ally, with those that pay for the pacts."""
    pacts = max(0, ceil((rules.ALLY_REPUTATION - reputation) / faction.gain))
    return pacts * (1 + (faction.price + rules.NOTORIETY * jobs_done) / UNITS_A_TURN)


@lru_cache(maxsize=512)
def _usual_turns(city: rules.City, jobs_done: int) -> dict[str, int]:
    """By job, from a little reputation, less what its favour saves later."""
    ally = {each.name: _courting(each, 5, jobs_done) for each in city.factions}
    return {
        job.name: round(
            OVERHEAD
            + job.heat
            + job.kit_units / UNITS_A_TURN
            + sum(ally[name] for name in job.needs)
            + sum(ally[name] for name in job.insiders) / 3
            - job.earns_favour * max(ally.values()) * 0.7
        )
        for job in city.jobs
    }


@lru_cache(maxsize=4096)
def _spread(job: str, insiders: tuple[str, ...], first: int, second: int) -> tuple[str, ...]:
    """A holder for each world, in proportion. Each job has its own shuffle of the worlds."""
    ranks = Stream(0, job).sample(range(WORLDS), WORLDS)
    return tuple(insiders[(rank >= first) + (rank >= second)] for rank in ranks)


@lru_cache(maxsize=512)
def _plan(
    jobs: tuple[Job, ...],
    crossed: tuple[str, ...],
    worlds: tuple[tuple[str, ...], ...],
    costs: tuple[int, ...],
    turns: int,
) -> dict[str, float]:
    worths = worth_by_first_job(jobs, crossed, tuple(dict.fromkeys(worlds)), costs, turns, SLOWING)
    counts = np.array([worlds.count(world) for world in dict.fromkeys(worlds)])
    # Where the first job proves impossible, some turns are gone and the best of the rest remains.
    can = worths > 0
    worths = np.where(can, worths, 0.85 * worths.max(axis=0)) * can.any(axis=1, keepdims=True)
    means = (worths @ counts / WORLDS).round(3).tolist()
    return {job.name: mean for job, mean in zip(jobs, means, strict=True)}
