"""Whether a seed and the same actions always give the same episode."""

from collections.abc import Sequence

from longgame.audit.remote import ids
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.comparing import Difference, ObservedRun, difference, run_of, scripts
from longgame.audit.remote.episodes import Episode, transcripts
from longgame.audit.remote.probe import Probe, following
from longgame.audit.results import Check

SEEDS_OPENED = 12
UNSEEDED_RESETS = 6
SCRIPT_LENGTH = 100
REPLAYS = 3

REMEDY = (
    "Accept `seed` in reset, make a generator of the episode's own from it, as in "
    "`self.random = random.Random(seed)`, and draw everything from that. Test `seed is None`, "
    "since 0 is a seed too."
)


def check_seeds(probe: Probe, clean_reset: Check) -> list[Check]:
    unjudged = skipped(ids.DETERMINISM, f"Episodes cannot be replayed until {ids.SEED} passes.")
    if probe.seed_limit is None:
        refusal = ["A reset with a seed is refused, and one without is accepted."]
        return [Check(ids.SEED, "fail", refusal, remediation=REMEDY), unjudged]
    is_dirty = clean_reset.status != "pass"
    openings: list[ObservedRun] = []
    with probe.budget.share(0.3):
        for count in range(SEEDS_OPENED):
            # `if seed:` is a common slip, so 0 is tried too.
            seed = 0 if count == SEEDS_OPENED - 1 else probe.new_seed()
            first, second = (
                run_of(probe.begin(seed, is_fresh=is_dirty and not n)) for n in range(2)
            )
            if found := difference(first, second):
                return [_failed(ids.SEED, f"Two resets with seed {seed}", found), unjudged]
            openings += [first] * (not first.episode.is_broken)
    does_vary = any(difference(openings[0], each) for each in openings)
    repeated = steps = 0
    with probe.budget.share(0.8):
        for script in scripts(probe, SCRIPT_LENGTH):
            # Where there may be leftovers, only a new session is a fair start.
            first = run_of(probe.replay(script, is_fresh=True) if is_dirty else script)
            for _ in range(0 if clean_reset.measured.get("reaches_other_clients") else REPLAYS):
                if is_dirty:
                    # A generator that is seeded once, in __init__, moves on with each reset.
                    probe.begin(script.seed, is_fresh=True)
                again = probe.replay(script)
                if found := difference(first, run_of(again)):
                    lead = f"Two runs of the same actions with seed {script.seed}"
                    if does_vary and found.place[0]:
                        return [_passed(openings), _failed(ids.DETERMINISM, lead, found)]
                    return [_failed(ids.SEED, lead, found), unjudged]
                if not again.is_broken:
                    repeated, steps = repeated + 1, steps + len(again.turns)
            does_vary = does_vary or _varies_later(probe, script, first, is_dirty)
    determinism = skipped(ids.DETERMINISM)
    if repeated:
        brief = f"{repeated} replays, of {steps:,} steps in all, each gave the same episode."
        determinism = Check(ids.DETERMINISM, "pass", [brief], {"replays": repeated, "steps": steps})
    elif clean_reset.measured.get("reaches_other_clients"):
        determinism = skipped(
            ids.DETERMINISM, f"Replays mean nothing until {ids.CLEAN_RESET} passes."
        )
    if does_vary and openings:
        return [_passed(openings), determinism]
    return [_without_variety(probe, openings), determinism]


def _varies_later(probe: Probe, script: Episode, first: ObservedRun, is_fresh: bool) -> bool:
    other = probe.begin(probe.new_seed(), is_fresh=is_fresh)
    probe.play(other, following(script), len(script.turns))
    return bool(difference(first, run_of(other)))


def _without_variety(probe: Probe, openings: Sequence[ObservedRun]) -> Check:
    if len(openings) < SEEDS_OPENED // 2:
        return skipped(ids.SEED)
    with probe.budget.share(1):
        for _ in range(UNSEEDED_RESETS):
            arguments = probe.settings.reset
            unseeded = run_of(Episode(0, arguments, probe.link.reset(arguments)))
            if not unseeded.episode.is_broken and (found := difference(openings[0], unseeded)):
                lead = f"{len(openings)} seeds all gave one opening. It and a reset with no seed"
                return _failed(ids.SEED, lead, found)
    reason = f"{len(openings)} seeds made no difference that could be seen"
    return skipped(ids.SEED, f"{reason}. Either nothing shown is random, or the seed is ignored.")


def _passed(openings: Sequence[ObservedRun]) -> Check:
    brief = (
        f"Each of {len(openings)} seeds gave its opening again, and seeds differ in their episodes."
    )
    return Check(ids.SEED, "pass", [brief], {"seeds": len(openings)})


def _failed(check: str, lead: str, found: Difference) -> Check:
    first, second = found.both
    files = transcripts(check, first=found.first.episode, second=found.second.episode)
    brief = f"{lead} differ: {found.where} was {first}, then {second}."
    return Check(check, "fail", [brief], {"differs": found.where}, REMEDY, files)
