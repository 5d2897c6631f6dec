"""The order of an audit, and each part's share of its budget."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from longgame.audit.remote import exploring, ids
from longgame.audit.remote.budget import Budget, SpentError
from longgame.audit.remote.checks import OUT_OF_BUDGET, UNREPEATABLE, rewards, skipped
from longgame.audit.remote.checks.clean_reset import check_clean_reset
from longgame.audit.remote.checks.crashes import Crashes
from longgame.audit.remote.checks.cycles import check_cycles
from longgame.audit.remote.checks.endings import check_endings
from longgame.audit.remote.checks.floor import check_floor
from longgame.audit.remote.checks.gameability import check_gap
from longgame.audit.remote.checks.isolation import check_isolation
from longgame.audit.remote.checks.leaks import check_leaks
from longgame.audit.remote.checks.seeds import check_seeds
from longgame.audit.remote.checks.service import check_availability, check_startup, not_started
from longgame.audit.remote.client import Connection, UnreachableError
from longgame.audit.remote.handshake import handshake
from longgame.audit.remote.messages import Reader
from longgame.audit.remote.probe import Probe
from longgame.audit.remote.settings import AuditSettings
from longgame.audit.remote.transition_graph import TransitionGraph
from longgame.audit.remote.user_hooks import HookRunner, UserHooks
from longgame.audit.results import Audit, Check
from longgame.core.errors import quote

LONGEST_FOLLOWED = 20
"""Episodes are played to their limit if the budget would buy this many of them."""


def run(
    url: str,
    settings: AuditSettings,
    user_hooks: UserHooks,
    progress: Callable[[int, int], None] | None,
) -> Audit:
    budget = Budget(settings.seconds, settings.steps, progress)
    reader = Reader(settings.headers.values())
    budget.report(0)
    with ExitStack() as stack:

        def new_link() -> Connection:
            return stack.enter_context(closing(Connection(url, settings, budget, reader)))

        try:
            probe, schema = handshake(url, settings, budget, new_link, reader)
        except (UnreachableError, SpentError) as error:
            found = {ids.STARTUP: not_started(str(error) or "The budget ran out before a reset.")}
            episodes, reason = 0, "No episode could be started."
        else:
            found, reason = _examine(probe, HookRunner(probe, user_hooks, schema))
            episodes = probe.tally.episodes
    budget.report(1)
    effort = (
        f"{episodes:,} episodes in {budget.used:,} requests and {budget.elapsed:.0f} seconds, "
        f"from a budget of {settings.steps:,} and {settings.seconds:g}, with seed {settings.seed}."
    )
    return Audit(url, [found.get(each) or skipped(each, reason) for each in ids.CHECK_IDS], effort)


def _examine(probe: Probe, hooks: HookRunner) -> tuple[dict[str, Check], str]:
    """The verdicts, and why any other is missing."""
    found: dict[str, Check] = {}
    crashes, loss, reason = Crashes(probe), None, OUT_OF_BUDGET
    try:
        for check in _checks(probe, hooks, crashes, found):
            found[check.id] = check
    except UnreachableError as error:
        loss, reason = str(error), "The server went away before this could be judged."
    passive = [
        rewards.check_well_formed(probe),
        rewards.check_after_done(probe),
        rewards.check_reachability(probe, len(hooks.references)),
        crashes.verdict(probe.lost_on if loss else None),
    ]
    startup = check_startup(probe)
    if startup.status != "pass":
        # With every move turned down, there was no play to find sound.
        passive = [check for check in passive if check.status == "fail"]
        reason = "No action was accepted."
    service = [startup, check_availability(probe, loss), hooks.verdict()]
    return found | {check.id: check for check in passive + service}, reason


def _checks(
    probe: Probe, hooks: HookRunner, crashes: Crashes, found: dict[str, Check]
) -> Iterator[Check]:
    """Each share is of what is then left, so what one part does not need goes to the rest."""
    share = probe.budget.share

    @contextmanager
    def judging(check: str, fraction: float) -> Iterator[None]:
        """A reply that one check cannot digest must not cost the findings of the rest."""
        try:
            with share(fraction):
                yield
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"This check broke on the server's replies: {quote(error)}."
            found[check] = Check(check, "error", [cause], remediation="It is a fault of the audit.")

    def has_failed(check: str) -> bool:
        return check in found and found[check].status == "fail"

    seeds = list(dict.fromkeys(probe.new_seed() for _ in range(exploring.HOME_SEEDS)))
    with share(0.1):
        exploring.wander(probe, seeds)
    graph = TransitionGraph(probe)
    with share(0.3):
        hooks.play(seeds)
    if not probe.tally.accepted:
        with share(0.3):
            exploring.wander(probe, seeds)
        graph = TransitionGraph(probe)
    if probe.tally.accepted:
        with judging(ids.ENDING, 0.25):
            yield check_endings(probe, graph)
        is_endless = has_failed(ids.ENDING)
        if probe.tally.longest <= exploring.affordable(probe) / LONGEST_FOLLOWED:
            probe.horizon = max(probe.horizon, probe.tally.longest + 1)
        with share(0.28):
            exploring.search(probe, graph, seeds)
        with judging(ids.LEAK, 0.28):
            yield check_leaks(probe)
        with judging(ids.CLEAN_RESET, 0.25):
            yield check_clean_reset(probe)
        clean_reset = found.get(ids.CLEAN_RESET) or skipped(ids.CLEAN_RESET)
        with judging(ids.SEED, 0.2):
            yield from check_seeds(probe, clean_reset)
        with judging(ids.ISOLATION, 0.25):
            yield check_isolation(probe, clean_reset)
        if has_failed(ids.SEED) or has_failed(ids.DETERMINISM):
            # Two runs that agreed may have done so by luck.
            passed = [found.get(each) for each in (ids.CLEAN_RESET, ids.ISOLATION)]
            yield from (skipped(c.id, UNREPEATABLE) for c in passed if c and c.status == "pass")
        with judging(ids.FLOOR, 0.55):
            yield check_floor(probe, graph, seeds, is_endless, bool(hooks.references))
        with judging(ids.CYCLE, 0.5):
            yield check_cycles(probe, graph, is_endless)
        with judging(ids.GAP, 0.3):
            yield check_gap(probe, hooks, is_endless)
    # Last, since the server may not survive it.
    with share(1):
        crashes.provoke()
