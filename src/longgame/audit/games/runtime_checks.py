"""Verdicts on how a game runs: the conformance suite under the audit's ids, and two more checks."""

from collections.abc import Sequence

from longgame.audit.games.case import Case, WatchedMatch
from longgame.audit.games.panel import REFERENCE
from longgame.audit.results import Check, verdict
from longgame.conformance import check_game
from longgame.core import AnyGame, training_seeds

SEED_CONTROL, ISOLATION = "runtime.seed_control", "runtime.episode_isolation"
CONFORMANCE = "longgame.conformance"
SEEDS = 4

SUITE = {
    "runtime.episode_determinism": (
        ("determinism", "replay", "batched_door"),
        "Episodes replay exactly, in another process too.",
        "Draw every random number from a Stream of the seed, and never depend on a set's order.",
    ),
    "semantic.no_solution_leakage": (
        ("secrets",),
        "Drawing the secrets afresh changes no view, error or early reward.",
        "Build views, errors and early rewards only from what the seat has found out.",
    ),
    "longgame.reward_after_done": (
        ("ending",),
        "No seat can move, or be paid, after the end.",
        "Have to_move return no seat once there is an outcome.",
    ),
    CONFORMANCE: (
        ("playable", "branching", "legal_moves", "spellings", "illegal_moves"),
        "States can be branched from, listed moves are legal, and nonsense is explained.",
        "Run longgame.conformance.check_game in your tests, and mend what it names.",
    ),
}
RUNTIME_IDS = (*SUITE, SEED_CONTROL, ISOLATION)


def runtime_checks(game: AnyGame, tasks: Sequence[str]) -> list[Check]:
    suite = {check.id: check for check in check_game(game, tasks=tasks, seeds=1)}
    if suite["playable"].status == "fail":
        return [Check(CONFORMANCE, "fail", [suite["playable"].evidence], {}, SUITE[CONFORMANCE][2])]
    checks = []
    for check_id, (names, held, remedy) in SUITE.items():
        parts = [suite[name] for name in names]
        faults = [f"{part.id}: {part.evidence}" for part in parts if part.status == "fail"]
        if not faults and parts[0].status == "skip":
            checks.append(Check(check_id, "skip", [parts[0].evidence]))
        else:
            checks.append(verdict(check_id, faults, f"{held} {parts[0].evidence}", {}, remedy))
    return checks + _seeds_and_isolation([Case(game, task, game.seats[0]) for task in tasks])


def _seeds_and_isolation(cases: Sequence[Case]) -> list[Check]:
    seeds, unseeded, mixed = training_seeds(0, SEEDS), [], []
    for case in cases:
        make = case.maker(REFERENCE)
        alone = [_story(case.matches(make(), [seed], record=True)[0]) for seed in seeds]
        together = [_story(match) for match in case.matches(make(), seeds, record=True)]
        if _story(case.matches(make(), seeds[:1], record=True)[0]) != alone[0]:
            unseeded.append(f"{case.task}: the seed {seeds[0]} gave two different episodes.")
        elif all(story == alone[0] for story in alone):
            unseeded.append(f"{case.task}: {SEEDS} seeds all gave the same episode.")
        if together != alone:
            mixed.append(
                f"{case.task}: episodes played side by side differ from those played alone."
            )
    each = f"on {SEEDS} seeds of each task"
    return [
        verdict(
            SEED_CONTROL,
            unseeded,
            f"A seed fixes its episode, and other seeds give others, {each}.",
            {},
            "Deal each episode from its seed alone, or a policy can learn the one answer by heart.",
        ),
        verdict(
            ISOLATION,
            mixed,
            f"Episodes played side by side equal those played alone, {each}.",
            {},
            "Keep all that changes in the state, and nothing on the game or in a module.",
        ),
    ]


def _story(match: WatchedMatch) -> object:
    episode = match.episode({})
    return episode.turns, episode.outcome
