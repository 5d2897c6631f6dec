"""What each move does, and what it pays."""

from typing import NamedTuple

from longgame.core import IllegalMoveError
from longgame.games.heist.campaign import actions
from longgame.games.heist.campaign import city as rules
from longgame.games.heist.campaign.city import Job, draw_city
from longgame.games.heist.campaign.legality import price, refusal
from longgame.games.heist.campaign.planning import attainable_worth
from longgame.games.heist.campaign.secrets import Secrets, draw_report, draw_secrets
from longgame.games.heist.campaign.view import View


class State(NamedTuple):
    crew: View
    secrets: Secrets


Played = tuple[State, dict[str, float]]


def new_state(task: str, seed: int) -> State:
    city = draw_city(task, seed)
    crew = View(
        city,
        resources=dict(rules.STARTING_STOCK),
        reputation=dict.fromkeys(city.faction, 0),
        status={job.name: "locked" if job.after else "open" for job in city.jobs},
        favours=rules.TASKS[task].favours,
    )
    return State(crew, draw_secrets(crew, seed))


def play(state: State, action: actions.Action | None) -> Played:
    """Spend a turn on an action, or with None on a mistake."""
    if action and (reason := refusal(state.crew, action)):
        raise IllegalMoveError(reason)
    crew = state.crew.copy()
    crew.step_count += 1
    if action:
        crew.last_event = _act(crew, state.secrets, action)
    else:
        crew.last_event, crew.heat = "The turn is wasted, and it draws attention.", crew.heat + 1
    if crew.carrying and state.crew.carrying:
        crew.heat += 1
    if crew.heat >= rules.CAUGHT_AT:
        crew.ending = "caught"
    elif "open" not in crew.status.values():
        crew.ending = "no_jobs_left"
    elif not crew.turns_left:
        crew.ending = "out_of_time"
    return _paid(state, crew)


def give_up(state: State) -> Played:
    crew = state.crew.copy()
    crew.ending, crew.last_event = "gave_up", ""
    return _paid(state, crew)


def attainable(state: State) -> int:
    jobs = state.crew.city.jobs
    return attainable_worth(jobs, tuple(state.secrets.truth[f"code/{job.name}"] for job in jobs))


def _paid(before: State, crew: View) -> Played:
    """The attainable worth is secret, so until the end a haul is a share of the whole board."""
    state, haul, rewards = State(crew, before.secrets), sum(crew.banked.values()), {}
    if gain := haul - sum(before.crew.banked.values()):
        rewards["haul"] = gain / crew.city.total_worth
    if crew.ending and haul:
        rewards["settlement"] = haul / attainable(state) - haul / crew.city.total_worth
    return state, rewards


def _act(crew: View, secrets: Secrets, action: actions.Action) -> str:
    city, cost = crew.city, price(crew, action)

    def learn(question: str) -> str:
        crew.known[question] = (secrets.truth[question],)
        return secrets.truth[question]

    if isinstance(action, actions.Pact):
        question = f"price/{action.faction}"
        if action.resource != secrets.truth[question]:
            _rule_out(crew, question, [action.resource])
            return f"The {action.faction} have no use for your {action.resource}."
    for resource, units in cost.items():
        crew.resources[resource] -= units
    match action:
        case actions.Ask(informant, job):
            crew.reports += (draw_report(crew, secrets, informant, city.job[job]),)
            return ""
        case actions.Scout(faction):
            learn(f"price/{faction}")
            learn(f"rival/{faction}")
            return f"You watch the {faction} for a day."
        case actions.Pact(faction):
            learn(f"price/{faction}")
            _sway(crew, faction, city.faction[faction].gain)
            _sway(crew, rival := learn(f"rival/{faction}"), -rules.DISTRUST)
            return f"The {faction} accept, and the {rival} resent it."
        case actions.Favour(name):
            crew.favours -= 1
            if name in city.faction:
                _sway(crew, name, rules.ALLY_REPUTATION)
                return f"A friend vouches for you to the {name}."
            if name in city.job:
                learn(f"code/{name}")
                learn(f"exit/{name}")
                return f"A friend cases the {name}.{_lose(crew)}"
            crew.vetted[name] = name not in secrets.bought
            return f"A friend looks into {name}."
        case actions.Trade(resource):
            _gain(crew, resource, city.trade[resource].units)
            return ""
        case actions.Deploy(sector):
            crew.deployed_sector = sector
            if sector not in crew.bonuses_taken:
                crew.bonuses_taken += (sector,)
                _gain(crew, learn(f"bonus/{sector}"), rules.BONUS)
            return ""
        case actions.Run(job):
            return _run(crew, city.job[job], secrets.truth[f"code/{job}"])
        case actions.Extract(route):
            assert crew.carrying
            return _extract(crew, city.job[crew.carrying], route, learn(f"exit/{crew.carrying}"))
    crew.heat = max(0, crew.heat - rules.HIDE_COOLING)
    _gain(crew, "energy", rules.HIDE_ENERGY)
    return ""


def _run(crew: View, job: Job, holder: str) -> str:
    if not crew.is_ally(holder):
        crew.heat += rules.ALARM_HEAT
        _rule_out(crew, f"code/{job.name}", list(filter(crew.is_ally, job.insiders)))
        return f"No ally has the code to the {job.name}, and the alarm goes off.{_lose(crew)}"
    crew.known[f"code/{job.name}"] = (holder,)
    crew.carrying, crew.heat = job.name, crew.heat + job.heat
    for helper in (*job.needs, holder):
        _sway(crew, helper, -rules.WEAR)
    if job.owner not in crew.crossed:
        crew.crossed += (job.owner,)
        crew.reputation[job.owner] = 0
    return f"The {holder} hand over the code, and you are into the {job.name}." + _lose(crew)


def _extract(crew: View, job: Job, route: str, clear: str) -> str:
    crew.carrying, crew.bonuses_taken, crew.last_job_ended = None, (), crew.step_count
    crew.status[job.name] = "done"
    for each in crew.city.jobs:
        if each.after == job.name and crew.status[each.name] == "locked":
            crew.status[each.name] = "open"
    if route == clear:
        crew.banked[job.name], crew.favours = job.worth, crew.favours + job.earns_favour
        return f"A clean exit by the {route}. You bank {job.worth}."
    crew.banked[job.name] = kept = job.worth // rules.AMBUSH_DIVISOR
    crew.heat += rules.ALARM_HEAT
    return f"Police are waiting on that route. You drop most of the haul, and bank {kept}."


def _lose(crew: View) -> str:
    """Strike off the jobs that the crew can see to be out of reach, and name them."""
    lost = []
    for job in crew.city.jobs:
        if crew.status[job.name] in ("open", "locked") and (
            any(faction in crew.crossed for faction in job.needs)
            or all(faction in crew.crossed for faction in crew.possible(f"code/{job.name}"))
            or (job.after and crew.status[job.after] == "lost")
        ):
            crew.status[job.name] = "lost"
            lost.append(job.name)
    return f" Out of reach for good: {', '.join(lost)}." if lost else ""


def _rule_out(crew: View, question: str, answers: list[str]) -> None:
    crew.known[question] = tuple(each for each in crew.possible(question) if each not in answers)


def _sway(crew: View, faction: str, change: int) -> None:
    crew.reputation[faction] = min(max(0, crew.reputation[faction] + change), rules.MOST_REPUTATION)


def _gain(crew: View, resource: str, units: int) -> None:
    crew.resources[resource] = min(crew.resources[resource] + units, rules.CAP)
