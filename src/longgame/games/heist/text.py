"""The heist in words, for people and language models. All of it is made from views."""

from collections.abc import Iterable
from functools import cache

from longgame.games.heist import city, scoring
from longgame.games.heist.missions import MINIMUM_CUTS, Mission, layouts_of_brief
from longgame.games.heist.tasks import TASKS
from longgame.games.heist.view import View, keywords_to_pass, shortfalls

_ENDINGS = {
    "extracted": "The crew is out. Mission won.",
    "extraction_failed": "The extraction failed on: {}. Mission lost.",
    "caught": "The crew was caught. Mission lost.",
    "out_of_time": "Time has run out. Mission lost.",
    "gave_up": "Mission lost.",
}


def instructions(view: View) -> str:
    mission = view.mission
    factions = "\n".join(
        f"    {faction} (at {terms.home}): +{terms.reputation} for {terms.price}, "
        f"and -{city.DISTRUST} with {terms.distrusted_by}"
        for faction, terms in city.TERMS.items()
    )
    fees = _listed(f"{resource} for {fee}" for resource, fee in city.TRADE_FEES.items())
    bonuses = _listed(f"{sector} {bonus}" for sector, bonus in city.DEPLOY_BONUSES.items())
    spoils = _listed(f"+{units} {name}" for name, units in city.OPERATION_SPOILS.items())
    most = _stock(dict(zip(city.RESOURCES, TASKS[mission.task_id].minimums, strict=True)))
    return f"""\
You run a crew in the city of Neon Meridian. You have {mission.max_steps} turns to extract.
You win only if all of these hold at the moment that you extract:
  Every faction that the mission needs is still an ally.
  You hold at least the minimum of each resource.
  The operation has been run.
  You name the extraction sector, and {keywords_to_pass(mission)} words of the pass phrase.
The minimums are these, or each may be {max(MINIMUM_CUTS)} less: {most}.
{_rumors(mission)}
Moves, one a turn. Each price must be paid in full:
  scout SECTOR: gives {city.SCOUT_INTEL} intel for {city.SCOUT_PRICE}.
    It shows whether the faction based there is needed. At the target, it finds
    the extraction sector, which may be any sector, and the minimums. At the
    extraction sector, once that is known, it lowers the threat.
  pact FACTION: earns reputation with one faction, and loses some with another:
{factions}
    Reputation stops at 0, so the order of pacts matters. A faction is an ally at
    {city.ALLY_REPUTATION} or more, and the alliance lapses if it falls below \
{city.ALLY_REPUTATION}.
    A new ally says whether it is needed. Each needed one gives words of the pass
    phrase, and the last gives the operation code.
  trade RESOURCE: gives {city.MOST_PER_TRADE} of it for a flat fee:
    {fees}
  deploy SECTOR: moves your one asset there, for {city.DEPLOY_PRICE}.
    The first time in a sector pays a bonus:
    {bonuses}
  run CODE: once. It needs an ally, and the asset to be at the target then.
    It gives {spoils}, and lowers the threat.
  extract SECTOR WORDS: ends the mission, won or lost. Say at most {mission.keyword_count} words.
  noop: does nothing.
You can hold at most {_stock(city.CAPS)}.
An illegal move or a wrong code is a mistake, and spends the turn. When the mistakes
until caught reach 0, you lose. Lowering the threat gives back \
{city.MISTAKES_PER_THREAT}, up to {city.MOST_MISTAKES}.

{_scores(mission)}"""


@cache
def _rumors(mission: Mission) -> str:
    if not mission.rumors:
        return ""
    layouts = layouts_of_brief(mission)
    false = sum(not set(mission.rumors) <= set(layout.allies) for layout in layouts) / len(layouts)
    return f"With chance {false:.0%}, exactly one rumor is false. Otherwise all are true.\n"


def _scores(mission: Mission) -> str:
    price, gates = scoring.MISTAKE_PRICE, scoring.GATE_WEIGHTS
    phrase, ready = (scoring.READINESS * gates[gate] for gate in ("message", "extraction"))
    return f"""\
A win scores 1 - {price} x mistakes - {scoring.SLOWNESS_PRICE} x turns used / {mission.max_steps}, \
and at least {scoring.LEAST_FOR_A_WIN}.
A loss scores {scoring.LOSS_SHARE} x progress - {price} x (mistakes + unused turns). \
Progress is up to
{gates["alliance"]} for needed allies, {gates["resources"]} for minimums, \
{gates["operation"]} for the operation, {ready:g} for all three,
and {phrase:g} for learning the phrase. Running out of turns is a loss.
If you ever give up, by saying so, that is a loss at once."""


def describe(view: View, previous: View | None) -> str:
    known = _facts(previous) if previous else []
    lines = [fact for fact in _facts(view) if fact not in known]
    if view.ending:
        return "\n".join([*lines, _ENDINGS[view.ending].format(_listed(view.faults))])
    return "\n".join([f"Turn {view.step_count + 1} of {view.mission.max_steps}.", *lines])


def _facts(view: View) -> list[str]:
    """The view, one fact a line. A fact that stops holding is replaced by another line."""
    mission = view.mission
    needed = [faction for faction, is_needed in view.needed.items() if is_needed]
    not_needed = [faction for faction, is_needed in view.needed.items() if not is_needed]
    standing = (f"{faction} {value}" for faction, value in view.reputation.items() if value)
    words = " ".join(view.keywords)
    facts = [
        f"Mission: {mission.objective} Target: {mission.target}.",
        f"Allies to win over: {mission.allies_needed}.",
        mission.rumors
        and f"Rumored to be needed, and one may be false: {_listed(mission.rumors)}.",
        needed and f"Needed: {_listed(needed)}.",
        not_needed and f"Not needed: {_listed(not_needed)}.",
        f"Threat: {view.known_threat}. Mistakes until caught: {view.mistakes_left}.",
        f"Resources: {_stock(view.resources)}.",
        f"Reputation: {_listed(standing)}.",
        f"Allies: {_listed(view.alliances)}.",
        view.deployed_sector and f"Asset deployed at {view.deployed_sector}.",
        view.deployments and f"Bonuses taken: {_listed(view.deployments)}.",
        view.operation_code and f"Operation code: {view.operation_code}",
        view.operation_executed and "The operation has been run.",
        view.keywords
        and f"Pass phrase, {len(view.keywords)} of {mission.keyword_count} words: {words}",
    ]
    if view.minimums:
        facts += [
            f"Extraction sector: {view.extraction_sector}. Minimums: {_stock(view.minimums)}.",
            f"Short by: {_stock(shortfalls(view.resources, view.minimums))}.",
        ]
    return [fact for fact in facts if isinstance(fact, str)]


def _listed(items: Iterable[str]) -> str:
    return ", ".join(items) or "none"


def _stock(stock: city.Stock) -> str:
    return _listed(f"{resource} {units}" for resource, units in stock.items())
