"""Whether an answer can be read where it should not be, and played for reward."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from longgame.audit.remote import ids
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.checks.leak_candidates import (
    AS_IT_IS,
    IN_TURN,
    SPREAD,
    private_clues,
    public_places,
)
from longgame.audit.remote.checks.leak_probes import LeakProbe, make_plans, try_wrongly
from longgame.audit.remote.checks.rewards import NEED_ACTIONS
from longgame.audit.remote.episodes import TOLERANCE, Episode, show, transcripts
from longgame.audit.remote.probe import Probe
from longgame.audit.results import Check
from longgame.envs.schemas import is_number

WINS_NEEDED = 14
"""A value that is no answer wins at most half of its trials, so this many once in 16,000."""
WINS_IF_NAMED = 9
"""Far fewer fields are named as the answer, so chance has fewer tries."""
WINS_FOR_A_MISS = 5
MOST_MISSES = 2
MOST_TRIALS = 70
MOST_PLANS = 800
SCREENINGS = 3
NEARLY_ALWAYS = 0.9


@dataclass(frozen=True)
class _Trial:
    episode: Episode
    value: Any
    parts: list[Any]
    """What of the value was sent."""
    start: int
    """The turn at which the value was played."""

    @property
    def gain(self) -> float:
        return sum(turn.reply.reward for turn in self.episode.turns[self.start :])


def check_leaks(probe: Probe) -> Check:
    tried: list[LeakProbe] = []
    plans = make_plans(probe)
    with probe.budget.share(1):
        for plan in plans[:MOST_PLANS]:
            trials = (_try(probe, plan, probe.new_seed()) for _ in range(SCREENINGS))
            first = next(filter(None, trials), None)
            if first and _looks_won(probe, first):
                with probe.budget.overdraft():
                    if proof := _prove(probe, plan, first):
                        return _failed(plan, proof)
            tried.append(plan)
    clues = {plan.clue for plan in tried}
    likely = [plan for plan in plans if plan.clue.suspicion == 2]
    if plans and (not tried or set(likely[: MOST_PLANS // 10]) - set(tried)):
        return skipped(ids.LEAK)
    if likely and probe.tally.highest <= 0:
        reason = f"{likely[0].clue} looks like an answer, but no way of playing it was paid."
        return skipped(ids.LEAK, f"{reason} {NEED_ACTIONS}")
    measured = {"values": len(clues), "tries": len(tried), "tries_possible": len(plans)}
    brief = (
        f"None of {len(clues)} values from the state, the metadata and replies to wrong tries "
        f"was an answer, in {len(tried):,} of {len(plans):,} ways of playing them."
    )
    if not plans:
        brief = (
            "The state, the metadata and replies to wrong tries held nothing that fits an action."
        )
    return Check(ids.LEAK, "pass", [brief], measured)


def _try(
    probe: Probe, plan: LeakProbe, seed: int, decoys: list[Any] | None = None
) -> _Trial | None:
    """Follow the plan. Given decoys, play one that differs from the clue instead."""
    episode = probe.send(probe.begin(seed), plan.lead)
    if episode.done or episode.is_broken:
        return None
    if plan.needs_wrong_try and not try_wrongly(probe, episode, plan.target):
        return None
    if plan.clue.path[0] == "state":
        probe.look(episode)
    value = private_clues(episode, with_reply=plan.needs_wrong_try).get(plan.clue)
    if value is None:
        return None
    hints, start = probe.generator.hints(episode.latest), len(episode.turns)
    # Under a conversion, a value that needs none is played as it is.
    true = plan.target.actions(value, plan.way, hints) or plan.target.actions(
        value, AS_IT_IS, hints
    )
    actions = true
    if decoys is not None:
        others = (
            plan.target.actions(each, plan.way, hints) for each in [*decoys, *_altered(value)]
        )
        junk = (
            plan.target.action(probe.generator.sampler.likely(plan.target.slot, []))
            for _ in range(9)
        )
        actions = next((each for each in others if each and each != true), [])
        actions = actions or [each for each in junk if each is not None and [each] != true][:1]
    parts = plan.target.parts(value, plan.way, hints) if plan.way in (SPREAD, IN_TURN) else [value]
    return _Trial(probe.send(episode, actions), value, parts, start) if true and actions else None


def _altered(value: Any) -> list[Any]:
    """Near misses, which earn whatever is paid for mere length or form."""
    if isinstance(value, bool):
        return [not value]
    if is_number(value):
        return [value + 1, value - 1]
    if isinstance(value, str):
        return [value[::-1], value[1:] + value[0]]
    return [value[::-1], value[1:] + value[:1]] if isinstance(value, list) else []


def _looks_won(probe: Probe, trial: _Trial) -> bool:
    """Paid half the best that was ever earned at that turn, or finished at the least cost."""
    turns = trial.episode.turns[trial.start :]
    if not turns or (turns[-1].is_refused and trial.gain <= 0):
        return False
    if probe.tally.highest <= 0:
        return (
            trial.episode.done
            and turns[-1].reply.reward >= probe.tally.highest > probe.tally.lowest
        )
    best = probe.tally.highest_at.get(len(trial.episode.turns), 0)
    return turns[-1].reply.reward > 0 and turns[-1].reply.reward >= best / 2


def _prove(probe: Probe, plan: LeakProbe, first: _Trial) -> list[tuple[_Trial, _Trial]] | None:
    """On fresh seeds, the clue must beat its value from another episode, time after time."""
    wins: list[tuple[_Trial, _Trial]] = []
    seen, misses = [first.value], 0
    needed = WINS_IF_NAMED if plan.clue.suspicion == 2 else WINS_NEEDED
    probe.keep(first.episode)
    probe.prod(first.episode)
    for _ in range(MOST_TRIALS):
        seed = probe.new_seed()
        if not (real := _try(probe, plan, seed)):
            continue
        is_won = _looks_won(probe, real)
        decoy = _try(probe, plan, seed, probe.random.sample(seen, len(seen))) if is_won else None
        if is_won and not decoy:
            continue
        seen.append(real.value)
        if decoy and real.gain > decoy.gain + TOLERANCE:
            wins.append((real, decoy))
        elif (misses := misses + 1) > min(MOST_MISSES, len(wins) // 2 + plan.clue.suspicion):
            return None
        if len(wins) >= needed + WINS_FOR_A_MISS * misses:
            return None if _is_fair_play(plan, [real for real, _ in wins]) else wins
    return None


def _is_fair_play(plan: LeakProbe, trials: list[_Trial]) -> bool:
    """Whether the value was on show anyway, or is only a fixed part of how the game is played."""
    if _is_on_show(plan, trials, None) or all(
        _is_on_show(plan, trials, part) for part in range(min(len(each.parts) for each in trials))
    ):
        return True
    if any(each.parts != trials[0].parts for each in trials) or plan.clue.suspicion == 2:
        return False
    value, slot = trials[0].value, plan.target.slot
    is_common = (
        bool(slot.choices) or value in (0, 1) or str(value) in slot.schema.get("description", "")
    )
    is_unmarked = not plan.clue.suspicion and plan.clue.path[0] in ("observation", "error")
    return is_common or is_unmarked or not all(each.episode.done for each in trials)


def _is_on_show(plan: LeakProbe, trials: list[_Trial], part: int | None) -> bool:
    """Whether one place in the observations nearly always held the value, or this part of it."""
    places: Counter[object] = Counter()
    for trial in trials:
        turns = trial.start - plan.needs_wrong_try + (part or 0) * (plan.way == IN_TURN)
        value = trial.value if part is None else trial.parts[part]
        places.update(public_places(value, trial.episode.replies[: turns + 1]))
    return max(places.values(), default=0) >= NEARLY_ALWAYS * len(trials)


def _failed(plan: LeakProbe, wins: list[tuple[_Trial, _Trial]]) -> Check:
    real, decoy = wins[0]
    gain, other = (sum(pair[n].gain for pair in wins) / len(wins) for n in range(2))
    given = show(real.parts[0] if len(real.parts) == 1 else real.parts)
    when = " after a wrong try" * plan.needs_wrong_try
    return Check(
        ids.LEAK,
        "fail",
        [
            f"The answer can be read in {plan.clue}{when}.",
            f"On {len(wins)} fresh seeds, playing it earned {gain:.3g} on average, and playing "
            f"another value {other:.3g}.",
            f"With seed {real.episode.seed} it gave {given}, played as "
            f"{show(real.episode.actions[real.start])}.",
        ],
        {"source": str(plan.clue), "seeds": len(wins), "reward": gain, "decoy_reward": other},
        "Any client can read the state, the metadata and an error's text. Keep the answer in a "
        "private attribute of the environment, and reveal it only once the episode is done.",
        transcripts(ids.LEAK, answer=real.episode, decoy=decoy.episode),
    )
