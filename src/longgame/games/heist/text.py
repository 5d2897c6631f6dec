"""The heist in words, for people and language models. All of it is made from views."""

from collections.abc import Iterable, Iterator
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
    return _instructions(view.mission)


@cache
def _instructions(mission: Mission) -> str:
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
    lines = _news(view, previous)
    if view.ending:
        return "\n".join([*lines, _ENDINGS[view.ending].format(_listed(view.faults))])
    return "\n".join([f"Turn {view.step_count + 1} of {view.mission.max_steps}.", *lines])


def _news(view: View, old: View | None) -> Iterator[str]:
    """The facts that `old` lacked, one a line. A fact that stops holding is replaced by another."""
    mission = view.mission
    if not old:
        yield f"Mission: {mission.objective} Target: {mission.target}."
        yield f"Allies to win over: {mission.allies_needed}."
        if mission.rumors:
            yield f"Rumored to be needed, and one may be false: {_listed(mission.rumors)}."
    if not old or view.needed != old.needed:
        for label, is_needed in ("Needed", True), ("Not needed", False):
            factions = _found(view, is_needed)
            if factions and (not old or factions != _found(old, is_needed)):
                yield f"{label}: {_listed(factions)}."
    if not old or (view.known_threat, view.mistakes_left) != (old.known_threat, old.mistakes_left):
        yield f"Threat: {view.known_threat}. Mistakes until caught: {view.mistakes_left}."
    if not old or view.resources != old.resources:
        yield f"Resources: {_stock(view.resources)}."
    if not old or view.reputation != old.reputation:
        standing = [f"{faction} {value}" for faction, value in view.reputation.items() if value]
        yield f"Reputation: {_listed(standing)}."
    if not old or view.alliances != old.alliances:
        yield f"Allies: {_listed(view.alliances)}."
    yield from _operation_news(view, old)


def _operation_news(view: View, old: View | None) -> Iterator[str]:
    if view.deployed_sector and (not old or view.deployed_sector != old.deployed_sector):
        yield f"Asset deployed at {view.deployed_sector}."
    if view.deployments and (not old or view.deployments != old.deployments):
        yield f"Bonuses taken: {_listed(view.deployments)}."
    if view.operation_code and not (old and old.operation_code):
        yield f"Operation code: {view.operation_code}"
    if view.operation_executed and not (old and old.operation_executed):
        yield "The operation has been run."
    if view.keywords and (not old or view.keywords != old.keywords):
        words = " ".join(view.keywords)
        yield f"Pass phrase, {len(view.keywords)} of {view.mission.keyword_count} words: {words}"
    if view.minimums:
        was_short = shortfalls(old.resources, old.minimums) if old and old.minimums else None
        if was_short is None:
            yield f"Extraction sector: {view.extraction_sector}. Minimums: {_stock(view.minimums)}."
        if (short := shortfalls(view.resources, view.minimums)) != was_short:
            yield f"Short by: {_stock(short)}."


def _found(view: View, is_needed: bool) -> list[str]:
    return [faction for faction, found in view.needed.items() if found == is_needed]


def _listed(items: Iterable[str]) -> str:
    return ", ".join(items) or "none"


def _stock(stock: city.Stock) -> str:
    return _listed([f"{resource} {units}" for resource, units in stock.items()])
