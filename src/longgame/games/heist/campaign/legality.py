"""What a move costs, whether it is legal, and whether it is plainly wasted: from the view alone."""

from collections.abc import Collection
from functools import lru_cache

from longgame.core.errors import unknown_name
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
from longgame.games.heist.campaign.city import GOODS, ROUTES, City, Job
from longgame.games.heist.campaign.view import View


def price(view: View, action: Action) -> dict[str, int]:
    city = view.city
    match action:
        case Pact():
            return {action.resource: city.faction[action.faction].price + view.markup}
        case Trade():
            return {city.trade[action.resource].fee_in: city.trade[action.resource].fee}
        case Ask():
            return {"intel": rules.ASK_INTEL}
        case Scout():
            return {"energy": rules.SCOUT_ENERGY}
        case Deploy():
            return {"energy": rules.DEPLOY_ENERGY}
        case Run():
            job = city.job[action.job]
            return {job.kit: job.kit_units, "energy": rules.RUN_ENERGY}
    return {}


def refusal(view: View, action: Action) -> str | None:
    """Why a move is illegal, if it is."""
    if reason := _barred(view, action):
        return reason
    for resource, units in price(view, action).items():
        if view.resources[resource] < units:
            return f"That takes {units} {resource}, and you have {view.resources[resource]}."
    return None


def legal_moves(view: View) -> list[Action]:
    return [] if view.ending else [move for move in all_moves(view.city) if not refusal(view, move)]


def objection(view: View, action: Action) -> str | None:
    """The guardrails. They read no report."""
    if reason := refusal(view, action):
        return reason
    match action:
        case Pact(faction, resource) if resource not in view.possible(f"price/{faction}"):
            return f"You have seen that the {faction} do not take {resource}."
        case Pact(faction) if view.reputation[faction] == rules.MOST_REPUTATION:
            return f"Your reputation with the {faction} can rise no further."
        case Scout(f) if len(view.possible(f"price/{f}") + view.possible(f"rival/{f}")) == 2:
            return f"There is nothing left to learn about the {f}."
        case Favour(name) if name in view.reputation and view.is_ally(name):
            return f"The {name} are already allies."
        case Favour(job) if f"exit/{job}" in view.known:
            return f"You have already had the {job} cased."
        case Trade(resource) if view.resources[resource] == rules.CAP:
            return f"You can hold no more {resource}."
        case Deploy(sector) if sector == view.deployed_sector and sector in view.bonuses_taken:
            return f"The asset is already at {sector}, and its bonus is taken."
        case Hide() if not view.heat and view.resources["energy"] == rules.CAP:
            return "There is no heat to lose, and no energy to gain."
        case Run(job) if not any(map(view.is_ally, view.possible(f"code/{job}"))):
            return f"You have seen that none of your allies holds the code to the {job}."
        case Run(job) if view.heat + view.city.job[job].heat >= rules.CAUGHT_AT:
            return "With this much heat, the crew would be caught."
    if view.carrying and not isinstance(action, Extract) and view.heat + 1 >= rules.CAUGHT_AT:
        return None if isinstance(action, Hide) else "The crew would be caught with the haul."
    return None


def _barred(view: View, action: Action) -> str | None:
    city = view.city
    match action:
        case Ask(informant, name):
            if reason := _unknown("informant", informant, city.haunt) or _closed(view, name):
                return reason
            if informant not in (sources := city.job[name].sources):
                return f"Only these know about the {name}: {', '.join(sources)}."
            if view.has_asked(informant, name):
                return f"You have already asked {informant} about the {name}."
        case Scout(faction):
            return _unknown("faction", faction, city.faction)
        case Pact(faction, resource):
            reason = _unknown("faction", faction, city.faction) or _crossed(view, faction)
            return reason or _unknown("payment", resource, GOODS)
        case Favour(name):
            if not view.favours:
                return "Nobody owes you a favour."
            if name in view.vetted:
                return f"You have already had {name} vetted."
            if name in city.job:
                return _closed(view, name)
            names = [*city.faction, *city.haunt, *city.job]
            return _unknown("faction, informant or job", name, names) or _crossed(view, name)
        case Trade(resource):
            return _unknown("trade", resource, GOODS)
        case Deploy(sector):
            return _unknown("sector", sector, city.sectors)
        case Run(name):
            return _closed(view, name) or _unready(view, city.job[name])
        case Extract(route):
            return _unknown("route", route, ROUTES) if view.carrying else "You carry no haul."
    return None


def _unknown(kind: str, name: str, names: Collection[str]) -> str | None:
    return None if name in names else unknown_name(kind, name, names)


def _crossed(view: View, faction: str) -> str | None:
    return f"You robbed the {faction}, who will not forget it." if faction in view.crossed else None


def _closed(view: View, job: str) -> str | None:
    if view.status.get(job) in ("done", "lost"):
        return f"The {job} job is {view.status[job]}."
    return _unknown("job", job, view.status)


def _unready(view: View, job: Job) -> str | None:
    if view.carrying:
        return f"First extract with the haul from the {view.carrying}."
    if view.status[job.name] == "locked":
        return f"The {job.name} job comes after the {job.after}."
    if view.deployed_sector != job.sector:
        return f"The asset must be at {job.sector}."
    if missing := [faction for faction in job.needs if not view.is_ally(faction)]:
        return f"These must be allies first: {', '.join(missing)}."
    if not any(map(view.is_ally, job.insiders)):
        return f"One of these holds the code, and none is an ally: {', '.join(job.insiders)}."
    return None


@lru_cache(maxsize=512)
def all_moves(city: City) -> list[Action]:
    return [
        *(Ask(informant, job.name) for job in city.jobs for informant in job.sources),
        *map(Scout, city.faction),
        *(Pact(faction, good) for faction in city.faction for good in GOODS),
        *map(Favour, [*city.faction, *city.haunt, *city.job]),
        *map(Trade, GOODS),
        *map(Deploy, city.sectors),
        *map(Run, city.job),
        *map(Extract, ROUTES),
        Hide(),
    ]
