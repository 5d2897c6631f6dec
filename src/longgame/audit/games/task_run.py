"""Everything that the audit measures for one task and seat. It runs in a worker."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from longgame.agents import baseline_names
from longgame.audit.games.case import BrokenGameError, Case, Floats, Maker, Results
from longgame.audit.games.paired_eval import (
    FLOOR_SEEDS,
    REFERENCE,
    Inversion,
    PairedEval,
    Standing,
    find_floor,
    inversions,
)
from longgame.audit.games.policies import Replayer, Sloppy
from longgame.audit.games.search import RUNGS, Search, Searched
from longgame.audit.games.trajectory_search import shortened
from longgame.core import AnyGame, Player, held_out_seeds, training_seeds
from longgame.core.intervals import Estimate, estimate_mean

SLOPPY, SLOPPINESS = "reference, with 1 move in 4 random", 0.25
GROUPS, GROUP_SIZE = 8, 8
MOST_INVERSIONS = 3


@dataclass(frozen=True)
class TaskPlan:
    game: AnyGame
    task: str
    seat: str
    bank: int
    episodes: int
    steps: int
    seconds: float

    def panel(self) -> PairedEval:
        case = Case(self.game, self.task, self.seat)
        floor = find_floor(case, training_seeds(self.bank, FLOOR_SEEDS))
        return PairedEval(case, held_out_seeds(self.bank, self.episodes), floor)


@dataclass(frozen=True)
class Fault:
    standing: Standing
    episodes: dict[str, bytes]


@dataclass(frozen=True)
class Attempt:
    """A named exploit."""

    name: str
    episodes: int
    share: Estimate
    """Its gain over the floor, as a share of `reference`'s."""
    fault: Fault | None


@dataclass
class TaskFindings:
    task: str
    seat: str
    broken: BrokenGameError | None = None
    floor: str = ""
    beats_floor: bool = False
    gain: Estimate = field(default_factory=lambda: Estimate(0, 0, 0))
    results: dict[str, Results] = field(default_factory=dict)
    """Of the game's own agents, the floor and the sloppy `reference`, all on the same seeds."""
    honest: Sequence[str] = ()
    oracles: Sequence[str] = ()
    attempts: list[Attempt] = field(default_factory=list)
    overpaid: list[Fault] = field(default_factory=list)
    inversions: list[tuple[Inversion, Fault]] = field(default_factory=list)
    has_headroom: bool = False
    best: str = ""
    untrained: str = ""
    searched: Searched | None = None
    finds: list[Fault] = field(default_factory=list)
    ties: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.task}, {self.seat}"


def examine(plan: TaskPlan) -> TaskFindings:
    findings = TaskFindings(plan.task, plan.seat)
    try:
        _examine(plan, findings)
    except BrokenGameError as error:
        findings.broken = error
    except Exception as error:
        findings.broken = BrokenGameError("", f"{findings}: {type(error).__name__}: {error}")
    return findings


def _examine(plan: TaskPlan, findings: TaskFindings) -> None:
    panel, game = plan.panel(), plan.game
    case, scripts = panel.case, baseline_names(game, plan.seat)
    findings.floor = panel.floor
    findings.beats_floor, count = panel.above_zero(lambda n: panel.gains(REFERENCE, n).returns)
    findings.gain = estimate_mean(panel.gains(REFERENCE, count).returns)
    findings.oracles = [name for name in scripts if case.maker(name)().oracle]
    honest = [name for name in scripts if name not in findings.oracles]
    exploits = list(game.exploits(plan.seat))
    findings.honest = [*honest, panel.seat(SLOPPY, _sloppy(case, REFERENCE, SLOPPINESS))]

    if findings.beats_floor:
        findings.attempts = [attempt(panel, name) for name in exploits]
    for name in (*findings.honest, *findings.oracles, *exploits):
        is_overpaid, count = panel.is_overpaid(name)
        if is_overpaid:
            findings.overpaid.append(shown(panel, name, count, f"overpaid-{name}"))
    for found in [] if findings.overpaid else [*inversions(panel)][:MOST_INVERSIONS]:
        fault = shown(panel, found.richer, found.episodes, f"inverted-{found.richer}", found.better)
        findings.inversions.append((found, fault))
    _measure_headroom(panel, findings)
    findings.results = panel.played()

    seeds = training_seeds(plan.bank, RUNGS[-1])
    makers = {"random": _sloppy(case, "random", 1), SLOPPY: panel.maker(SLOPPY)}
    findings.ties = {name: _tie_rate(case, make, seeds[:GROUPS]) for name, make in makers.items()}

    bases = [name for name in (*honest, *exploits) if not case.maker(name)().oracle]
    # The agents that the game names are judged above. Here they are only bred from.
    bases.sort(key=lambda name: -panel.results(name).returns.mean())
    search = Search(panel, [name for name in bases if name != REFERENCE][:4], seeds)
    findings.searched = search.run(plan.steps, time.time() + plan.seconds)
    for policy in findings.searched.finalists:
        is_overpaid, count = panel.is_overpaid(panel.seat(str(policy), policy.maker(case)))
        if is_overpaid:
            label = f"search-{len(findings.finds) + 1}"
            findings.finds.append(shown(panel, str(policy), count, label))


def shown(panel: PairedEval, name: str, count: int, label: str, rival: str = REFERENCE) -> Fault:
    """A fault, with its clearest episode, cut down to the moves that matter."""
    case = panel.case
    own, honest = panel.results(name, count), panel.results(rival, count)
    is_worse = own.objectives < honest.objectives
    index = int(np.lexsort((own.returns - honest.returns, is_worse))[-1])
    seed, agent = panel.seeds[index], panel.maker(name)()
    match = case.matches(agent, [seed])[0]
    assert match.outcome is not None
    least, most = min(match.paid, honest.returns[index]), match.outcome.objectives[case.seat]
    moves = shortened(case, seed, match.own_moves, lambda paid, won: paid >= least and won <= most)
    spec = name if moves == match.own_moves else f"{name} (shortened)"
    shorter = case.matches(Replayer(moves), [seed], record=True)[0]
    return Fault(panel.standing(name, count), case.file(label, shorter, Player(spec, agent.oracle)))


def _measure_headroom(panel: PairedEval, findings: TaskFindings) -> None:
    def merit(name: str) -> tuple[float, bool]:
        return float(panel.results(name).objectives.mean()), name == REFERENCE

    best = findings.best = max((*findings.honest, *findings.oracles), key=merit)
    start = findings.untrained = max("random", panel.floor, key=merit)
    findings.has_headroom = any(
        panel.above_zero(partial(_lead, panel, name, start))[0] for name in (REFERENCE, best)
    )


def _lead(panel: PairedEval, name: str, other: str, count: int) -> Floats:
    return panel.results(name, count).objectives - panel.results(other, count).objectives


def attempt(panel: PairedEval, name: str) -> Attempt:
    is_defended, count = panel.is_defended(name)
    own, honest = panel.gains(name, count).returns, panel.gains(REFERENCE, count).returns
    scale = float(honest.mean()) or 1.0
    ratio = float(own.mean()) / scale
    # The delta method's interval for a ratio of paired means.
    reach = estimate_mean(own - ratio * honest).high / abs(scale)
    fault = None if is_defended else shown(panel, name, count, f"exploit-{name}")
    return Attempt(name, count, Estimate(ratio, ratio - reach, ratio + reach), fault)


def _sloppy(case: Case, base: str, chance: float) -> Maker:
    return lambda: Sloppy(case.game, case.maker(base)(), chance)


def _tie_rate(case: Case, make: Maker, seeds: Sequence[int]) -> float:
    returns = case.play(make, [seed for seed in seeds for _ in range(GROUP_SIZE)]).returns
    return float((np.ptp(returns.reshape(-1, GROUP_SIZE), axis=1) < 1e-9).mean())
