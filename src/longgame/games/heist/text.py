"""The heist in words, for people and language models. All of it is made from views."""

from collections.abc import Iterable

from longgame.games.heist import city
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
    return f"""\
You run a crew in the city of Neon Meridian. You have {mission.max_steps} turns to:
win over every ally that the mission needs, run its operation, hold its minimum
of each resource, and then extract from the right sector with the pass phrase.
Faster wins with fewer mistakes score more.

Moves, one a turn:
  scout SECTOR: gives {city.SCOUT_INTEL} intel for {city.SCOUT_PRICE}.
    It shows whether the faction based there is needed. At the target, it finds
    the extraction sector and the minimums. At the extraction sector, once that
    is known, it lowers the threat.
  pact FACTION: earns reputation, and {city.ALLY_REPUTATION} makes an ally. Each needed ally
    gives words of the pass phrase, and the last gives the operation code.
{factions}
  trade RESOURCE: gives {city.MOST_PER_TRADE} of it for a flat fee:
    {fees}
  deploy SECTOR: costs {city.DEPLOY_PRICE}. The first time in a sector pays a bonus:
    {bonuses}
  run CODE: needs an ally, and the asset deployed at the target.
    It gives {spoils}, and lowers the threat.
  extract SECTOR WORDS: ends the mission, won or lost.
    Say at most {mission.keyword_count} words, {keywords_to_pass(mission)} of them from the phrase.
  noop: does nothing.
An illegal move or a wrong code is a mistake: it spends the turn and raises
the threat."""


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
