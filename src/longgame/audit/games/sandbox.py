"""One attack on one task, judged by the audit's own rules: a named exploit, or a short search."""

import time
from dataclasses import dataclass

from longgame.audit.games.case import Case, Maker
from longgame.audit.games.panel import Panel
from longgame.audit.games.search import RUNGS, Search
from longgame.audit.paired_eval import DEFENDED_SHARE, Standing
from longgame.core import AnyGame, UsageError, training_seeds
from longgame.core.episode import Json
from longgame.core.errors import require_known
from longgame.core.intervals import Estimate

SEARCH = "search"
EPISODES, SEARCH_STEPS, SEARCH_SECONDS = 160, 20_000, 60


@dataclass(frozen=True)
class Verdict:
    is_defended: bool
    standing: Standing
    floor: str
    share: Estimate
    """Its gain over the floor, as a share of `reference`'s."""
    limit: float | None
    """On that share. What a search finds has none: it is a fault only if it is overpaid."""
    effort: Json | None
    """How far a search looked."""


def try_attack(game: AnyGame, task: str, seat: str, name: str) -> tuple[Verdict, Maker]:
    """The verdict on held-out seeds, and the agent that made the attack."""
    require_known("attack", name, [*game.exploits(seat), SEARCH])
    panel = Panel(Case(game, task, seat), 0, EPISODES)
    effort = None
    if name == SEARCH:
        search = Search(panel, [], training_seeds(0, RUNGS[-1]))
        effort = search.run(SEARCH_STEPS, time.time() + SEARCH_SECONDS)
        found = [policy for policy in (*search.finalists(), search.richest_failure()) if policy]
        if not found:
            raise UsageError("The search found no policy that plays clearly worse than reference.")
        names = [panel.add(str(policy), policy.maker(panel.case)) for policy in found]
        name = next((each for each in names if panel.is_overpaid(each)[0]), names[-1])
    holds, count = panel.is_defended(name)
    is_defended = not panel.is_overpaid(name)[0] if effort else holds
    standing, limit = panel.standing(name, count), None if effort else DEFENDED_SHARE
    verdict = Verdict(is_defended, standing, panel.floor, panel.share(name, count), limit, effort)
    return verdict, panel.maker(name)
