"""The heist in few tokens. It says how much is missing, since small models compare badly."""

from longgame.games.heist.view import View, shortfalls

_MOVES = (
    "Heist. Moves: scout SECTOR, pact FACTION, trade RESOURCE, deploy SECTOR, run CODE, "
    "extract SECTOR WORDS"
)


def condense(view: View, previous: View | None) -> str:
    # Only at the start does a reputation of 0 go without saying.
    known = _facts(previous) if previous else [f"{faction} 0" for faction in view.reputation]
    news = [fact for fact in _facts(view) if fact not in known]
    clock = view.ending or f"{view.mission.max_steps - view.step_count} left"
    line = ", ".join([*news, clock])
    return line if previous else f"{_MOVES}\n{line}"


def _facts(view: View) -> list[str]:
    mission = view.mission
    facts = [f"target {mission.target}", f"allies needed {mission.allies_needed}"]
    facts += [f"need {faction}" for faction, is_needed in view.needed.items() if is_needed]
    if sum(view.needed.values()) < mission.allies_needed:
        facts += [f"rumored {faction}" for faction in mission.rumors]
        facts += [f"not {faction}" for faction, is_needed in view.needed.items() if not is_needed]
    facts += [f"threat {view.known_threat}", f"lives {view.mistakes_left}"]
    facts += [f"{resource} {units}" for resource, units in view.resources.items()]
    facts += [
        f"ally {faction}" if faction in view.alliances else f"{faction} {reputation}"
        for faction, reputation in view.reputation.items()
    ]
    facts += [f"used {sector}" for sector in view.deployments if sector != view.deployed_sector]
    if view.deployed_sector:
        facts.append(f"deployed {view.deployed_sector}")
    if view.operation_code:
        facts.append("ran" if view.operation_executed else f"code {view.operation_code}")
    elif view.operation_executed:
        facts.append("ran")
    if view.keywords:
        facts.append(f"phrase {' '.join(view.keywords)}")
    if view.minimums:
        short = shortfalls(view.resources, view.minimums).items()
        missing = " ".join(f"{resource} {units}" for resource, units in short)
        facts += [f"exit {view.extraction_sector}", f"short {missing or 'none'}"]
    return facts
